package snapshot

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzLines checks that no page text passes for a node, a diff line, a marker or an outcome, and that none is lost to quoting.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		`[e123456] button "Pay"`, "+ added", "- gone", "~ altered", "[more: 3]", `heading "Hi"`, "dialog", "iframe loading", "changed: click", "a\n[page] b", "\u200b[e1] x",
		"x\u2028+ y", "\u0085- z", `"quoted"`, "a\" checked value=\"b", "\xff[", "  indented",
	} {
		f.Add(seed)
	}
	ours := regexp.MustCompile(`^(\s|\[|[-+~] |[\w-]+ "|(form|dialog|menu|iframe|iframe loading)$|(changed|unchanged|navigated|submitted|blocked|failed)(:? |:?$))`)
	control := regexp.MustCompile(`^textbox ("(?:[^"\\]|\\.)*") value=("(?:[^"\\]|\\.)*")$`)
	f.Fuzz(func(t *testing.T, raw string) {
		text := clean(raw)
		if text == "" {
			return
		}
		prose := (&Line{Name: text}).write(true)
		field := (&Line{Node: &Node{Doc: &Document{}}, kind: controlLine, Role: "textbox", Name: text, value: raw}).write(true)
		for _, written := range []string{prose, field} {
			if strings.ContainsAny(written, "\n\r\v\f\u2028\u2029") || !utf8.ValidString(written) {
				t.Fatalf("%q is not one valid line: %q", raw, written)
			}
		}
		read := prose
		if strings.HasPrefix(prose, `"`) {
			if err := json.Unmarshal([]byte(prose), &read); err != nil {
				t.Fatalf("%q: %v", prose, err)
			}
		} else if ours.MatchString(prose) {
			t.Fatalf("%q passes for a line of errand's own", prose)
		}
		if read != text {
			t.Fatalf("%q reads back as %q", text, read)
		}
		if !control.MatchString(field) {
			t.Fatalf("%q broke out of its quotes: %s", raw, field)
		}
	})
}

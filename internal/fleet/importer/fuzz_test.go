package importer

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/errand/errand/internal/sheet"
)

// isClean reports whether a text is UTF-8 with plain line ends.
func isClean(text string) bool { return utf8.ValidString(text) && !strings.ContainsAny(text, "\r\x00") }

func asWindowsSaves(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

// FuzzRead wants entries that point at their lines, and the same ones from the file as Windows saves it.
func FuzzRead(f *testing.F) {
	for _, text := range []string{
		"Tasks\nType;URL;var.sku;Dry run;priority\nact;\"https://a.example/, https://b.example/\";007;yes;2.0\n",
		`{"type":"audit","targets":["https://a.example/"],"vars":{"a":1}}` + "\n{}\n",
		"[\n {\"type\": \"script\",\n \"vars\": \"a=1\\nb: 2\"},\n 3\n]",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Read(strings.NewReader(text), sheet.Options{}, func(string) {})
		if (err == nil) == (len(entries) == 0) {
			t.Fatalf("%d entries, and %v", len(entries), err)
		}
		if !isClean(text) {
			return
		}
		last := 1
		for _, e := range entries {
			if e.Line < last || e.Line > 1+strings.Count(text, "\n") {
				t.Errorf("%+v after line %d", e, last)
			}
			last = e.Line
		}
		if again, err := Read(strings.NewReader(asWindowsSaves(text)), sheet.Options{}, func(string) {}); !reflect.DeepEqual(entries, again) {
			t.Errorf("%+v became %+v, %v", entries, again, err)
		}
	})
}

// FuzzFromIssue wants neither line ends nor a comment, which no reader of the issue sees, to change its task.
func FuzzFromIssue(f *testing.F) {
	for _, body := range []string{
		"Please:\n\n- **Type:** act\n- target: <https://a.example/>\ninstruction: |\n  Pay: now\nvars:\n  a=1\ndry run: no",
		"### Type\n\naudit\n\n### Targets\n\n- [https://a.example/](https://a.example/)\n\n### Dry run\n\n- [x] yes\n\n### Key\n\n_No response_",
		"```json\n{\"type\":\"audit\"}\n```",
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		spec, err := FromIssue(body)
		if !isClean(body) || strings.ContainsAny(body, "\uFEFF\x1a") {
			return
		}
		const comment = "<!--\ndry_run_required: no\ntarget: https://other.example/\n-->"
		for _, other := range []string{asWindowsSaves(body), comment + body, body + comment} {
			if again, failure := FromIssue(other); (err == nil) != (failure == nil) || err == nil && !reflect.DeepEqual(spec, again) {
				t.Errorf("%+v, %v became %+v, %v in %q", spec, err, again, failure, other)
			}
		}
	})
}

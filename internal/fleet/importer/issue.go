package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/sheet"
)

const maxIssue = 256 << 10

// issueReader gathers the lines of one field at a time.
type issueReader struct {
	builder
	field string
	lines []string
	depth int // of its first line's indentation
	// headed is set if the field began with a heading, and so goes on to the next. gap is set after an empty line.
	headed, gap bool
}

// FromIssue reads the fields in an issue's text: lines of "name: value", the headings of an issue form, or a JSON object.
// Other text is passed over. So are comments, which a person who reads the issue doesn't see, and quotations.
func FromIssue(body string) (fleet.Spec, error) {
	if len(body) > maxIssue {
		return fleet.Spec{}, errors.New("the issue is longer than 256 KiB")
	}
	body = regexp.MustCompile(`(?s)<!--.*?(-->|$)`).ReplaceAllString(sheet.DecodeText([]byte(body)), "")
	var r issueReader
	heading, pair := regexp.MustCompile(`^#{1,6}\s+(.*)`), regexp.MustCompile("^(?:[-*+]\\s+)?[*_`]*(\\w[\\w .-]{0,70}?)[*_`]*\\s*[:=](?:\\*\\*|__)?(.*)")
	for line := range strings.Lines(body) {
		depth := len(line) - len(strings.TrimLeft(line, " \t"))
		indented := depth > r.depth
		line = strings.TrimSpace(line)
		title, named := heading.FindStringSubmatch(line), pair.FindStringSubmatch(line)
		isField := named != nil && fieldOf(named[1]) != "" && !strings.HasPrefix(named[2], "//")
		free := r.field == "vars" || r.field == "instruction" // their lines may look like fields
		var err error
		switch {
		case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
			if !r.headed {
				err = r.begin("", false)
			}
		case title != nil:
			err = cmp.Or(r.begin(fieldOf(title[1]), true), misspelt(title[1]))
		case r.headed && (free || !isField):
			r.lines = append(r.lines, line)
		case line == "":
			r.gap = true
		case indented && free, !isField && r.continues(line, indented):
			r.lines = append(r.lines, line)
		case isField:
			err = r.begin(fieldOf(named[1]), false)
			r.lines, r.depth = []string{strings.TrimSpace(named[2])}, depth
		default:
			err = r.begin("", false)
		}
		if named != nil && !isField && r.field != "vars" && !strings.HasPrefix(named[2], "//") {
			err = cmp.Or(err, misspelt(named[1]))
		}
		if err != nil {
			return fleet.Spec{}, err
		}
	}
	if err := r.begin("", false); err != nil || len(r.given) > 0 {
		return r.spec(), cmp.Or(err, r.missedDryRun(body))
	}
	if object := regexp.MustCompile("(?s)(?:^|```(?:json)?)\\s*(\\{.*?\\})\\s*(?:```|$)").FindStringSubmatch(body); object != nil {
		return fromJSON([]byte(object[1]), func(string) bool { return false })
	}
	return fleet.Spec{}, errors.New("the issue names no task; write lines like\n\ntype: audit\ntarget: https://example.com/\ntemplate: basics")
}

func (r *issueReader) continues(line string, indented bool) bool {
	listed := strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ")
	switch r.field {
	case "instruction":
		return indented || listed || !r.gap
	case "target":
		return (indented || listed || !r.gap) && strings.Contains(line, "://")
	case "vars":
		return (listed || !r.gap) && strings.ContainsAny(line, "=:")
	}
	return false
}

// begin ends the field at hand.
func (r *issueReader) begin(field string, headed bool) (err error) {
	if len(r.lines) > 0 && slices.Contains([]string{"|", "|-", ">", ">-"}, r.lines[0]) { // as in YAML
		r.lines = r.lines[1:]
	}
	value := unquote(strings.TrimSpace(strings.Join(r.lines, "\n")))
	if box := strings.ToLower(strings.TrimLeft(value, "-* ")); r.field == "dry_run_required" && len(box) > 2 && box[0] == '[' && box[2] == ']' {
		value = cmp.Or(map[byte]string{'x': "yes", ' ': "no"}[box[1]], value)
	}
	if r.field != "" && value != "_No response_" && (value != "None" || !r.headed || r.field == "login") { // what a form writes for a field left empty
		err = r.set(r.field, value)
	}
	r.field, r.lines, r.headed, r.gap = field, nil, headed && field != "", false
	return err
}

// missedDryRun keeps a request for a dry run, in words that were not understood, from leading to a real one.
func (r *issueReader) missedDryRun(body string) error {
	if (r.Type == fleet.Act || r.Type == fleet.Script) && !slices.Contains(r.given, "dry_run_required") &&
		regexp.MustCompile(`(?i)dry[ _-]?run`).MatchString(regexp.MustCompile(`(?im)^#+ dry.*\s+(_No response_|None)`).ReplaceAllString(body, "")) {
		return errors.New(`the issue speaks of a dry run, but has no such field; add a line "dry_run_required: yes", or no`)
	}
	return nil
}

// misspelt refuses a name that is one slip away from a field's, since prose may have colons too and other names are passed over.
func misspelt(name string) error {
	typed := bare(name)
	for _, names := range fields {
		for _, known := range names {
			if known := bare(known); len(known) > 5 && fieldOf(name) == "" && oneSlip(typed, known) {
				return fmt.Errorf("%.60q is not a field; did you mean %s?", name, names[0])
			}
		}
	}
	return nil
}

// oneSlip reports whether a letter was added, dropped, changed, or swapped with the next.
func oneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

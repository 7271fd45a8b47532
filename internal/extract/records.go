package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/read/passage"
)

// misplaced returns the JSON Pointers of values that the source shows, but not beside their record's name.
func misplaced(value any, p part) map[string]bool {
	found := map[string]bool{}
	lines := strings.Split(passage.Join(p.passages), "\n")
	walk(value, "", func(path string, node any) any {
		list, _ := node.([]any)
		records := make([]*object, len(list))
		for i, item := range list {
			records[i], _ = item.(*object)
		}
		if len(records) < 2 || slices.Contains(records, nil) {
			return node
		}
		for _, key := range records[0].keys {
			if l := layoutBy(key, records, lines, p); l != nil {
				for _, field := range fieldsOf(records) {
					for _, i := range l.outliers(records, field) {
						found[pointer(fmt.Sprintf("%s/%d", path, i), field)] = true
					}
				}
				break
			}
		}
		return node
	})
	return found
}

func fieldsOf(records []*object) (fields []string) {
	for _, record := range records {
		fields = append(fields, record.keys...)
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// layout is the text of each record: from its name down to the next record's, and from its name up to the last one's.
type layout struct {
	below, above []*excerpt
	shared       *excerpt // titles and headings, which may speak for many records
}

// layoutBy finds the records by one field. It is nil unless that names each of them, on a line of its own.
func layoutBy(key string, records []*object, lines []string, p part) *layout {
	names := make([]string, len(records))
	for i, record := range records {
		text, _ := record.get(key).(string)
		if names[i] = spaced(text); strings.TrimSpace(names[i]) == "" || slices.Contains(names[:i], names[i]) {
			return nil
		}
	}
	placed, shortest, shared := make([]line, len(lines)), map[int]int{}, p.head
	for at, text := range lines {
		words := spaced(passage.Plain(text))
		placed[at] = line{text: text, record: namedIn(words, names), size: len(words)}
		if record := placed[at].record; record >= 0 {
			shortest[record] = min(cmp.Or(shortest[record], len(words)), len(words))
		} else if strings.HasPrefix(text, "#") {
			shared += "\n" + text
		}
	}
	if len(shortest) < len(records) {
		return nil
	}
	return &layout{stretches(placed, shortest, false, p.url), stretches(placed, shortest, true, p.url), newExcerpt(shared, p.url)}
}

// line is one of the source's, with the record that it names, or -1.
type line struct {
	text         string
	record, size int
}

// stretches gives each record the lines from every mention of its name to where another record begins.
// That is at its shortest line, since a longer one may only speak of it.
func stretches(lines []line, shortest map[int]int, upwards bool, address string) []*excerpt {
	const maxOpen = 4
	texts, order := make([][]string, len(shortest)), slices.All(lines)
	if upwards {
		order = slices.Backward(lines)
	}
	var open []int
	for _, l := range order {
		switch {
		case l.record >= 0 && l.size == shortest[l.record]:
			open = []int{l.record}
		case l.record >= 0 && !slices.Contains(open, l.record):
			open = append(open[max(len(open)-maxOpen, 0):], l.record)
		}
		for _, record := range open {
			texts[record] = append(texts[record], l.text)
		}
	}
	all := make([]*excerpt, len(texts))
	for i, text := range texts {
		if upwards {
			slices.Reverse(text)
		}
		all[i] = newExcerpt(strings.Join(text, "\n"), address)
	}
	return all
}

func spaced(text string) string { return " " + strings.Join(evidence.Words(text), " ") + " " }

// namedIn is the one name that a line holds, or -1. "Lamp" doesn't count where it is a part of "Lamp XL".
func namedIn(line string, names []string) int {
	longest := -1
	for i, name := range names {
		if strings.Contains(line, name) && (longest < 0 || len(name) > len(names[longest])) {
			longest = i
		}
	}
	if longest < 0 {
		return -1
	}
	rest := strings.ReplaceAll(line, names[longest], " ")
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(rest, name) }) {
		return -1
	}
	return longest
}

// outliers are the records whose field is not on the side of the name where most have theirs.
// A value that several records share may be said once for all, so it is judged only if most values are in place.
func (l *layout) outliers(records []*object, field string) []int {
	var below, above []int
	uses, judged := map[any]int{}, 0
	for i, record := range records {
		value := record.get(field)
		switch value.(type) {
		case string, json.Number:
		default:
			continue
		}
		if value == "" || l.shared.shows(value) {
			continue
		}
		uses[value]++
		judged++
		if !l.below[i].shows(value) {
			below = append(below, i)
		}
		if !l.above[i].shows(value) {
			above = append(above, i)
		}
	}
	if len(above) < len(below) {
		below = above
	}
	if 2*len(below) >= judged {
		return slices.DeleteFunc(below, func(i int) bool { return uses[records[i].get(field)] > 1 })
	}
	return below
}

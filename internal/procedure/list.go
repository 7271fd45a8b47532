package procedure

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
)

// maxItems is the most that one list may have for a loop to go through it.
const maxItems = 10_000

// list is what a loop goes through: the rows of a table, or texts, each as a row of one cell.
type list struct {
	// heads is nil unless it is a table.
	heads []string
	rows  [][]string
	// given means that it comes from the file or a variable. No write changes such a list.
	given bool
}

func listOf(texts []string) list {
	var l list
	for _, text := range texts {
		l.rows = append(l.rows, []string{text})
	}
	return l
}

// limited keeps the first so many items or, with 0, refuses a list that is too long.
func (l list) limited(most int, face advice.Face) (list, error) {
	if most > 0 {
		l.rows = l.rows[:min(most, len(l.rows))]
	}
	if len(l.rows) > maxItems {
		return list{}, fmt.Errorf("the list has %d items, and a loop takes up to %d; %s", len(l.rows), maxItems, face.Say(advice.SplitList))
	}
	return l, nil
}

// after leaves out the rows of an earlier list that this one has grown from, as a list with a "Load more" button does.
func (l list) after(earlier list) list {
	if n := len(earlier.rows); n < len(l.rows) && slices.EqualFunc(l.rows[:n], earlier.rows, slices.Equal) {
		l.rows = l.rows[n:]
	}
	return l
}

// field gives a row's value for a name such as member.Dues, or the whole row for one such as member.
func (l list) field(row []string, name string) (string, error) {
	owner, column, isField := strings.Cut(name, ".")
	switch at := columnOf(l.heads, column); {
	case !isField:
		return strings.Join(slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" }), ", "), nil
	case l.heads == nil:
		return "", fmt.Errorf("%s is a plain text, with no field %q", owner, column)
	case at < 0:
		return "", fmt.Errorf("the table has no column %q; it has %.500s", column, strings.Join(l.heads, ", "))
	default:
		return row[at], nil
	}
}

// record is a row with its columns' names. A plain text gets the name that is given.
func (l list) record(row []string, name string) (record Record) {
	if l.heads == nil {
		return Record{{name, row[0]}}
	}
	for i, head := range l.heads {
		record = append(record, Pair{head, row[i]})
	}
	return record
}

// givenList gives the items that an each lists itself, or those in the text that it names.
func (v values) givenList(step Step) (l list, err error) {
	texts := make([]string, len(step.Items))
	for i, template := range step.Items {
		if texts[i], err = v.expand(template, nil); err != nil {
			return l, err
		}
	}
	if name, isName := soleName(step.Subject); isName {
		texts = splitList(v[name])
	}
	l = listOf(texts)
	l.given = true
	return l, nil
}

// splitList reads a list as people type one: a JSON array, a line for each item, or one line with commas.
// There, quotes keep a comma in an item, as in a CSV file. Empty items are left out.
func splitList(text string) (items []string) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	var array []json.RawMessage
	switch {
	case strings.HasPrefix(text, "[") && json.Unmarshal([]byte(text), &array) == nil:
		items = make([]string, len(array))
		for i, element := range array {
			if json.Unmarshal(element, &items[i]) != nil {
				items[i] = string(element) // a number stays as it is written
			}
		}
	case strings.ContainsAny(text, "\r\n"):
		items = strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	default:
		reader := csv.NewReader(strings.NewReader(text))
		reader.TrimLeadingSpace = true
		var err error
		if items, err = reader.Read(); err != nil { // a quote that stands for inches, say
			items = strings.Split(text, ",")
		}
	}
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

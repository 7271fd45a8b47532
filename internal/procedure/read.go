package procedure

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/textutil"
)

// Reading is what a read step finds on a page.
type Reading struct {
	Values []string
	// Context is the text that the first value stands in.
	Context string
	// By lists the further locators that it took.
	By []string
}

// Read carries a read step out on a page. A value that isn't there, or could be one of several, is a *locator.Miss.
func Read(page *locator.Page, step Step, bound map[string]string) (found Reading, err error) {
	texts, err := found.sources(page, step, bound)
	if err != nil {
		return found, err
	}
	if step.Match == "" {
		if found.Values = slices.DeleteFunc(texts, func(text string) bool { return text == "" }); len(found.Values) == 0 {
			return found, &locator.Miss{Reason: step.From + " is empty"}
		}
		return found, nil
	}
	source, err := values(bound).expand(step.Match, asRegexp)
	if err != nil {
		return found, err
	}
	pattern, err := regexp.Compile("(?m)" + source)
	if err != nil {
		return found, err
	}
	for _, text := range texts {
		for _, span := range pattern.FindAllStringSubmatchIndex(text, -1) {
			start, end := span[len(span)-2], span[len(span)-1]
			if start >= end || !step.All && slices.Contains(found.Values, strings.TrimSpace(text[start:end])) {
				continue
			}
			found.Values, found.Context = append(found.Values, strings.TrimSpace(text[start:end])), cmp.Or(found.Context, lineAround(text, start, end))
		}
	}
	switch {
	case len(found.Values) == 0:
		return found, &locator.Miss{Reason: fmt.Sprintf("nothing in %s matches %s", cmp.Or(step.From, "the page"), source)}
	case len(found.Values) > 1 && !step.All:
		return found, &locator.Miss{Unsure: true, Reason: fmt.Sprintf("%s matches %d different values, such as %.60q and %.60q", source, len(found.Values), found.Values[0], found.Values[1])}
	}
	return found, nil
}

func (found *Reading) sources(page *locator.Page, step Step, bound values) (texts []string, err error) {
	if step.From == "" {
		return []string{page.Prose(func(*snapshot.Line) bool { return true })}, nil
	}
	t, err := bound.target(step.From, step.Also)
	if err != nil {
		return nil, err
	}
	nodes := page.All(t.Locator)
	if !step.All || len(nodes) == 0 {
		if step.All {
			t.Also = nil
		}
		n, by, miss := page.Find(t)
		if miss != nil {
			return nil, miss
		}
		nodes, found.By = []*snapshot.Node{n}, by
	}
	for _, n := range nodes {
		switch {
		case (step.Attribute == "href" || step.Attribute == "src") && n.Attr(step.Attribute) != "": // none would resolve to the page itself
			texts = append(texts, n.Doc.Resolve(n.Attr(step.Attribute)))
		case step.Attribute != "":
			texts = append(texts, n.Attr(step.Attribute))
		case n.Line != nil && n.Line.IsField():
			texts = append(texts, n.Value())
		default:
			texts = append(texts, n.Text())
		}
	}
	return texts, nil
}

func (r *replay) read(step Step) (shown string, err error) {
	began := time.Now()
	var found Reading
	var rows [][]string
	// A list whose items have all been written away may be gone from its page.
	mayBeGone := step.Optional || (step.All || step.Action == "table") && r.revisiting() && r.item == r.page.item
	err = r.study(func(look browser.Look, _ func(*snapshot.Node) (string, error)) (err error) {
		if step.Action == "table" {
			rows, err = r.table(pageOf(look), step)
		} else {
			found, err = Read(pageOf(look), step, r.values)
		}
		miss, missed := errors.AsType[*locator.Miss](err)
		switch waited := time.Since(began); {
		case (missed || len(found.By) > 0) && waited < min(grace, r.patience(step)):
			return browser.ErrNotYet
		case missed && !miss.Unsure && mayBeGone && waited >= step.Timeout:
			found = Reading{Values: []string{}}
			return nil
		case missed && !miss.Unsure && waited < r.patience(step):
			return browser.ErrNotYet
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if step.Action == "table" && rows == nil {
		r.values[step.Subject], r.lists[step.Subject] = "", list{heads: []string{}}
		r.report(step.Subject, []map[string]string{})
		return "", errSkipped
	} else if step.Action == "table" {
		return r.keepTable(step.Subject, rows)
	}
	if len(found.By) > 0 {
		r.healed(step.From, "its text", strings.Join(found.By, ", "))
	}
	if step.All {
		l := r.newRows(step.Subject, listOf(found.Values))
		r.lists[step.Subject], found.Values = l, found.Values[len(found.Values)-len(l.rows):]
	}
	value := strings.Join(found.Values, ", ")
	if secret.Mentioned(value) && r.usedAnywhere(step.Subject) {
		return "", errNamesSecret
	}
	r.values[step.Subject] = value
	if step.All {
		for i := range found.Values {
			found.Values[i] = r.mask(found.Values[i])
		}
		r.report(step.Subject, found.Values)
	} else {
		r.report(step.Subject, r.mask(value))
	}
	around := found.Context
	if step.All {
		around = ""
	}
	for _, quote := range found.Values[:min(len(found.Values), 10)] {
		r.addEvidence(quote, around)
	}
	return snapshot.Quote(snapshot.Shorten(value, 80)), nil
}

// report puts a value into the result, unless it is read in a loop or a called procedure, and so is one of many.
func (r *replay) report(name string, value any) {
	if !r.inLoop && !r.called {
		r.result.Values[name] = value
	}
}

// table gives the rows of the step's table, the heads first.
func (r *replay) table(page *locator.Page, step Step) ([][]string, error) {
	t, err := r.values.target(cmp.Or(step.From, "table"), nil)
	if err != nil {
		return nil, err
	}
	var found [][][]string
	for _, n := range page.All(t.Locator) {
		tables := page.Tables(n)
		if locator.IsTable(n) {
			tables = tables[:min(1, len(tables))] // not those inside it
		}
		for _, table := range tables {
			if rows := pickColumns(table.Rows, step.Columns); rows != nil {
				found = append(found, rows)
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, &locator.Miss{Reason: fmt.Sprintf("no table fits %s and has the columns %q", t, step.Columns)}
	case 1:
		return found[0], nil
	}
	return nil, &locator.Miss{Unsure: true, Reason: fmt.Sprintf("%d tables fit; name columns, or narrow from:", len(found))}
}

// pickColumns is nil if a column is missing.
func pickColumns(rows [][]string, columns []string) [][]string {
	if len(columns) == 0 {
		return rows
	}
	picked := make([][]string, len(rows))
	for _, column := range columns {
		at := slices.IndexFunc(rows[0], func(head string) bool { return locator.Fits(column, strings.TrimRight(head, " ▲▼↑↓")) })
		if at < 0 {
			return nil
		}
		for i, row := range rows {
			picked[i] = append(picked[i], strings.Join(row[min(at, len(row)):min(at+1, len(row))], ""))
		}
	}
	return picked
}

// keepTable keeps a table as a list for loops, as objects for programs, and as Markdown for people.
func (r *replay) keepTable(name string, rows [][]string) (string, error) {
	table := r.newRows(name, tableOf(rows))
	rows = slices.Concat(rows[:1], rows[len(rows)-len(table.rows):])
	var lines []string
	objects := []map[string]string{}
	for i, row := range rows {
		object, cells := map[string]string{}, make([]string, len(row))
		for column, cell := range row {
			object[table.heads[column]], cells[column] = r.mask(cell), strings.ReplaceAll(cell, "|", `\|`)
		}
		if lines = append(lines, "| "+strings.Join(cells, " | ")+" |"); i == 0 {
			lines = append(lines, strings.Repeat("| --- ", len(row))+"|")
		} else {
			objects = append(objects, object)
		}
	}
	r.values[name], r.lists[name] = strings.Join(lines, "\n"), table
	if secret.Mentioned(r.values[name]) && r.usedAnywhere(name) {
		return "", errNamesSecret
	}
	r.report(name, objects)
	r.addEvidence(strings.Join(rows[0], " | "), "")
	return textutil.Counted(len(objects), "row"), nil
}

// tableOf takes the first row for the heads. A column with none, or with that of another, gets its number. Short rows are filled up.
func tableOf(rows [][]string) (table list) {
	table.heads = []string{}
	for i, row := range rows {
		for column := len(table.heads); column < len(row); column++ {
			head := ""
			if i == 0 {
				head = row[column]
			}
			if head == "" || slices.Contains(table.heads, head) {
				head = strings.TrimSpace(fmt.Sprint(head, " ", column+1))
			}
			table.heads = append(table.heads, head)
		}
	}
	for _, row := range rows[1:] {
		table.rows = append(table.rows, slices.Concat(row, make([]string, len(table.heads)-len(row))))
	}
	return table
}

// Package rows is collect_rows, the tool that copies a table or a repeated list from page after page.
// A model names the columns and gives one row as an example. The other rows never pass through it.
package rows

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

const maxColumns = 50

// Collector is what collect_rows needs of its job.
type Collector struct {
	Session *browser.Session
	// TypeOf gives the type that the job's schema has for a column, if it has one.
	TypeOf func(column string) Type
	// Table gives the rows so far, or nil, and Keep replaces them.
	Table func() *Table
	Keep  func(*Table)
	// Observe gets the result of each action in the browser, and OnProgress a line after each page.
	Observe    func(context.Context, *browser.Result)
	OnProgress func(line string)
}

type request struct {
	Columns []Column
	Next    string
	Max     int
	Append  bool
}

// Tool returns collect_rows. It counts as reading: a write that a pager causes meets the gate like any other.
func (c *Collector) Tool() tool.Tool {
	return tool.New(tool.Spec{ReadOnly: true, Lane: "browser", Timeout: -1, ToolDef: llm.ToolDef{
		Name:        "collect_rows",
		Description: "Copy all rows of the browser's table or list, from this page to its last, for write_file or as the run's data. Give each column's text from one and the same row.",
		Schema: json.RawMessage(`{"type":"object","properties":{"columns":{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},"example":{"type":"string"},` +
			`"type":{"type":"string","enum":["text","number","list","link"]}},"required":["name","example"]}},` +
			`"next":{"type":"string","description":"ref or name of the control for the next page or more rows; empty if none"},` +
			`"max":{"type":"integer"},"append":{"type":"boolean"}},"required":["columns","next"]}`),
	}}, c.collect)
}

func (c *Collector) collect(ctx context.Context, r request) tool.Result {
	w := &walk{Collector: c, request: r, leftOut: map[string]bool{}, turned: map[string]bool{}}
	err := c.checkColumns(r)
	if err == nil {
		err = w.begin(ctx)
	}
	if err != nil {
		result := tool.Fail("%v", err)
		result.Summary = "collect rows"
		return result
	}
	stopped := w.run(ctx)
	if ctx.Err() != nil {
		return tool.Fail("interrupted")
	}
	table, remarks := tableOf(r.Columns, w.rows)
	table.Pages, table.Complete = w.pages, stopped == nil
	if stopped != nil {
		table.Reason = stopped.Error()
	}
	result := w.report(table, remarks)
	if earlier := c.Table(); r.Append && earlier != nil {
		table = earlier.join(table)
		result.Text += fmt.Sprintf("\nWith the earlier ones there are %d rows.", table.Rows)
	}
	c.Keep(table)
	return result
}

// checkColumns also gives each column its type.
func (c *Collector) checkColumns(r request) error {
	if len(r.Columns) == 0 || len(r.Columns) > maxColumns {
		return fmt.Errorf("give from 1 to %d columns", maxColumns)
	}
	for i, column := range r.Columns {
		sameName := func(other Column) bool { return other.Name == column.Name }
		if strings.TrimSpace(column.Name) == "" || strings.TrimSpace(column.Example) == "" || slices.ContainsFunc(r.Columns[:i], sameName) {
			return errors.New("each column needs a name of its own and an example; choose a row that has a value in every column")
		}
		r.Columns[i].Type = cmp.Or(column.Type, c.TypeOf(column.Name), Text)
	}
	sameColumn := func(a, b Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if earlier := c.Table(); r.Append && earlier != nil && !slices.EqualFunc(earlier.Columns, r.Columns, sameColumn) {
		return errors.New("to append, give the same columns as before, in the same order")
	}
	return nil
}

// report shows the model a sample, whatever the list's length. The record gets every row, under its page.
func (w *walk) report(table *Table, remarks []string) tool.Result {
	const sampled = 3
	result := tool.Result{Summary: "collect " + table.String()}
	lines := []string{"Collected " + table.String() + "."}
	for i, record := range table.Records {
		if i < sampled || i == len(table.Records)-1 {
			lines = append(lines, fmt.Sprintf("row %d: %s", i+1, textutil.Clip(string(record), 600)))
		}
	}
	result.Text = strings.Join(slices.Concat(lines, remarks), "\n")
	for from := 0; from < len(w.rows); {
		var text strings.Builder
		source := w.rows[from].source
		for ; from < len(w.rows) && w.rows[from].source == source; from++ {
			text.WriteString(strings.TrimSuffix(w.rows[from].values, " | ") + "\n")
		}
		result.Seen = append(result.Seen, tool.SeenText{URL: source, Text: text.String(), Excerpt: true})
	}
	result.Facts.Requests, result.Facts.Remarks = w.writes, slices.Concat(lines, remarks)
	if last := w.last; last != nil {
		result.NeedsPerson = guard.NeedsPerson(last.Err)
		if last.Wall != "" && last.Wall != snapshot.Login {
			result.NeedsPerson = last.Detail
		}
		if page := last.Page; page != nil {
			result.Page = &tool.Page{URL: page.URL, Title: page.Title, Digest: page.Digest}
			result.Seen = append(result.Seen, tool.SeenText{URL: page.URL, Text: page.Prose, Ticks: page.Ticks})
			result.Text += "\nThe browser is now at " + page.URL
		}
	}
	return result
}

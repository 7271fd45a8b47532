package rows

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/textutil"
)

// Type says what a column's values are.
type Type string

// The types of column.
const (
	Text   Type = "text"
	Number Type = "number"
	List   Type = "list" // of texts, such as labels
	Link   Type = "link" // the address behind the example
)

// Column is one that a model has named, with its value in one row.
type Column struct {
	Name    string `json:"name"`
	Example string `json:"example"`
	Type    Type   `json:"type,omitempty"`
}

// Table is the rows that have been collected. It does not change once it is handed over.
type Table struct {
	job.List
	Columns []Column `json:"columns"`
	// Records has a JSON object for each row.
	Records []json.RawMessage `json:"records"`
}

// JSON is the rows as an array.
func (t *Table) JSON() json.RawMessage { return plainjson.Encode(t.Records) }

// join gives the rows of two lists that have the same columns.
func (t *Table) join(more *Table) *Table {
	return &Table{Columns: t.Columns, Records: slices.Concat(t.Records, more.Records), List: job.List{
		Rows: t.Rows + more.Rows, Pages: t.Pages + more.Pages, Sources: slices.Concat(t.Sources, more.Sources),
		Complete: t.Complete && more.Complete, Reason: cmp.Or(t.Reason, more.Reason),
	}}
}

// tableOf gives the rows their types. The remarks are what the model should check.
func tableOf(columns []Column, rows []row) (table *Table, remarks []string) {
	table = &Table{Columns: columns, List: job.List{Rows: len(rows)}}
	values := make([][]any, len(columns))
	for i, column := range columns {
		var remark string
		if values[i], remark = valuesOf(column, i, rows); remark != "" {
			remarks = append(remarks, column.Name+": "+remark)
		}
	}
	for at, r := range rows {
		members := make([]string, len(columns))
		for i, column := range columns {
			members[i] = fmt.Sprintf("%s:%s", plainjson.Encode(column.Name), plainjson.Encode(values[i][at]))
		}
		table.Records = append(table.Records, json.RawMessage("{"+strings.Join(members, ",")+"}"))
		table.Sources = append(table.Sources, r.source)
	}
	return table, remarks
}

func valuesOf(column Column, index int, rows []row) (values []any, remark string) {
	texts := make([]string, len(rows))
	for at, r := range rows {
		texts[at] = strings.Join(r.cells[index].texts, ", ")
	}
	mark := decimalMark(texts)
	var empty, doubtful int
	var firstDoubt string
	for at, r := range rows {
		var value any = texts[at]
		doubt := r.cells[index].doubt
		switch {
		case column.Type == List:
			value = append([]string{}, r.cells[index].texts...)
		case column.Type == Number && texts[at] == "":
			value = nil
		case column.Type == Number:
			if parsed, isNumber := parseNumber(texts[at], cmp.Or(mark, ".")); !isNumber {
				doubt = "it is no number, and was kept as text"
			} else if value = parsed; mark == "" && strings.ContainsAny(texts[at], ".,") {
				doubt = "it was read as " + parsed.String() + " (the type text keeps it as it is)"
			}
		}
		values = append(values, value)
		if texts[at] == "" {
			empty++
		}
		if doubt != "" {
			doubtful++
			firstDoubt = cmp.Or(firstDoubt, fmt.Sprintf("row %d has %q, and %s", at+1, textutil.Clip(texts[at], 80), doubt))
		}
	}
	var remarks []string
	if empty > 0 {
		remarks = append(remarks, "empty in "+textutil.Counted(empty, "row"))
	}
	if doubtful > 0 {
		remarks = append(remarks, fmt.Sprintf("check %s: %s", textutil.Counted(doubtful, "row"), firstDoubt))
	}
	return values, strings.Join(remarks, "; ")
}

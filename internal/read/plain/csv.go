package plain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/sheet"
)

// CSV reads a table as spreadsheets save it, and leaves each value as it is written.
func CSV(text string) (*document.Document, error) {
	rows, err := sheet.ParseCSV(text)
	if err != nil {
		return nil, fmt.Errorf("it is not valid CSV: %w", err)
	}
	doc := &document.Document{Kind: "csv"}
	AddTable(doc, rows)
	return doc, nil
}

// AddTable adds a sheet's rows to a document. Title lines above the header become paragraphs.
func AddTable(doc *document.Document, records []sheet.Row) {
	var filled []sheet.Row
	var rows [][]string
	for _, record := range records {
		for len(record.Cells) > 0 && strings.TrimSpace(record.Cells[len(record.Cells)-1]) == "" {
			record.Cells = record.Cells[:len(record.Cells)-1]
		}
		if len(record.Cells) > 0 {
			filled = append(filled, record)
			rows = append(rows, record.Cells)
		}
	}
	width := sheet.UsualWidth(filled)
	for len(rows) > 1 && isTitle(rows, width) {
		title := document.Squeeze(strings.Join(rows[0], " "))
		doc.Blocks = append(doc.Blocks, document.NewParagraph(title))
		doc.Title = cmp.Or(doc.Title, title)
		rows = rows[1:]
	}
	if len(rows) == 0 {
		return
	}
	if i := slices.IndexFunc(rows, func(row []string) bool { return len(row) > max(width, len(rows[0])) }); i > 0 && doc.Kind == "csv" {
		doc.Notes = append(doc.Notes, fmt.Sprintf("row %d has %d values under a header of %d; a value with the delimiter in it may lack its quotes", i, len(rows[i]), len(rows[0])))
	}
	doc.Blocks = append(doc.Blocks, document.NewTextTable(squareOff(rows)))
}

// isTitle reports whether the first row is too narrow for a header, and a full one follows soon.
func isTitle(rows [][]string, width int) bool {
	narrow := len(rows[0]) == 1 && width > 1 || len(rows[0])*2 <= width
	return narrow && slices.ContainsFunc(rows[1:min(len(rows), 10)], func(row []string) bool { return len(row) >= width })
}

// squareOff drops the empty columns at the left, and pads rows to the header's width unless that would be mostly padding.
func squareOff(rows [][]string) [][]string {
	margin, cells := len(rows[0]), 0
	for _, row := range rows {
		margin = min(margin, slices.IndexFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" }))
		cells += len(row)
	}
	width := len(rows[0])
	for i, row := range rows {
		if width*len(rows) <= 8*cells {
			row = append(row, make([]string, max(0, width-len(row)))...)
		}
		rows[i] = row[margin:]
	}
	return rows
}

package plain

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/errand/errand/internal/read/document"
)

const (
	delimiters  = "\t;,|" // the first wins a tie: where semicolons fit as well as commas, the commas are decimal
	sampleBytes = 64 << 10
)

// CSV reads a table as spreadsheets save it, and leaves each value as it is written.
// Title lines above the header become paragraphs.
func CSV(text string) (*document.Document, error) {
	doc := &document.Document{Kind: "csv"}
	delimiter, _ := sniffDelimiter(text)
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(strings.ToLower(strings.Trim(first, `"`)), "sep=") {
		if stated := strings.Trim(first, `"`)[len("sep="):]; stated != "" && strings.Contains(delimiters, stated[:1]) {
			delimiter, text = rune(stated[0]), "\n"+rest
		}
	}
	rows, err := records(text, delimiter, false)
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		if errors.Is(err, csv.ErrQuote) && (bad.Line > bad.StartLine || strings.Count(text, `"`)%2 == 1) {
			return nil, fmt.Errorf("it is not valid CSV: a quoted value that begins on line %d is not closed as it should be; close it, and double the quotes inside it", bad.StartLine)
		}
		rows, err = records(text, delimiter, true) // a quote inside a value, as in 5" disk
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid CSV: %w", err)
	}
	width := usualWidth(rows)
	for len(rows) > 1 && isTitle(rows, width) {
		title := document.Squeeze(strings.Join(rows[0], " "))
		if doc.Blocks = append(doc.Blocks, document.NewParagraph(title)); doc.Title == "" {
			doc.Title = title
		}
		rows = rows[1:]
	}
	if len(rows) == 0 {
		return doc, nil
	}
	if i := slices.IndexFunc(rows, func(row []string) bool { return len(row) > max(width, len(rows[0])) }); i > 0 {
		doc.Notes = append(doc.Notes, fmt.Sprintf("row %d has %d values under a header of %d; a value with %q in it may lack its quotes", i, len(rows[i]), len(rows[0]), delimiter))
	}
	doc.Blocks = append(doc.Blocks, document.NewTextTable(squareOff(rows)))
	return doc, nil
}

// LooksLikeCSV is for text that comes with no name or type: three rows or more, all of one width.
func LooksLikeCSV(text string) bool {
	delimiter, regular := sniffDelimiter(text)
	return regular && (delimiter != ',' || strings.Count(text, ", ")*2 < strings.Count(text, ",")) && delimiter != '|'
}

// records leaves out empty rows, and empty cells at the end of a row.
func records(text string, delimiter rune, lenient bool) ([][]string, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, lenient, delimiter != '\t'
	var rows [][]string
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
			row = row[:len(row)-1]
		}
		if len(row) > 0 {
			rows = append(rows, row)
		}
	}
}

// sniffDelimiter takes the delimiter that parts most lines into the same number of cells.
func sniffDelimiter(text string) (best rune, regular bool) {
	if len(text) > sampleBytes {
		text = text[:strings.LastIndexByte(text[:sampleBytes], '\n')+1]
	}
	best, bestScore := ',', 0.0
	for _, delimiter := range delimiters {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
		rows, _ := reader.ReadAll()
		width, fitting := usualWidth(rows), 0
		for _, row := range rows {
			if len(row) == width {
				fitting++
			}
		}
		if score := float64(fitting) / float64(max(1, len(rows))); width > 1 && score > bestScore {
			best, bestScore, regular = delimiter, score, fitting == len(rows) && fitting >= 3 && rows[0][0] != "" && rows[0][width-1] != ""
		}
	}
	return best, regular
}

// usualWidth is the commonest number of cells in the rows that have several, or the greater of two as common.
func usualWidth(rows [][]string) int {
	seen := map[int]int{}
	best := 1
	for _, row := range rows {
		if n := len(row); n > 1 {
			if seen[n]++; seen[n] > seen[best] || seen[n] == seen[best] && n > best {
				best = n
			}
		}
	}
	if len(rows) > 8 && seen[best]*4 < len(rows) && len(rows[0]) == 1 && len(rows[len(rows)-1]) == 1 && len(seen) == 1 {
		return 1 // one column, with a stray delimiter
	}
	return best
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

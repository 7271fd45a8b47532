package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

const (
	delimiters  = "\t;,|" // the first wins a tie: where semicolons fit as well as commas, the commas are decimal
	sampleBytes = 64 << 10
)

// ParseCSV reads a table whose columns are not known, and leaves each value as it is written.
// It forgives a quote inside a value, as in 5" disk. Its error is an *Error.
func ParseCSV(text string) ([]Row, error) {
	delimiter, _ := sniffDelimiter(text)
	first, rest, _ := strings.Cut(text, "\n")
	if stated, found := strings.CutPrefix(strings.ToLower(strings.Trim(first, `"`)), "sep="); found && stated != "" && strings.Contains(delimiters, stated[:1]) {
		delimiter, text = rune(stated[0]), "\n"+rest
	}
	rows, err := records(text, delimiter, false)
	isUnclosed := err != nil && (err.unclosed || errors.Is(err.cause, csv.ErrQuote) && strings.Count(text, `"`)%2 == 1)
	if err != nil && !isUnclosed {
		rows, err = records(text, delimiter, true)
	}
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// LooksLikeCSV is for text that comes with no name or type: three rows or more, all of one width.
func LooksLikeCSV(text string) bool {
	delimiter, regular := sniffDelimiter(text)
	isProse := delimiter == ',' && strings.Count(text, ", ")*2 >= strings.Count(text, ",")
	return regular && !isProse && delimiter != '|'
}

// records is the one place where CSV is parsed. With an error it gives the rows before the fault.
func records(text string, delimiter rune, lazyQuotes bool) (rows []Row, _ *Error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = lazyQuotes
	reader.TrimLeadingSpace = delimiter != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if fault, isSyntax := errors.AsType[*csv.ParseError](err); isSyntax {
			message := fault.Err.Error() + `; a cell with a quote needs quotes around it, and "" for each inside`
			return rows, &Error{Line: fault.StartLine, Message: message, cause: fault.Err, unclosed: fault.Line > fault.StartLine}
		}
		line, _ := reader.FieldPos(0)
		rows = append(rows, Row{line, cells})
	}
}

// sniffDelimiter takes the delimiter that parts most lines into the same number of cells.
func sniffDelimiter(text string) (best rune, regular bool) {
	if len(text) > sampleBytes {
		text = text[:strings.LastIndexByte(text[:sampleBytes], '\n')+1]
	}
	best = ','
	bestScore := 0.0
	for _, delimiter := range delimiters {
		rows, _ := records(text, delimiter, true)
		width, fitting := UsualWidth(rows), 0
		for _, row := range rows {
			if len(row.Cells) == width {
				fitting++
			}
		}
		if score := float64(fitting) / float64(max(1, len(rows))); width > 1 && score > bestScore {
			best, bestScore = delimiter, score
			regular = fitting == len(rows) && fitting >= 3 && rows[0].Cells[0] != "" && rows[0].Cells[width-1] != ""
		}
	}
	return best, regular
}

// UsualWidth is the commonest number of cells in the rows that have several, or the greater of two as common.
func UsualWidth(rows []Row) int {
	seen := map[int]int{}
	best := 1
	for _, row := range rows {
		if n := len(row.Cells); n > 1 {
			seen[n]++
			if seen[n] > seen[best] || seen[n] == seen[best] && n > best {
				best = n
			}
		}
	}
	if len(rows) > 8 && seen[best]*4 < len(rows) && len(rows[0].Cells) == 1 && len(rows[len(rows)-1].Cells) == 1 && len(seen) == 1 {
		return 1 // one column, with a stray delimiter
	}
	return best
}

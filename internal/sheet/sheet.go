// Package sheet reads text, CSV and workbooks as editors and spreadsheets really save them, and writes rows.
package sheet

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/errand/errand/internal/textutil"
)

// Error is a fault at a line, counted from 1.
type Error struct {
	Line    int
	Message string

	cause    error
	unclosed bool // a quoted value runs on into later lines
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Row is the cells of a record, and the line at which it begins.
type Row struct {
	Line  int
	Cells []string
}

// DecodeText gives the text of a file that a person has saved, with plain newlines and composed letters.
func DecodeText(data []byte) string { return normalize(textutil.Decode(data, "").Text) }

func normalize(text string) string {
	text = strings.TrimRight(text, "\x1a")
	return norm.NFC.String(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text))
}

func cleanCell(cell string) string {
	cell = strings.Trim(strings.TrimSpace(cell), "\u200b\uFEFF")
	// How exports keep a spreadsheet from dropping leading zeros.
	if inner, wrapped := strings.CutPrefix(cell, `="`); wrapped && strings.HasSuffix(inner, `"`) {
		return inner[:len(inner)-1]
	}
	return cell
}

// Values gives a row's cells by the names of their columns. A column whose name is empty is passed over.
func (r Row) Values(header Row, names []string) (map[string]string, error) {
	values := map[string]string{}
	for i := range max(len(r.Cells), len(names)) {
		switch {
		case i >= len(r.Cells) && names[i] != "":
			return nil, fmt.Errorf("this row has %d cells and the header %d, so it has no %s", len(r.Cells), len(names), names[i])
		case i >= len(r.Cells):
		case (i >= len(names) || header.Cells[i] == "" && i > 0) && r.Cells[i] != "":
			return nil, fmt.Errorf("cell %d has no column; a cell that holds the delimiter needs quotes around it", i+1)
		case i >= len(names) || names[i] == "":
		case slices.Contains([]string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"}, r.Cells[i]) || isRounded(r.Cells[i]):
			return nil, fmt.Errorf("%s is %s, which a spreadsheet put in place of the real value; mend the cell, and format its column as text", names[i], r.Cells[i])
		default:
			values[names[i]] = r.Cells[i]
		}
	}
	return values, nil
}

// isRounded recognises a long number that a spreadsheet has cut, like 4.00638E+12.
func isRounded(cell string) bool {
	mantissa, exponent, found := strings.Cut(cell, "E+")
	return found && len(exponent) == 2 && mantissa != "" && strings.Trim(mantissa+exponent, "0123456789.,") == ""
}

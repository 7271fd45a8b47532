// Package sheet reads text and CSV as editors and spreadsheets really save them.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// titleRows is how far down the header may stand.
const titleRows = 10

// ErrNoHeader says that no line near the top names a known column.
var ErrNoHeader = errors.New("there is no header")

// Error is a fault at a line, counted from 1.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Row is the cells of a record, without the space around them, and the line at which it begins.
type Row struct {
	Line  int
	Cells []string
}

// IsArchive recognises a workbook or a compressed file.
func IsArchive(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte{0xD0, 0xCF}) || bytes.HasPrefix(data, []byte{0x1F, 0x8B})
}

// DecodeText reads UTF-8, UTF-16 and, failing those, what Excel and Notepad write in western Europe.
func DecodeText(data []byte) string {
	head := data[:min(len(data), 2)]
	switch {
	case bytes.Equal(head, []byte{0xFE, 0xFF}) || len(head) == 2 && head[0] == 0:
		data, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case bytes.Equal(head, []byte{0xFF, 0xFE}) || len(head) == 2 && head[1] == 0:
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case !utf8.Valid(data):
		data, _ = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	text := strings.TrimRight(strings.TrimLeft(string(data), "\uFEFF"), "\x1a")
	return norm.NFC.String(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text))
}

// Read takes for the header the line, and the delimiter, by which most known columns are named. It leaves out empty rows.
// Its error is ErrNoHeader or an *Error.
func Read(text string, known func(head string) bool) (header Row, rows []Row, err error) {
	delimiter, headerLine := findHeader(text, known)
	if headerLine == 0 {
		return header, nil, ErrNoHeader
	}
	lines := strings.SplitAfterN(text, "\n", headerLine)
	reader := newReader(strings.Repeat("\n", headerLine-1)+lines[headerLine-1], delimiter)
	for {
		record, err := reader.Read()
		if failure, broken := errors.AsType[*csv.ParseError](err); broken {
			return header, nil, &Error{failure.StartLine, failure.Err.Error() + `; a cell with a quote needs quotes around it, and "" for each inside`}
		} else if errors.Is(err, io.EOF) {
			return header, rows, nil
		}
		line, _ := reader.FieldPos(0)
		for i := range record {
			record[i] = cleanCell(record[i])
		}
		switch {
		case header.Cells == nil:
			header = Row{line, record}
		case strings.Join(record, "") != "" && !slices.Equal(record, header.Cells): // files that were joined repeat it
			rows = append(rows, Row{line, record})
		}
	}
}

func newReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return reader
}

func findHeader(text string, known func(string) bool) (delimiter rune, line int) {
	most := 0
	for i, candidate := range strings.SplitN(text, "\n", titleRows+1) {
		for _, separator := range ",;\t|" {
			record, _ := newReader(candidate, separator).Read() // a line that is no record names nothing
			named := len(slices.DeleteFunc(record, func(cell string) bool { return !known(cell) }))
			if named > most && i < titleRows {
				most, delimiter, line = named, separator, i+1
			}
		}
	}
	return delimiter, line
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

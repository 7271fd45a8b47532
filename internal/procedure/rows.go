package procedure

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

	"github.com/errand/errand/internal/procedure/locator"
)

// The limits of a file of rows.
const (
	maxRowBytes = 32 << 20
	maxRows     = 100_000
	// titleRows is how far down the header may stand.
	titleRows = 10
)

// Rows is a CSV file whose header names variables.
type Rows struct {
	File    string
	Columns []string
	Rows    []Row
}

// Row is the values for one replay.
type Row struct {
	Line   int
	Values map[string]string
}

// decodeText reads UTF-8, UTF-16 and, failing those, what Excel and Notepad write in western Europe.
func decodeText(data []byte) string {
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

// columnKey is a name without its case, spaces and punctuation: "Price cents" is price_cents.
func columnKey(name string) string { return strings.Join(locator.Words(name), "") }

// ReadRows reads a CSV file as spreadsheets save it. A column that is no variable is refused, unless it is to be ignored:
// it may be a misspelt one, in place of which every row would get the default.
func (p *Procedure) ReadRows(file string, ignore []string) (*Rows, error) {
	data, err := readUpTo(file, maxRowBytes)
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxRowBytes:
		return nil, &Error{File: file, Message: "a file of rows may have up to 32 MB; split it"}
	case bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte{0xD0, 0xCF}) || bytes.HasPrefix(data, []byte{0x1F, 0x8B}):
		return nil, &Error{File: file, Message: "this is a workbook or an archive; save it as CSV"}
	}
	text := decodeText(data)
	delimiter, headerLine := p.findHeader(text)
	if headerLine == 0 {
		return nil, &Error{File: file, Message: fmt.Sprintf("no header names a variable of %s; it has %s", p.Name, p.variableNames())}
	}
	lines := strings.SplitAfterN(text, "\n", headerLine)
	reader := newReader(strings.Repeat("\n", headerLine-1)+lines[headerLine-1], delimiter)
	rows := &Rows{File: file}
	var header, names []string
	for {
		record, err := reader.Read()
		if failure, broken := errors.AsType[*csv.ParseError](err); broken {
			return nil, &Error{file, failure.StartLine, failure.Err.Error() + `; a cell with a quote needs quotes around it, and "" for each inside`}
		} else if errors.Is(err, io.EOF) {
			break
		}
		line, _ := reader.FieldPos(0)
		for i := range record {
			record[i] = cleanCell(record[i])
		}
		switch {
		case header == nil:
			header = record
			names, err = p.columns(rows, header, ignore)
		case strings.Join(record, "") != "" && !slices.Equal(record, header): // files that were joined repeat it
			err = p.addRow(rows, line, header, names, record)
		}
		if err != nil {
			return nil, &Error{file, line, err.Error()}
		}
	}
	if len(rows.Rows) == 0 {
		return nil, &Error{file, headerLine, "there are no rows below the header"}
	}
	return rows, nil
}

func newReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return reader
}

// findHeader gives the line, from 1, and the delimiter by which most variables are named.
func (p *Procedure) findHeader(text string) (delimiter rune, line int) {
	most := 0
	for i, candidate := range strings.SplitN(text, "\n", titleRows+1) {
		for _, separator := range ",;\t|" {
			record, _ := newReader(candidate, separator).Read() // a line that is no record names nothing
			named := len(slices.DeleteFunc(record, func(cell string) bool { return p.variableLike(cell) == nil }))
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

// columns gives the variable of each column, and nothing for one that is ignored or has no head.
func (p *Procedure) columns(rows *Rows, header, ignore []string) ([]string, error) {
	names := make([]string, len(header))
	for i, head := range header {
		v := p.variableLike(head)
		switch {
		case head == "" || slices.ContainsFunc(ignore, func(name string) bool { return columnKey(name) == columnKey(head) }):
		case v == nil:
			return nil, fmt.Errorf("the column %.64q is no variable of %s (it has %s); rename it, or pass --ignore-column %.64q", head, p.Name, p.variableNames(), head)
		case slices.Contains(names, v.Name):
			return nil, fmt.Errorf("two columns are named %s", v.Name)
		default:
			names[i], rows.Columns = v.Name, append(rows.Columns, v.Name)
		}
	}
	return names, nil
}

func (p *Procedure) addRow(rows *Rows, line int, header, names, record []string) error {
	if len(rows.Rows) == maxRows {
		return fmt.Errorf("a file may have up to %d rows; split it", maxRows)
	}
	row := Row{Line: line, Values: map[string]string{}}
	for i := range max(len(record), len(header)) {
		switch {
		case i >= len(record) && names[i] != "":
			return fmt.Errorf("this row has %d cells and the header %d, so it has no %s", len(record), len(header), names[i])
		case i >= len(record):
		case (i >= len(header) || header[i] == "" && i > 0) && record[i] != "":
			return fmt.Errorf("cell %d has no column; a cell that holds the delimiter needs quotes around it", i+1)
		case i >= len(header) || names[i] == "":
		case strings.Contains(record[i], "{{"+secretPrefix) && !p.Variable(names[i]).Secret:
			return fmt.Errorf("%s names a secret, which only a variable marked secret may", names[i])
		case slices.Contains([]string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"}, record[i]) || isRounded(record[i]):
			return fmt.Errorf("%s is %s, which a spreadsheet put in place of the real value; mend the cell, and format its column as text", names[i], record[i])
		default:
			row.Values[names[i]] = record[i]
		}
	}
	rows.Rows = append(rows.Rows, row)
	return nil
}

// isRounded recognises a long number that a spreadsheet has cut, like 4.00638E+12.
func isRounded(cell string) bool {
	mantissa, exponent, found := strings.Cut(cell, "E+")
	return found && len(exponent) == 2 && mantissa != "" && strings.Trim(mantissa+exponent, "0123456789.,") == ""
}

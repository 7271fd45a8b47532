package sheet

import (
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func isKnown(head string) bool { return head == "name" || head == "price" }

func load(data []byte) (header Row, rows []Row, _ error) {
	table, err := Load(data, Options{}, isKnown)
	if err != nil {
		return header, nil, err
	}
	return table.Header, table.Rows, nil
}

// FuzzRead wants any bytes read as rows in the order of their lines, or refused at a line that there is.
func FuzzRead(f *testing.F) {
	for _, data := range []string{"Title\r\nname;price\r\n\"a\r\nb\";=\"007\"\r\n", "\xff\xfen\x00a\x00m\x00e\x00", "name|price\nb\xe4r|1|2\n\"", "name\tprice\n\t\n1"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := DecodeText(data)
		if !utf8.ValidString(text) || strings.Contains(text, "\r") {
			t.Fatalf("decoded as %q", text)
		}
		header, rows, err := load(data)
		last := header.Line
		for _, row := range rows {
			if values, _ := row.Values(header, header.Cells); row.Line <= last || len(values) > len(header.Cells) {
				t.Errorf("%+v after line %d", row, last)
			}
			last = row.Line
		}
		if broken, ok := errors.AsType[*Error](err); ok {
			last = broken.Line
		} else if err != nil {
			return
		}
		if !strings.Contains(text, "<") && (last < 1 || last > 1+strings.Count(text, "\n")) {
			t.Errorf("there is no line %d: %v", last, err)
		}
	})
}

// FuzzSavedCells wants a cell to read the same under each delimiter, line end and encoding.
func FuzzSavedCells(f *testing.F) {
	f.Add("a, \"b\";\n\tc|é")
	f.Fuzz(func(t *testing.T, cell string) {
		cell = DecodeText([]byte("cell " + cell + " end"))
		for _, delimiter := range ",;\t|" {
			var file strings.Builder
			writer := csv.NewWriter(&file)
			writer.Comma, writer.UseCRLF = delimiter, delimiter != ','
			_ = writer.WriteAll([][]string{{"A title"}, {"name", "price"}, {cell, ""}})
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file.String())
			for _, data := range []string{file.String(), "\uFEFF" + file.String(), wide} {
				if _, rows, err := load([]byte(data)); len(rows) != 1 || !slices.Equal(rows[0].Cells, []string{cell, ""}) {
					t.Fatalf("%q gave %+v, %v", data, rows, err)
				}
			}
		}
	})
}

package sheet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/archive/archivetest"
)

const headerRow = `<row><c t="s"><v>0</v></c><c t="inlineStr"><is><r><t>pri</t></r><r><t>ce</t></r></is></c></row>`

// book has a sheet for each content, named A, B and so on. Style 1 is a date. Its shared strings are "name" and a long one.
func book(contents ...string) []byte {
	listed, relations := "", []string{"styles", "styles.xml", "sharedStrings", "strings.xml"}
	files := []string{
		"styles.xml", `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"strings.xml", `<sst><si><t>name</t><rPh><t>guide</t></rPh></si><si><t>` + strings.Repeat("x", 30_000) + `</t></si></sst>`,
	}
	for i, content := range contents {
		name := string(rune('A' + i))
		listed += fmt.Sprintf(`<sheet name=%q r:id=%[1]q/>`, name)
		relations, files = append(relations, "worksheet", name), append(files, name, "<worksheet>"+content+"</worksheet>")
	}
	return archivetest.Office(`<workbook `+archivetest.Namespace+`><sheets>`+listed+`</sheets></workbook>`, archivetest.Relations(relations...), files...)
}

func TestNumbersKeepTheirMeaning(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "0.30000000000000004", "0.3"}, {"0", "4006381333931", "4006381333931"}, {"0", "2.675", "2.675"}, {"0", "1E+18", "1E+18"},
		{"00000", "501", "00501"}, {"000-00-0000", "12345678", "012-34-5678"}, {"0%", "0.155", "15.5%"}, {"0.00E+00", "1234.5", "1234.5"},
		{`#,##0.00\ [$€-407]`, "1212.5", "1212.50 €"}, {`"$"#,##0.00_);[Red]\("$"#,##0.00\)`, "12.5", "$12.50"}, {`0 "days"`, "-3", "-3 days"},
		{"dd.mm.yyyy", "46000", "2025-12-09"}, {"m/d/yy h:mm", "46000.499999999", "2025-12-09 12:00"}, {"mmm", "59", "1900-02-28"},
		{"h:mm AM/PM", "0.75", "18:00"}, {"[h]:mm", "1.5", "36:00:00"},
	} {
		if got := parseFormat(c[0]).apply(c[1], false); got != c[2] {
			t.Errorf("%s as %s is %q, want %q", c[1], c[0], got, c[2])
		}
	}
	if got := parseFormat("yyyy-mm-dd").apply("44538", true); got != "2025-12-09" {
		t.Errorf("counted from 1904: %s", got)
	}
}

func TestRowsReadAlikeInEveryFormat(t *testing.T) {
	want := [][]string{{"Łyżka", "2025-12-09"}, {"Łyżka", ""}, {"", "TRUE"}}
	for name, data := range map[string][]byte{
		"workbook": book(`<row><c t="str"><v>Notes</v></c></row>`, `<row><c t="str"><v>A title</v></c></row>`+headerRow+
			`<row r="4"><c t="str"><f>X</f><v>Łyżka</v></c><c s="1"><v>46000</v></c></row><row><c r="C5"/></row>`+
			`<row r="6"><c r="A6" t="str"><v>Łyżka</v></c></row><row><c r="B7" t="b"><v>1</v></c></row>`),
		"HTML as .xls": []byte(`<table><tr><td colspan=2>A title<tr><th>name<th>price<tr><td><b>Łyżka</b><td>2025-12-09<tr><td>Łyżka<td>&nbsp;<tr><td><td>TRUE</table>`),
		"windows-1250": []byte("name;price\r\n\xa3y\xbfka;2025-12-09\r\n\xa3y\xbfka;\r\n;TRUE"),
	} {
		table, err := Load(data, Options{Encoding: "CP1250"}, isKnown)
		if err != nil {
			t.Fatal(name, err)
		}
		var got [][]string
		for _, row := range table.Rows {
			got = append(got, row.Cells)
		}
		if !reflect.DeepEqual(got, want) || table.Warning != "" {
			t.Errorf("%s: %q, %s", name, got, table.Warning)
		}
	}
}

func TestAGuessedEncodingIsNamed(t *testing.T) {
	table, err := Load([]byte("name;price\r\nAda;1\r\n\xa3ukasz;2"), Options{}, isKnown)
	if err != nil || !strings.Contains(table.Warning, `windows-1252, which gives "£ukasz" on line 3`) || !strings.Contains(table.Warning, "--encoding") {
		t.Errorf("%+v, %v", table, err)
	}
}

func TestWhatIsUnclearOrBrokenIsRefused(t *testing.T) {
	const row = `<row><c><v>1</v></c></row>`
	for want, data := range map[string][]byte{
		`"A", "B" each have a header`: book(headerRow+row, headerRow+row),
		"line 2: this row is hidden":  book(headerRow + `<row hidden="1"><c><v>1</v></c></row>`),
		"cell B2 has a formula":       book(headerRow + `<row><c><v>1</v></c><c><f>A2*2</f><v/></c></row>`),
		"damaged or incomplete":       book(headerRow)[:300],
		"is not valid XML":            book("<row>"),
		"200 levels":                  book(strings.Repeat("<a>", 300)),
		"too large once unpacked":     book(strings.Repeat(`<row><c t="s"><v>1</v></c></row>`, 10_000)),
		"is encrypted":                []byte("\xd0\xcf\x11\xe0" + strings.Join(strings.Split("EncryptedPackage", ""), "\x00")),
		"such as .xls":                []byte("\xd0\xcf\x11\xe0"),
		"no .xlsx workbook":           archivetest.Zip("a.csv", "name"),
		"has merged cells":            []byte(`<table><tr><th>name<th>price<tr><td rowspan=2>a<td>1<tr><td>2</table>`),
		"--encoding utf-16le":         []byte("n\x00a\x00m\x00e\x00"),
	} {
		if _, err := Load(data, Options{}, isKnown); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if table, err := Load(book(headerRow, headerRow+row), Options{Sheet: "b"}, isKnown); err != nil || len(table.Rows) != 1 {
		t.Errorf("with --sheet: %+v, %v", table, err)
	}
}

func TestWrittenCellsStayText(t *testing.T) {
	rows := [][]any{{"=1+1", "007", "<a>&_x0041_\x01\nb"}, {-5, nil, json.Number("12345678901234567890"), []string{"bug"}, true}}
	var csv, xlsx bytes.Buffer
	if err := Write(&csv, "csv", rows); err != nil || csv.String() != "'=1+1,007,\"<a>&_x0041_\x01\nb\"\n-5,,12345678901234567890,\"[\"\"bug\"\"]\",true\n" {
		t.Errorf("%q, %v", &csv, err)
	}
	if err := Write(&xlsx, ".XLSX", rows); err != nil {
		t.Fatal(err)
	}
	file, _ := archive.Open(xlsx.Bytes(), 1<<20)
	sheets, err := ReadWorkbook(file, false)
	want := []Row{{1, []string{"=1+1", "007", "<a>&_x0041_\x01\nb"}}, {2, []string{"-5", "", "12345678901234567890", `["bug"]`, "true"}}}
	if err != nil || !reflect.DeepEqual(sheets[0].Rows, want) || len(sheets[0].Uncalculated) > 0 {
		t.Errorf("%+v, %v", sheets, err)
	}
	xlsx.Reset()
	if err := Write(&xlsx, "xlsx", [][]any{{strings.Repeat("x", 40_000)}}); err == nil || xlsx.Len() > 0 {
		t.Errorf("a cell that is too long: %v", err)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(headerRow+`<row r="3"><c r="XFD3" s="1"><v>1e9</v></c></row><mergeCell ref="A1:A3"/>`, `[$€-1]0.0\x"y"`)
	f.Fuzz(func(_ *testing.T, content, format string) {
		_, _ = Load(book(content), Options{}, isKnown)
		parseFormat(format).apply("12", false)
	})
}

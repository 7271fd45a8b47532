package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/errand/errand/internal/plainjson"
)

// Write writes rows, the header first, in the format "csv" or "xlsx". A file's extension, with its dot, will do as well.
// A string stays text, whatever it looks like, and never becomes a formula. nil is an empty cell, a number is a number,
// and any other value is written as JSON. If the rows don't fit a workbook, nothing is written.
func Write(w io.Writer, format string, rows [][]any) error {
	var out bytes.Buffer
	switch strings.ToLower(strings.TrimPrefix(format, ".")) {
	case "csv":
		writeCSV(&out, rows)
	case "xlsx":
		if err := writeWorkbook(&out, rows); err != nil {
			return err
		}
	default:
		return fmt.Errorf("rows are written as csv or xlsx, and not as %q", format)
	}
	_, err := out.WriteTo(w)
	return err
}

func textOf(value any) (text string, isText bool) {
	text, isText = value.(string)
	if !isText && value != nil {
		text = string(plainjson.Encode(value))
		isText = json.Unmarshal([]byte(text), &text) == nil // a type that is written as a string
	}
	return text, isText
}

// writeCSV quotes semicolons and tabs too, which encoding/csv does not: they part cells in some countries' spreadsheets.
func writeCSV(out *bytes.Buffer, rows [][]any) {
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			text, isText := textOf(value)
			if isText && looksLikeFormula(text) {
				text = "'" + text
			}
			if strings.ContainsAny(text, ",;\t\"\r\n") || text == "" && len(row) == 1 { // readers skip a blank line
				text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
			cells[i] = text
		}
		out.WriteString(strings.Join(cells, ",") + "\n")
	}
}

func looksLikeFormula(text string) bool {
	start := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Cf, r) })
	return strings.IndexAny(start, "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r") == 0
}

const (
	schemas       = "http://schemas.openxmlformats.org/"
	mainNamespace = `xmlns="` + schemas + `spreadsheetml/2006/main"`
	relationTypes = schemas + "officeDocument/2006/relationships"
	relationships = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	contentType   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
)

// workbookParts are all of a workbook but its one sheet. Style 1 is the format Text, so that editing a cell doesn't turn it into a formula.
var workbookParts = [][2]string{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + contentType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", relationships + `<Relationship Id="rId1" Type="` + relationTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook ` + mainNamespace + ` xmlns:r="` + relationTypes + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", relationships +
		`<Relationship Id="rId1" Type="` + relationTypes + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relationTypes + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet ` + mainNamespace + `><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>` +
		`<cellXfs count="2"><xf numFmtId="0" xfId="0"/><xf numFmtId="49" xfId="0" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
}

func writeWorkbook(out io.Writer, rows [][]any) error {
	if len(rows) > maxRows {
		return fmt.Errorf("there are %d rows, and a workbook holds %d; write CSV instead", len(rows), maxRows)
	}
	var content strings.Builder
	content.WriteString(`<worksheet ` + mainNamespace + `><sheetData>`)
	for i, row := range rows {
		if len(row) > maxColumns {
			return fmt.Errorf("row %d has %d cells, and a workbook holds %d; write CSV instead", i+1, len(row), maxColumns)
		}
		fmt.Fprintf(&content, `<row r="%d">`, i+1)
		for j, value := range row {
			if err := writeCell(&content, reference(j, i+1), value); err != nil {
				return err
			}
		}
		content.WriteString("</row>")
	}
	content.WriteString("</sheetData></worksheet>")

	file := zip.NewWriter(out)
	for _, part := range append(workbookParts[:len(workbookParts):len(workbookParts)], [2]string{"xl/worksheets/sheet1.xml", content.String()}) {
		w, err := file.Create(part[0])
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, xml.Header+part[1]); err != nil {
			return err
		}
	}
	return file.Close()
}

func writeCell(out *strings.Builder, place string, value any) error {
	const maxCellLength = 32_767
	text, isText := textOf(value)
	if text == "" {
		return nil
	}
	// A number that a spreadsheet would round, such as a long id, is kept as text.
	number, err := strconv.ParseFloat(text, 64)
	if !isText && err == nil && len(strings.NewReplacer("-", "", ".", "").Replace(text)) <= 15 {
		fmt.Fprintf(out, `<c r="%s"><v>%v</v></c>`, place, strconv.FormatFloat(number, 'g', 15, 64))
		return nil
	}
	if length := len(utf16.Encode([]rune(text))); length > maxCellLength {
		return fmt.Errorf("cell %s has %d characters, and a workbook holds %d in a cell; write CSV instead", place, length, maxCellLength)
	}
	fmt.Fprintf(out, `<c r="%s" s="1" t="inlineStr"><is><t xml:space="preserve">`, place)
	_ = xml.EscapeText(out, []byte(escape(text))) // a Builder never fails
	out.WriteString("</t></is></c>")
	return nil
}

// escape is the reverse of unescape.
func escape(text string) string {
	var out strings.Builder
	for at, r := range text {
		looksEscaped := r == '_' && escapePattern().MatchString(text[at:min(len(text), at+len("_x0000_"))])
		if looksEscaped || r < ' ' && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, "_x%04X_", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

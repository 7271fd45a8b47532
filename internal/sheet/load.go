package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/textutil"
)

const (
	// titleRows is how far down the header may stand.
	titleRows = 10
	// maxUnpacked limits a workbook of rows.
	maxUnpacked = 256 << 20
)

// ErrNoHeader says that no line near the top names a known column.
var ErrNoHeader = errors.New("there is no header")

// Options are what a person says about a file of rows.
type Options struct {
	// Encoding is that of a text file that is not Unicode.
	Encoding string
	// Sheet names the one to read of a workbook.
	Sheet string
	// Ignore lists the columns to pass over.
	Ignore []string
}

// Table is the rows under a header. It has no empty rows, and no space around cells.
type Table struct {
	Header Row
	Rows   []Row
	// Warning, if not empty, must be shown before the rows are acted on.
	Warning string
}

// Load reads CSV, an .xlsx workbook, or the HTML table that some sites export as .xls.
// The header is the row near the top that names most known columns. Its errors include ErrNoHeader and *Error.
func Load(data []byte, options Options, known func(head string) bool) (*Table, error) {
	if archive.Is(data) {
		return loadWorkbook(data, options.Sheet, known)
	}
	if options.Sheet != "" {
		return nil, errors.New("--sheet is for .xlsx workbooks, and this is none")
	}
	text, warning, err := Text(data, options.Encoding)
	if err != nil {
		return nil, err
	}
	var rows []Row
	if strings.HasPrefix(strings.TrimSpace(text), "<") && strings.Contains(strings.ToLower(text), "<table") {
		rows, err = htmlRows(text, known)
	} else {
		rows, err = csvRows(text, known)
	}
	if err != nil {
		return nil, err
	}
	table := tableOf(rows)
	table.Warning = warning
	return table, nil
}

// Text gives the text of a file of rows, and a warning if its encoding had to be guessed.
func Text(data []byte, encoding string) (text, warning string, _ error) {
	contentType, err := textutil.ContentTypeFor(encoding)
	if err != nil {
		return "", "", err
	}
	if archive.Is(data) || bytes.HasPrefix(data, []byte{0x1F, 0x8B}) {
		return "", "", errors.New("the file is compressed; unpack it first")
	}
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 { // it has been saved again as UTF-8
		contentType = ""
	}
	decoded := textutil.Decode(data, contentType)
	if strings.Contains(decoded.Text[:min(len(decoded.Text), 16)], "\x00") {
		return "", "", errors.New("the file is not text, or is UTF-16 without a byte order mark; for that, pass --encoding utf-16le")
	}
	decoded.Text = normalize(decoded.Text)
	return decoded.Text, decoded.Warning(), nil
}

// tableOf takes the first row for the header.
func tableOf(rows []Row) *Table {
	table := &Table{}
	for _, row := range rows {
		for i, cell := range row.Cells {
			row.Cells[i] = cleanCell(cell)
		}
		switch {
		case table.Header.Cells == nil:
			table.Header = row
		case strings.Join(row.Cells, "") != "" && !slices.Equal(row.Cells, table.Header.Cells): // files that were joined repeat it
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

func countKnown(cells []string, known func(string) bool) (count int) {
	for _, cell := range cells {
		if known(cell) {
			count++
		}
	}
	return count
}

// csvRows gives the rows from the header on. The header also settles the delimiter.
func csvRows(text string, known func(string) bool) ([]Row, error) {
	var delimiter rune
	best, headerAt := 0, 0
	lines := strings.SplitAfterN(text, "\n", titleRows+1)
	for i, line := range lines[:min(len(lines), titleRows)] {
		for _, candidate := range ",;\t|" {
			rows, _ := records(line, candidate, false) // a line that is no record names nothing
			if len(rows) > 0 && countKnown(rows[0].Cells, known) > best {
				best, delimiter, headerAt = countKnown(rows[0].Cells, known), candidate, i
			}
		}
	}
	if best == 0 {
		return nil, ErrNoHeader
	}
	rows, err := records(strings.Repeat("\n", headerAt)+strings.Join(lines[headerAt:], ""), delimiter, false)
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// fromHeader gives the rows from the header on, or nil if none names a known column.
func fromHeader(rows []Row, known func(string) bool) (found []Row) {
	best := 0
	for i, row := range rows[:min(len(rows), titleRows)] {
		if count := countKnown(row.Cells, known); count > best {
			best, found = count, rows[i:]
		}
	}
	return found
}

func loadWorkbook(data []byte, wanted string, known func(string) bool) (*Table, error) {
	file, err := archive.Open(data, maxUnpacked)
	if err != nil {
		return nil, err
	}
	sheets, err := ReadWorkbook(file, false)
	if err != nil {
		return nil, err
	}
	s, err := chooseSheet(sheets, wanted, known)
	if err != nil {
		return nil, err
	}
	rows := fromHeader(s.Rows, known)
	if rows == nil {
		return nil, ErrNoHeader
	}
	header := rows[0]
	for _, line := range s.HiddenRows {
		if line > header.Line {
			return nil, &Error{Line: line, Message: "this row is hidden or filtered out, so it is unclear whether it is meant; show it or delete it"}
		}
	}
	for _, cell := range s.Uncalculated {
		if _, line := parseReference(cell); line >= header.Line {
			return nil, &Error{Line: line, Message: "cell " + cell + " has a formula whose result was not saved; open the workbook in a spreadsheet, and save it again"}
		}
	}
	if len(rows)*len(header.Cells) > maxUnpacked/16 {
		return nil, errors.New("the sheet has too many cells; split it")
	}
	for i, row := range rows { // a workbook doesn't store the empty cells that end a row
		rows[i].Cells = append(row.Cells, make([]string, max(0, len(header.Cells)-len(row.Cells)))...)
	}
	return tableOf(rows), nil
}

// chooseSheet takes the sheet that is named or else the only visible one that has a header, and never picks among several.
func chooseSheet(sheets []Sheet, wanted string, known func(string) bool) (*Sheet, error) {
	var all, fitting []string
	var chosen *Sheet
	for i, s := range sheets {
		all = append(all, strconv.Quote(s.Name))
		if strings.EqualFold(s.Name, wanted) || wanted == "" && !s.Hidden && len(fromHeader(s.Rows, known)) > 0 {
			chosen = &sheets[i]
			fitting = append(fitting, strconv.Quote(s.Name))
		}
	}
	switch {
	case len(fitting) > 1:
		return nil, fmt.Errorf("the sheets %.300s each have a header that fits; choose one with --sheet", strings.Join(fitting, ", "))
	case chosen != nil:
		return chosen, nil
	case wanted != "":
		return nil, fmt.Errorf("there is no sheet %q; the workbook has %.300s", wanted, strings.Join(all, ", "))
	}
	return nil, ErrNoHeader
}

// htmlRows gives the rows of a page's table from its header on. A row's Line is its number in the table.
func htmlRows(text string, known func(string) bool) (found []Row, _ error) {
	if strings.Contains(text, "urn:schemas-microsoft-com:office:spreadsheet") && strings.Contains(text, "<Workbook") {
		return nil, errors.New("this is a workbook in the XML format of Excel 2003; save it as .xlsx or CSV")
	}
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("this is HTML that can't be read: %w", err)
	}
	for table := range root.Descendants() {
		if table.DataAtom != atom.Table {
			continue
		}
		rows, merged := htmlTable(table)
		rows = fromHeader(rows, known)
		switch {
		case rows == nil:
			continue
		case found != nil:
			return nil, errors.New("this is HTML with several tables whose header fits; save the one that is meant as .xlsx or CSV")
		case merged >= rows[0].Line:
			return nil, &Error{Line: merged, Message: "this row of the HTML table has merged cells; open the file in a spreadsheet, and save it as .xlsx"}
		}
		found = rows
	}
	if found == nil {
		return nil, ErrNoHeader
	}
	return found, nil
}

// htmlTable also gives the number of the last row that has a merged cell.
func htmlTable(table *html.Node) (rows []Row, merged int) {
	for section := range table.ChildNodes() {
		for tr := range section.ChildNodes() {
			if tr.DataAtom != atom.Tr {
				continue
			}
			row := Row{Line: len(rows) + 1}
			for cell := range tr.ChildNodes() {
				if cell.DataAtom == atom.Td || cell.DataAtom == atom.Th {
					row.Cells = append(row.Cells, htmlText(cell))
				}
				if slices.ContainsFunc(cell.Attr, func(a html.Attribute) bool { return (a.Key == "colspan" || a.Key == "rowspan") && a.Val != "1" }) {
					merged = row.Line
				}
			}
			rows = append(rows, row)
		}
	}
	return rows, merged
}

func htmlText(cell *html.Node) string {
	lines := []string{""}
	for n := range cell.Descendants() {
		switch {
		case n.DataAtom == atom.Table: // it is for layout, and the inner one is read by itself
			return ""
		case n.DataAtom == atom.Br || n.DataAtom == atom.P || n.DataAtom == atom.Div:
			lines = append(lines, "")
		case n.Type == html.TextNode:
			lines[len(lines)-1] += n.Data
		}
	}
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.Join(lines, "\n")
}

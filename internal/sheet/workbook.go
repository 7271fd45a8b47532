package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/archive"
)

// Excel's own limits.
const (
	maxColumns = 16_384
	maxRows    = 1_048_576
)

// Sheet is one sheet of a workbook.
type Sheet struct {
	Name   string
	Hidden bool
	// Rows are those that hold something. A row's Line is its number.
	Rows []Row
	// HiddenRows are the numbers of those among them that are hidden or filtered out.
	HiddenRows []int
	// Uncalculated are the cells, like B7, with a formula whose result was not saved. Rows has the formula.
	Uncalculated []string
}

// workbook is what the sheets of one .xlsx file share.
type workbook struct {
	*archive.Archive
	sharedStrings []string
	formats       []numberFormat // by the index of a cell's style
	from1904      bool
	withUnits     bool
}

// ErrNoWorkbook means that an archive is of another kind.
var ErrNoWorkbook = errors.New("this archive is no .xlsx workbook; save the rows as .xlsx or CSV")

// ReadWorkbook reads every sheet of an .xlsx file. Dates are written as in ISO 8601, and numbers with all their digits.
// With withUnits, a number is followed by the currency or the unit that its format shows.
func ReadWorkbook(file *archive.Archive, withUnits bool) (sheets []Sheet, _ error) {
	name, root, err := file.Main()
	if err != nil {
		return nil, err
	}
	if root == nil || root.Name != "workbook" {
		return nil, ErrNoWorkbook
	}
	relations, err := file.Relations(name)
	if err != nil {
		return nil, err
	}
	styles, err := file.XML(relations.OfKind("styles"))
	if err != nil {
		return nil, err
	}
	w := &workbook{Archive: file, formats: numberFormats(styles), from1904: root.Child("workbookPr").Is("date1904"), withUnits: withUnits}
	_, err = file.Stream(relations.OfKind("sharedStrings"), "si", func(item *archive.Node) error {
		w.sharedStrings = append(w.sharedStrings, richText(item))
		return nil
	})
	if err != nil {
		return nil, err
	}
	parts := relations.ByID()
	for _, listed := range root.All("sheet") {
		part, found := parts[listed.RelationID()]
		if !found {
			return nil, archive.ErrDamaged
		}
		if part.Kind != "worksheet" { // a chart or a macro
			continue
		}
		s := Sheet{Name: listed.Attr("name"), Hidden: cmp.Or(listed.Attr("state"), "visible") != "visible"}
		if err := w.readSheet(&s, part.Target); err != nil {
			return nil, err
		}
		sheets = append(sheets, s)
	}
	return sheets, nil
}

func (w *workbook) readSheet(s *Sheet, part string) error {
	number := 0
	root, err := w.Stream(part, "row", func(n *archive.Node) error {
		stated, _ := strconv.Atoi(n.Attr("r"))
		number = cmp.Or(stated, number+1)
		row, err := w.readRow(s, n, number)
		if len(row.Cells) > 0 {
			s.Rows = append(s.Rows, row)
			if n.Is("hidden") {
				s.HiddenRows = append(s.HiddenRows, number)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.fillMerged(s, root.All("mergeCell"))
}

func (w *workbook) readRow(s *Sheet, n *archive.Node, number int) (Row, error) {
	row, column := Row{Line: number}, -1
	for _, cell := range n.All("c") {
		column++
		if reference := cell.Attr("r"); reference != "" {
			column, _ = parseReference(reference)
		}
		text, err := w.cellText(cell)
		if err != nil {
			return row, err
		}
		if formula := cell.Child("f"); formula != nil && text == "" && (cell.Attr("t") != "str" || cell.Child("v") == nil) {
			text = "=" + formula.Text()
			s.Uncalculated = append(s.Uncalculated, reference(column, number))
		}
		if err := w.put(&row, column, text); err != nil {
			return row, err
		}
	}
	return row, nil
}

// put sets a cell. The text and the empty cells before it count against the file's limit, since both can be far more than was stored.
func (w *workbook) put(row *Row, column int, text string) error {
	const emptyCellBytes = 4
	if column < 0 || column >= maxColumns {
		return archive.ErrDamaged
	}
	if text == "" {
		return nil
	}
	missing := max(0, column+1-len(row.Cells))
	row.Cells = append(row.Cells, make([]string, missing)...)
	row.Cells[column] = text
	return w.Spend(len(text) + missing*emptyCellBytes)
}

func (w *workbook) cellText(cell *archive.Node) (string, error) {
	value := cell.Child("v").Text()
	switch kind := cell.Attr("t"); {
	case kind == "inlineStr":
		return richText(cell.Child("is")), nil
	case value == "":
		return "", nil
	case kind == "s":
		index, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || index < 0 || index >= len(w.sharedStrings) {
			return "", archive.ErrDamaged
		}
		return w.sharedStrings[index], nil
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(value == "1" || value == "true")), nil
	case kind == "d":
		return strings.Replace(strings.TrimSuffix(strings.TrimSuffix(value, "Z"), "T00:00:00"), "T", " ", 1), nil
	case kind == "str" || kind == "e":
		return unescape(value), nil
	}
	var format numberFormat
	if style, _ := strconv.Atoi(cell.Attr("s")); style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	if !w.withUnits {
		format.unit = ""
	}
	return format.apply(value, w.from1904), nil
}

// fillMerged repeats a cell in each row that it covers. Across columns it stays one cell, as a title must.
func (w *workbook) fillMerged(s *Sheet, merges []*archive.Node) error {
	indexOf := make(map[int]int, len(s.Rows))
	for i, row := range s.Rows {
		indexOf[row.Line] = i
	}
	for _, merge := range merges {
		from, to, _ := strings.Cut(merge.Attr("ref"), ":")
		column, top := parseReference(from)
		_, bottom := parseReference(to)
		first, found := indexOf[top]
		if !found || column < 0 || column >= len(s.Rows[first].Cells) || s.Rows[first].Cells[column] == "" {
			continue
		}
		for i := first + 1; i < len(s.Rows) && s.Rows[i].Line <= bottom; i++ {
			if err := w.put(&s.Rows[i], column, s.Rows[first].Cells[column]); err != nil {
				return err
			}
		}
	}
	return nil
}

// richText joins the runs of a string, without the phonetic guides of Japanese.
func richText(item *archive.Node) string {
	var text strings.Builder
	text.WriteString(item.Child("t").Text())
	for _, run := range item.All("r") {
		text.WriteString(run.Child("t").Text())
	}
	return unescape(text.String())
}

// unescape reads the characters that XML can't hold, which a workbook writes like _x000D_.
func unescape(text string) string {
	if strings.Contains(text, "_x") {
		text = escapePattern().ReplaceAllStringFunc(text, func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(code))
		})
	}
	return normalize(text)
}

// parseReference reads one like B7. The column counts from 0, and is negative if there is none.
func parseReference(text string) (column, row int) {
	letters := strings.TrimRight(text, "0123456789")
	row, _ = strconv.Atoi(text[len(letters):])
	for _, letter := range letters {
		column = min(column*26+int(letter-'A')+1, maxColumns+1)
	}
	return column - 1, row
}

func reference(column, row int) string {
	letters := ""
	for column++; column > 0; column = (column - 1) / 26 {
		letters = string(rune('A'+(column-1)%26)) + letters
	}
	return fmt.Sprint(letters, row)
}

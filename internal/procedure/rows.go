package procedure

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/sheet"
)

// The limits of a file of rows.
const (
	maxRowBytes = 32 << 20
	maxRows     = 100_000
)

// Rows is a table whose header names variables.
type Rows struct {
	File    string
	Columns []string
	Rows    []Row
	// Warning, if not empty, says that the encoding was guessed.
	Warning string
}

// Row is the values for one replay.
type Row struct {
	Line   int
	Values map[string]string
}

// columnKey is a name without its case, spaces and punctuation: "Price cents" is price_cents.
func columnKey(name string) string { return strings.Join(locator.Words(name), "") }

// ReadRows reads a CSV file or a workbook. A column that is no variable is refused, unless it is to be ignored:
// it may be a misspelt one, in place of which every row would get the default.
func (p *Procedure) ReadRows(file string, options sheet.Options) (*Rows, error) {
	data, err := disk.ReadUpTo(file, maxRowBytes)
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxRowBytes:
		return nil, &Error{File: file, Message: "a file of rows may have up to 32 MB; split it"}
	}
	table, err := sheet.Load(data, options, func(head string) bool { return p.variableLike(head) != nil })
	switch broken, hasLine := errors.AsType[*sheet.Error](err); {
	case hasLine:
		return nil, &Error{file, broken.Line, broken.Message}
	case errors.Is(err, sheet.ErrNoHeader):
		return nil, &Error{File: file, Message: fmt.Sprintf("no header names a variable of %s; it has %s", p.Name, p.variableNames())}
	case err != nil:
		return nil, &Error{File: file, Message: err.Error()}
	}
	header, records := table.Header, table.Rows
	rows := &Rows{File: file, Warning: table.Warning}
	names, err := p.columns(rows, header.Cells, options.Ignore)
	if err != nil {
		return nil, &Error{file, header.Line, err.Error()}
	}
	for _, record := range records {
		if err := p.addRow(rows, header, names, record); err != nil {
			return nil, &Error{file, record.Line, err.Error()}
		}
	}
	if len(rows.Rows) == 0 {
		return nil, &Error{file, header.Line, "there are no rows below the header"}
	}
	if first := records[0]; givesUnits(first, records[1:]) {
		return nil, &Error{file, first.Line, "this row seems to give the columns' units; delete it or, if it is data, move it down"}
	}
	if last := records[len(records)-1]; len(records) > 1 && isTotal(last) {
		return nil, &Error{file, last.Line, "this row seems to be the total of those above; delete it or, if it is data, move it up"}
	}
	return rows, nil
}

// givesUnits recognises a row with nothing but words or signs, each above a column of figures.
func givesUnits(first sheet.Row, below []sheet.Row) bool {
	for i, cell := range first.Cells {
		hasFigure := func(row sheet.Row) bool { return i < len(row.Cells) && locator.HasDigit(row.Cells[i]) }
		hasWords := func(row sheet.Row) bool { return i < len(row.Cells) && row.Cells[i] != "" && !hasFigure(row) }
		if cell != "" && (hasFigure(first) || !slices.ContainsFunc(below, hasFigure) || slices.ContainsFunc(below, hasWords)) {
			return false
		}
	}
	return len(first.Cells) > 1
}

// isTotal recognises a spreadsheet's row of sums. The words only make errand ask before it takes such a row for data.
func isTotal(row sheet.Row) bool {
	words := slices.DeleteFunc(slices.Clone(row.Cells), func(cell string) bool { return cell == "" || locator.HasDigit(cell) })
	return len(words) == 1 && slices.ContainsFunc(row.Cells, locator.HasDigit) &&
		slices.Contains([]string{"total", "totals", "grandtotal", "subtotal", "sum", "summe", "gesamt", "totale", "totaal"}, columnKey(words[0]))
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

func (p *Procedure) addRow(rows *Rows, header sheet.Row, names []string, record sheet.Row) error {
	if len(rows.Rows) == maxRows {
		return fmt.Errorf("a file may have up to %d rows; split it", maxRows)
	}
	values, err := record.Values(header, names)
	if err != nil {
		return err
	}
	for _, name := range rows.Columns {
		if secret.Mentioned(values[name]) && !p.Variable(name).Secret {
			return fmt.Errorf("%s names a secret, which only a variable marked secret may", name)
		}
	}
	rows.Rows = append(rows.Rows, Row{Line: record.Line, Values: values})
	return nil
}

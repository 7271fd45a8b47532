package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/textutil"
)

// printable keeps the text of a page or a model from acting on the terminal, or from reordering what is shown.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069' {
			return -1
		}
		return r
	}, text)
}

// inline makes text fit on a line of at most width characters.
func inline(text string, width int) string { return textutil.OneLine(printable(text), width) }

func counted(n int, noun string) string { return textutil.Counted(n, noun) }

func elapsed(millis int64) string {
	if took := time.Duration(millis) * time.Millisecond; took >= time.Minute {
		return took.Round(time.Second).String()
	}
	return fmt.Sprintf("%.1fs", float64(millis)/1000)
}

// printJSON writes a result as one line.
func (a *app) printJSON(value any) error {
	line, err := plainjson.Line(value)
	if err == nil {
		_, err = a.Out.Write(line)
	}
	if err != nil {
		return &exitError{status: exitFailed, err: err}
	}
	return nil
}

// listing is how a command shows things of one kind.
type listing[T any] struct {
	// none is said on standard error in place of an empty table.
	none    string
	columns []string
	row     func(T) []any
}

// print writes the items as a table or as a JSON array, which is never null.
func (l listing[T]) print(a *app, items []T, asJSON bool) error {
	switch {
	case asJSON:
		return a.printJSON(append([]T{}, items...))
	case len(items) == 0:
		a.newPrinter().say(faint, l.none)
		return nil
	}
	table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(l.columns, "\t"))
	for _, item := range items {
		var cells []string
		for _, cell := range l.row(item) {
			cells = append(cells, printable(fmt.Sprint(cell)))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (a *app) printOr(asJSON bool, value any, format string, args ...any) error {
	if asJSON {
		return a.printJSON(value)
	}
	_, err := fmt.Fprint(a.Out, printable(fmt.Sprintf(format, args...)))
	return err
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

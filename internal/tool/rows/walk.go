package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/textutil"
)

// The limits of one list.
const (
	MaxRows  = 20_000
	MaxPages = 1000
)

// How long rows may take to come, after the browser has found the page at rest.
const (
	afterControl = 3 * time.Second
	afterScroll  = 600 * time.Millisecond
)

// row is one as a page showed it.
type row struct {
	cells  []cell
	source string
	// values, with either key or text, tell it from others.
	values, text string
	key          snapshot.Key
}

type cell struct {
	texts []string
	doubt string
}

func (r row) is(other row) bool {
	return r.values == other.values && (r.key == other.key || r.text == other.text)
}

// walk is one pass through a list, from the page that the browser is at.
type walk struct {
	*Collector
	request
	pattern *pattern
	pager   *pager

	rows    []row
	pages   int
	leftOut map[string]bool
	// promised is the number of rows that the list's markup says it has.
	promised int
	// turned has what each page showed, to notice a pager that goes round.
	turned map[string]bool
	writes []evidence.Request

	// page is the latest look, with its rows as nodes and as they were read.
	page  *snapshot.Page
	nodes []node
	shown []row
	// last is the result of the latest action.
	last *browser.Result
}

// begin learns the list from the current page, and takes its rows.
func (w *walk) begin(ctx context.Context) (err error) {
	if err := w.look(ctx); err != nil {
		return err
	}
	if w.pattern, err = learn(w.page, w.Columns); err != nil {
		return err
	}
	if w.take(); len(w.rows) == 0 {
		return errors.New("the examples are in a header or in no list; take them from a row")
	}
	w.pager, err = newPager(w.page, w.nodes, w.Next)
	return err
}

// run goes on to the end of the list. Its error says why it stopped short.
func (w *walk) run(ctx context.Context) error {
	for {
		switch {
		case w.Max > 0 && len(w.rows) > w.Max:
			w.rows = w.rows[:w.Max]
			return fmt.Errorf("only the first %d were asked for", w.Max)
		case len(w.rows) > MaxRows || w.pages >= MaxPages:
			w.rows = w.rows[:min(len(w.rows), MaxRows)]
			return fmt.Errorf("the limit is %d rows or %d pages", MaxRows, MaxPages)
		}
		control := w.pager.next(w.page, w.nodes)
		patience := afterControl
		var result *browser.Result
		switch {
		case control == nil:
			result, patience = w.scroll(ctx), afterScroll
		case leadsElsewhere(control.Node):
			result = w.Session.Navigate(ctx, hrefOf(control.Node))
		default:
			result = w.Session.Click(ctx, control.Ref, browser.Click{})
		}
		if err := w.note(ctx, result); err != nil {
			return err
		}
		grew, err := w.await(ctx, patience)
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case grew:
			w.OnProgress(fmt.Sprintf("%s from %s", textutil.Counted(len(w.rows), "row"), textutil.Counted(w.pages, "page")))
		case control != nil:
			return fmt.Errorf("%s led to no new rows, so the end is not certain", control.Label())
		default:
			return w.shortfall(result)
		}
	}
}

// shortfall says what speaks against the end of the list, now that nothing leads on.
func (w *walk) shortfall(last *browser.Result) error {
	if gap, found := last.Facts.Gap(evidence.MorePages); found {
		return errors.New("the page still has " + gap.Detail)
	}
	if at := slices.IndexFunc(last.Facts.Requests, evidence.Request.Failed); at >= 0 {
		return fmt.Errorf("%.200s, which the page asked for on scrolling, failed or has not answered", last.Facts.Requests[at].URL)
	}
	if len(w.leftOut) > 0 {
		return fmt.Errorf("%s with another layout left out, such as %q", textutil.Counted(len(w.leftOut), "row"), textutil.Clip(slices.Min(slices.Collect(maps.Keys(w.leftOut))), 100))
	}
	if w.promised > len(w.rows)+1 { // the count may include a header
		return fmt.Errorf("the list says that it has %d rows", w.promised)
	}
	return nil
}

// leadsElsewhere is true for a link that needs no click, and so no approval.
func leadsElsewhere(n node) bool {
	address, _, _ := strings.Cut(hrefOf(n), "#")
	here, _, _ := strings.Cut(n.Doc.URL, "#")
	return n.Doc.Owner == nil && address != here && (strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://"))
}

// scroll brings the last row to where the first visible one is. That passes over no row of a list that draws only what is in view.
func (w *walk) scroll(ctx context.Context) *browser.Result {
	const minPixels = 300
	last, inRow := w.nodes[len(w.nodes)-1], within(w.nodes)
	visible := slices.DeleteFunc(slices.Clone(w.page.Lines), func(line *snapshot.Line) bool { return !line.InView || !inRow(line.Node) })
	var top float32
	if len(visible) > 0 {
		top = max(visible[0].Box.Y, 0)
	}
	// A control of a row stands for the pane that the list scrolls in.
	var target string
	if at := slices.IndexFunc(visible, func(line *snapshot.Line) bool { return line.Ref != "" && !line.IsField() }); at >= 0 {
		target = visible[at].Ref
	}
	return w.Session.Scroll(ctx, target, "down", int(max(last.Box.Y-top, minPixels)))
}

// note keeps what an action did, and gives an error if the list can't be followed past it.
func (w *walk) note(ctx context.Context, result *browser.Result) error {
	w.Observe(ctx, result)
	w.last = result
	for _, request := range result.Facts.Requests {
		if request.Write {
			w.writes = append(w.writes, request)
		}
	}
	if result.Err != nil || result.Wall != "" {
		return errors.New(textutil.OneLine(result.Action+": "+result.Detail, 300))
	}
	if result.Facts.Status >= 400 {
		return fmt.Errorf("%s answered with status %d", result.Facts.URL, result.Facts.Status)
	}
	return nil
}

// await takes new rows as soon as there are any.
func (w *walk) await(ctx context.Context, patience time.Duration) (grew bool, err error) {
	for deadline := time.Now().Add(patience); ; {
		if err := w.look(ctx); err != nil {
			return false, err
		}
		if w.take() {
			return true, nil
		}
		if time.Now().After(deadline) || !delay.Sleep(ctx, 200*time.Millisecond) {
			if len(w.nodes) == 0 {
				return false, errors.New("the rows are gone at " + w.page.URL)
			}
			return false, ctx.Err()
		}
	}
}

func (w *walk) look(ctx context.Context) error {
	return w.Session.Study(ctx, func(view browser.Look, _ func(*snapshot.Node) (string, error)) error {
		w.page = view.Page
		return nil
	}).Err
}

// take adds the rows of the latest look that the one before did not have, and reports whether there were any.
func (w *walk) take() bool {
	var leftOut []string
	w.nodes, leftOut = w.pattern.rowsAmong(w.page.Elements())
	var shown []row
	var content strings.Builder
	for _, n := range w.nodes {
		if r, isData := w.read(n); isData {
			shown = append(shown, r)
			content.WriteString(r.values + r.text)
		}
	}
	if len(shown) == 0 || w.turned[content.String()] {
		return false
	}
	known := 0
	if len(w.shown) > 0 && (w.shown[0].source == shown[0].source || w.shown[0].key == shown[0].key || len(shown) > len(w.shown)) {
		known = overlap(w.shown, shown)
	}
	if known == 0 {
		w.turned[content.String()] = true
	}
	if w.shown = shown; known == len(shown) {
		return false
	}
	for _, text := range leftOut {
		w.leftOut[w.Session.Mask(text)] = true
	}
	if table := w.nodes[0].Closest(func(n node) bool { return n.Has("aria-rowcount") }); table != nil {
		w.promised, _ = strconv.Atoi(table.Attr("aria-rowcount"))
	} else {
		w.promised, _ = strconv.Atoi(w.nodes[0].Attr("aria-setsize"))
	}
	w.rows, w.pages = append(w.rows, shown[known:]...), w.pages+1
	return true
}

// read copies a row. One that is empty, or only repeats the columns' names, is no data.
func (w *walk) read(n node) (r row, isData bool) {
	r = row{source: w.Session.Mask(w.page.URL), text: textOf(n), key: n.Key()}
	for _, f := range w.pattern.fields {
		texts, doubt := f.read(n)
		for i, text := range texts {
			texts[i] = w.Session.Mask(text)
			isData = isData || !strings.EqualFold(text, f.Name)
		}
		r.cells = append(r.cells, cell{texts, doubt})
		r.values += strings.Join(texts, ", ") + " | "
	}
	return r, isData
}

// overlap is the greatest number of rows with which one look ends and the next begins.
// Rows are never compared otherwise, since a list may well have the same row twice.
func overlap(before, now []row) int {
	for count := min(len(before), len(now)); count > 0; count-- {
		if slices.EqualFunc(before[len(before)-count:], now[:count], row.is) {
			return count
		}
	}
	return 0
}

package record

import (
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure/locator"
)

// pattern is wholePattern for a text that is looked for within a page.
func (d *distiller) pattern(text string, at int) string {
	return strings.Trim(d.wholePattern(text, at), "*| ")
}

// wholePattern is a text that a page showed after an event, with names for its values,
// and stars for its other figures, for ages, and for what else belongs to the row of a value.
func (d *distiller) wholePattern(text string, at int) string {
	return d.starCells(d.markAges(text, at), at, withWildcards)
}

// patternWithAges is pattern for a text whose age must stay as it is, apart from its figures.
func (d *distiller) patternWithAges(text string, at int) string {
	return strings.Trim(d.starCells(text, at, starFigures), "*| ")
}

// starMark stands for a star in a text that has yet to become a pattern.
const starMark = "\x02"

// starCells makes a pattern with stars for what belongs to the row of a value. literal makes one of the rest.
func (d *distiller) starCells(text string, at int, literal func(string) string) string {
	for _, cell := range d.otherCells(at) {
		for where := indexWhole(text, cell); where >= 0; where = indexWhole(text, cell) {
			text = text[:where] + starMark + text[where+len(cell):]
		}
	}
	pattern := d.template(text, 1, literal)
	return strings.NewReplacer("*"+starMark, "*", starMark+"*", "*", starMark, "*").Replace(pattern)
}

// markAges puts starMark in place of what a text quotes from an element whose datetime has passed, such as "yesterday".
// Those words change by themselves. A date to come stays, since the run may have set it.
func (d *distiller) markAges(text string, at int) string {
	page := d.events[at].page()
	if page == nil {
		return text
	}
	const clockSkew = time.Minute
	for n := range page.Root().Descendants() {
		when, err := time.Parse(time.RFC3339, n.Attr("datetime"))
		if err != nil || time.Until(when) > clockSkew || n.Tag == "ins" || n.Tag == "del" {
			continue
		}
		age := n.Text()
		isValue := d.template(age, 1, asIs) != age || d.inTask(age)
		if where := indexWhole(text, age); where >= 0 && !isValue && quotesFrom(text, n) {
			text = text[:where] + starMark + text[where+len(age):]
		}
	}
	return text
}

// quotesFrom reports whether a quote has a node's words from that node, and not from elsewhere, as "is now closed" has "now".
func quotesFrom(quote string, n *snapshot.Node) bool {
	words := n.Text()
	around := n.Closest(func(at *snapshot.Node) bool { return at.Text() != words })
	if around == nil || !containsOnce(quote, words) || !containsOnce(around.Text(), words) {
		return false
	}
	return contains(around.Text(), quote) || contains(quote, around.Text())
}

// otherCells lists the texts that stand in a row beside a value, up to an event, the longest first. With another value, that is another row.
// A text that came into a known row is left out: it shows what the run did to it.
func (d *distiller) otherCells(at int) (cells []string) {
	isValue := func(piece string) string {
		if b := d.bound(locator.Bare(piece)); b != nil && !b.isSite {
			return b.value
		}
		return ""
	}
	var rows [][]string
	for _, s := range slices.Backward(d.occurrences(at+1, isValue)) {
		item := locator.Item(s.holder)
		if item == nil || item.Closest(isNavOrFooter) != nil {
			continue
		}
		labels := locator.Labels(item)
		isKnown := slices.ContainsFunc(rows, func(row []string) bool {
			return slices.ContainsFunc(labels, func(label string) bool { return isValue(label) != "" && slices.Contains(row, label) })
		})
		if rows = append(rows, labels); isKnown && d.wroteBy(s.event) {
			continue
		}
		for _, label := range labels {
			if d.template(label, 1, asIs) == label && len(locator.Words(label)) > 0 && !d.inTask(label) && !slices.Contains(cells, label) {
				cells = append(cells, label)
			}
		}
	}
	slices.SortStableFunc(cells, func(a, b string) int { return len(b) - len(a) })
	return cells
}

// wroteBy reports whether an event, or one before it, wrote for another purpose than signing in.
func (d *distiller) wroteBy(at int) bool {
	return slices.ContainsFunc(d.events[:at+1], func(e *event) bool { return len(e.Writes) > 0 && !e.step.SignIn })
}

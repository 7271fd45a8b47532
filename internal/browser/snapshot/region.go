package snapshot

import (
	"slices"
	"strings"
)

// region is what stands around a control that is in no row: a dialog, a form, the details of one record.
// It says what the control is about, so that Delete on one invoice is not taken for Delete on the next.
type region struct {
	texts  []string // its prose and links, and its first words whatever they are
	states []string // the names and values of its other controls
	// firstValue is what the first filled field holds, which in an editor is most often the record's name.
	firstValue string
	hasFocus   bool // that field has
	keptRow    bool // it holds a row that both looks have
	// head is the part above a list that fills most of the region, which begins at the line listAt.
	head   *region
	listAt int
}

// leadingTexts is how many of a region's texts are taken to say what it is about.
const leadingTexts = 8

// sameSurroundings reports whether two controls with one key, given by the indexes of their lines, stand in the same place.
func sameSurroundings(old, now *side, oldAt, nowAt int, sameURL bool) bool {
	a, b := old.page.Lines[oldAt], now.page.Lines[nowAt]
	twins := a.Node.is(isTwin) && b.Node.is(isTwin)
	switch {
	case a.Role == "pane":
		return true // it is only scrolled
	case a.row != nil && b.row != nil:
		return false // their rows differ, or can't be told from others
	case twins && a.Near != b.Near:
		return false
	case a.row == nil && b.row == nil && (a.inNav && b.inNav || a.Role == "link" && namesAPage(a.Node.Attr("href"))):
		return true
	}
	was, is := old.regionAround(oldAt), now.regionAround(nowAt)
	// Numbers above a list that is still there count its rows.
	counts := sameURL && was.keptRow && is.keptRow
	oldHeading, newHeading := old.headingOf(a), now.headingOf(b)
	if oldHeading != newHeading && (!counts || letters(oldHeading) != letters(newHeading)) {
		return false
	}
	if twins && !a.guessed {
		return slices.Equal(was.texts, is.texts) && slices.Equal(was.states, is.states)
	}
	return was.continuesAs(is, counts)
}

func namesAPage(href string) bool { return leadsSomewhere(href) || strings.HasPrefix(href, "#/") }

func (s *side) headingOf(line *Line) string {
	if line.row != nil {
		return s.byNode[line.row].heading
	}
	return s.headings[line]
}

// continuesAs reports whether text was only added or only taken away, and at most one control says something else.
func (r *region) continuesAs(later *region, ignoreNumbers bool) bool {
	if r.firstValue != "" && later.firstValue != "" && !later.hasFocus && !slices.Contains(later.states, r.firstValue) {
		return false
	}
	if min(len(missing(r.states, later.states)), len(missing(later.states, r.states))) > 1 {
		return false
	}
	gone, came := missing(r.texts, later.texts), missing(later.texts, r.texts)
	if len(gone) == 0 || len(came) == 0 {
		return (len(r.texts) == 0) == (len(later.texts) == 0)
	}
	return ignoreNumbers && slices.EqualFunc(gone, came, func(a, b string) bool { return letters(a) == letters(b) })
}

// missing lists those of the leading texts that others lack.
func missing(texts, others []string) []string {
	var lacking []string
	for _, text := range texts[:min(len(texts), leadingTexts)] {
		if !slices.Contains(others, text) {
			lacking = append(lacking, text)
		}
	}
	return lacking
}

// regionAround gives a control's row, or else its nearest ancestor with prose, widened while that stays small.
// It ends at an element that both looks have, since what lies outside was not redrawn with the control.
func (s *side) regionAround(at int) *region {
	line := s.page.Lines[at]
	if line.row != nil {
		return s.regionOf(line.row, at)
	}
	found, hasProse := &region{}, false
	for n := line.Node.Parent; n != nil; n = n.Parent {
		wider := s.regionOf(n, at)
		if wider.head != nil && at < wider.listAt {
			wider = wider.head // a search box or a filter is about the list, whatever that holds now
		}
		if hasProse && len(wider.texts) > leadingTexts {
			break
		}
		found, hasProse = wider, len(wider.texts) > 1
		if s.other.Node(n.Key()) != nil || n.is(fixed) || strings.HasSuffix(n.Role(), "dialog") {
			break
		}
	}
	return found
}

// regionOf reads the lines inside n, one of which is at an index.
func (s *side) regionOf(n *Node, inside int) *region {
	if known := s.regions[n]; known != nil {
		return known
	}
	lines := s.page.Lines
	from := inside
	for from > 0 && n.Contains(lines[from-1].Node) {
		from--
	}
	r := &region{}
	var head *region
	total, inRows := 0, 0
	for i, line := range lines[from:] {
		if !n.Contains(line.Node) {
			break
		}
		total++
		words := line.identifyingWords()
		switch {
		case line.row != nil && line.row != n:
			if line.boilerplate && inRows == 0 {
				continue
			}
			if inRows == 0 {
				head, r.listAt = new(*r), from+i
			}
			inRows++
			r.keptRow = r.keptRow || s.paired[s.byNode[line.row]]
		case words == "" || line.inNav || line.Role == "status" || line.Role == "alert":
		case line.IsField():
			r.states = append(r.states, words)
			if r.firstValue == "" && line.value != "" {
				r.firstValue, r.hasFocus = words, line.Node.is(isFocused)
			}
		case line.kind != controlLine || line.Role == "link" || len(r.texts) == 0:
			r.texts = append(r.texts, words)
		default:
			r.states = append(r.states, words)
		}
	}
	if inRows*2 > total && len(head.texts) > 0 {
		r.head, head.keptRow = head, r.keptRow
	}
	s.regions[n] = r
	return r
}

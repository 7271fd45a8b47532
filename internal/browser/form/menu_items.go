package form

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
)

func isItem(line *snapshot.Line) bool {
	return line.Role == "option" || line.Role == "treeitem" || strings.HasPrefix(line.Role, "menuitem")
}

// itemFit says how well an item is the one named: by its whole name, or by its title without a flag, a count or a description.
// Anything less would take "Papua New Guinea" for "Guinea", or an offer to create it.
func itemFit(line *snapshot.Line, value string) int {
	const wholeWords, wholeName = 2, 3
	words := selector.Like(value)
	if fit := words.Fit(line.Name); fit != wholeWords {
		return max(0, fit-1)
	}
	titles := []string{line.Name}
	if line.Ref != "" {
		titles = append(titles, strings.Split(line.Node.Text(), "\n")...)
		for inner := range line.Node.Descendants() {
			// The marks that a filter puts around a match don't make it a title.
			if inner.Parent == line.Node && inner.Tag == "span" && !strings.Contains(inner.Attr("class"), "highlight") && !strings.Contains(inner.Attr("class"), "match") {
				titles = append(titles, inner.Text())
			}
		}
	}
	for _, title := range titles {
		for _, mark := range []string{" (", " - ", " – ", " — ", " <", ", ", ": "} {
			title, _, _ = strings.Cut(title, mark)
		}
		if words.Fit(strings.TrimFunc(title, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.So, r) })) >= wholeName {
			return 1
		}
	}
	return 0
}

// offered lists the lines that belong to the menu: those inside it, those it names, and those that came with its opening.
func (m *menu) offered() []*snapshot.Line {
	page := m.page.Latest()
	n := page.Node(m.control.Node().Key())
	var holders []*snapshot.Node
	if n != nil {
		holders = append(holders, n)
		for id := range strings.FieldsSeq(n.Attr("aria-controls") + " " + n.Attr("aria-owns")) {
			if named := n.ByID(id); named != nil {
				holders = append(holders, named)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(page.Lines), func(line *snapshot.Line) bool {
		inside := slices.ContainsFunc(holders, func(holder *snapshot.Node) bool { return holder.Contains(line.Node) })
		was := m.closed.Node(line.Node.Key())
		wasThere := m.closed.Ref(line.Ref) != nil || was != nil && (was.Line != nil || was.Rendered() && line.Ref == "")
		return line.Node == n || line.Ref == "" && line.Role != "" || wasThere && !inside
	})
}

func (m *menu) items() []*snapshot.Line {
	return slices.DeleteFunc(m.offered(), func(line *snapshot.Line) bool { return !isItem(line) })
}

// options is offered without the tags of what is chosen, which a click would remove, and without fields.
func (m *menu) options() []*snapshot.Line {
	page, control := m.page.Latest(), m.control.Node()
	if n := page.Node(control.Key()); n != nil && n.Attr("aria-expanded") == "false" && page == m.closed {
		return nil
	}
	if items := m.items(); len(items) > 0 && (control.Role() == "combobox" || control.Role() == "tree") {
		return items
	}
	offered := m.offered()
	return slices.DeleteFunc(slices.Clone(offered), func(line *snapshot.Line) bool {
		// One line of text that came with a click is a message, not a menu.
		message := line.Ref == "" && len(offered) == 1 && !line.Node.Floats()
		return line.IsField() || message
	})
}

// fitting lists the options that fit a value best.
func (m *menu) fitting(value string) (best []*snapshot.Line) {
	bestFit := 1
	for _, line := range m.options() {
		fit := itemFit(line, value)
		if fit > bestFit {
			best, bestFit = nil, fit
		}
		if fit == bestFit {
			best = append(best, line)
		}
	}
	best = prefer(best, func(line *snapshot.Line) bool { return !line.Covered() })
	best = prefer(best, func(line *snapshot.Line) bool { return line.Ref != "" })
	// A row that wraps an option of the same name is no second one.
	return slices.DeleteFunc(slices.Clone(best), func(outer *snapshot.Line) bool {
		return slices.ContainsFunc(best, func(inner *snapshot.Line) bool { return inner.Node != outer.Node && outer.Node.Contains(inner.Node) })
	})
}

// prefer keeps only the better lines, if there are any.
func prefer(lines []*snapshot.Line, better func(*snapshot.Line) bool) []*snapshot.Line {
	if !slices.ContainsFunc(lines, better) {
		return lines
	}
	return slices.DeleteFunc(lines, func(line *snapshot.Line) bool { return !better(line) })
}

// searchTime bounds the search of one list or tree for an option.
const searchTime = 20 * time.Second

// errOnlyTagged means that the control shows a value as chosen, and so no longer offers it.
var errOnlyTagged = errors.New("already chosen")

// find brings an option out. Each way of doing so is tried only if the one before did not.
func (m *menu) find(value string) (*snapshot.Line, error) {
	found := m.fitting(value)
	for _, reveal := range []func(string) error{m.open, m.filter, m.unfold, m.scroll} {
		if len(found) > 0 {
			break
		}
		if err := reveal(value); err != nil {
			return nil, err
		}
		found = m.fitting(value)
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) == 0 && m.tagged(m.closed, value) {
		return nil, errOnlyTagged
	}
	var names []string
	for _, line := range m.offered() {
		if line.Name != "" && (len(found) == 0 || slices.Contains(found, line)) {
			names = append(names, line.Name)
		}
	}
	switch n := m.control.Node(); {
	case len(found) > 1:
		return nil, aim.Refuse(n, "has several options like %s: %s", snapshot.Quote(value), QuoteAll(names))
	case len(names) == 0 || n.Role() == "button" && len(m.items()) == 0 && !n.Has("aria-expanded"):
		return nil, aim.Refuse(n, "was clicked, but showed no option %s", QuoteAll([]string{value}))
	default:
		return nil, aim.Refuse(n, "has no option %s; it shows %s", QuoteAll([]string{value}), QuoteAll(names))
	}
}

func (m *menu) open(string) error {
	n := m.page.Latest().Node(m.control.Node().Key())
	if n != nil {
		standsOpen := slices.Contains([]string{"listbox", "tree"}, n.Role()) && !n.Has("aria-expanded") && len(m.items()) > 0
		isOpen := n.Attr("aria-expanded") == "true" && len(m.options()) > 0
		if standsOpen || isOpen || n.Role() == "radiogroup" {
			return nil // a click would close it, or choose whatever is in its middle
		}
	}
	if err := m.control.Click(); err != nil {
		return err
	}
	return m.page.Settle()
}

// filter types into the menu's search box, if it has one.
func (m *menu) filter(value string) error {
	box := m.page.Latest().Focused()
	if box == nil || box.Tag != "input" || box.Has("readonly") {
		return nil
	}
	if box.Attr("inputmode") == "none" {
		return nil // it only takes keys, and would choose whatever begins with the first
	}
	isOffered := slices.ContainsFunc(m.offered(), func(line *snapshot.Line) bool { return line.Node == box })
	if box.Key() != m.control.Node().Key() && !isOffered {
		return nil
	}
	e, err := m.page.Hold(box)
	if err != nil {
		return err
	}
	if _, err := m.enter(e, value, Typing{}); err != nil {
		return err
	}
	return m.page.Settle()
}

// scroll goes through a list that draws only the items in view, down and then up, until it has drawn the one wanted.
func (m *menu) scroll(value string) error {
	deadline := time.Now().Add(searchTime)
	for _, direction := range []int{1, -1} {
		for moved := true; moved && len(m.fitting(value)) == 0; {
			if time.Now().After(deadline) {
				return aim.Refuse(m.control.Node(), "did not show %s in %v of scrolling; open it, scroll nearer, and try again", snapshot.Quote(value), searchTime)
			}
			var err error
			if moved, err = m.turnPage(direction); err != nil {
				return err
			}
		}
	}
	return nil
}

// turnPage scrolls the list by about what it shows, down for 1 and up for -1, and reports whether that brought other options.
func (m *menu) turnPage(direction int) (moved bool, err error) {
	before := m.options()
	inView := slices.DeleteFunc(slices.Clone(before), func(line *snapshot.Line) bool { return !line.InView })
	if len(inView) == 0 {
		return false, nil
	}
	middle, err := m.page.Hold(inView[len(inView)/2].Node)
	if err != nil {
		return false, err
	}
	var pane struct {
		AtEnd bool
		Wheel float64
	}
	if err := middle.Call(&pane, "turnPane", direction); err != nil || pane.AtEnd {
		return false, err
	}
	if pane.Wheel != 0 {
		if err := middle.Wheel(0, pane.Wheel); err != nil {
			return false, err
		}
	}
	if err := m.page.Settle(); err != nil {
		return false, err
	}
	same := func(a, b *snapshot.Line) bool { return a.Name == b.Name && a.InView == b.InView }
	return !slices.EqualFunc(before, m.options(), same), nil
}

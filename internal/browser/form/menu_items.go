package form

import (
	"slices"
	"strings"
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

// fitting lists the offered lines that fit a value best.
func (d *Driver) fitting(menu Element, closed *snapshot.Page, value string) (best []*snapshot.Line) {
	offered := d.offered(menu, closed)
	// Beside real items, the rest are the tags of what is chosen, which a click would remove.
	if n := d.page.Latest().Node(menu.Node().Key()); n != nil && n.Attr("aria-expanded") == "false" && d.page.Latest() == closed {
		return nil
	} else if slices.ContainsFunc(offered, isItem) && menu.Node().Role() == "combobox" {
		offered = slices.DeleteFunc(offered, func(line *snapshot.Line) bool { return !isItem(line) })
	}
	fit := 1
	for _, line := range offered {
		// One line of text that came with a click is a message, not a menu.
		message := line.Ref == "" && len(offered) == 1 && !line.Node.Floats()
		if own := itemFit(line, value); line.IsField() || message || own < fit {
			continue
		} else if own > fit {
			best, fit = nil, own
		}
		best = append(best, line)
	}
	if slices.ContainsFunc(best, func(line *snapshot.Line) bool { return line.Ref != "" }) {
		best = slices.DeleteFunc(best, func(line *snapshot.Line) bool { return line.Ref == "" })
	}
	return best
}

func (d *Driver) items(menu Element, closed *snapshot.Page) []*snapshot.Line {
	return slices.DeleteFunc(d.offered(menu, closed), func(line *snapshot.Line) bool { return !isItem(line) })
}

// leafThrough scrolls a list that draws only the items in view, down and then up, until it has drawn the one wanted.
func (d *Driver) leafThrough(menu Element, closed *snapshot.Page, value string) error {
	const maxScreens = 100
	for _, align := range []string{"start", "end"} {
		var last string
		for range maxScreens {
			items := d.items(menu, closed)
			if len(items) == 0 || len(d.fitting(menu, closed, value)) > 0 {
				return nil
			}
			edge := items[0]
			if align == "start" {
				edge = items[len(items)-1]
			}
			if edge.Name == last {
				break
			}
			last = edge.Name
			e, err := d.page.Hold(edge.Node)
			if err == nil {
				err = e.Call(nil, "scrollInPane", align)
			}
			if err == nil {
				err = d.page.Settle()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Driver) menuItem(menu Element, closed *snapshot.Page, value string) (*snapshot.Line, error) {
	// Each way of bringing the option out is tried only if the one before did not.
	open := func() error {
		n := d.page.Latest().Node(menu.Node().Key())
		if n != nil && (n.Attr("aria-expanded") == "true" || n.Role() == "listbox" && !n.Has("aria-expanded")) && len(d.items(menu, closed)) > 0 {
			return nil // a click would close it, or choose whatever is in its middle
		}
		if menu.Node().Role() == "radiogroup" {
			return nil
		}
		return menu.Click()
	}
	filter := func() error { return d.filterMenu(menu, closed, value) }
	scroll := func() error { return d.leafThrough(menu, closed, value) }
	found := d.fitting(menu, closed, value)
	for _, reveal := range []func() error{open, filter, scroll} {
		if len(found) > 0 {
			break
		}
		if err := reveal(); err != nil {
			return nil, err
		}
		if err := d.page.Settle(); err != nil {
			return nil, err
		}
		found = d.fitting(menu, closed, value)
	}
	if len(found) == 1 {
		return found[0], nil
	}
	var names []string
	for _, line := range d.offered(menu, closed) {
		if line.Name != "" && (len(found) == 0 || slices.Contains(found, line)) {
			names = append(names, line.Name)
		}
	}
	switch {
	case len(found) > 1:
		return nil, aim.Refuse(menu.Node(), "has several options like %s: %s", snapshot.Quote(value), QuoteAll(names))
	case len(names) == 0 || menu.Node().Role() == "button" && len(d.items(menu, closed)) == 0 && !menu.Node().Has("aria-expanded"):
		return nil, aim.Refuse(menu.Node(), "was clicked, but showed no option %s", QuoteAll([]string{value}))
	}
	return nil, aim.Refuse(menu.Node(), "has no option %s; it shows %s", QuoteAll([]string{value}), QuoteAll(names))
}

package record

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

func (d *distiller) target(a aim, at int) (target string, also []string) {
	page, n := d.on(a.page), a.node
	t := page.Describe(n, func(label string) string {
		if _, carried := d.carriedLabel(label, at); carried {
			return locator.Pattern(label)
		}
		return d.named(label)
	})
	if l, ok := d.byPlace(page, n, t.Locator, at); ok {
		t = locator.Target{Locator: l}
	}
	l := d.templateOf(t.Locator, page, n, at)
	if t.Name == "" && slices.ContainsFunc(t.Qualifiers, func(qualifier locator.Qualifier) bool {
		return qualifier.Key == "nth" && strings.Contains(qualifier.Value, "/")
	}) {
		d.note("%s has no name, and only its place tells it from others; a replay stops if their number changes, but can't tell if they change places", l)
	}
	varies := len(procedure.Uses(l.Name)) > 0
	for _, other := range t.Also {
		// What belongs to one value would lead to the wrong element for another.
		own := len(other.Qualifiers) > 0 && slices.ContainsFunc(locator.Words(other.Qualifiers[0].Value), func(word string) bool { return d.varying[word] })
		if !own && (!varies || len(other.Qualifiers) == 0) && (!other.Has("href", "id", "testid") || len(procedure.Uses(l.String())) == 0) && d.template(other.String(), 3, asIs) == other.String() {
			also = append(also, other.String())
		}
	}
	return l.String(), also
}

// byPlace describes an entry of a list by its place rather than its text, where the text is data that the task doesn't give.
func (d *distiller) byPlace(page *locator.Page, n *snapshot.Node, described locator.Locator, at int) (locator.Locator, bool) {
	name := locator.NameOf(n)
	given := func(text string) bool { _, carried := d.carriedLabel(text, at); return carried || d.named(text) != "" }
	if at == 0 || locator.Item(n) == nil || n.Line != nil && (n.Line.IsBoilerplate() || n.Line.IsField()) || n.Closest(isColumnHeader) != nil {
		return described, false
	}
	near := slices.IndexFunc(described.Qualifiers, func(qualifier locator.Qualifier) bool { return qualifier.Key == "near" })
	l, key := page.Nameless(n)[0], "nth"
	if l.Has("column") {
		l.Role, key = locator.RoleOf(n), "row"
	}
	if first := l.With(key, "1"); key == "row" && locator.HasDigit(name) && !given(name) && d.isOrdered(at-1) && page.Means(first, n) {
		d.note("%s is taken from the first row, whichever that is then", first)
		return first, true
	}
	if near >= 0 && given(described.Qualifiers[near].Value) {
		// The link of a named row whose text is a figure of that row.
		l = l.With("near", described.Qualifiers[near].Value)
		return l, locator.HasDigit(name) && !given(name) && page.Means(l, n)
	}
	if near < 0 && given(name) || !d.compares() || len(page.All(l)) < 2 || len(l.Qualifiers) == 0 && near < 0 && locator.Item(n).Size() < 4 {
		return described, false
	}
	if near >= 0 && !locator.HasDigit(name) {
		l = locator.Locator{Role: described.Role, Name: described.Name}
	}
	if l = l.With(key, "1"); d.isOrdered(at-1) && page.Means(l, n) {
		d.note("%s is taken from the first row, whichever that is then", l)
		return l, true
	}
	d.judged = described.String()
	d.note("the model chose %s itself, and every replay takes that same one", described)
	return described, false
}

// carriedLabel plans to read a text from the row that the task names, in a table on an earlier page.
func (d *distiller) carriedLabel(label string, at int) (plan, bool) {
	if len(label) < 3 || d.named(label) != "" || at == 0 {
		return plan{}, false
	}
	here := d.events[at].before
	wholePiece := func(piece string) string {
		if piece != label {
			return ""
		}
		return label
	}
	p, ok, _ := d.carry(at, wholePiece, func(p plan) bool {
		return p.anchored && p.from.Has("column") && here != nil && p.page.URL != here.URL
	})
	return p, ok
}

// templateOf makes variables of the parts of a locator that are the task's data: the row, and the name of a list's entry.
func (d *distiller) templateOf(l locator.Locator, page *locator.Page, n *snapshot.Node, at int) locator.Locator {
	return l.Map(func(key, pattern string) string {
		text := strings.ReplaceAll(pattern, "**", "*")
		isEntry := key == "name" && isEntry(page, n, l)
		switch {
		case key != "name" && key != "near" && key != "in" && key != "value" || locator.Literal(text) != pattern:
			return procedure.Escape(pattern)
		case key == "near" && d.inTask(text) && !isLabelCell(page, n, text), isEntry && d.inTask(text):
			fallback := "item"
			if n.Floats() {
				fallback = "choice"
			}
			return d.variable(text, columnOf(page, n, text), fallback)
		case key == "near" || isEntry:
			if p, ok := d.carriedLabel(text, at); ok {
				return d.commit(p)
			}
		case key == "name" && (n.Line != nil && n.Line.IsField() || d.bound(text) != nil && n.Submits()):
			return procedure.Escape(pattern)
		}
		return d.template(text, 4, locator.Literal)
	})
}

// isEntry reports whether a control is one of several like choices, rather than a fixed part of its page.
func isEntry(page *locator.Page, n *snapshot.Node, l locator.Locator) bool {
	role := locator.RoleOf(n)
	if l.Has("near") || n.Line == nil || n.Line.IsField() || n.Closest(isNavOrFooter) != nil || role == "button" || role == "tab" || role == "menuitem" {
		return false
	}
	if n.Closest(isColumnHeader) != nil {
		return false
	}
	return role == "option" || role == "radio" || n.Floats() || page.Place(n).Row >= 0 || locator.Item(n) != nil
}

// isLabelCell recognises the "Total" of a table of labels and values.
func isLabelCell(page *locator.Page, n *snapshot.Node, text string) bool {
	place := page.Place(n)
	return place.Row >= 0 && len(place.Table.Heads) == 0 && !locator.HasDigit(text) && len(strings.Fields(text)) == 1
}

// columnOf is the head of the column in which a node's row has a text.
func columnOf(page *locator.Page, n *snapshot.Node, text string) string {
	if item := locator.Item(n); item != nil {
		for holder, piece := range item.Pieces() {
			if place := page.Place(holder); locator.Bare(piece) == text && place.Row >= 0 {
				return place.ColumnName()
			}
		}
	}
	return ""
}

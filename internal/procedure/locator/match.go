package locator

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// Page is a look at a page, made ready for many searches.
type Page struct {
	*snapshot.Page
	// Query runs css=. If nil, that finds nothing.
	Query    func(selector string) ([]*snapshot.Node, error)
	elements []*snapshot.Node
	headings []*snapshot.Node
	tables   map[*snapshot.Node]*Table
}

// On prepares a page.
func On(page *snapshot.Page) *Page {
	p := &Page{Page: page, elements: page.Elements(), tables: map[*snapshot.Node]*Table{}}
	for _, n := range p.elements {
		if n.Role() == "heading" {
			p.headings = append(p.headings, n)
		}
	}
	return p
}

func isControl(n *snapshot.Node) bool { return n.Line != nil && n.Line.Ref != "" }

// RoleOf is the word for a node in a locator.
func RoleOf(n *snapshot.Node) string {
	if isControl(n) {
		return n.Line.Role
	}
	return cmp.Or(n.Role(), n.Tag)
}

// NameOf is a control's name, or the text of any other element that is small enough to be named by it.
func NameOf(n *snapshot.Node) string {
	const maxNodes = 40
	switch role := n.Role(); {
	case isControl(n):
		return n.Line.Name
	case role == "table" || role == "form" || role == "list" || role == "img" || role == "group" || strings.HasSuffix(role, "dialog"):
		return n.Name()
	case n.Size() > maxNodes:
		return ""
	}
	return strings.ReplaceAll(n.Text(), "\n", " ")
}

func (l Locator) hasRole(n *snapshot.Node) bool {
	if l.Role == "" || l.Role == n.Tag {
		return true
	}
	role := RoleOf(n)
	return role == l.Role || isControl(n) && n.Line.AltRole == l.Role || l.Role == "cell" && (n.Tag == "td" || role == "gridcell" || n.Tag == "th" && l.Has("column"))
}

func (l Locator) hasName(n *snapshot.Node) bool {
	return l.Name == "" || Fits(Bare(l.Name), Bare(NameOf(n))) || isControl(n) && n.Line.AltName != "" && Fits(Bare(l.Name), Bare(n.Line.AltName))
}

// All lists every element that a locator fits.
func (p *Page) All(l Locator) []*snapshot.Node {
	nodes := p.all(l, func(n *snapshot.Node) bool { return l.hasRole(n) && l.hasName(n) })
	if l.Role == "" && l.Name != "" {
		nodes = innermost(nodes)
	}
	return nodes
}

func (p *Page) all(l Locator, fits func(*snapshot.Node) bool) []*snapshot.Node {
	pool := p.elements
	for i, css := range l.only("css") {
		var found []*snapshot.Node
		if p.Query != nil {
			found, _ = p.Query("css=" + css.Value) // a bad selector finds nothing, which the caller reports
		}
		pool = keep(found, func(n *snapshot.Node) bool { return i == 0 || slices.Contains(pool, n) })
	}
	nodes := keep(pool, func(n *snapshot.Node) bool {
		return fits(n) && !slices.ContainsFunc(l.Qualifiers, func(qualifier Qualifier) bool { return !p.satisfies(n, qualifier) })
	})
	twins := nodes
	for _, qualifier := range l.only("near") {
		nodes = keep(nodes, func(n *snapshot.Node) bool { return holds(itemOf(n, twins), qualifier.Value) })
	}
	for _, qualifier := range l.only("nth") {
		nodes = nth(nodes, qualifier.Value)
	}
	return nodes
}

func keep(nodes []*snapshot.Node, fits func(*snapshot.Node) bool) (kept []*snapshot.Node) {
	for _, n := range nodes {
		if fits(n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// innermost drops the matches that only hold another, and those inside a control that matches.
func innermost(nodes []*snapshot.Node) (kept []*snapshot.Node) {
	for _, n := range nodes {
		switch last := len(kept) - 1; {
		case last < 0 || !kept[last].Contains(n):
			kept = append(kept, n)
		case !isControl(kept[last]):
			kept[last] = n
		}
	}
	return kept
}

// nth takes "2", or "2/3" for the second of exactly three.
func nth(nodes []*snapshot.Node, value string) []*snapshot.Node {
	place, total, counted := strings.Cut(value, "/")
	if at, ok := indexOf(place, len(nodes)); ok && (!counted || total == strconv.Itoa(len(nodes))) {
		return nodes[at : at+1]
	}
	return nil
}

func indexOf(place string, count int) (int, bool) {
	at, _ := strconv.Atoi(place)
	if at < 0 {
		at += count + 1
	}
	return at - 1, at >= 1 && at <= count
}

func (p *Page) satisfies(n *snapshot.Node, qualifier Qualifier) bool {
	switch qualifier.Key {
	case "near", "nth", "css":
		return true
	case "in":
		return slices.ContainsFunc(p.sections(n), func(name string) bool { return Fits(qualifier.Value, name) })
	case "class":
		return !slices.ContainsFunc(strings.Fields(qualifier.Value), func(class string) bool { return !slices.Contains(strings.Fields(n.Attr("class")), class) })
	case "column":
		place := p.Place(n)
		return place.Row >= 0 && Fits(qualifier.Value, place.ColumnName())
	case "row":
		place := p.Place(n)
		if place.Row < 0 {
			return false
		}
		at, ok := indexOf(qualifier.Value, len(place.Table.rows))
		return ok && at == place.Row
	}
	value := qualifierValue(n, qualifier.Key)
	return value != "" && glob(qualifier.Value, value)
}

func qualifierValue(n *snapshot.Node, key string) string {
	switch key {
	case "field":
		return n.Attr("name")
	case "testid":
		return cmp.Or(n.Attr("data-testid"), n.Attr("data-test-id"), n.Attr("data-test"), n.Attr("data-cy"))
	case "href":
		if u, err := url.Parse(Destination(n)); err == nil && u.Host != "" {
			return u.RequestURI()
		}
		return ""
	case "form":
		return formQualifier(n.Form())
	}
	return n.Attr(key)
}

// formQualifier is the last word of where a form goes, which stays the same from one record to the next; else its id.
func formQualifier(form *snapshot.Node) string {
	if form == nil {
		return ""
	}
	if u, err := url.Parse(form.Attr("action")); err == nil {
		for _, segment := range slices.Backward(strings.Split(u.Path, "/")) {
			if segment != "" && !HasDigit(segment) {
				return segment
			}
		}
	}
	return cmp.Or(form.Attr("id"), form.Attr("name"))
}

// Destination is where a link leads, and empty if only a script knows.
func Destination(n *snapshot.Node) string {
	href := strings.TrimSpace(n.Attr("href"))
	if href == "" || href[0] == '#' || strings.HasPrefix(href, "javascript:") {
		return ""
	}
	return n.Doc.Resolve(href)
}

// groups names the dialogs, forms, field sets and frames around a node, the nearest first.
func groups(n *snapshot.Node) (names []string) {
	for at := n; at != nil; at = cmp.Or(at.Parent, at.Doc.Owner) {
		if role := at.Role(); at != n && (at.Tag == "section" || slices.Contains(groupRoles, role)) && at.Name() != "" {
			names = append(names, Bare(at.Name()))
		}
	}
	return names
}

var groupRoles = []string{"form", "dialog", "alertdialog", "group", "radiogroup", "region", "navigation", "menu", "table", "tabpanel", "iframe"}

// sections are a node's groups, and the heading that it stands under.
func (p *Page) sections(n *snapshot.Node) []string {
	names := groups(n)
	for at := n.Parent; at != nil; at = at.Parent {
		for _, heading := range slices.Backward(p.headings) {
			if heading.Doc == n.Doc && heading.Before(n) && at.Contains(heading) && !heading.Contains(n) {
				return append(names, Bare(heading.Name()))
			}
		}
	}
	return names
}

// narrow keeps the matches that a person would take for one and the same choice, if it can.
func narrow(l Locator, nodes []*snapshot.Node) []*snapshot.Node {
	if len(nodes) < 2 {
		return nodes
	}
	if exact := keep(nodes, func(n *snapshot.Node) bool { return Literal(NameOf(n)) == l.Name }); len(exact) > 0 {
		nodes = exact
	}
	// Behind a modal dialog nothing can be meant. Under a mere banner it can.
	inDialog := func(n *snapshot.Node) bool {
		return n.Closest(func(at *snapshot.Node) bool { return strings.HasSuffix(at.Role(), "dialog") }) != nil
	}
	if open := keep(nodes, func(n *snapshot.Node) bool { return n.Line == nil || !n.Line.Covered() }); len(open) == 1 && l.Has("in") && inDialog(open[0]) {
		return open
	}
	if to := Destination(nodes[0]); to != "" && !slices.ContainsFunc(nodes, func(n *snapshot.Node) bool { return Destination(n) != to }) {
		at := slices.IndexFunc(nodes, func(n *snapshot.Node) bool { return n.Line != nil && !n.Line.Covered() })
		return nodes[max(at, 0):][:1]
	}
	return nodes
}

func same(a, b *snapshot.Node) bool {
	return a == b || Destination(a) != "" && Destination(a) == Destination(b)
}

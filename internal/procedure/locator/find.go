package locator

import (
	"fmt"
	"slices"

	"github.com/errand/errand/internal/browser/snapshot"
)

// Target is a locator, and further ones for when the page has changed.
type Target struct {
	Locator
	Also []Locator
	// FixedName says that the name is data, as from a variable: no element of another name will do.
	FixedName bool
	// Fixed lists the keys of the qualifiers that are data: no element without them will do.
	Fixed []string
}

// Binding picks the qualifiers of l that any stand-in for the target must have too: those of its row, and those that are data.
func (t Target) Binding(l Locator) []Qualifier {
	return l.only(append([]string{"near", "row"}, t.Fixed...)...)
}

// Miss says why a target gave no element.
type Miss struct {
	// Unsure is set when there are candidates, but no telling which is meant.
	Unsure bool
	Reason string
}

func (m *Miss) Error() string { return m.Reason }

// Find gives the one element that a target means. by lists the further locators that it took, if any.
func (p *Page) Find(t Target) (n *snapshot.Node, by []string, miss *Miss) {
	nodes := narrow(t.Locator, p.All(t.Locator))
	if len(nodes) == 1 {
		return p.confirm(t, nodes[0])
	}
	for _, other := range t.Also {
		found := p.others(t, other)
		if len(found) != 1 {
			continue
		}
		if n != nil && !same(n, found[0]) || len(nodes) > 1 && !slices.ContainsFunc(nodes, func(twin *snapshot.Node) bool { return same(twin, found[0]) }) {
			return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("the locators of %s point at different elements", t)}
		}
		n, by = found[0], append(by, other.String())
	}
	switch {
	case n != nil:
		return n, by, nil
	case len(nodes) > 1:
		return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("%s fits %d elements, and nothing tells which is meant; add near= or in=", t, len(nodes))}
	}
	return nil, nil, &Miss{Reason: fmt.Sprintf("nothing on the page fits %s", t)}
}

// confirm refuses an element that has the target's name while the other locators say that it is a different one.
func (p *Page) confirm(t Target, n *snapshot.Node) (*snapshot.Node, []string, *Miss) {
	doubt, agreed := "", false
	for _, other := range t.Also {
		found := p.others(t, other)
		switch {
		case len(other.Qualifiers) == 0:
		case slices.ContainsFunc(found, func(f *snapshot.Node) bool { return same(f, n) }):
			agreed = true
		case len(found) == 1 && other.Has("id", "testid", "field"):
			return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("%s fits one element, but %s another (%s)", t, other, found[0].Describe())}
		case other.Has("form") && (formQualifier(n.Form()) != "" || len(p.All(Locator{Qualifiers: other.only("form")})) > 0),
			other.Has("in") && len(p.All(Locator{Qualifiers: other.only("in")})) > 0:
			doubt = other.String()
		}
	}
	if doubt != "" && !agreed {
		return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("there is a %s, but not where it was (%s), so it may be another", t, doubt)}
	}
	return n, nil, nil
}

// others lists what a further locator finds. Whatever that says, the target's row must be the same.
func (p *Page) others(t Target, other Locator) []*snapshot.Node {
	l := other
	l.Qualifiers = slices.Concat(t.Binding(t.Locator), t.only("column"), other.Qualifiers)
	// One that has a role of its own was written out by a person, and is taken at its word.
	if other.Role != "" && !t.FixedName {
		return narrow(l, p.All(l))
	}
	return narrow(t.Locator, p.all(l, func(n *snapshot.Node) bool {
		if !other.hasRole(n) || other.Role == "" && !similarRoles(t.Role, n) || !other.hasName(n) {
			return false
		}
		switch name := NameOf(n); {
		case t.hasName(n):
			return true
		case t.FixedName:
			return false
		case other.Name != "":
			return true
		case other.Has("href"), other.Has("field") && isControl(n) && n.Line.IsField():
			return !gainsRiskyWord(t.Name, name) // the server gets the same, whatever the label says
		default:
			return similarNames(t.Name, name)
		}
	}))
}

// Admits reports why an element, proposed by a model, can't be what a target meant.
func (p *Page) Admits(t Target, n *snapshot.Node) error {
	switch {
	case !similarRoles(t.Role, n):
		return fmt.Errorf("%s is another kind of element", n.Describe())
	case t.FixedName && !t.hasName(n), gainsRiskyWord(t.Name, NameOf(n)) && !p.isReworded(t, n):
		return fmt.Errorf("%s means something else", n.Describe())
	}
	twins := Locator{Role: RoleOf(n), Name: Literal(NameOf(n)), Qualifiers: t.Binding(t.Locator)}
	if !slices.Contains(p.All(twins), n) {
		return fmt.Errorf("%s belongs to another row or value", n.Describe())
	}
	// While the target's dialog, form or section is there, what stands in another is not the target renamed.
	for _, qualifier := range t.only("in", "form") {
		if !p.satisfies(n, qualifier) && len(p.All(Locator{Qualifiers: []Qualifier{qualifier}})) > 0 {
			return fmt.Errorf("%s is not in %q", n.Describe(), qualifier.Value)
		}
	}
	return nil
}

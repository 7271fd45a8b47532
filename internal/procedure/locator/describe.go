package locator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

const longestLabel = 100

// Pattern matches a text; a long one by its beginning.
func Pattern(text string) string {
	if runes := []rune(text); len(runes) > longestLabel {
		return Literal(strings.TrimRight(string(runes[:longestLabel*2/3]), "*")) + "*"
	}
	return Literal(text)
}

// Means reports whether a locator finds this node and no other.
func (p *Page) Means(l Locator, n *snapshot.Node) bool {
	nodes := narrow(l, p.All(l))
	return len(nodes) == 1 && same(nodes[0], n)
}

// Anchors gives the ways to single a node out by labels of its row that named accepts, the most telling first.
// named gives the pattern for a label, or nothing.
func (p *Page) Anchors(base Locator, n *snapshot.Node, named func(label string) string) (found []Locator) {
	var patterns []string
	for _, label := range Labels(itemOf(n, p.All(base))) {
		if pattern := named(label); pattern != "" && label != Bare(NameOf(n)) {
			patterns = append(patterns, pattern)
		}
	}
	slices.SortStableFunc(patterns, func(a, b string) int { return len(b) - len(a) })
	patterns = patterns[:min(len(patterns), 6)]
	for _, pattern := range patterns {
		if l := base.With("near", pattern); p.Means(l, n) {
			found = append(found, l)
		}
	}
	for i, first := range patterns {
		for _, second := range patterns[i+1:] {
			if l := base.With("near", first).With("near", second); len(found) == 0 && p.Means(l, n) {
				found = append(found, l)
			}
		}
	}
	return found
}

// Describe writes the target that finds a node again. named says which labels the task speaks of, as for Anchors.
func (p *Page) Describe(n *snapshot.Node, named func(label string) string) Target {
	t := Target{Locator: p.locatorFor(n, named)}
	var qualifiers []Locator
	for _, key := range []string{"testid", "id", "field", "href", "form"} {
		value := qualifierValue(n, key)
		// Numbers mark what is generated, or belongs to one record.
		if value != "" && len(value) <= longestLabel && !t.Has(key) && (!HasDigit(value) || (key == "href" || key == "field") && !t.Has("near")) {
			qualifiers = append(qualifiers, Locator{}.With(key, Literal(value)))
		}
	}
	if sections := p.sections(n); len(sections) > 0 && !t.Has("in", "near") && !HasDigit(sections[0]) && Destination(n) == "" && !slices.ContainsFunc(qualifiers, func(l Locator) bool { return l.Has("form") }) {
		qualifiers = append(qualifiers, Locator{}.With("in", Pattern(sections[0])))
	}
	if class := Class(n); class != "" && t.Has("near") {
		qualifiers = append(qualifiers, Locator{}.With("class", class))
	}
	if t.Name != "" && len(qualifiers) == 0 && len(t.Qualifiers) == 0 {
		qualifiers = append(qualifiers, Locator{Name: t.Name})
	}
	for _, other := range qualifiers {
		if found := p.others(t, other); len(found) == 1 && same(found[0], n) && len(t.Also) < 3 {
			t.Also = append(t.Also, other)
		}
	}
	return t
}

// Class is those of a node's classes that seem to say what it is, and not what state it is in.
func Class(n *snapshot.Node) string {
	classes := slices.DeleteFunc(strings.Fields(n.Attr("class")), func(class string) bool { return !isLastingClass(class) })
	return strings.Join(classes[:min(len(classes), 3)], " ")
}

// stateClasses are the names that style sheets commonly give to a passing state.
var stateClasses = []string{"active", "selected", "checked", "odd", "even", "hover", "focus", "open"}

func isLastingClass(class string) bool {
	return !HasDigit(class) && !strings.HasPrefix(class, "tw-") && !slices.Contains(stateClasses, class[strings.LastIndexByte(class, '-')+1:])
}

func (p *Page) locatorFor(n *snapshot.Node, named func(string) string) Locator {
	base := Locator{Role: RoleOf(n), Name: Pattern(Bare(NameOf(n)))}
	if counted := (Locator{Role: base.Role, Name: withAnyCount(n)}); counted.Name != "" && p.Means(counted, n) {
		base = counted
	}
	if base.Name == "" && n.Attr("name") != "" {
		base = base.With("field", Literal(n.Attr("name")))
	}
	isField, item := isControl(n) && n.Line.IsField(), Item(n)
	alone := p.Means(base, n)
	// Today's only row need not be tomorrow's.
	inHead := item != nil && isRow(item) && p.Place(n).Row < 0
	if !alone || item != nil && !inHead && !isField && len(Words(base.Name)) <= 2 && (n.Line == nil || !n.Line.IsBoilerplate()) {
		if anchored := p.Anchors(base, n, named); len(anchored) > 0 {
			return anchored[0]
		}
	}
	if alone {
		if dialog := n.Closest(func(at *snapshot.Node) bool { return strings.HasSuffix(at.Role(), "dialog") }); dialog != nil && dialog.Name() != "" {
			return base.With("in", Pattern(Bare(dialog.Name())))
		}
		return base
	}

	var bySection, byAttribute, byLabel []Locator
	for _, section := range p.sections(n) {
		bySection = append(bySection, base.With("in", Pattern(section)))
	}
	for _, key := range []string{"field", "testid", "form", "id", "placeholder", "href", "value"} {
		if value := qualifierValue(n, key); value != "" && !base.Has(key) && (key != "id" || !HasDigit(value)) {
			byAttribute = append(byAttribute, base.With(key, Literal(value)))
		}
	}
	byLabel = p.Anchors(base, n, func(label string) string {
		if HasDigit(label) {
			return ""
		}
		return Pattern(label)
	})
	byLabel = append(byLabel, p.Anchors(base, n, Pattern)...)
	ways := slices.Concat(bySection, byAttribute, byLabel)
	if item != nil && !isField {
		ways = slices.Concat(byLabel, bySection, byAttribute)
	}
	if place := p.Place(n); place.Row >= 0 {
		column := base.With("column", Pattern(place.ColumnName()))
		ways = slices.Concat(p.Anchors(column, n, named), ways, p.Anchors(column, n, Pattern))
	}
	for _, l := range append(ways, base.With("class", cmp.Or(Class(n), "-"))) {
		if p.Means(l, n) {
			return l
		}
	}
	return p.byMarkup(base, n)
}

// Nameless lists ways to describe an element without its text, for reading that text. They may fit others too.
func (p *Page) Nameless(n *snapshot.Node) (ways []Locator) {
	if place := p.Place(n); place.Row >= 0 {
		return []Locator{Locator{Role: "cell"}.With("column", Pattern(place.ColumnName()))}
	}
	base := Locator{Role: n.Tag}
	if isControl(n) {
		base.Role = RoleOf(n)
	}
	for _, key := range []string{"testid", "id"} {
		if value := qualifierValue(n, key); value != "" && !HasDigit(value) {
			ways = append(ways, base.With(key, Literal(value)))
		}
	}
	if class := Class(n); class != "" {
		ways = append(ways, base.With("class", class))
	}
	return append(ways, base)
}

// withAnyCount is a pattern for a name that ends in a badge or a count in brackets, as "Inbox 12" may, and else nothing.
func withAnyCount(n *snapshot.Node) string {
	name := NameOf(n)
	if short := withoutCount(name); short != name && !HasDigit(short) {
		return Literal(short) + "(*)"
	}
	last := ""
	for _, piece := range n.Pieces() {
		last = piece
	}
	short, badged := strings.CutSuffix(name, " "+last)
	if badged && strings.Trim(last, "0123456789") == "" && !HasDigit(short) && Destination(n) != "" && !HasDigit(qualifierValue(n, "href")) {
		return Literal(short) + " *"
	}
	return ""
}

package locator

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// tellingAttributes are those by which pages commonly say what an element without a name is for.
var tellingAttributes = []string{
	"id", "title", "alt", "aria-label", "aria-controls", "name", "href", "src", "onclick",
	"data-testid", "data-action", "data-command", "data-icon", "data-name", "data-type", "data-value", "data-key", "data-id",
}

var cssName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

// cssMark is a simple CSS selector, with the means to try it on a snapshot.
type cssMark struct {
	selector string
	fits     func(*snapshot.Node) bool
}

// marksOf lists the attributes and classes of a node that don't seem to be generated.
func marksOf(n *snapshot.Node) (marks []cssMark) {
	for _, key := range tellingAttributes {
		value := n.Attr(key)
		generated := HasDigit(value) && strings.HasSuffix(key, "id")
		if value != "" && len(value) <= longestLabel && !generated && !strings.ContainsAny(value, "\"\\\n") {
			marks = append(marks, cssMark{fmt.Sprintf(`[%s="%s"]`, key, value), func(other *snapshot.Node) bool { return other.Attr(key) == value }})
		}
	}
	for class := range strings.FieldsSeq(n.Attr("class")) {
		if cssName.MatchString(class) && isLastingClass(class) {
			marks = append(marks, cssMark{"." + class, func(other *snapshot.Node) bool { return slices.Contains(strings.Fields(other.Attr("class")), class) }})
		}
	}
	return marks
}

// around lists the marks that can tell a node from its twins: its own, those of an icon in it, and those of what it lies in.
func around(n *snapshot.Node) []cssMark {
	const maxInner, maxOuter = 20, 8
	marks := marksOf(n)
	anyInside := func(outer *snapshot.Node, fits func(*snapshot.Node) bool) bool {
		return slices.ContainsFunc(slices.Collect(outer.Descendants()), fits)
	}
	inner := slices.Collect(n.Descendants())
	for _, child := range inner[:min(len(inner), maxInner)] {
		for _, mark := range marksOf(child) {
			marks = append(marks, cssMark{cmp.Or(cssName.FindString(n.Tag), "*") + ":has(" + mark.selector + ")", func(other *snapshot.Node) bool {
				return other.Tag == n.Tag && anyInside(other, mark.fits)
			}})
		}
	}
	for parent, depth := n.Parent, 0; parent != nil && depth < maxOuter && !n.InShadow(); parent, depth = parent.Parent, depth+1 {
		for _, mark := range marksOf(parent) {
			marks = append(marks, cssMark{mark.selector + " *", func(other *snapshot.Node) bool { return other.Parent.Closest(mark.fits) != nil }})
		}
	}
	return marks
}

// byMarkup describes a node that nothing a person sees can tell from its twins. Its place counts only among those that share its markup.
func (p *Page) byMarkup(base Locator, n *snapshot.Node) Locator {
	twins := p.All(base)
	marks := around(n)
	const maxMarks = 2
	for count := 0; count < maxMarks && len(twins) > 1 && n.Doc.Owner == nil; count++ {
		best, fewest := "", twins
		for _, mark := range marks {
			if left := keep(twins, mark.fits); len(left) < len(fewest) && slices.Contains(left, n) {
				best, fewest = mark.selector, left
			}
		}
		if best != "" {
			base, twins = base.With("css", best), fewest
		}
	}
	if len(twins) == 1 {
		return base
	}
	return base.With("nth", fmt.Sprintf("%d/%d", slices.Index(twins, n)+1, len(twins)))
}

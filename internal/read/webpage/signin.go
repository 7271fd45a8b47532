package webpage

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// asksForAccount reports whether the page's content has a field for a password or an account's name.
// One in the page's frame doesn't count, since many sites have it on every page.
func (p *Page) asksForAccount() bool {
	return slices.ContainsFunc(p.elements, func(e *element) bool {
		if e.node.DataAtom != atom.Input || e.in(frameRegions|inHeader|inHidden) {
			return false
		}
		return strings.EqualFold(attr(e.node, "type"), "password") || hasWord(attr(e.node, "autocomplete"), "username")
	})
}

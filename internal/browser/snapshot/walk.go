package snapshot

import "iter"

// Elements lists the visible elements of all frames, in order.
func (p *Page) Elements() (nodes []*Node) {
	p.eachElement(nil, func(n *Node) { nodes = append(nodes, n) })
	return nodes
}

// Children yields the elements right inside n that take up room.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := range n.children() {
			if !child.is(isText|isPseudo) && child.Rendered() && !yield(child) {
				return
			}
		}
	}
}

// Pieces yields each visible run of text inside n, with the element that holds it. What fields hold is left out.
func (n *Node) Pieces() iter.Seq2[*Node, string] {
	return func(yield func(*Node, string) bool) {
		for i := n.index; i < n.end; i++ {
			switch at := &n.Doc.nodes[i]; {
			case at.Tag == "select" || at.Tag == "textarea":
				i = at.end - 1
			case at.is(isText) && at.visible():
				if text := clean(at.value); !isSeparator(text) && !yield(at.Parent, text) {
					return
				}
			}
		}
	}
}

// Size is the number of nodes in n, itself included.
func (n *Node) Size() int { return int(n.end - n.index) }

// Before reports whether n begins ahead of another node of its document.
func (n *Node) Before(other *Node) bool { return n.index < other.index }

// IsBoilerplate reports whether the line is part of a header, a menu or a footer.
func (l *Line) IsBoilerplate() bool { return l.boilerplate }

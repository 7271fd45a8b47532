// Package snapshot turns Chrome's DOM snapshots into the text that a model reads. It does no I/O.
package snapshot

import (
	"iter"
	"strings"
)

// Rect is a box in CSS pixels from the top left of the tab's viewport.
type Rect struct{ X, Y, W, H float32 }

func (r Rect) area() float32 { return r.W * r.H }

func (r Rect) centreX() float32 { return r.X + r.W/2 }

// sharesLine reports whether the middle of one box is level with the other.
func (r Rect) sharesLine(o Rect) bool {
	level := func(a, b Rect) bool { return a.Y+a.H/2 > b.Y && a.Y+a.H/2 < b.Y+b.H }
	return level(r, o) || level(o, r)
}

func (r Rect) intersect(o Rect) Rect {
	x, y := max(r.X, o.X), max(r.Y, o.Y)
	return Rect{x, y, max(0, min(r.X+r.W, o.X+o.W)-x), max(0, min(r.Y+r.H, o.Y+o.H)-y)}
}

func (r Rect) union(o Rect) Rect {
	if r == (Rect{}) {
		return o
	}
	x, y := min(r.X, o.X), min(r.Y, o.Y)
	return Rect{x, y, max(r.X+r.W, o.X+o.W) - x, max(r.Y+r.H, o.Y+o.H) - y}
}

func (r Rect) overlaps(o Rect) bool {
	return r.X < o.X+o.W && r.X+r.W >= o.X && r.Y < o.Y+o.H && r.Y+r.H >= o.Y && o.area() > 0
}

// Contains reports whether o lies inside r, to within a pixel.
func (r Rect) Contains(o Rect) bool {
	return r.X <= o.X+1 && r.Y <= o.Y+1 && r.X+r.W+1 >= o.X+o.W && r.Y+r.H+1 >= o.Y+o.H
}

// trait is one fact about a node.
type trait uint64

const (
	isText trait = 1 << iota
	isPseudo
	laidOut
	rendered // it or a descendant has a box
	inShadow
	invisible
	isBlock
	isInlineBlock // such as an inline-block, which Chrome sets apart in a name
	pointer
	noPointerEvents
	transparent
	absolute
	fixed
	positioned
	clipsX
	clipsY
	scrollsY
	clickListener // as Chrome sees it: click, mousedown or mouseup
	otherListener
	keyListener
	hoverListener
	delegatesAll // the root of a framework, which listens for every event
	isChecked
	isMixed
	isSelected
	isFocused
	isInvalid
	isSecret
	isTwin
	inDesignMode
	delegated // an item that takes clicks for a listening parent
	isRow
	isDrawnToggle // a switch or checkbox whose state was read from how it is drawn
	isStruck
	painted // it has a background colour
)

// Node is an element or a piece of text, in the flat tree that shadow roots and slots make.
type Node struct {
	Doc     *Document
	Parent  *Node
	Tag     string // in lower case
	Backend int32
	Box     Rect
	Content *Document // of a frame
	Line    *Line     // if it is shown as a line of its own

	index, end int32 // its subtree is Doc.nodes[index:end]
	paint      int32
	parts      int32 // how many text lines it has had
	classAt    int32 // its class attribute, as an index into Doc.table
	background int32 // its computed colour, likewise
	traits     trait
	attrs      []int32
	value      string // of a text node or a field
}

func (n *Node) is(t trait) bool { return n.traits&t != 0 }

func (n *Node) visible() bool { return n.is(laidOut) && !n.is(invisible) }

// Rendered reports whether the node or something in it has a box.
func (n *Node) Rendered() bool { return n.is(rendered) }

// InShadow reports whether the node is inside a shadow root.
func (n *Node) InShadow() bool { return n.is(inShadow) }

// IsSecret reports whether the node is, or once was, a password field.
func (n *Node) IsSecret() bool { return n.is(isSecret) }

// Lookup returns an attribute and whether it is there.
func (n *Node) Lookup(name string) (string, bool) {
	for i := 0; i+1 < len(n.attrs); i += 2 {
		if n.Doc.str(n.attrs[i]) == name {
			return n.Doc.str(n.attrs[i+1]), true
		}
	}
	return "", false
}

// Attr returns an attribute, or nothing.
func (n *Node) Attr(name string) string {
	value, _ := n.Lookup(name)
	return value
}

func (n *Node) class() string { return n.Doc.str(n.classAt) }

// firstClass is most often the name of the element's component, and the others its states.
func (n *Node) firstClass() string {
	first, _, _ := strings.Cut(strings.TrimSpace(n.class()), " ")
	return first
}

// Has reports whether an attribute is there.
func (n *Node) Has(name string) bool {
	_, ok := n.Lookup(name)
	return ok
}

// InputType is the type of an input element, and empty for any other.
func (n *Node) InputType() string {
	if n.Tag != "input" {
		return ""
	}
	if kind := n.Attr("type"); kind != "" {
		return strings.ToLower(kind)
	}
	return "text"
}

// Contains reports whether other is n or lies inside it, across frames too.
func (n *Node) Contains(other *Node) bool {
	for other != nil && other.Doc != n.Doc {
		other = other.Doc.Owner
	}
	return other != nil && n.index <= other.index && other.index < n.end
}

// Closest returns the nearest of n and its ancestors that fits.
func (n *Node) Closest(fits func(*Node) bool) *Node {
	for n != nil && !fits(n) {
		n = n.Parent
	}
	return n
}

// children yields them in the order in which they are drawn: Chrome lists ::after ahead of the real ones.
func (n *Node) children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		var after *Node
		for i := n.index + 1; i < n.end; i = n.Doc.nodes[i].end {
			if child := &n.Doc.nodes[i]; child.Tag == "::after" {
				after = child
			} else if !yield(child) {
				return
			}
		}
		if after != nil {
			yield(after)
		}
	}
}

// Descendants yields the nodes inside n in its own document, in order.
func (n *Node) Descendants() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i := n.index + 1; i < n.end; i++ {
			if !yield(&n.Doc.nodes[i]) {
				return
			}
		}
	}
}

func (n *Node) child(tag string) *Node {
	for child := range n.children() {
		if child.Tag == tag {
			return child
		}
	}
	return nil
}

// Key identifies a node, or one text line of it, for as long as its document lives.
type Key struct {
	doc        uint64
	node, part int32
}

// Key identifies the node across snapshots.
func (n *Node) Key() Key { return Key{doc: n.Doc.id, node: n.Backend} }

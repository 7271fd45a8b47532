package snapshot

import (
	"errors"
	"strings"
)

// Styles are the computed styles that a Capture must have been asked for, in this order.
var Styles = []string{
	"display", "visibility", "cursor", "pointer-events", "opacity", "position", "overflow", "text-decoration-line", "background-color",
}

// Capture is the reply to DOMSnapshot.captureSnapshot, which ParseValidJSON reads.
type Capture struct {
	Documents []rawDocument
	Strings   []string
}

type rare struct {
	Index numbers
	Value numbers
}

type rawDocument struct {
	URL          int32
	Title        int32
	Base         int32
	Frame        int32
	ScrollX      float32
	ScrollY      float32
	ContentWidth float32
	Nodes        struct {
		Parent     numbers
		Type       numbers
		Name       numbers
		Value      numbers
		Backend    numbers
		Attributes rows[int32]
		Shadow     rare
		TextValue  rare
		InputValue rare
		Checked    rare
		Selected   rare
		Content    rare
		Pseudo     rare
		Clickable  rare
	}
	Layout struct {
		Node   numbers
		Styles rows[int32]
		Bounds rows[float32]
		Text   numbers
		Paint  numbers
	}
}

var errMalformed = errors.New("the browser sent a malformed DOM snapshot")

// Decode builds the documents of one renderer, the outermost first. Passwords go no further than this.
func (c *Capture) Decode() ([]*Document, error) {
	if len(c.Documents) == 0 {
		return nil, errMalformed
	}
	docs := make([]*Document, len(c.Documents))
	for i := range c.Documents {
		raw := &c.Documents[i]
		d := &Document{table: c.Strings, scrolled: [2]float32{raw.ScrollX, raw.ScrollY}}
		d.base = d.str(raw.Base)
		d.Frame, d.URL, d.Title = strings.Clone(d.str(raw.Frame)), strings.Clone(d.str(raw.URL)), strings.Clone(clean(d.str(raw.Title)))
		if !d.decodeNodes(raw) || !d.decodeLayout(raw) {
			return nil, errMalformed
		}
		d.decodeRare(raw)
		d.index()
		d.markRows()
		d.markRaisedDigits()
		docs[i] = d
	}
	for i, d := range docs {
		d.each(c.Documents[i].Nodes.Content, func(n *Node, inner int32) {
			if int(inner) > i && int(inner) < len(docs) {
				n.Embed(docs[inner])
			}
		})
	}
	return docs, nil
}

func (d *Document) decodeNodes(raw *rawDocument) bool {
	const textNode, cdataNode = 3, 4
	in := &raw.Nodes
	count := len(in.Parent)
	if count == 0 || min(len(in.Type), len(in.Name), len(in.Value), len(in.Backend), in.Attributes.count()) < count {
		return false
	}
	tags := map[int32]string{}
	d.nodes = make([]Node, count)
	for i := range d.nodes {
		n := &d.nodes[i]
		n.Doc, n.Backend, n.index, n.end, n.attrs = d, in.Backend[i], int32(i), int32(i+1), in.Attributes.row(i)
		n.classAt = -1
		for at := 0; at+1 < len(n.attrs); at += 2 {
			if d.str(n.attrs[at]) == "class" {
				n.classAt = n.attrs[at+1]
			}
		}
		if i > 0 {
			if in.Parent[i] < 0 || int(in.Parent[i]) >= i {
				return false
			}
			n.Parent = &d.nodes[in.Parent[i]]
		}
		if in.Type[i] == textNode || in.Type[i] == cdataNode {
			n.traits, n.value = isText, d.str(in.Value[i])
		} else if n.Tag = tags[in.Name[i]]; n.Tag == "" {
			n.Tag = strings.Clone(strings.ToLower(d.str(in.Name[i])))
			tags[in.Name[i]] = n.Tag
		}
	}
	return true
}

func (d *Document) decodeLayout(raw *rawDocument) bool {
	in := &raw.Layout
	if min(in.Styles.count(), in.Bounds.count(), len(in.Text)) < len(in.Node) {
		return false
	}
	for i, index := range in.Node {
		if index < 0 || int(index) >= len(d.nodes) || len(in.Bounds.row(i)) != 4 {
			return false
		}
		n, box := &d.nodes[index], in.Bounds.row(i)
		if !n.is(isText) {
			n.value += d.str(in.Text[i]) // generated content has a box for each piece
		}
		if n.is(laidOut) {
			continue
		}
		n.Box = Rect{box[0], box[1], box[2], box[3]}
		n.traits |= laidOut | rendered | d.styleTraits(in.Styles.row(i), n.is(isText))
		if n.is(painted) {
			n.background = in.Styles.row(i)[len(Styles)-1]
		}
		// A line through an element is drawn through its text and its inline descendants, whose own style has none.
		if n.Parent != nil && n.Parent.is(isStruck) && !n.is(isInlineBlock|absolute|fixed) {
			n.traits |= isStruck
		}
		d.hasStruck = d.hasStruck || n.is(isStruck)
		if i < len(in.Paint) {
			n.paint = in.Paint[i]
		}
	}
	for i := len(d.nodes) - 1; i > 0; i-- {
		n := &d.nodes[i]
		n.Parent.end = max(n.Parent.end, n.end)
		n.Parent.traits |= n.traits & rendered
	}
	d.view = d.nodes[0].Box
	d.overflow = raw.ContentWidth > d.view.W+1
	return true
}

func (d *Document) styleTraits(styles []int32, text bool) (traits trait) {
	if len(styles) != len(Styles) {
		return 0
	}
	add := func(t trait, holds bool) {
		if holds {
			traits |= t
		}
	}
	add(invisible, d.str(styles[1]) != "visible")
	if text {
		return traits // the rest are its parent's
	}
	display, cursor, position := d.str(styles[0]), d.str(styles[2]), d.str(styles[5])
	overflowX, overflowY, differ := strings.Cut(d.str(styles[6]), " ")
	if !differ {
		overflowY = overflowX
	}
	background := d.str(styles[8])
	add(isStruck, strings.Contains(d.str(styles[7]), "line-through"))
	seeThrough := strings.HasPrefix(background, "rgba") && strings.HasSuffix(background, ", 0)")
	add(painted, background != "" && !seeThrough)
	add(isBlock, !strings.HasPrefix(display, "inline") && !strings.HasPrefix(display, "ruby"))
	add(isInlineBlock, strings.HasPrefix(display, "inline-"))
	add(pointer, cursor == "pointer" || cursor == "grab" || cursor == "move")
	add(noPointerEvents, d.str(styles[3]) == "none")
	add(transparent, d.str(styles[4]) == "0")
	add(positioned, position != "static")
	add(absolute, position == "absolute")
	add(fixed, position == "fixed")
	if display != "inline" {
		add(clipsX, overflowX != "visible")
		add(clipsY, overflowY != "visible")
		add(scrollsY, overflowY == "auto" || overflowY == "scroll")
	}
	return traits
}

func (d *Document) each(data rare, visit func(n *Node, value int32)) {
	for i, index := range data.Index {
		if index < 0 || int(index) >= len(d.nodes) {
			continue
		}
		value := int32(-1)
		if i < len(data.Value) {
			value = data.Value[i]
		}
		visit(&d.nodes[index], value)
	}
}

func (d *Document) decodeRare(raw *rawDocument) {
	mark := func(data rare, t trait) { d.each(data, func(n *Node, _ int32) { n.traits |= t }) }
	mark(raw.Nodes.Shadow, inShadow)
	mark(raw.Nodes.Checked, isChecked)
	mark(raw.Nodes.Selected, isSelected)
	mark(raw.Nodes.Clickable, clickListener)
	mark(raw.Nodes.Pseudo, isPseudo)
	d.each(raw.Nodes.TextValue, func(n *Node, value int32) { n.value = d.str(value) })
	d.each(raw.Nodes.InputValue, func(n *Node, value int32) {
		n.value = d.str(value)
		if n.InputType() == "password" || strings.HasSuffix(n.Attr("autocomplete"), "-password") {
			n.conceal()
		}
	})
}

// Masked stands for the value of a password, whatever its length.
const Masked = "•••"

func (n *Node) conceal() {
	n.traits |= isSecret
	if n.value != "" {
		n.value = Masked
	}
	for i := 0; i+1 < len(n.attrs); i += 2 {
		if n.Doc.str(n.attrs[i]) == "value" { // some frameworks mirror it there
			n.attrs[i+1] = -1
		}
	}
}

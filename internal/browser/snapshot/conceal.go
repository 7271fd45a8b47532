package snapshot

import "slices"

// structural are the attributes that say what a node is. A secret that happens to be such a word must not alter that.
var structural = set("type role class id for name style autocomplete method form tabindex contenteditable")

// Mask rewrites every text of the document, before any of it is cut short or searched.
func (d *Document) Mask(mask func(string) string) {
	d.Title, d.table = mask(d.Title), slices.Clip(d.table)
	for i := range d.nodes {
		n := &d.nodes[i]
		n.value = mask(n.value)
		for at := 0; at+1 < len(n.attrs); at += 2 {
			if structural[d.str(n.attrs[at])] {
				continue
			}
			value := d.str(n.attrs[at+1])
			if masked := mask(value); masked != value {
				n.attrs[at+1], d.table = int32(len(d.table)), append(d.table, masked)
			}
		}
	}
}

// Conceal has a field taken for a password's. One of a row of boxes for a character each stands for them all.
func (n *Node) Conceal() {
	n.conceal()
	if n.Attr("maxlength") != "1" {
		return
	}
	for i := range n.Doc.nodes {
		if box := &n.Doc.nodes[i]; box.Tag == "input" && box.Attr("maxlength") == "1" {
			box.conceal()
		}
	}
}

// Showing gives the boxes of the concealed fields that are filled, and of the texts that tell.
func (p *Page) Showing(tells func(text string) bool) (boxes []Rect) {
	for _, d := range p.docs {
		for i := range d.nodes {
			if n := &d.nodes[i]; n.is(laidOut) && (n.is(isSecret) && n.value != "" || tells(n.value) || n.Tag == "select" && tells(n.Value())) {
				boxes = append(boxes, n.Box)
			}
		}
	}
	for _, line := range p.Lines { // for a text that runs over several nodes
		if tells(line.Name) || tells(line.value) {
			boxes = append(boxes, line.Box)
		}
	}
	return boxes
}

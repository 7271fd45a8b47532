package snapshot

import (
	"hash/fnv"
	"strconv"
	"strings"
)

// Page is one look at a tab.
type Page struct {
	*Document
	Lines   []*Line
	docs    []*Document
	byRef   map[string]*Line
	secrets []*Node // its password fields
}

// Build reads a tab's top document, with its frames embedded. width is that of the viewport in CSS pixels.
func Build(top *Document, width float32, refs *Refs) *Page {
	scale := float32(1)
	if width > 0 && top.view.W > 0 && (top.view.W > width*1.05 || top.view.W < width*0.95) {
		scale = width / top.view.W // boxes come in device pixels
	}
	top.place(scale, 0, 0)
	o := outliner{refs: refs, lines: make([]*Line, 0, len(top.nodes)/2)}
	o.document(top, scope{clip: top.view})

	p := &Page{Document: top, byRef: make(map[string]*Line, len(o.lines)*2/3)}
	p.gather(top)
	markCovered(o.lines, o.covers)
	for _, line := range o.lines {
		if line.kind == controlLine {
			line.finish()
		}
	}
	p.Lines = tidy(o.lines)
	for _, line := range p.Lines {
		line.body = line.write(false)
	}
	writeMarks(p.Lines)
	refs.assign(p)
	return p
}

func (l *Line) finish() {
	if l.Name == "" && (fieldRoles[l.Role] || toggleRoles[l.Role]) {
		l.guessName()
	}
	if l.Node.is(isFocused) {
		l.volatile += " focused"
	}
	if l.covered {
		l.volatile += " covered"
	}
}

func (p *Page) gather(d *Document) {
	p.docs = append(p.docs, d)
	for i := range d.nodes {
		if inner := d.nodes[i].Content; inner != nil {
			p.gather(inner)
		}
	}
}

// Documents lists the top document and those of its frames.
func (p *Page) Documents() []*Document { return p.docs }

// Ref returns the line that has a ref, or nil.
func (p *Page) Ref(ref string) *Line { return p.byRef[ref] }

// Node returns this page's version of a node from another look, or nil if it has gone.
func (p *Page) Node(key Key) *Node {
	for _, d := range p.docs {
		if d.id == key.doc {
			return d.Node(key.node)
		}
	}
	return nil
}

// SameDocument reports whether two looks are at one load of one page.
func (p *Page) SameDocument(other *Page) bool { return other != nil && p.id == other.id }

// Viewport is the size of the tab's view.
func (p *Page) Viewport() Rect { return p.view }

// Digest differs between two looks exactly when their address, content or scroll position does.
func (p *Page) Digest() string {
	digest := fnv.New64a()
	buffer := []byte(p.URL)
	for _, line := range p.Lines {
		_, _ = digest.Write(strconv.AppendBool(append(buffer, line.body...), line.InView))
		buffer = buffer[:0]
	}
	return strconv.FormatUint(digest.Sum64(), 36)
}

// Prose is the page's text as a person reads it, a block a line, without the values that leaveOut names.
func (p *Page) Prose(leaveOut func(*Line) bool) string {
	var out strings.Builder
	var block *Node
	for _, line := range p.Lines {
		words := line.words()
		if line.value != "" && leaveOut(line) {
			words = line.Name
		}
		if words == "" || line.kind == groupLine {
			continue
		}
		if line.block == block {
			out.WriteByte(' ')
		} else if block != nil {
			out.WriteByte('\n')
		}
		out.WriteString(words)
		block = line.block
	}
	return out.String()
}

// Describe names any node for a message: by its line if it has one, else by its tag and text.
func (n *Node) Describe() string {
	if n.Line != nil && n.Line.Name == "" && n.Line.kind == controlLine {
		return n.Line.Label() + n.Line.extra
	}
	if n.Line != nil && (n.Line.Name != "" || n.Line.Role != "") {
		return n.Line.Label()
	}
	role := n.Role()
	if role == "" {
		role = Shorten(n.Tag, 30)
	}
	name := n.name(role)
	if name == "" {
		name = clean(Shorten(n.Text(), 200))
	}
	return label(role, Shorten(name, 60))
}

// Within lists the lines inside a node.
func (p *Page) Within(n *Node) []*Line {
	var lines []*Line
	block := n.Closest(func(at *Node) bool { return at.is(isBlock) }) // which holds the text of an inline element
	for _, line := range p.Lines {
		if n.Contains(line.Node) || n.Line == nil && line.kind == textLine && line.Node == block {
			lines = append(lines, line)
		}
	}
	return lines
}

// DocumentAt is the innermost document that lies under a point of the viewport.
func (p *Page) DocumentAt(x, y float32) *Document {
	found := p.Document
	for _, d := range p.docs[1:] {
		if d.Owner.Doc == found && d.Owner.visible() && d.Owner.Box.Contains(Rect{X: x, Y: y}) {
			found = d
		}
	}
	return found
}

// Focused is the element that has the keyboard's focus, in the innermost frame, or nil.
func (p *Page) Focused() *Node {
	var found *Node
	for d := p.Document; d != nil && d.focus != nil; d = d.focus.Content {
		found = d.focus
	}
	return found
}

// HasPanes reports whether anything but the page itself can be scrolled.
func (p *Page) HasPanes() bool {
	for _, line := range p.Lines {
		if line.Node.is(scrollsY) && line.kind == controlLine {
			return true
		}
	}
	return false
}

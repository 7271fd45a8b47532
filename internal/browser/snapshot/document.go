package snapshot

import (
	"hash/maphash"
	"slices"
	"strings"
)

// Document is one frame's content.
type Document struct {
	Frame string
	URL   string
	Title string
	Owner *Node // the element that holds the frame
	// Loading means that the document is still being parsed.
	Loading bool

	id        uint64
	load      string
	base      string
	nodes     []Node
	table     []string
	view      Rect
	scrolled  [2]float32
	overflow  bool // wider than its view
	hasStruck bool // some of its text has a line through it
	modal     *Node
	focus     *Node

	ids       map[string][]*Node
	labels    map[*Node][]*Node // of each control
	controls  map[*Node]*Node   // of each label
	byBackend map[int32]*Node
	marks     map[*Node]*rowMarks // of each row that has any
	headers   map[*Node][]*Node   // of each table that was asked for them
}

var identitySeed = maphash.MakeSeed()

// Identify names the load that made this document, since node ids alone repeat between renderer processes.
func (d *Document) Identify(load string) {
	d.load = load
	d.id = maphash.Comparable(identitySeed, [2]string{d.Frame, load}) + uint64(d.nodes[0].Backend)
}

// Is reports whether the document is still that of a load.
func (d *Document) Is(load string) bool { return d.load == load }

func (d *Document) str(index int32) string {
	if index < 0 || int(index) >= len(d.table) {
		return ""
	}
	return d.table[index]
}

// Address is where the document came from. One that a page wrote itself, as in a blank frame, has that page's.
func (d *Document) Address() string {
	for d.Owner != nil && (strings.HasPrefix(d.URL, "about:") || strings.HasPrefix(d.URL, "data:")) {
		d = d.Owner.Doc
	}
	return strings.TrimPrefix(d.URL, "blob:")
}

// Root is the document node.
func (d *Document) Root() *Node { return &d.nodes[0] }

// Node returns the node with a backend id, or nil.
func (d *Document) Node(backend int32) *Node {
	if d.byBackend == nil {
		d.byBackend = make(map[int32]*Node, len(d.nodes)/2)
		for i := range d.nodes {
			if n := &d.nodes[i]; !n.is(isText) {
				d.byBackend[n.Backend] = n
			}
		}
	}
	return d.byBackend[backend]
}

// Embed makes content the document of the frame element n.
func (n *Node) Embed(content *Document) {
	n.Content, content.Owner = content, n
}

// Note records a fact that a DOM snapshot lacks: focus, modal, editable, mixed or invalid.
func (n *Node) Note(fact string) {
	switch fact {
	case "focus":
		n.traits |= isFocused
		n.Doc.focus = n
	case "modal":
		n.Doc.modal = n
	case "editable":
		n.traits |= inDesignMode
	case "mixed":
		n.traits |= isMixed
	case "invalid", "rejected":
		n.traits |= isInvalid
	}
}

// Listens records the events that n has listeners for.
func (n *Node) Listens(events []string) {
	const everyEvent = 25
	if slices.Contains(events, "keydown") || slices.Contains(events, "keypress") {
		n.traits |= keyListener
	}
	if slices.Contains(events, "mouseenter") || slices.Contains(events, "mouseover") || slices.Contains(events, "pointerenter") {
		n.traits |= hoverListener
	}
	if n.is(clipsY) && slices.Contains(events, "wheel") && len(events) <= everyEvent {
		n.traits |= scrollsY // a script scrolls it
	}
	if len(events) > everyEvent {
		n.traits |= delegatesAll
	} else if slices.ContainsFunc(events, func(event string) bool { return slices.Contains(pointerEvents, event) }) {
		n.traits |= otherListener
	}
}

// WatchesKeys reports whether the element itself listens for key presses, as an input mask does.
func (n *Node) WatchesKeys() bool { return n.is(keyListener) }

var pointerEvents = []string{"pointerdown", "pointerup", "dblclick", "contextmenu", "dragstart", "drop"}

// ByID returns the element that an id means where n stands.
func (n *Node) ByID(id string) *Node {
	// Each shadow root has ids of its own, which the flat tree mixes: there, the nearest is taken.
	var best *Node
	distance := func(m *Node) int32 { return max(m.index-n.index, n.index-m.index) }
	const few = 8
	all := n.Doc.ids[id]
	if n.InShadow() { // a page may have thousands of one component
		at, _ := slices.BinarySearchFunc(all, n.index, func(m *Node, index int32) int { return int(m.index - index) })
		all = all[max(0, at-few):min(len(all), at+few)]
	}
	for _, m := range all {
		if m.InShadow() == n.InShadow() && (best == nil || n.InShadow() && distance(m) < distance(best)) {
			best = m
		}
	}
	return best
}

func labelable(n *Node) bool {
	switch n.Tag {
	case "select", "textarea", "button", "meter", "progress", "output":
		return true
	}
	return n.Tag == "input" && n.InputType() != "hidden"
}

func (d *Document) index() {
	d.ids, d.labels, d.controls = map[string][]*Node{}, map[*Node][]*Node{}, map[*Node]*Node{}
	d.marks, d.headers = map[*Node]*rowMarks{}, map[*Node][]*Node{}
	var labels []*Node
	for i := range d.nodes {
		n := &d.nodes[i]
		if id := n.Attr("id"); id != "" && (n.InShadow() || len(d.ids[id]) < 8) {
			d.ids[id] = append(d.ids[id], n)
		}
		if n.Tag == "label" {
			labels = append(labels, n)
		}
	}
	for _, label := range labels {
		if control := controlOf(label); control != nil {
			d.controls[label] = control
			d.labels[control] = append(d.labels[control], label)
		}
	}
}

func controlOf(label *Node) *Node {
	if id, explicit := label.Lookup("for"); explicit {
		if n := label.ByID(id); n != nil && (labelable(n) || strings.Contains(n.Tag, "-")) {
			return n
		}
		return nil
	}
	for n := range label.Descendants() {
		if labelable(n) {
			return n
		}
	}
	return nil
}

// place moves boxes from the document's own pixels to those of the tab's viewport.
func (d *Document) place(scale, left, top float32) {
	d.view = Rect{left, top, d.view.W * scale, d.view.H * scale}
	left, top = left-d.scrolled[0]*scale, top-d.scrolled[1]*scale
	for i := range d.nodes {
		n := &d.nodes[i]
		if n.is(laidOut) {
			n.Box = Rect{n.Box.X*scale + left, n.Box.Y*scale + top, n.Box.W * scale, n.Box.H * scale}
		}
		if inner := n.Content; inner != nil {
			// The frame's border and padding are taken to be even, and a frame smaller than its content to be scaled.
			shrink := min(scale, n.Box.W/max(1, inner.view.W))
			inner.place(shrink, n.Box.X+(n.Box.W-inner.view.W*shrink)/2, n.Box.Y+(n.Box.H-inner.view.H*shrink)/2)
		}
	}
	d.nodes[0].Box = d.view
}

package snapshot

import (
	"cmp"
	"slices"
	"strings"
)

// Switches and checkboxes that are only drawn, with plain elements and a style sheet.

var (
	onClasses  = set("on active checked selected enabled")
	offClasses = set("off inactive unchecked")
)

// drawnToggle recognises a switch or a checkbox by its shape and its classes, and gives its role.
// It records the state on the node. If nothing tells the state, there is no role either.
func (n *Node) drawnToggle() string {
	const minHeight, maxHeight, maxNodes = 10, 44, 12
	ratio := n.Box.W / max(1, n.Box.H)
	if n.Box.H < minHeight || n.Box.H > maxHeight || ratio < 0.8 || ratio > 2.8 || n.Size() > maxNodes {
		return ""
	}
	if n.Has("aria-checked") || n.Has("aria-pressed") || n.Has("aria-expanded") || hasWords(n.Text()) || n.drawsAnInput() {
		return ""
	}
	words := classWords(n.class())
	role := ""
	switch pill := ratio >= 1.4; {
	case pill && (slices.Contains(words, "switch") || slices.Contains(words, "toggle") && n.is(painted) || n.knob() != nil):
		role = "switch"
	case ratio < 1.25 && slices.Contains(words, "checkbox"):
		role = "checkbox"
	}
	if role == "" || !n.readDrawnState(role) {
		return ""
	}
	return role
}

// drawsAnInput reports whether n is the picture of a real checkbox, in or before it, that has a line of its own.
func (n *Node) drawsAnInput() bool {
	for i := max(n.Parent.index, n.index-2); i < n.end; i++ {
		if at := &n.Doc.nodes[i]; at.Tag == "input" && at.visible() {
			return true
		}
	}
	return false
}

// knob is the disc or square that lies at one end of a switch's coloured track, or nil.
func (n *Node) knob() *Node {
	hasTrack := n.is(painted)
	for inner := range n.Descendants() {
		if !inner.is(painted) || !inner.visible() {
			continue
		}
		box := inner.Box
		square := box.W > box.H*0.75 && box.W < box.H*1.35
		offCentre := max(box.centreX()-n.Box.centreX(), n.Box.centreX()-box.centreX()) > n.Box.W/10
		if hasTrack && square && offCentre && box.H > n.Box.H*0.55 && box.W < n.Box.W*0.65 {
			return inner
		}
		hasTrack = hasTrack || box.W > n.Box.W*0.7
	}
	return nil
}

// readDrawnState finds out whether a toggle without an ARIA state is on, and reports whether anything told.
func (n *Node) readDrawnState(role string) bool {
	on, known := n.drawnState(role)
	if known {
		n.traits |= isDrawnToggle
	}
	if on {
		n.traits |= isChecked
	}
	return known
}

func (n *Node) drawnState(role string) (on, known bool) {
	for inner := range n.Descendants() {
		if inner.InputType() == "checkbox" {
			return inner.is(isChecked), true
		}
	}
	if knob := n.knob(); knob != nil {
		rightToLeft := n.Closest(func(at *Node) bool { return at.Has("dir") })
		mirrored := rightToLeft != nil && rightToLeft.Attr("dir") == "rtl"
		return knob.Box.centreX() > n.Box.centreX() != mirrored, true
	}
	if state := cmp.Or(n.Attr("data-checked"), n.Attr("data-state")); state != "" {
		on = state == "true" || onClasses[state]
		return on, on || state == "false" || offClasses[state]
	}
	otherClasses := false
	for class := range strings.FieldsSeq(n.class()) {
		word := lastWord(class)
		if onClasses[word] || offClasses[word] {
			return onClasses[word] && !strings.Contains(class, "not-"), true
		}
		otherClasses = otherClasses || word != role && word != "toggle" && class != n.firstClass()
	}
	if role == "checkbox" && n.showsATick() {
		return true, true
	}
	// A class that is not understood may be the one that means on. So may one on the row, as a finished task has.
	rowDiffers := n.Row() != nil && n.Doc.marks[n.Row()] != nil && role == "checkbox"
	return false, !otherClasses && !rowDiffers && n.class() != ""
}

func (n *Node) showsATick() bool {
	for inner := range n.Descendants() {
		shown := inner.visible() && inner.Closest(func(at *Node) bool { return at.is(transparent) }) == nil
		if shown && strings.ContainsAny(inner.value, "✓✔☑✅") {
			return true
		}
	}
	return false
}

package snapshot

import (
	"cmp"
	"strings"
)

// maxNameBytes bounds the work and the text of one name, in bytes.
const maxNameBytes = 2000

// Name is the accessible name, computed as Chrome computes it, except that CSS doesn't change its letter case.
func (n *Node) Name() string { return n.name(n.Role()) }

func (n *Node) name(role string) string {
	if name := n.authoredName(); name != "" {
		return name
	}
	if leafRoles[role] || textRoles[role] || strings.HasSuffix(role, "cell") || strings.HasSuffix(role, "header") || role == "row" {
		var words namer
		words.content(n, false)
		if name := words.String(); name != "" {
			return name
		}
	}
	return clean(cmp.Or(n.Attr("title"), n.Attr("placeholder"), n.Attr("aria-placeholder")))
}

// authoredName is the name that ARIA attributes, labels or the element's own attributes give.
func (n *Node) authoredName() string {
	var words namer
	for id := range strings.FieldsSeq(n.Attr("aria-labelledby")) {
		if source := n.ByID(id); source != nil {
			words.labelled = n
			words.node(source, !source.Rendered() || source.is(invisible) || source.Attr("aria-hidden") == "true")
			words.text = append(words.text, ' ')
		}
	}
	if name := cmp.Or(words.String(), clean(n.Attr("aria-label"))); name != "" {
		return name
	}
	for _, label := range n.Doc.labels[n] {
		words.labelled = n
		words.node(label, false)
		words.text = append(words.text, ' ')
	}
	return cmp.Or(words.String(), n.nativeName())
}

var captionTags = map[string]string{"fieldset": "legend", "table": "caption", "figure": "figcaption", "svg": "title"}

func (n *Node) nativeName() string {
	switch n.InputType() {
	case "button":
		return clean(n.value)
	case "submit":
		return cmp.Or(clean(n.value), "Submit")
	case "reset":
		return cmp.Or(clean(n.value), "Reset")
	case "image":
		return clean(cmp.Or(n.Attr("alt"), n.Attr("value"), n.Attr("title"), "Submit"))
	case "file":
		if n.Has("multiple") {
			return "Choose Files"
		}
		return "Choose File"
	}
	switch n.Tag {
	case "img", "area":
		return clean(n.Attr("alt"))
	case "option", "optgroup":
		return clean(n.Attr("label"))
	}
	if tag := captionTags[n.Tag]; tag != "" {
		if caption := n.child(tag); caption != nil {
			var words namer
			words.content(caption, n.Tag == "svg")
			return words.String()
		}
	}
	return ""
}

// namer gathers the text of a subtree for a name.
type namer struct {
	text     []byte
	labelled *Node // left out of its own label
}

func (w *namer) String() string { return clean(string(w.text)) }

func (w *namer) apart(text string) {
	w.text = append(append(append(w.text, ' '), text...), ' ')
}

func (w *namer) content(n *Node, hiddenToo bool) {
	for child := range n.children() {
		if len(w.text) > maxNameBytes {
			return
		}
		if child != w.labelled {
			w.node(child, hiddenToo || n.Tag == "option")
		}
	}
}

var silentTags = set("script style template noscript head ::marker ::first-letter ::backdrop ::picker-icon ::checkmark")

func (w *namer) node(n *Node, hiddenToo bool) {
	if n.is(isText | isPseudo) {
		if (n.is(isText) || !silentTags[n.Tag]) && (hiddenToo || n.visible() || strings.TrimSpace(n.value) == "") {
			if n.is(isBlock | isInlineBlock) {
				w.apart(n.value)
			} else {
				w.text = append(w.text, n.value...)
			}
		}
		return
	}
	if silentTags[n.Tag] || !hiddenToo && (!n.Rendered() || n.Attr("aria-hidden") == "true") {
		return
	}
	if own := n.wordsInName(n == w.labelled); own != "" && (hiddenToo || !n.is(invisible)) {
		w.apart(own)
		return
	}
	role := n.Role()
	if fieldRoles[role] && n != w.labelled || role == "menu" || role == "tree" || role == "group" && n.Tag != "fieldset" {
		return // a widget inside a name adds its value at most
	}
	gap := n.is(isBlock|isInlineBlock) || n.Tag == "br" || n.Tag == "img" || n.Tag == "button"
	if gap {
		w.text = append(w.text, ' ')
	}
	start := len(w.text)
	w.content(n, hiddenToo)
	if title := n.Attr("title"); title != "" && role != "" && strings.TrimSpace(string(w.text[start:])) == "" {
		w.apart(title)
	}
	if gap {
		w.text = append(w.text, ' ')
	}
}

// wordsInName is what an element adds to a name in place of its content.
func (n *Node) wordsInName(itself bool) string {
	if !itself && fieldRoles[n.Role()] {
		if value := n.Value(); value != "" {
			return value
		}
	}
	if label := clean(n.Attr("aria-label")); label != "" {
		return label
	}
	if n.Tag == "table" || n.Tag == "fieldset" || n.Tag == "figure" || n.Tag == "img" && n.Role() == "" {
		return ""
	}
	return n.nativeName()
}

// Text is the visible text inside the node, with a line break between blocks.
func (n *Node) Text() string {
	var lines []string
	for line := range strings.Lines(string(n.appendText(nil))) {
		if line = clean(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (n *Node) appendText(text []byte) []byte {
	if n.is(isText) {
		if n.visible() || strings.TrimSpace(n.value) == "" {
			text = append(text, strings.ReplaceAll(n.value, "\n", " ")...)
		}
		return text
	}
	if !n.Rendered() {
		return text
	}
	if n.is(isBlock) || n.Tag == "br" {
		text = append(text, '\n')
	}
	for child := range n.children() {
		text = child.appendText(text)
	}
	if n.is(isBlock) {
		text = append(text, '\n')
	}
	return text
}

package snapshot

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

var (
	genericClassWords = set("icon icons fa fas far fab svg octicon glyphicon bi mdi material btn button ui js tw ql outlined symbols solid regular " +
		"sm md lg xs small large mini tiny link item flex inline block text primary secondary default basic img image png gif jpg " +
		"corner all state widget space focus hover")
	shapeTags      = set("circle ellipse rect polygon polyline line path")
	directionWords = set("up down prev next")
)

// describeIcon says what it can of a control that has no words.
func (l *Line) describeIcon() {
	n := l.Node
	if l.Name != "" {
		return
	}
	if icon := n.iconName(); icon != "" {
		l.extra += " icon=" + Quote(icon)
	} else if href := n.Attr("href"); len(href) > 1 {
		l.extra += " href=" + Quote(Shorten(href, 60))
	}
	if colour := n.colour(); colour != "" {
		l.extra += " color=" + Quote(Shorten(colour, 30))
	}
	if shapeTags[n.Tag] {
		l.extra += " shape=" + n.Tag
	}
}

// describePosition gives the middle of a drawing's part, such as a seat on a plan. Scrolling alters that, so no diff compares it.
func (l *Line) describePosition() {
	if n := l.Node; shapeTags[n.Tag] || n.Tag == "text" {
		l.volatile += fmt.Sprintf(" at=%.0f,%.0f", l.Box.X+l.Box.W/2, l.Box.Y+l.Box.H/2)
	}
}

// colour is the one that an element has been given for itself alone, as a swatch has.
func (n *Node) colour() string {
	for rule := range strings.SplitSeq(n.Attr("style"), ";") {
		property, value, _ := strings.Cut(rule, ":")
		property = strings.TrimSpace(property)
		paints := property == "background-color" || property == "background" || property == "fill"
		if paints && !strings.Contains(value, "url(") {
			return clean(value)
		}
	}
	return strings.TrimPrefix(clean(n.Attr("fill")), "none")
}

// iconName describes a control that has no words, by what its author called it or its picture.
func (n *Node) iconName() string {
	const maxNodes, maxWords = 12, 4
	for _, attr := range []string{"title", "data-tooltip-content", "data-tooltip", "alt", "src", "href", "xlink:href", "class", "name", "data-testid", "id"} {
		// The innermost first: an icon's class says more than its button's. The strokes of an icon say nothing.
		for i := min(n.end, n.index+maxNodes) - 1; i >= n.index; i-- {
			at := &n.Doc.nodes[i]
			value := at.Attr(attr)
			if value == "" || at != n && shapeTags[at.Tag] && attr == "class" || attr == "src" && strings.HasPrefix(value, "data:") {
				continue
			}
			if strings.HasSuffix(attr, "href") {
				if at.Tag != "use" {
					continue
				}
				_, value, _ = strings.Cut(value, "#") // the name of a sprite
			}
			if attr == "src" {
				value = path.Base("/" + strings.SplitN(value, "?", 2)[0])
			}
			var words []string
			for _, word := range classWords(value) {
				if len(word) > 1 && !genericClassWords[word] && word != n.Tag && len(words) < maxWords && !slices.Contains(words, word) {
					words = append(words, word)
				}
			}
			if len(words) > 0 {
				return Shorten(strings.Join(n.withDirection(words), " "), 40)
			}
		}
	}
	return ""
}

// withDirection adds which way an arrow points, if only its button's class tells.
func (n *Node) withDirection(words []string) []string {
	for _, word := range classWords(cmp.Or(n.Attr("class"), n.Attr("id"))) {
		if directionWords[word] && !slices.Contains(words, word) {
			return append(words, word)
		}
	}
	return words
}

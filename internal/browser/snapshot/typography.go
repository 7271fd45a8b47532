package snapshot

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// struckMark stands on both sides of text with a line through it, as in Markdown.
const struckMark = "~~"

// markRaisedDigits puts ^ before raised digits and _ before lowered ones, which would else run into what precedes
// them: $19 and a small 99 is not $1999.
func (d *Document) markRaisedDigits() {
	var last *Node
	for i := range d.nodes {
		n := &d.nodes[i]
		if !n.is(isText) || n.value == "" {
			continue
		}
		if last != nil && n.is(laidOut) && last.is(laidOut) {
			n.value = scriptMark(last, n) + n.value
		}
		last = n
	}
}

func scriptMark(last, n *Node) string {
	digits := strings.TrimLeft(n.value[:min(len(n.value), 4)], "-+−")
	if digits == "" || !isDigit(digits[0]) {
		return ""
	}
	end, _ := utf8.DecodeLastRuneInString(last.value)
	gap := n.Box.X - (last.Box.X + last.Box.W)
	smallAndBeside := gap > -2 && gap < 5 && n.Box.H < last.Box.H*0.9 && last.Box.sharesLine(n.Box)
	above := last.Box.Y+last.Box.H-(n.Box.Y+n.Box.H) > n.Box.H*0.2 && n.Box.Y < last.Box.Y+(last.Box.H-n.Box.H)*0.3
	switch tag := n.Parent.Tag; {
	case !unicode.IsDigit(end) && !unicode.IsLetter(end):
	case tag == "sup" || n.Parent.Parent != nil && n.Parent.Parent.Tag == "sup" && !n.Parent.Parent.Contains(last):
		return "^"
	case !unicode.IsDigit(end):
	case tag == "sub":
		return "_"
	case smallAndBeside && above:
		return "^"
	}
	return ""
}

// strike puts the marks around a piece of text, inside its white space.
func strike(text string) string {
	words := strings.TrimSpace(text)
	return strings.Replace(text, words, struckMark+words+struckMark, 1)
}

var adjacentStrikes = strings.NewReplacer(struckMark+" "+struckMark, " ", struckMark+struckMark, "")

// describeStruck says if a control's text, or which part of it, has a line through it.
func (l *Line) describeStruck() {
	if !l.Node.Doc.hasStruck {
		return
	}
	var struck []string
	whole := true
	for holder, text := range l.Node.Pieces() {
		if holder.is(isStruck) {
			struck = append(struck, text)
		} else {
			whole = false
		}
	}
	switch {
	case len(struck) == 0:
	case whole:
		l.extra += " struck"
	default:
		l.extra += " struck=" + Quote(Shorten(strings.Join(struck, " "), 60))
	}
}

// isIconFont recognises an element whose text, such as "delete", is drawn as a picture by an icon font.
func (n *Node) isIconFont() bool {
	class := n.class()
	return n.Tag == "mat-icon" || n.Tag == "md-icon" || strings.Contains(class, "material-icons") || strings.Contains(class, "material-symbols")
}

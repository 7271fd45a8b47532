package webpage

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/read/document"
)

type style uint8

const (
	bold style = iota
	italic
	struck
	code
	formula
	linked
	pictured
)

// mark opens or closes a style at a byte of a block's text, or places a picture there.
type mark struct {
	at      int
	style   style
	closes  bool
	anchor  *anchor
	picture *picture
}

type picture struct{ alt, source string }

// line gathers the inline content of one block, collapsing white space as a browser does.
// A style opens at its first character, so that none is empty or begins with a space, and carries over to the next block.
type line struct {
	text    []byte
	marks   []mark
	styles  []mark // those in force
	written int    // how many of them have been opened in marks
	gap     byte   // a space or newline owed before the next character
	joint   joint
	owner   *element
}

// joint says what lies between the text so far and the next character, when there is no white space.
type joint uint8

const (
	noJoint joint = iota
	betweenCharacters
	betweenBoxes
	betweenLinks
)

func (l *line) empty() bool { return len(l.text) == 0 }

func (l *line) endsInDigit() bool {
	return !l.empty() && l.gap == 0 && unicode.IsDigit(rune(l.text[len(l.text)-1]))
}

func (l *line) write(text string, at *element) {
	wrote := false
	for _, r := range text {
		switch {
		case r == ' ' || r == '\n' || r == '\t' || (r < ' ' || r > '~') && unicode.IsSpace(r):
			if l.gap == 0 {
				l.gap = ' '
			}
		case r < ' ' || r >= 0x7f && r < 0xa0 || r == 0xad || r == 0x200b || r == 0xfeff: // controls and invisible hints
		default:
			if l.gap != 0 || !wrote {
				l.begin(r)
			}
			l.text = utf8.AppendRune(l.text, r)
			wrote = true
		}
	}
	if wrote {
		l.owner = commonAncestor(l.owner, at)
	}
}

// begin writes what is owed before the character next.
func (l *line) begin(next rune) {
	if l.gap == 0 && l.joint != noJoint && !l.has(code) {
		if last, _ := utf8.DecodeLastRune(l.text); partsWords(last, next, l.joint) {
			l.gap = ' '
		}
	}
	if l.gap != 0 && (!l.empty() || l.owner != nil && next != ' ') { // the owner is set by a picture too
		l.text = append(l.text, l.gap)
	}
	l.gap, l.joint = 0, noJoint
	for ; l.written < len(l.styles); l.written++ {
		m := l.styles[l.written]
		m.at = len(l.text)
		l.marks = append(l.marks, m)
	}
}

func partsWords(last, next rune, j joint) bool {
	lastCased, nextCased := unicode.IsLower(last) || unicode.IsUpper(last), unicode.IsLower(next) || unicode.IsUpper(next)
	lastDigit, nextDigit := unicode.IsDigit(last), unicode.IsDigit(next)
	switch {
	case unicode.Is(unicode.Sc, next):
		return lastDigit || unicode.IsLower(last)
	case lastDigit && nextDigit: // two numbers must not run into one
		return j != betweenCharacters
	case j == betweenLinks:
		return (lastCased || lastDigit) && (nextCased || nextDigit)
	}
	return unicode.IsLower(last) && (unicode.IsUpper(next) || nextDigit) || lastDigit && nextCased
}

// newline breaks the line, and reports whether it was broken already, which ends a paragraph.
func (l *line) newline() bool {
	again := l.gap == '\n'
	l.gap = '\n'
	return again
}

func (l *line) has(s style) bool {
	return slices.ContainsFunc(l.styles, func(m mark) bool { return m.style == s })
}

// open starts a style, unless it is in force already or has no meaning here.
func (l *line) open(m mark) bool {
	if l.has(m.style) || l.has(code) && m.style != linked {
		return false
	}
	l.styles = append(l.styles, m)
	return true
}

func (l *line) close() {
	last := len(l.styles) - 1
	l.closeDownTo(last)
	l.styles = l.styles[:last]
}

func (l *line) closeDownTo(n int) {
	for l.written > n {
		l.written--
		m := l.styles[l.written]
		m.at, m.closes = len(l.text), true
		l.marks = append(l.marks, m)
	}
}

func (l *line) picture(p *picture, at *element) {
	l.begin(' ')
	l.marks = append(l.marks, mark{at: len(l.text), style: pictured, picture: p})
	l.owner = commonAncestor(l.owner, at)
}

// take ends the block and returns it, or nil if it holds nothing.
func (l *line) take() *block {
	l.gap, l.joint = 0, noJoint
	if l.owner == nil {
		return nil
	}
	l.closeDownTo(0)
	b := &block{text: string(l.text), marks: slices.Clone(l.marks), owner: l.owner}
	if b.text == "" {
		b.kind = document.Image
	}
	l.text, l.marks, l.owner = l.text[:0], l.marks[:0], nil
	return b
}

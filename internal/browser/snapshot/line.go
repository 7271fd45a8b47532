package snapshot

import "strings"

type lineKind uint8

const (
	textLine    lineKind = iota // page text, or with a role a heading, alert or picture
	groupLine                   // a form, dialog or the like, without a ref
	controlLine                 // has a ref
	markerLine                  // errand's own remark, such as that a list has more rows
)

// Line is one line of a snapshot.
type Line struct {
	Node *Node // for text, the block that it is in
	Ref  string
	Role string
	Name string // for text, the text
	// AltRole and AltName are what the control also answers to, where Role and Name say what a person sees instead:
	// the glyph on a button that is named by its title, or "clickable" for a switch that is only drawn.
	AltRole, AltName string
	Box              Rect
	// Near is the text by which a control differs from others of its role and name.
	Near   string
	InView bool

	key          Key
	kind         lineKind
	depth        int
	value        string
	extra        string // states that the node alone doesn't tell
	volatile     string // states that come and go without the page changing: focus, cover, scrolling
	body         string // role, name and state as written: what a diff compares
	marks        string // of the row whose first line this is
	row          *Node  // the innermost that it is in
	block        *Node  // lines of one block are one run of prose
	guessed      bool   // the name is nearby text
	disabled     bool
	covered      bool
	partial      bool
	boilerplate  bool // part of a header, menu or footer
	inNav        bool
	isIcon       bool // text that an icon font draws as a picture
	preformatted bool
	number       int32 // of its ref
	paint        int32
}

// Value is what the line's field holds.
func (l *Line) Value() string { return l.value }

// IsField reports whether the line is a control that holds a value.
func (l *Line) IsField() bool { return fieldRoles[l.Role] }

// IsPartial reports whether the line tells of a list or an editor that draws only a part of what it holds.
func (l *Line) IsPartial() bool { return l.partial }

// Covered reports whether something lies over the line.
func (l *Line) Covered() bool { return l.covered }

// Label is the role and name, as a snapshot writes them.
func (l *Line) Label() string { return label(l.Role, Shorten(l.Name, 80)) }

func (l *Line) shortLabel() string { return label(l.Role, Shorten(l.Name, 40)) }

func label(role, name string) string {
	switch {
	case name == "":
		return role
	case role == "":
		return Quote(name)
	}
	return role + " " + Quote(name)
}

func (l *Line) write(whole bool) string {
	switch {
	case l.kind == markerLine:
		return l.extra
	case l.kind == textLine && l.Role == "":
		return plain(l.Name)
	case l.kind != controlLine:
		return label(l.Role, l.Name) + l.extra
	case whole:
		return label(l.Role, l.Name) + l.state(true)
	}
	return label(l.Role, Shorten(l.Name, maxNameLength)) + l.state(false)
}

func (l *Line) appendTo(out []byte, whole bool) []byte {
	if l.Ref != "" {
		out = append(append(append(out, '['), l.Ref...), "] "...)
	}
	if whole && l.kind == controlLine && (len(l.Name) > maxNameLength || len(l.value) > maxValueLength || l.Node.Tag == "select") {
		out = append(out, l.write(true)...)
	} else {
		out = append(out, l.body...)
	}
	marks := l.marks
	const classes = ` class="`
	if l.kind == controlLine && strings.HasPrefix(marks, classes) && strings.Contains(l.body, classes) {
		out, marks = append(out[:len(out)-1], ' '), marks[len(classes):] // one list with the control's own, which come last
	}
	return append(append(out, marks...), l.volatile...)
}

// String is the line by itself, with the text that tells it from its twins.
func (l *Line) String() string {
	text := string(l.appendTo(nil, false))
	if l.Near != "" && (!l.guessed || !strings.Contains(l.Near, l.Name) || l.Name == "") {
		text += " near=" + Quote(Shorten(l.Near, 60))
	}
	return text
}

// words is all that the line shows to a person.
func (l *Line) words() string { return strings.TrimSpace(l.Name + " " + l.value) }

// identifyingWords is what tells which thing a line is about. A glyph, or a line through text, is only a state.
func (l *Line) identifyingWords() string {
	if l.value == "" && (l.isIcon || !hasWords(l.Name)) {
		return ""
	}
	if l.inNav && l.isProse() && !hasLetter(l.Name) {
		return "" // a count beside a menu's item
	}
	if l.Node.Doc.hasStruck {
		return strings.ReplaceAll(l.words(), struckMark, "")
	}
	return l.words()
}

// hasWords reports whether the line can name its row: it is no glyph, picture, pair of initials or guess.
func (l *Line) hasWords() bool {
	return hasWords(l.Name) && !l.isIcon && l.Role != "img" && !isInitials(l.Name) && (!l.guessed || l.Node.is(isDrawnToggle))
}

// isContent reports whether the line is something that the page says, rather than a means of acting on it.
func (l *Line) isContent() bool {
	return (l.kind == textLine || l.Role == "link" || l.Role == "clickable" || toggleRoles[l.Role]) && l.identifyingWords() != ""
}

func (l *Line) isHeading() bool { return l.Role == "heading" || strings.HasSuffix(l.extra, " heading") }

// rename gives a control a better name, and keeps the other one for targets.
func (l *Line) rename(name string) {
	if name != l.Name {
		l.Name, l.AltName = name, l.Name
	}
}

// NamedByGuess reports whether the name is only text that stands near the control.
func (l *Line) NamedByGuess() bool { return l.guessed }

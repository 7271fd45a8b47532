package snapshot

import "strings"

type lineKind uint8

const (
	textLine    lineKind = iota // page text, or with a role a heading, alert or picture
	groupLine                   // a form, dialog or the like, without a ref
	controlLine                 // has a ref
)

// Line is one line of a snapshot.
type Line struct {
	Node *Node // for text, the block that it is in
	Ref  string
	Role string
	Name string // for text, the text
	Box  Rect
	// Near is the text by which a control differs from others of its role and name.
	Near   string
	InView bool

	key         Key
	kind        lineKind
	depth       int
	value       string
	extra       string // states that the node alone doesn't tell
	volatile    string // states that come and go without the page changing: focus, cover, scrolling
	body        string // role, name and state as written: what a diff compares
	block       *Node  // lines of one block are one run of prose
	guessed     bool   // the name is nearby text
	disabled    bool
	covered     bool
	boilerplate bool // part of a header, menu or footer
	paint       int32
}

// Value is what the line's field holds.
func (l *Line) Value() string { return l.value }

// IsField reports whether the line is a control that holds a value.
func (l *Line) IsField() bool { return fieldRoles[l.Role] }

// Covered reports whether something lies over the line.
func (l *Line) Covered() bool { return l.covered }

// Label is the role and name, as a snapshot writes them.
func (l *Line) Label() string { return label(l.Role, Shorten(l.Name, 80)) }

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
	return append(out, l.volatile...)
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

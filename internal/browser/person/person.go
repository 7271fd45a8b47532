// Package person turns a person's input, and looks at the page around it, into actions: what they clicked, typed, chose and dragged.
// It does no I/O, and holds no locks.
package person

import (
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/snapshot"
)

// Kind says what an action is. Those that a procedure has as steps bear the step's name.
type Kind string

// The kinds of action.
const (
	// Start is no action, but stands for the page that the recording began on.
	Start       Kind = "start"
	Open        Kind = "open"
	Back        Kind = "back"
	Reload      Kind = "reload"
	Tab         Kind = "tab"
	Click       Kind = "click"
	DoubleClick Kind = "double_click"
	RightClick  Kind = "right_click"
	Hover       Kind = "hover"
	Scroll      Kind = "scroll"
	Drag        Kind = "drag"
	Fill        Kind = "fill"
	Select      Kind = "select"
	Upload      Kind = "upload"
	Press       Kind = "press"
	Dialog      Kind = "dialog"
	// Read and Assert are marks on a text of the page: it is to be read, or must be there.
	Read   Kind = "read"
	Assert Kind = "assert"
)

// Action is one thing that a person did.
type Action struct {
	Kind Kind
	// Subject is the address, the key, the answer to a dialog, the place of a tab, or the name of what is read.
	Subject string
	// Value is the text that was typed or marked, and Held what a text of several lines was before.
	Value, Held string
	// Values are the chosen options, or the paths of files. Where the browser keeps a path to itself, it is the file's name.
	Values []string
	// Rich says that the text is formatted, and Unread that an editor has yet to tell it.
	Rich, Unread bool

	// Before and After are the page ahead of the action and when the next began. After is nil if a dialog opened.
	Before, After *snapshot.Page
	// Status is the HTTP status of After.
	Status int
	// Node is the element that was used, and To the one that it was dragged onto. Both are of Before.
	Node, To *snapshot.Node
	// Background says that the click was on no element in particular, and Node is a harmless one in its place.
	Background bool
	// Ticks is the state that a click gives one of the browser's own checkboxes or radio buttons, and else nil.
	Ticks *bool
	// Asks says that the action opened a dialog, and Question is its text.
	Asks     bool
	Question string
	// Chooser says that it opened a file chooser.
	Chooser bool
	// Problem says why no step can repeat the action.
	Problem string

	// Tab identifies the tab. Began and Ended are the times of the action's first and last input.
	Tab          string
	Began, Ended time.Time
	// Waited is how long after the action before its target came, or at most its text.
	Waited time.Duration

	// pressed is the very element under the pointer, and field names the one that is edited.
	pressed *snapshot.Node
	field   elementID
}

// ChangedPage reports whether Before and After differ. If the action only moves the focus, what fields hold is left aside:
// a fast hand has begun to type by the time of the look.
func (a Action) ChangedPage() bool {
	movesFocus := a.Kind == Press && strings.HasSuffix(a.Subject, "Tab") || a.Kind == Click && a.Node != nil && isField(a.Node)
	return slices.ContainsFunc(snapshot.Diff(a.Before, a.After), func(change snapshot.Change) bool {
		_, isToggle := change.Line.Node.Checked()
		return !movesFocus || change.Kind != snapshot.Altered || !change.Line.IsField() && !isToggle
	})
}

// Signal is a piece of input. Most come from the script in inject/src/record, as JSON.
type Signal struct {
	// Kind is an action's, or one of these:
	//   down     a button of the mouse went down, or a key clicked
	//   drag     it came up elsewhere, at X and Y from the corner of what was pressed
	//   select   it only selected text, or scrolled
	//   double   it made a double click
	//   key      a key that edits no field
	//   edit     a field has a new value
	//   files    files were chosen or dropped
	//   asks     a dialog opened
	//   chooser  a file chooser opened
	//   problem  input that can't be recorded
	Kind string
	// Document names the document, and Path its elements from the target outwards, by the numbers that looks gave them.
	Document string
	Path     []int
	// Look is the serial number of the latest look before the input. Late says that this one may not show the target as it is.
	Look int
	Late bool
	// Input counts the document's inputs, this one included.
	Input int
	// Retract takes back the key or the press that came just before.
	Retract bool

	Value, Held          string
	Values               []string
	Secret, Unread, Rich bool
	Ticks                *bool
	Button               int
	Modified             bool
	X, Y                 float32

	// The rest is the engine's to fill in. Place is the tab's, as a step names it.
	Subject string    `json:"-"`
	Tab     string    `json:"-"`
	Place   string    `json:"-"`
	At      time.Time `json:"-"`
}

// Look is the page of a tab at one moment.
type Look struct {
	Page *snapshot.Page
	Tab  string
	// Serial counts the looks of a recording from 1.
	Serial int
	Ended  time.Time
	// Status is the HTTP status of the page.
	Status int
	// Frames are what the script said in each, by the name of its document.
	Frames map[string]Frame
}

// Frame is the script's part of a look.
type Frame struct {
	// Document names it in signals, and Snapshot is the same document in the look.
	Document string
	Snapshot *snapshot.Document `json:"-"`
	// Backends are the browser's ids of the elements from the number First on.
	First    int
	Backends []int32 `json:"-"`
	// Pointed is the path of the element under the pointer. Wheeled says that the wheel has turned since the last look.
	Pointed []int
	Wheeled bool
	// Inputs is how many the document had had when the look began.
	Inputs int
}

type elementID struct {
	document string
	number   int
}

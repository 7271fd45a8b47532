// Package evidence is the typed record of what a run did and saw. Code fills it in; no model's words are in it.
package evidence

// Facts are what one call did, as errand observed it. Every text in them has its secrets masked and its length bounded.
// The zero value stands for a call that has nothing to tell.
type Facts struct {
	Kind Kind `json:"kind,omitempty"`
	// Began means that input or a navigation reached the browser. Without it the call changed nothing.
	Began bool `json:"began,omitempty"`
	// Elements are what the action aimed at, in order: each field of a form, or what was dragged and then its goal.
	Elements []Element `json:"elements,omitempty"`
	// Form has the fields of the form or drawn dialog around the last element, as they stood when it was found.
	Form []Field `json:"form,omitempty"`
	// Key is the key or chord that was pressed, such as the Enter that follows typing.
	Key string `json:"key,omitempty"`
	// Completed counts the fields that a Fill set before it ended or failed.
	Completed int `json:"completed,omitempty"`

	// From is the page's address before the action. URL, Title and Status describe the page after it.
	From   string `json:"from,omitempty"`
	URL    string `json:"url,omitempty"`
	Title  string `json:"title,omitempty"`
	Status int    `json:"status,omitempty"`

	// Fields are those that the action set, and any other whose value changed with it.
	Fields []FieldChange `json:"fields,omitempty"`
	// Invalid has the browser's objections to the fields of a form that the action tried to send.
	Invalid []string `json:"invalid,omitempty"`
	Lines   Lines    `json:"lines,omitzero"`

	Requests []Request `json:"requests,omitempty"`
	// SocketMessages are the first that the page sent on WebSockets during the action. They may be mere heartbeats.
	SocketMessages []string `json:"socket_messages,omitempty"`

	// Dialog is the browser's own dialog that is open after the call, and Answered the one that the call closed.
	Dialog   *Dialog `json:"dialog,omitempty"`
	Answered *Dialog `json:"answered,omitempty"`
	// FileChooser means that the page has just asked for files.
	FileChooser bool `json:"file_chooser,omitempty"`
	// Tabs are those that pages have opened since the last call.
	Tabs      []Tab      `json:"tabs,omitempty"`
	Downloads []Download `json:"downloads,omitempty"`
	// Uploads are the paths of the files that the page was given.
	Uploads []string `json:"uploads,omitempty"`
	// Files are those that the call wrote.
	Files []File `json:"files,omitempty"`
	// Remarks are errand's own findings on what the call read, such as how far a list was followed.
	Remarks []string `json:"remarks,omitempty"`

	Unseen []Unseen `json:"unseen,omitempty"`
}

// Kind says what sort of call it was.
type Kind string

// The kinds of call to a browser.
const (
	Open       Kind = "open"    // an address
	History    Kind = "history" // back, forward or reload
	Click      Kind = "click"   // with any button, on an element or a point
	Hover      Kind = "hover"
	Focus      Kind = "focus"
	Press      Kind = "press"
	Type       Kind = "type"
	Fill       Kind = "fill"
	Select     Kind = "select"
	Check      Kind = "check"
	Drag       Kind = "drag"
	Upload     Kind = "upload" // also a drop from outside the browser
	Scroll     Kind = "scroll"
	Wait       Kind = "wait"
	Script     Kind = "script"
	Emulate    Kind = "emulate" // the viewport's size, or CSS media
	Answer     Kind = "answer"  // to a dialog
	ManageTabs Kind = "tabs"
	Look       Kind = "look"    // at the page: a snapshot, a search, a screenshot
	Inspect    Kind = "inspect" // what lies behind the page: its console, requests or storage
)

// Element is a control, with the surroundings that tell it from others of its name.
type Element struct {
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`
	// Row is the text of the table row, list item or card that holds it.
	Row string `json:"row,omitempty"`
	// Dialog is the text of the dialog that the page has drawn around it.
	Dialog string `json:"dialog,omitempty"`
	// Heading is the nearest one above it.
	Heading string `json:"heading,omitempty"`
	// Submits marks a form's submit button, and Password a field whose value is never shown.
	Submits  bool `json:"submits,omitempty"`
	Password bool `json:"password,omitempty"`
}

// FieldChange is a field's value on both sides of an action. A checkbox or switch holds "checked", "unchecked" or "mixed".
type FieldChange struct {
	Element
	Before string `json:"before"`
	// Entered is what the action typed or chose. It is empty for a field that the page changed.
	Entered string `json:"entered,omitempty"`
	After   string `json:"after"`
	// Gone means that the field was no longer there to be read, as when its form was sent. After is then empty.
	Gone bool `json:"gone,omitempty"`
}

// Lines are the lines of the page that the action changed, as a snapshot writes them.
// They are empty when it led to another document.
type Lines struct {
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// Altered lines are given as they are now.
	Altered []string `json:"altered,omitempty"`
	// Brief is text that came and went again before the action was over, such as a toast.
	Brief []string `json:"brief,omitempty"`
	// Omitted counts the changed lines for which there was no room.
	Omitted int `json:"omitted,omitempty"`
}

// Request is one that the action caused, to load a document or to exchange data. Analytics are left out.
type Request struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Write means that it would alter something on the server.
	Write bool `json:"write,omitempty"`
	// Document means that it loads a page or a frame, as a form's own request does.
	Document bool `json:"document,omitempty"`
	// Late means that an earlier action sent it, and that it has only now come to an end.
	Late bool `json:"late,omitempty"`
	// Fields are the body of a write. Partial means that the body holds more than they tell.
	Fields  []Field `json:"fields,omitempty"`
	Partial bool    `json:"partial,omitempty"`

	Fate Fate `json:"fate"`
	// Status is 0 without an answer, and Problem then has the browser's reason, if it gave one.
	Status  int    `json:"status,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Reply is the beginning of the answer to a write or a failed read, unless that is a page.
	Reply string `json:"reply,omitempty"`
}

// Field is one value of a form or of a request's body. Those within JSON are named by their path, like order.items.0.sku.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Fate says what became of a request.
type Fate string

// The fates of a request.
const (
	Sent       Fate = "sent"       // it was answered with Status, good or bad, or its page left before the answer
	Stopped    Fate = "stopped"    // a rule kept it from leaving
	Unanswered Fate = "unanswered" // no answer has come, or the network failed: it may or may not have arrived
)

// Failed reports whether the request was stopped, was refused by the server, or has no answer.
func (r Request) Failed() bool { return r.Fate != Sent || r.Status >= 400 }

// Dialog is an alert, confirm, prompt or beforeunload.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message,omitempty"`
	// Text is the answer that a prompt offers or, once it is answered, was given.
	Text     string `json:"text,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Tab is one of a session's tabs.
type Tab struct {
	Index int    `json:"index"`
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
	// Refusal says why a rule kept it blank.
	Refusal string `json:"refusal,omitempty"`
}

// Download is a file that a page sent. With neither Path nor Problem, it is still arriving.
type Download struct {
	Name    string `json:"name"`
	Path    string `json:"path,omitempty"`
	Bytes   int64  `json:"bytes,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// File is one that a call wrote.
type File struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// Content is its beginning, or says which rows it has. It may be in a model's words, so it can't be quoted.
	Content string `json:"content,omitempty"`
}

// Unseen is a sign that there is more than the result showed.
type Unseen struct {
	Kind   Gap    `json:"kind"`
	Detail string `json:"detail,omitempty"`
}

// Gap is a way in which something can be left unseen.
type Gap string

// The kinds of gap.
const (
	Cut       Gap = "cut"        // the result had no room for all of the page or the data
	MorePages Gap = "more_pages" // the page links to further pages of its list
	MoreRows  Gap = "more_rows"  // a list has more rows than it has drawn
	Filtered  Gap = "filtered"   // a search box holds text
	Drawn     Gap = "drawn"      // much of the page is on a canvas
	Loading   Gap = "loading"    // the document was still arriving
	Pending   Gap = "pending"    // what the action started was not over; Detail names it
)

// Gap returns the first sign of a kind, if there is one.
func (f *Facts) Gap(kind Gap) (Unseen, bool) {
	for _, unseen := range f.Unseen {
		if unseen.Kind == kind {
			return unseen, true
		}
	}
	return Unseen{}, false
}

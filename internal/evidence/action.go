package evidence

import (
	"slices"
	"strings"
)

// Action is one entry of a record: a call of a tool, or a write that came from elsewhere.
type Action struct {
	// Number is its place in the record, from 1. Turn is the number of the person's message under which it began.
	Number int `json:"-"`
	Turn   int `json:"-"`

	Actor Actor `json:"actor,omitempty"`
	// Reply is the step of the model's that made the call.
	Reply  int    `json:"reply,omitempty"`
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool,omitempty"`
	// ReadOnly and Enters are those of the tool: it alters nothing, or it puts text into a form.
	ReadOnly bool `json:"read_only,omitempty"`
	Enters   bool `json:"enters,omitempty"`

	// Ended is false while the call runs, and for good if it was cut off. Its outcome is then unknown.
	Ended bool `json:"-"`
	Report
	Writes []Write `json:"-"`
}

// Actor says who made an entry.
type Actor string

// The actors.
const (
	ByModel  Actor = ""
	ByPerson Actor = "person" // who had taken the browser over
	ByPage   Actor = "page"   // with no action behind it
	ByErrand Actor = "errand" // a read-back
)

// Report is how a call ended.
type Report struct {
	Summary string `json:"summary,omitempty"`
	// Outcome is the tool's: changed, unchanged, navigated, submitted, blocked or failed. Error explains the last two.
	Outcome string `json:"outcome,omitempty"`
	Error   string `json:"error,omitempty"`
	// Sent and Unsent are the tool's own word that a write went through, or that one did not.
	Sent   bool  `json:"sent,omitempty"`
	Unsent bool  `json:"unsent,omitempty"`
	Facts  Facts `json:"facts,omitzero"`
	// Before is a page that was opened for the call, as it stood before the call did anything.
	Before *Source `json:"before,omitempty"`
	// Sources are what pages and tools showed afterwards, in their own words.
	Sources []*Source `json:"sources,omitempty"`
	// Shown is what errand made of them for the model, with the states and values of controls.
	Shown *Source `json:"shown,omitempty"`
	// Picture is a screenshot. It is not stored.
	Picture *Picture `json:"-"`
}

// Picture is an image that a tool returned.
type Picture struct {
	MediaType string
	Data      []byte
}

// Write is a request, or a call of a tool, that would alter something.
type Write struct {
	Request
	// Refused means that the judge's review stopped it, and Overruled that the person then let it leave.
	Refused   bool `json:"refused,omitempty"`
	Overruled bool `json:"overruled,omitempty"`
	// Read means that a rule took it for a read, such as a search or a GraphQL query. It shows no change, and mends no failed one.
	Read bool `json:"read,omitempty"`
	// Repeats counts the later writes of a page that were like this one, and have no entry of their own.
	Repeats int `json:"-"`

	// awaitsGate marks a write that the browser had begun when its action ended, and that the gate had not yet seen.
	awaitsGate bool
}

// Endpoint is the method and the address without its query.
func (r Request) Endpoint() string {
	address, _, _ := strings.Cut(r.URL, "?")
	return r.Method + " " + address
}

// Wrote reports whether a write of the action went through.
func (a *Action) Wrote() bool {
	hasRead := slices.ContainsFunc(a.Writes, func(w Write) bool { return w.Read }) // which is enough to set Sent
	return a.Sent && !hasRead || slices.ContainsFunc(a.Writes, func(w Write) bool { return !w.Failed() && !w.Read })
}

// AllWritesFailed reports whether the action tried to write, and nothing is known to have gone through.
func (a *Action) AllWritesFailed() bool {
	tried := a.Unsent || slices.ContainsFunc(a.Writes, func(w Write) bool { return !w.Read })
	return tried && !a.Wrote()
}

// MayHaveChanged reports whether the action can have altered something, be it only a field or the page's own state.
func (a *Action) MayHaveChanged() bool {
	switch {
	case a.Actor == ByErrand || a.Actor == ByPage:
		return false
	case a.Wrote() || len(a.Facts.Downloads) > 0:
		return true
	case slices.ContainsFunc(a.Writes, func(w Write) bool { return w.Fate == Unanswered }):
		return true
	case a.AllWritesFailed():
		return false
	case a.Facts.Kind == Open:
		return strings.Contains(a.Facts.URL, "?") // some sites write on a GET
	case a.ReadOnly || a.Facts.Kind == History:
		return false
	}
	return !a.Ended || a.Outcome != "unchanged" && (a.Error == "" || a.Facts.Began)
}

// Page is the browser's page after the action, or nil.
func (a *Action) Page() *Source {
	for _, source := range slices.Backward(a.Sources) {
		if source.InBrowser {
			return source
		}
	}
	return nil
}

// addWrite takes the gate's word on a write, which may be one that the action's report has already told of.
func (a *Action) addWrite(write Write) {
	at := slices.IndexFunc(a.Writes, func(w Write) bool { return w.awaitsGate && w.Fate == Unanswered && w.Endpoint() == write.Endpoint() })
	if at >= 0 {
		a.Writes[at] = write
	} else {
		a.Writes = append(a.Writes, write)
	}
}

// end takes the call's report. The gate knew which writes left; the tool knows how they were answered.
func (a *Action) end(report Report) {
	a.Report, a.Ended = report, true
	answered := make([]bool, len(a.Writes))
	for _, request := range report.Facts.Requests {
		if request.Late {
			continue
		}
		at := -1
		for i := range answered {
			if at < 0 && !answered[i] && a.Writes[i].isAnsweredBy(request) {
				at = i
			}
		}
		if at >= 0 {
			answered[at] = true
			a.Writes[at].takeAnswer(request)
		} else if request.Write {
			a.Writes = append(a.Writes, Write{Request: request, awaitsGate: request.Fate == Unanswered})
		}
	}
	for i := range answered {
		switch w := &a.Writes[i]; {
		case answered[i] || w.Fate != Unanswered:
		case report.Sent:
			w.Fate = Sent
		case report.Error != "":
			w.Problem = report.Error
		}
	}
}

// isAnsweredBy pairs a write with its request in the browser's log. Only the gate knows that a GET writes,
// as one that follows a confirm() does, and its query is then what tells it from a read.
func (w *Write) isAnsweredBy(request Request) bool {
	return w.Endpoint() == request.Endpoint() && (request.Write || w.URL == request.URL)
}

func (w *Write) takeAnswer(answered Request) {
	if w.Fate != Stopped {
		w.Fate, w.Status, w.Problem, w.Reply, w.Document = answered.Fate, answered.Status, answered.Problem, answered.Reply, answered.Document
	}
}

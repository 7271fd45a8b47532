package intercept

import (
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/guard"
)

// A page whose write was stopped may keep it, and send it at a later visit. So a strict job's changes to storage are logged,
// and those that may hold such a write are undone once its pages have gone. Those are the changes that
//   - followed input with no answer from a server in between, since the last write that was sent; or
//   - newly hold the write's path or most of its values, between the input before the write and the one after it.
//
// What a page stores on a server's word, such as a renewed token, is neither, and stays.

const (
	// maxLogged bounds the bytes of values in a log. The oldest changes are forgotten first.
	maxLogged = 32 << 20
	// answerTime is how long a page may take to store what a server has told it.
	answerTime = 250 * time.Millisecond
	// tokenLength is the length from which a word is taken for a credential rather than for a part of a write.
	tokenLength = 20

	localArea, sessionArea = "localStorage", "sessionStorage"
)

// change is one value that a page or worker stored. Its fields are those of Change in inject/src/undo.ts.
type change struct {
	Origin string  `json:"origin"`
	Area   string  `json:"area"`
	Name   string  `json:"name,omitempty"`
	Store  string  `json:"store,omitempty"`
	Key    string  `json:"key"`
	Old    *string `json:"old,omitempty"`
	New    string  `json:"new"`

	isolation string
	// byInput says that no server's answer came between the latest input and the change, and no write has been sent since.
	byInput bool
	// readOnly marks the change of a read-only job, which may end before its page has tried the write.
	readOnly bool
	// queued says that the change may hold a write that was stopped.
	queued bool
}

func (e storageEvent) change() *change {
	ch := &change{Origin: e.Storage.Origin, Area: sessionArea, Key: e.Key, Old: e.Old, New: e.New}
	if e.Storage.IsLocal {
		ch.Area = localArea
	}
	return ch
}

func (ch *change) before() string {
	if ch.Old == nil {
		return ""
	}
	return *ch.Old
}

func (ch *change) size() int { return len(ch.before()) + len(ch.New) + len(ch.Key) + 200 }

func lasting(ch *change) bool { return ch.Area != sessionArea }

// storageLog is what one job's pages and workers have stored, oldest first.
type storageLog struct {
	changes    []*change
	size       int
	sinceInput []*change
	answeredAt time.Time // zero if no server has answered since the latest input
	// held has the changes that each held write may be kept in, and stopped the writes that were refused since the latest input.
	held    map[*write][]*change
	stopped []trace
}

func (in *Interceptor) noteResponse(session, kind string) {
	if j := in.jobAt(session); j != nil && (isData(kind) || kind == kindSocket) {
		j.storage.answeredAt = time.Now()
	}
}

// noteScriptChange takes a script's word for a change, which a page could forge. So it is never one to the
// Web Storage that the browser reports itself, nor to an origin that the job has not been at.
func (in *Interceptor) noteScriptChange(session string, ch *change) {
	if j := in.jobAt(session); j != nil && j.origins[ch.Origin] && ch.Area != localArea && ch.Area != sessionArea {
		in.noteChange(session, ch)
	}
}

func (in *Interceptor) noteChange(session string, ch *change) {
	j := in.jobAt(session)
	if t := in.targets[session]; j == nil || !j.Strict || Origin(ch.Origin) == "" || t != nil && t.standIn && !j.sealed {
		return
	}
	log, input := j.storage, j.client.input
	ch.isolation, ch.readOnly = j.client.isolation, j.ReadOnly
	ch.byInput = input.page != nil && !input.Navigation && !input.arrived && log.answeredAt.IsZero()
	ch.queued = slices.ContainsFunc(log.stopped, func(t trace) bool { return ch.byInput || t.isIn(ch) })
	for w := range log.held {
		if ch.byInput || traceOf(w).isIn(ch) {
			log.held[w] = append(log.held[w], ch)
		}
	}
	log.add(ch)
	in.saveUndo()
}

func (log *storageLog) add(ch *change) {
	log.changes, log.sinceInput = append(log.changes, ch), append(log.sinceInput, ch)
	log.size += ch.size()
	if log.size <= maxLogged {
		return
	}
	// What is known to be queued goes last.
	for _, queued := range []bool{false, true} {
		log.changes = slices.DeleteFunc(log.changes, func(old *change) bool {
			forget := old.queued == queued && log.size > maxLogged/2
			if forget {
				log.size -= old.size()
			}
			return forget
		})
	}
	log.sinceInput = slices.Clone(log.sinceInput[max(0, len(log.sinceInput)-len(log.changes)):])
}

func (log *storageLog) noteInput() {
	log.sinceInput, log.stopped, log.answeredAt = nil, nil, time.Time{}
}

func (log *storageLog) noteHeld(w *write) {
	var suspects []*change
	for _, ch := range log.changes {
		if ch.byInput {
			suspects = append(suspects, ch)
		}
	}
	if len(log.sinceInput) > 0 {
		trace := traceOf(w)
		for _, ch := range log.sinceInput {
			if !ch.byInput && !ch.queued && trace.isIn(ch) {
				suspects = append(suspects, ch)
			}
		}
	}
	if log.held == nil {
		log.held = map[*write][]*change{}
	}
	log.held[w] = suspects
}

func (log *storageLog) noteDecided(w *write, sent, stopped bool) {
	suspects, wasHeld := log.held[w]
	delete(log.held, w)
	for _, ch := range suspects {
		ch.byInput = ch.byInput && !sent
		ch.queued = ch.queued || stopped
	}
	if !stopped || !wasHeld {
		return
	}
	const maxTraces = 8
	log.stopped = append(log.stopped[max(0, len(log.stopped)-maxTraces):], traceOf(w))
	if time.Since(log.answeredAt) > answerTime && w.Cause == guard.ByAction {
		log.answeredAt = time.Time{} // what the page stores next is its reaction to the refusal
	}
}

// toUndo lists the wanted changes that must be undone if the job ends now.
func (log *storageLog) toUndo(wanted func(*change) bool) (list []*change) {
	held := map[*change]bool{}
	for _, suspects := range log.held {
		for _, ch := range suspects {
			held[ch] = true
		}
	}
	for _, ch := range log.changes {
		if wanted(ch) && (ch.queued || held[ch] || ch.readOnly && ch.byInput) {
			list = append(list, ch)
		}
	}
	return list
}

// trace is what a stored copy of a write can be known by.
type trace struct {
	path string
	// values has the longest word of each field, and the words of the address that have digits.
	values []string
	// credential is the longest word of the write's Authorization header.
	credential string
}

func traceOf(w *write) (t trace) {
	if address, err := url.Parse(w.URL); err == nil {
		t.path = strings.TrimSuffix(address.Path, "/")
		t.values = slices.DeleteFunc(words(address.Path+" "+address.RawQuery), func(word string) bool { return !strings.ContainsAny(word, "0123456789") })
	}
	for _, field := range (&guard.Request{Headers: w.Headers, Body: w.Body}).Show().Fields {
		t.values = append(t.values, longestWord(field.Value))
	}
	t.values = slices.DeleteFunc(t.values, func(word string) bool { return len(word) < 2 || len(word) >= tokenLength })
	t.credential = longestWord(headerOf(w.Headers, "Authorization"))
	return t
}

// isIn reports whether a change added the write to what was stored.
func (t trace) isIn(ch *change) bool {
	before, after := ch.before(), ch.Key+" "+ch.New
	if ch.Old != nil {
		after = ch.New
	}
	if t.path != "" && strings.Count(after, t.path) > strings.Count(before, t.path) {
		return true
	}
	gained := map[string]int{}
	for _, word := range words(after) {
		gained[word]++
	}
	for _, word := range words(before) {
		gained[word]--
	}
	found := 0
	for _, value := range t.values {
		if gained[value] > 0 {
			found++
		}
	}
	return 2*found > len(t.values) && gained[t.credential] <= 0
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func longestWord(text string) string {
	return slices.MaxFunc(append(words(text), ""), func(a, b string) int { return len(a) - len(b) })
}

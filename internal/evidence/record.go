package evidence

import (
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"
)

// keptActions is how many actions of earlier turns keep their pages in memory.
const keptActions = 100

// Record is all that a job did and saw, over however many turns, restarts and changes of hands.
// It only grows. The zero value keeps it in memory; OpenRecord also keeps it in a file. It is safe for concurrent use.
type Record struct {
	mu      sync.Mutex
	file    recordFile
	turns   []Turn
	actions []*Action
	byID    map[string]*Action
	seen    map[[sha256.Size]byte]bool // the sources so far
	version int
}

// Turn is the work on one message of the person's.
type Turn struct {
	// Message is its beginning.
	Message string `json:"message"`
	// Answered means that the model came to an end of its own, and so knows what became of its calls.
	Answered bool `json:"-"`
}

// change is one step in the growth of a record, and one line of its file.
type change struct {
	Version int `json:"version"`
	// ID names the action that begins, writes or ends.
	ID       string    `json:"id,omitempty"`
	Turn     *Turn     `json:"turn,omitempty"`
	Answered *struct{} `json:"answered,omitempty"`
	Begin    *Action   `json:"begin,omitempty"`
	Write    *Write    `json:"write,omitempty"`
	// Aim goes with a write, since after a crash nothing else says what was clicked.
	Aim *Facts  `json:"aim,omitempty"`
	End *Report `json:"end,omitempty"`
	// Late are answers to writes that came while no action was under way.
	Late []Request `json:"late,omitempty"`
}

// StartTurn begins the work on a message, and gives the turn's number.
func (r *Record) StartTurn(message string) int {
	r.add(change{Turn: &Turn{Message: message}})
	return len(r.Turns())
}

// MarkAnswered notes that the latest turn was not cut off.
func (r *Record) MarkAnswered() { r.add(change{Answered: &struct{}{}}) }

// Begin notes an action before it runs, so that a crash leaves it as one of unknown outcome. It gives the action's id.
func (r *Record) Begin(action Action) string {
	id := rand.Text()[:12]
	r.add(change{ID: id, Begin: &action})
	return id
}

// Aim notes what an action that is under way is about to do.
func (r *Record) Aim(id string, facts Facts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if action := r.byID[id]; action != nil && !action.Ended {
		action.Facts = facts
	}
}

// AddWrite notes a write of an action that is about to leave, or that was stopped.
func (r *Record) AddWrite(id string, write Write) {
	c := change{ID: id, Write: &write}
	if action, found := r.Action(id); found && !action.Ended {
		c.Aim = &action.Facts
	}
	r.add(c)
}

// End notes how an action ended.
func (r *Record) End(id string, report Report) { r.add(change{ID: id, End: &report}) }

// CountRepeat notes that a page has sent another write like that of an entry. The count is not stored.
func (r *Record) CountRepeat(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if action := r.byID[id]; action != nil && len(action.Writes) > 0 {
		action.Writes[0].Repeats++
	}
}

// AddLateAnswers notes the answers that no action's report told of.
func (r *Record) AddLateAnswers(requests []Request) {
	if len(requests) > 0 {
		r.add(change{Late: requests})
	}
}

func (r *Record) add(c change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catchUp()
	r.file.append(c)
	r.apply(c)
}

// catchUp takes in what another Record on the same file has added.
func (r *Record) catchUp() {
	for _, c := range r.file.readNew() {
		r.apply(c)
	}
}

func (r *Record) apply(c change) {
	if r.byID == nil {
		r.byID, r.seen = map[string]*Action{}, map[[sha256.Size]byte]bool{}
	}
	action := r.byID[c.ID]
	switch {
	case c.Turn != nil:
		r.turns = append(r.turns, *c.Turn)
		for _, old := range r.actions[:max(0, len(r.actions)-keptActions)] {
			old.Before, old.Sources, old.Shown, old.Picture = nil, nil, nil, nil
		}
	case c.Answered != nil && len(r.turns) > 0:
		r.turns[len(r.turns)-1].Answered = true
	case c.Write != nil && action != nil:
		if c.Aim != nil && !action.Ended {
			action.Facts = *c.Aim
		}
		action.addWrite(*c.Write)
		r.version++
	case c.Begin != nil:
		c.Begin.Number, c.Begin.Turn = len(r.actions)+1, len(r.turns)
		r.actions, r.byID[c.ID] = append(r.actions, c.Begin), c.Begin
	case c.End != nil && action != nil:
		action.end(*c.End)
		r.takeLateAnswers(action.Facts.Requests)
		if r.isNews(action) {
			r.version++
		}
	case c.Late != nil:
		r.takeLateAnswers(c.Late)
	}
}

// openWrites are the writes that actions stopped waiting for, and those that a page sent by itself, until they have an answer.
func (r *Record) openWrites() (open []*Write) {
	for _, action := range r.actions {
		for i, w := range action.Writes {
			if w.Fate == Unanswered || action.Actor == ByPage && w.Fate == Sent && w.Status == 0 {
				open = append(open, &action.Writes[i])
			}
		}
	}
	return open
}

// takeLateAnswers gives each late answer to the latest open write with the same fields, or else to the latest one at its endpoint.
// A page that saves as one types has many open writes there, since only its failures are told.
func (r *Record) takeLateAnswers(requests []Request) {
	for _, request := range requests {
		if !request.Late {
			continue
		}
		candidates := slices.DeleteFunc(r.openWrites(), func(w *Write) bool { return w.Endpoint() != request.Endpoint() })
		if len(candidates) == 0 {
			continue
		}
		slices.Reverse(candidates)
		at := slices.IndexFunc(candidates, func(w *Write) bool { return w.URL == request.URL && slices.Equal(w.Fields, request.Fields) })
		candidates[max(at, 0)].takeAnswer(request)
		r.version++
	}
}

// isNews reports whether an action altered something, or showed something that the record lacked.
func (r *Record) isNews(action *Action) bool {
	if action.Actor == ByErrand {
		return false
	}
	news := action.MayHaveChanged() && action.Outcome != "navigated"
	for _, source := range action.Sources {
		news = r.see([]byte(source.URL+"\n"+source.Text)) || news
	}
	if action.Picture != nil {
		news = r.see(action.Picture.Data) || news
	}
	return news
}

func (r *Record) see(content []byte) (isNew bool) {
	sum := sha256.Sum256(content)
	isNew = !r.seen[sum]
	r.seen[sum] = true
	return isNew
}

// Version grows whenever the record learns something. A second look at the same page leaves it as it is.
func (r *Record) Version() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.version
}

// Turns are the turns so far.
func (r *Record) Turns() []Turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.turns)
}

// Actions is a copy of the entries so far, oldest first.
func (r *Record) Actions() []*Action {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catchUp()
	actions := make([]*Action, len(r.actions))
	for i, action := range r.actions {
		actions[i] = action.clone()
	}
	return actions
}

// Action is a copy of the entry with an id.
func (r *Record) Action(id string) (*Action, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if action := r.byID[id]; action != nil {
		return action.clone(), true
	}
	return nil, false
}

func (a *Action) clone() *Action {
	clone := *a
	clone.Writes = slices.Clone(a.Writes)
	return &clone
}

// Err is the first failure to read or write the record's file. The record in memory is whole all the same.
func (r *Record) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.file.err
}

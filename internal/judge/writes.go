package judge

import (
	"context"
	"net/http"
	"slices"

	"github.com/errand/errand/internal/evidence"
)

const (
	// maxBackground is how many endpoints of the pages' own writes are recorded in a turn.
	maxBackground = 100
	// maxAlike is how many of a page's own writes get an entry, among those whose endpoints differ only in figures.
	maxAlike = 10
)

// causeOf gives the id of the action to which a write belongs. A late one may come during a mere look, after its action is over.
func (c *Case) causeOf(ctx context.Context, write Write) string {
	id, _ := ctx.Value(actionKey{}).(string)
	if _, found := c.record.Action(id); found && !write.Late {
		return id
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lastActing == "" { // the input was of an earlier turn
		c.lastActing = c.record.Begin(evidence.Action{Actor: evidence.ByPage})
		c.record.End(c.lastActing, evidence.Report{})
	}
	return c.lastActing
}

// Write is a write that the gate is asked about.
type Write struct {
	evidence.Request
	By evidence.Actor
	// Late marks one that a page sends some time after the model's input: a delayed save, or only a heartbeat.
	Late bool
	// Read marks one that a rule takes for a read.
	Read bool
}

// NoteWrite records a write that is about to leave or, with an error, was stopped.
func (j *Judge) NoteWrite(ctx context.Context, w Write, stopped error) {
	c := j.currentCase()
	if c == nil {
		return
	}
	write := evidence.Write{Request: w.Request, Read: w.Read}
	write.Write, write.Fate = true, evidence.Unanswered
	if stopped != nil {
		write.Fate, write.Problem = evidence.Stopped, stopped.Error()
	}
	var cause string
	if w.By == evidence.ByModel || w.Late {
		cause = c.causeOf(ctx, w)
	}
	if objection := c.objectionTo(cause); objection != nil {
		write.Refused, write.Overruled = stopped != nil, stopped == nil
		if write.Refused {
			write.Problem = objection.Reason
		}
	}
	if w.By == evidence.ByModel {
		c.record.AddWrite(cause, write)
		return
	}
	if stopped != nil && !write.Refused {
		return
	}
	if stopped == nil {
		write.Fate = evidence.Sent // no result will tell of its answer
	}
	if w.By == evidence.ByPage {
		c.notePageWrite(cause, write, w.Late)
	} else {
		c.addEntry(w.By, write)
	}
}

// alikeWrites are a page's own writes after one action, to endpoints that differ only in figures.
type alikeWrites struct {
	// targets has the targetOf each that has an entry, and latest is the id of the last such entry.
	targets []string
	latest  string
}

// notePageWrite gives an entry to a write that a page has sent by itself, or counts it under an earlier one, as it does a heartbeat.
// A cause is the action that the write follows. Several may then be real, such as deletions that waited for an undo.
func (c *Case) notePageWrite(cause string, write evidence.Write, late bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := cause + withoutDigits(write.Endpoint())
	alike := c.background[key]
	if alike == nil && len(c.background) >= maxBackground {
		return
	} else if alike == nil {
		alike = &alikeWrites{}
		c.background[key] = alike
	}
	target := targetOf(write.Request)
	mayMatter := late && !c.reviews.heartbeats[shapeOf(write.Request)] || !slices.Contains(alike.targets, target)
	if mayMatter && len(alike.targets) < maxAlike {
		alike.targets, alike.latest = append(alike.targets, target), c.addEntry(evidence.ByPage, write)
	} else if write.Fate == evidence.Sent {
		c.record.CountRepeat(alike.latest)
	}
}

// addEntry records a write that no call of the model's made.
func (c *Case) addEntry(actor evidence.Actor, write evidence.Write) (id string) {
	id = c.record.Begin(evidence.Action{Actor: actor})
	c.record.AddWrite(id, write)
	c.record.End(id, evidence.Report{})
	return id
}

// targetOf is the thing that a write alters, where its method says that the address names one. Pages poll with the other methods.
func targetOf(request evidence.Request) string {
	if slices.Contains([]string{http.MethodPut, http.MethodPatch, http.MethodDelete}, request.Method) {
		return request.Endpoint()
	}
	return ""
}

// hearLateAnswers brings the record up to date. A delayed save can leave, or fail, while the model or the judge is thinking.
func (c *Case) hearLateAnswers(ctx context.Context) {
	select {
	case c.reviewing <- struct{}{}: // a write that was under review has been decided
		<-c.reviewing
	case <-ctx.Done():
	}
	if c.config.LateAnswers != nil {
		c.record.AddLateAnswers(c.config.LateAnswers(ctx))
	}
}

package server

import (
	"context"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/job"
)

// tabsIdle is how long a conversation's tabs stay open with no turn and no viewer.
const tabsIdle = 30 * time.Minute

// conversation is what lasts from turn to turn: the events, the tabs, and the approvals for the session.
type conversation struct {
	server *Server
	chats  *chatstore.Store
	id     string
	log    *eventLog
	tabs   *pool.Lease
	// turnMu is held to begin a turn, and for whatever needs there to be none.
	turnMu sync.Mutex

	mu        sync.Mutex // guards the rest
	current   *turn
	questions map[string]chan string
	trusted   map[string]bool
	screen    *screen
	hide      func()
	// answers are those of its tasks, questions and replays, which the history holds without their sources.
	answers []string
	// job is the latest to have used the tabs. Its rules still hold for them.
	job *engine.Job
	// blocked is the latest turn, if it goes on when the browser is handed back.
	blocked *turn
}

func newConversation(s *Server, chats *chatstore.Store, id string) *conversation {
	c := &conversation{
		server: s, chats: chats, id: id,
		log:       &eventLog{server: s, chats: chats, id: id, stored: make(chan struct{})},
		questions: map[string]chan string{}, trusted: map[string]bool{},
	}
	c.tabs = s.browsers.NewLease(pool.Expiry{After: tabsIdle, Unless: c.watched, Then: c.hideTabs})
	return c
}

func (c *conversation) state() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.current == nil:
		return "idle"
	case len(c.questions) > 0:
		return "asking"
	}
	return "working"
}

// stop returns once no turn runs.
func (c *conversation) stop() {
	c.mu.Lock()
	t := c.current
	c.mu.Unlock()
	if t != nil {
		t.cancel()
		<-t.done
	}
}

// begin ends the turn under way, and starts t. It returns once t's message is stored.
func (c *conversation) begin(ctx context.Context, t *turn) (_ *Accepted, err error) {
	c.turnMu.Lock()
	defer c.turnMu.Unlock()
	c.mu.Lock()
	overtaken := t.continues != nil && t.continues != c.blocked
	c.mu.Unlock()
	if overtaken {
		return nil, nil
	}
	if err := c.checkReplaces(ctx, t.Replaces); err != nil {
		return nil, err
	}
	if err := c.keepReadOnly(ctx, t); err != nil {
		return nil, err
	}
	c.stop()
	if t.journal, err = c.chats.Claim(c.id); err != nil {
		return nil, huma.Error409Conflict(err.Error())
	}
	accepted := &Accepted{Conversation: c.id}
	if t.history, err = c.catchUp(ctx); err == nil {
		accepted.After, err = c.chats.LastEvent(ctx, c.id)
	}
	if err == nil && t.Replaces > 0 {
		err = c.rewind(context.WithoutCancel(ctx), t) // half of it would leave the history without its writes
	}
	if err != nil {
		_ = t.journal.Close() // all is written
		return nil, err
	}
	life, cancel := context.WithCancel(c.server.life)
	t.conversation, t.cancel, t.done = c, cancel, make(chan struct{})
	c.mu.Lock()
	c.current, c.blocked = t, nil
	c.mu.Unlock()
	c.log.add(t.opening())
	_ = c.log.drain(ctx) // it fails only if the sender has gone
	release, doneWithTabs := c.server.options.Hold(), c.tabs.Use()
	c.server.work.Go(func() {
		defer release()
		defer close(t.done)
		defer doneWithTabs()
		defer t.cancel()
		end := t.run(life)
		_ = t.journal.Close() // the lock goes with the process at the latest
		c.end(t, end)
	})
	return accepted, nil
}

// end stores a turn's last event.
func (c *conversation) end(t *turn, end Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = nil
	if end.AwaitsHandBack = t.awaitsHandBack(end.Result); end.AwaitsHandBack {
		c.blocked = t
	}
	c.log.add(end)
	if end.AwaitsHandBack && t.missedHandBack.Load() { // the person was quicker than the model
		c.server.work.Go(func() { _ = c.goOn(c.server.life, t) }) // failing that, the thread has the button Go on
	}
}

// refresh brings the events up to date for a new viewer, unless a turn, here or in a terminal, is adding to them.
func (c *conversation) refresh(ctx context.Context) {
	c.turnMu.Lock()
	defer c.turnMu.Unlock()
	if c.state() != "idle" {
		return
	}
	if journal, err := c.chats.Claim(c.id); err == nil {
		defer journal.Close()
		_, _ = c.catchUp(ctx) // the stream shows what there is
	}
}

// catchUp ends a turn that a crash left open, and makes events of what `errand chat` has added. The caller has the claim.
func (c *conversation) catchUp(ctx context.Context) (history agent.History, err error) {
	last, err := c.log.last(ctx)
	if err != nil {
		return history, err
	}
	history, turns, err := c.chats.Read(ctx, c.id)
	if err != nil {
		return history, err
	}
	if last.Kind != "" && last.Kind != "end" {
		last = Event{Kind: "end", Messages: len(history.Messages), Result: failure("errand stopped before this turn ended; an action under way may have taken effect")}
		c.log.add(last)
	}
	for _, event := range retell(history.Messages, turns, last.Messages) {
		c.log.add(event)
	}
	return history, c.log.drain(ctx)
}

func failure(reason string) *job.Result {
	return &job.Result{Status: job.Failed, Reason: reason, Evidence: []job.Evidence{}}
}

// showTabs puts a job's tabs in the live view.
func (c *conversation) showTabs(j *engine.Job, title string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen == nil || c.screen.session != j.Session {
		c.screen = &screen{Browser: Browser{Name: c.id, Title: title, Conversation: c.id}, session: j.Session, named: c.told, handedBack: c.handedBack}
		c.hide = c.server.show(c.screen)
	}
}

// told lets the tabs reach a private address that the person has typed in the live view.
func (c *conversation) told(address string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.job.Guard.Told(address)
}

func (c *conversation) watched() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen != nil && c.screen.watched()
}

func (c *conversation) hideTabs() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen != nil {
		c.hide()
		c.screen, c.blocked = nil, nil
	}
}

func (c *conversation) closeTabs() {
	c.hideTabs()
	c.tabs.Release()
}

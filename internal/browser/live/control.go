// Package live lets a person watch a session's tabs, pause the agent and take over.
//
// A Controller's lock is never held together with another. A Screencast's is taken last, also by the reader of events.
package live

import (
	"context"
	"slices"
	"sync"

	"github.com/errand/errand/internal/browser/cdp"
)

// Control says who drives a session.
type Control string

// Unless the agent has control, no call begins. One that has begun runs to its end.
const (
	ByAgent  Control = "agent"
	Paused   Control = "paused"
	ByPerson Control = "person"
)

// Tab is one of the session's tabs. Its methods may be called at any time, and never wait for the page.
type Tab interface {
	Send(cdp.Command)
	// NoteInput is told before the person gives the page input, so that its writes are known for theirs.
	NoteInput()
	Status() Status
	Screencast() *Screencast
	// Siblings lists the session's open tabs, this one among them unless it has closed.
	Siblings() []Tab
}

// Status is a tab's address, and the kind, text and offered answer of its dialog if one is open.
type Status struct{ URL, Dialog, Message, Default string }

// Controller is what one session shares with a person who watches it. It is safe for concurrent use.
type Controller struct {
	open     func(context.Context) (Tab, error)
	takeover takeover

	mu      sync.Mutex // guards the rest
	control Control
	resumed chan struct{} // nil while the agent has control
	taken   chan struct{} // closed while a person has control
	current Tab           // the agent's
	chosen  Tab           // the person's, if another
	known   int           // the number of tabs when the person last chose
	inputs  int           // clicks, keys and navigations by the person
	noticed int           // as many of them as the agent has been told of
}

// NewController gives the agent control. open makes a first tab, for a person who asks for an address before there is one.
func NewController(open func(context.Context) (Tab, error)) *Controller {
	return &Controller{open: open, control: ByAgent, taken: make(chan struct{})}
}

// SetControl pauses the session, gives it to a person, or hands it back.
func (c *Controller) SetControl(to Control) { c.takeover.around(to, c.setControl) }

func (c *Controller) setControl(to Control) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if to == ByPerson && c.control != ByPerson {
		close(c.taken)
	} else if to != ByPerson && c.control == ByPerson {
		c.taken = make(chan struct{})
	}
	c.control, c.chosen, c.known = to, nil, 0
	if to != ByAgent && c.resumed == nil {
		c.resumed = make(chan struct{})
	} else if to == ByAgent && c.resumed != nil {
		close(c.resumed)
		c.resumed = nil
	}
}

// TakenOver gives a channel that is closed if a person has control, or else as soon as one takes it.
func (c *Controller) TakenOver() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.taken
}

// Handled counts what a person has done in the session by hand.
func (c *Controller) Handled() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inputs
}

// TakeHandled reports whether a person has done anything by hand since it was last asked.
func (c *Controller) TakeHandled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	handled := c.inputs > c.noticed
	c.noticed = c.inputs
	return handled
}

// AwaitControl returns when the agent may go on, or ctx ends. waiting, if not nil, is told when a wait begins.
func (c *Controller) AwaitControl(ctx context.Context, waiting func(context.Context) (over func())) {
	c.mu.Lock()
	resumed := c.resumed
	c.mu.Unlock()
	if resumed == nil {
		return
	}
	if waiting != nil {
		defer waiting(ctx)()
	}
	select {
	case <-resumed:
	case <-ctx.Done():
	}
}

// Follow names the agent's current tab.
func (c *Controller) Follow(t Tab) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = t
}

// Shown gives the tab to show, or nil, and all that are open. A person follows a tab that opens, as for signing in.
func (c *Controller) Shown() (shown Tab, tabs []Tab) {
	c.mu.Lock()
	current := c.current
	c.mu.Unlock()
	if current != nil {
		tabs = current.Siblings()
	}
	if len(tabs) == 0 {
		return nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.control == ByPerson {
		if c.known > 0 && len(tabs) > c.known {
			c.chosen = tabs[len(tabs)-1]
		}
		c.known = len(tabs)
	}
	for _, t := range []Tab{c.chosen, current} {
		if slices.Contains(tabs, t) {
			return t, tabs
		}
	}
	return tabs[len(tabs)-1], tabs
}

package live

import "sync"

// takeover tells one listener of the stretches in which a person has control.
type takeover struct {
	mu    sync.Mutex // held while control changes hands, and taken before the Controller's
	begin func() (end func())
	end   func()
}

// WhileTakenOver has begin called once a person has taken control, and what it returns before they give it up.
// A change of control waits for both. A call with nil ends the present stretch, and the listening.
func (c *Controller) WhileTakenOver(begin func() (end func())) {
	c.takeover.mu.Lock()
	defer c.takeover.mu.Unlock()
	c.takeover.finish()
	c.takeover.begin = begin
}

// around makes a change of control.
func (t *takeover) around(to Control, change func(Control)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if to != ByPerson {
		t.finish()
	}
	change(to)
	if to == ByPerson && t.end == nil && t.begin != nil {
		t.end = t.begin()
	}
}

func (t *takeover) finish() {
	if t.end != nil {
		t.end()
		t.end = nil
	}
}

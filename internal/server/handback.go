package server

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/job"
)

// A turn that ends at something which only a person can do, such as signing in, goes on once they hand the browser back.

// goOnPrefix begins the message that takes a task up again. The console's button Go on sends the same.
const goOnPrefix = "Go on with this, from where it stands: "

// awaitsHandBack reports whether a turn that has ended is one of those. What the person, the rules or the judge have held back
// is not tried again that way, and a replay would begin again at its first step.
// The caller holds the conversation's lock.
func (t *turn) awaitsHandBack(result *job.Result) bool {
	hasModel := t.Mode == "task" || t.Mode == "chat"
	writeStopped := len(result.Writes) > 0 && result.Writes[len(result.Writes)-1].State == job.WriteStopped
	heldBack := t.declined || writeStopped || result.Cause == job.NoVerdict
	return result.Status == job.Blocked && hasModel && !heldBack && !t.Extension && t.conversation.screen != nil
}

// handedBack hears that a person has given the conversation's browser back.
func (c *conversation) handedBack(ctx context.Context) error {
	c.mu.Lock()
	if c.current != nil {
		c.current.missedHandBack.Store(true)
	}
	blocked := c.blocked
	c.mu.Unlock()
	if blocked == nil {
		return nil
	}
	return c.goOn(ctx, blocked)
}

// goOn begins a turn that continues a blocked one, unless another has begun since.
func (c *conversation) goOn(ctx context.Context, blocked *turn) error {
	message := blocked.Message
	message.Text = goOnPrefix + strings.TrimPrefix(message.Text, goOnPrefix)
	message.Page, message.Replaces = nil, 0 // it begins at the page that the person has left open
	next, err := c.server.newTurn(message)
	if err != nil {
		return err
	}
	next.setRules(blocked.rules)
	next.continues, next.retries = blocked, slices.Clone(blocked.retries)
	if blocked.job != nil {
		next.retries = append(next.retries, blocked.job.Trace.ID())
	}
	_, err = c.begin(ctx, next)
	return err
}

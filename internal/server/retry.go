package server

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/engine"
)

// An edit or a retry replaces a turn and all that followed it. The model no longer sees those turns,
// but their events stay, and so does the record of what they sent.

// pastTurn is a turn as its events tell of it.
type pastTurn struct {
	// position is the length of the history before its message.
	position int
	run      string
	replaced bool
	// first is the number of the earliest turn that it stands in for, or else its own.
	first int
}

// pastTurns reads all of a conversation's turns, the replaced ones too.
func (c *conversation) pastTurns(ctx context.Context) (turns []pastTurn, _ error) {
	if err := c.log.drain(ctx); err != nil {
		return nil, err
	}
	events, _, err := storedEvents(ctx, c.chats, c.id, 0)
	position := 0
	for _, event := range events {
		switch {
		case event.Kind == "message":
			turns = append(turns, replace(turns, event.Replaces, position))
		case event.Kind == "run" && len(turns) > 0:
			turns[len(turns)-1].run = event.Run
		case event.Kind == "end":
			position = event.Messages
		}
	}
	return turns, err
}

// replace marks the turns from a number on, if that is not 0, and gives the turn that comes next.
func replace(turns []pastTurn, number, position int) pastTurn {
	if number == 0 {
		return pastTurn{position: position, first: len(turns) + 1}
	}
	for i := number - 1; i < len(turns); i++ {
		turns[i].replaced = true
	}
	return pastTurn{position: turns[number-1].position, first: turns[number-1].first}
}

// checkReplaces refuses to replace a turn that is not there, or has been replaced already, as by a second click.
func (c *conversation) checkReplaces(ctx context.Context, number int) error {
	if number == 0 {
		return nil
	}
	turns, err := c.pastTurns(ctx)
	switch {
	case err != nil:
		return err
	case number > len(turns):
		return huma.Error422UnprocessableEntity(fmt.Sprintf("there is no turn %d to replace: the conversation has %d", number, len(turns)))
	case turns[number-1].replaced:
		return huma.Error409Conflict("that message has been edited or retried already")
	}
	return nil
}

// rewind takes the history back to before the turn that t replaces. The caller has the claim, and no turn runs.
func (c *conversation) rewind(ctx context.Context, t *turn) error {
	turns, err := c.pastTurns(ctx)
	if err != nil {
		return err
	}
	replaced := turns[t.Replaces-1]
	for _, past := range turns[replaced.first-1:] {
		if past.run != "" {
			t.retries = append(t.retries, past.run)
		}
	}
	if err := t.journal.Truncate(ctx, replaced.position); err != nil {
		return err
	}
	if t.history, err = c.chats.History(ctx, c.id); err != nil {
		return err
	}
	return engine.RecallWrites(t.cfg, c.id, &t.history, t.journal)
}

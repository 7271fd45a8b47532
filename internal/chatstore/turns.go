package chatstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
)

// storedMessage is a row's JSON. The person's message also holds the result of the turn that it began,
// because the messages alone can't tell an accepted answer from one that was cut off or never checked.
type storedMessage struct {
	llm.Message
	Result *job.Result `json:"result,omitempty"`
}

// unended is a turn's result until EndTurn replaces it, so it is what a crash leaves.
func unended() *job.Result {
	return &job.Result{
		Status: job.Partial, Cause: job.Interrupted, Evidence: []job.Evidence{},
		Reason: "this turn had not ended when it was last saved; an action under way may have taken effect",
	}
}

// Turn is a message of the person's, with the work on it.
type Turn struct {
	// Start and End are the positions of its first message, and of the one after its last.
	Start int `json:"start"`
	End   int `json:"end"`
	// Result is nil if an earlier version of errand stored the turn.
	Result *job.Result `json:"result,omitempty"`
}

// Read gives a conversation's history, and its turns.
func (s *Store) Read(ctx context.Context, id string) (history agent.History, turns []Turn, err error) {
	cut := &history.Context
	err = s.db.QueryRowContext(ctx, `SELECT summary, summarised, redacted FROM conversations WHERE id = $1`, id).Scan(&cut.Summary, &cut.Offset, &cut.Redacted)
	if err != nil {
		return history, nil, fmt.Errorf("conversation %s: %w", id, err)
	}
	rows, err := s.db.QueryContext(ctx, `SELECT message FROM conversation_messages WHERE conversation = $1 ORDER BY position`, id)
	if err != nil {
		return history, nil, err
	}
	defer rows.Close()
	turns = []Turn{}
	for rows.Next() {
		var data []byte
		var stored storedMessage
		if err := errors.Join(rows.Scan(&data), json.Unmarshal(data, &stored)); err != nil {
			return history, nil, fmt.Errorf("message %d of conversation %s is damaged: %w", len(history.Messages), id, err)
		}
		if agent.FromPerson(stored.Message) {
			turns = append(turns, Turn{Start: len(history.Messages), Result: stored.Result})
		}
		history.Messages = append(history.Messages, stored.Message)
		if len(turns) > 0 {
			turns[len(turns)-1].End = len(history.Messages)
		}
	}
	return history, turns, rows.Err()
}

// openTurn is the message that began a turn, until the turn's result is stored with it.
type openTurn struct {
	position int
	message  llm.Message
}

// EndTurn stores the result of the turn that was begun through this journal. If none was, it does nothing.
func (j *Journal) EndTurn(result *job.Result) error {
	open := j.open
	if open == nil {
		return nil
	}
	j.open = nil
	data, err := json.Marshal(storedMessage{open.message, result})
	if err == nil {
		_, err = j.db.Exec(`UPDATE conversation_messages SET message = $3 WHERE conversation = $1 AND position = $2`, j.id, open.position, string(data))
	}
	if err != nil {
		return fmt.Errorf("the turn's result could not be saved: %w", err)
	}
	return nil
}

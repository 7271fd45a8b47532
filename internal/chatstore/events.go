package chatstore

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// Event is something that a viewer of a conversation is shown. Its Data is JSON.
type Event struct {
	ID   int
	Data []byte
}

// Create stores a conversation ahead of its first message, and gives its id.
func (s *Store) Create(ctx context.Context, firstMessage string) (string, error) {
	id := NewID()
	_, err := s.db.ExecContext(ctx, `INSERT INTO conversations (id, title, created_ms, updated_ms) VALUES ($1, $2, $3, $3)`,
		id, titleOf(firstMessage), time.Now().UnixMilli())
	return id, err
}

func titleOf(message string) string {
	runes := []rune(strings.Join(strings.Fields(message), " "))
	return string(runes[:min(len(runes), titleLength)])
}

// Has reports whether there is a conversation with exactly this id.
func (s *Store) Has(ctx context.Context, id string) (has bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM conversations WHERE id = $1`, id).Scan(&has)
	return has, err
}

const lastEvent = `(SELECT coalesce(max(id), 0) FROM conversation_events WHERE conversation = $1)`

// AddEvents numbers and stores events, all or none.
func (s *Store) AddEvents(ctx context.Context, id string, events [][]byte) error {
	return s.db.Tx(ctx, func(tx *sql.Tx) error {
		for _, data := range events {
			if _, err := tx.ExecContext(ctx, `INSERT INTO conversation_events VALUES ($1, `+lastEvent+` + 1, $2)`, id, string(data)); err != nil {
				return err
			}
		}
		return nil
	})
}

// LastEvent is the id of a conversation's latest event, or 0.
func (s *Store) LastEvent(ctx context.Context, id string) (last int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT `+lastEvent, id).Scan(&last)
	return last, err
}

// Events gives the next few hundred that follow the one named.
func (s *Store) Events(ctx context.Context, id string, after int) (events []Event, err error) {
	rows, err := s.db.QueryContext(ctx, `SELECT id, event FROM conversation_events WHERE conversation = $1 AND id > $2 ORDER BY id LIMIT 500`, id, after)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var event Event
		if err := rows.Scan(&event.ID, &event.Data); err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, rows.Err()
}

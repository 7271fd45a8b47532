package chatstore

import (
	"context"
	"database/sql"
)

// Truncate drops the messages from a position on, and a summary that tells of any of them. The events stay.
func (j *Journal) Truncate(ctx context.Context, position int) error {
	return j.db.Tx(ctx, func(tx *sql.Tx) error {
		for _, statement := range []string{
			`DELETE FROM conversation_messages WHERE conversation = $1 AND position >= $2`,
			`UPDATE conversations SET summary = '', summarised = 0 WHERE id = $1 AND summarised > $2`,
			`UPDATE conversations SET redacted = $2 WHERE id = $1 AND redacted > $2`,
		} {
			if _, err := tx.ExecContext(ctx, statement, j.id, position); err != nil {
				return err
			}
		}
		return nil
	})
}

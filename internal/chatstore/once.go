package chatstore

import (
	"context"
	"time"
)

// CreateOnce stores a conversation with the id prefix+suffix, unless there is one whose id has that prefix.
// It gives the id of the one that there is then.
func (s *Store) CreateOnce(ctx context.Context, prefix, suffix, firstMessage string) (id string, err error) {
	const withPrefix = `SELECT id FROM conversations WHERE id >= $1 AND id < $1 || '~'` // ids are hexadecimal
	_, err = s.db.ExecContext(ctx, `INSERT INTO conversations (id, title, created_ms, updated_ms) SELECT $1 || $2, $3, $4, $4 WHERE NOT EXISTS (`+withPrefix+`)`,
		prefix, suffix, titleOf(firstMessage), time.Now().UnixMilli())
	if err == nil {
		err = s.db.QueryRowContext(ctx, withPrefix, prefix).Scan(&id)
	}
	return id, err
}

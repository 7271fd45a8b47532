package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/store"
)

// chain is a transaction whose later steps happen only if the first alters a row. All steps number their
// parameters from one list, and the later ones have the word GUARD where a condition fits.
//
// On PostgreSQL it is a single statement, so that a user's row is never locked across a network round trip.
type chain struct {
	db    *store.DB
	steps []*sql.Stmt
}

func prepareChain(ctx context.Context, db *store.DB, steps []string, durable bool) (chain, error) {
	guard := "TRUE"
	if db.Postgres {
		guard = "EXISTS (SELECT 1 FROM step0)"
		parts := make([]string, len(steps))
		for i, step := range steps {
			parts[i] = fmt.Sprintf("step%d AS (%s RETURNING 1)", i, step)
		}
		result := " SELECT count(*) FROM step0"
		if !durable {
			result += " WHERE set_config('synchronous_commit', 'off', true) = 'off'"
		}
		steps = []string{"WITH " + strings.Join(parts, ", ") + result}
	}
	c := chain{db: db}
	for _, step := range steps {
		if !db.Postgres {
			step = strings.ReplaceAll(step, "$", "?")
		}
		statement, err := db.PrepareContext(ctx, strings.ReplaceAll(step, "GUARD", guard))
		if err != nil {
			return c, err
		}
		c.steps = append(c.steps, statement)
	}
	return c, nil
}

// run reports whether the first step altered a row.
// It takes no context: were it cancelled halfway, nobody would know whether it had committed.
func (c chain) run(args ...any) (altered bool, err error) {
	var rows int64
	if c.db.Postgres {
		ctx, cancel := context.WithTimeout(context.Background(), postgresTimeout)
		defer cancel()
		err = c.steps[0].QueryRowContext(ctx, args...).Scan(&rows)
		return rows > 0, err
	}
	err = c.db.Tx(context.Background(), func(tx *sql.Tx) error {
		result, err := tx.Stmt(c.steps[0]).Exec(args...)
		if err == nil {
			rows, err = result.RowsAffected()
		}
		for _, step := range c.steps[1:] {
			if err == nil && rows > 0 {
				_, err = tx.Stmt(step).Exec(args...)
			}
		}
		return err
	})
	return rows > 0, err
}

// Package ledger keeps the gateway's users, keys, quotas and usage. All of it is in the database, so gateways can share it.
package ledger

import (
	"context"
	"database/sql"
	"embed"

	"github.com/errand/errand/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Ledger is safe for concurrent use, also by several processes.
type Ledger struct {
	db                    *store.DB
	authenticate          *sql.Stmt
	reserve, settle, free chain
}

// Open opens a postgres:// URL or a SQLite file.
func Open(ctx context.Context, source string) (*Ledger, error) {
	db, err := store.Open(ctx, source, store.Schema{Owner: "gateway", Migrations: migrations})
	if err != nil {
		return nil, err
	}
	l := &Ledger{db: db}
	l.authenticate, err = db.PrepareContext(ctx, authenticateSQL)
	for c, steps := range map[*chain][]string{
		&l.reserve: {chargeMeterSQL, addHoldSQL},
		&l.settle:  {dropHoldSQL, correctMeterSQL, addUsageSQL},
		&l.free:    {dropHoldSQL, correctMeterSQL},
	} {
		if err == nil {
			// Only a reservation waits for the disk. A settlement lost in a crash leaves its hold for the sweep.
			*c, err = prepareChain(ctx, db, steps, c == &l.reserve)
		}
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return l, nil
}

// Close closes the database.
func (l *Ledger) Close() error { return l.db.Close() }

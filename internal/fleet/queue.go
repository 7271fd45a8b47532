// Package fleet is the queue of tasks that unattended browsers work through, on SQLite or PostgreSQL.
//
// River delivers a job for each queued task. What River has no notion of is kept in tables beside its own, and changes in the
// same transactions: idempotency keys, attempts and their leases, the write journal, logins, halts and events.
// Transactions that write run one at a time, also on PostgreSQL, so events are numbered in the order of their commits.
package fleet

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Queue is the fleet's database. It is safe for concurrent use.
type Queue struct {
	DB     *store.DB
	Config *config.Config
	river  *river.Client[*sql.Tx] // inserts, lists and deletes jobs, and works none
}

// Open opens the database that the settings name, with the tables of further owners.
func Open(ctx context.Context, cfg *config.Config, more ...store.Schema) (*Queue, error) {
	schema := store.Schema{Owner: "fleet", Migrations: migrations, Durable: true, After: migrateRiver}
	db, err := store.Open(ctx, cfg.Fleet.Database, append([]store.Schema{schema}, more...)...)
	if err != nil {
		return nil, err
	}
	// River fetches no job before its time in any case. Left to its scheduler, one would wait for an elected leader as well.
	available := river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
		job.State = rivertype.JobStateAvailable
		return nil
	})
	q := &Queue{DB: db, Config: cfg}
	q.river, err = river.NewClient(driver(db), &river.Config{Hooks: []rivertype.Hook{available}, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		err = q.fillInLanes(ctx)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return q, nil
}

func driver(db *store.DB) riverdriver.Driver[*sql.Tx] {
	if db.Postgres {
		return riverdatabasesql.New(db.DB)
	}
	return riversqlite.New(db.DB)
}

func migrateRiver(ctx context.Context, db *store.DB) error {
	migrator, err := rivermigrate.New(driver(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// Driver gives River's driver for a worker, and what frees it. On PostgreSQL it keeps a connection for hearing of new jobs.
func (q *Queue) Driver(ctx context.Context) (_ riverdriver.Driver[*sql.Tx], free func(), _ error) {
	if !q.DB.Postgres {
		return driver(q.DB), func() {}, nil
	}
	listener, err := pgxpool.New(ctx, q.Config.Fleet.Database)
	if err != nil {
		return nil, nil, errors.New("the PostgreSQL URL has a setting that can't be used for listening") // the error may quote the password
	}
	return riverdatabasesql.NewWithPgxListener(q.DB.DB, listener), listener.Close, nil
}

// Close closes the database.
func (q *Queue) Close() { q.DB.Close() }

// querier is the database, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// collect gives what scan makes of each row.
func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func single[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// change is a transaction that writes.
type change struct {
	*Queue
	ctx context.Context
	tx  *sql.Tx
	// now is by the database's clock, which all workers share.
	now    time.Time
	counts map[[2]string]int
}

// A worker that stalls while it holds the lock loses its connection, and so holds the others up for no longer than this.
const lockPostgres = `SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint
	FROM (SELECT set_config('idle_in_transaction_session_timeout', '10s', true), pg_advisory_xact_lock(hashtext('errand fleet'))) AS locked`

func (q *Queue) change(ctx context.Context, do func(*change) error) error {
	return q.DB.Tx(ctx, func(tx *sql.Tx) error {
		c := &change{Queue: q, ctx: ctx, tx: tx, counts: map[[2]string]int{}}
		now := time.Now().UnixMilli()
		if q.DB.Postgres {
			if err := tx.QueryRowContext(ctx, lockPostgres).Scan(&now); err != nil {
				return err
			}
		}
		c.now = timeOf(now)
		if err := do(c); err != nil {
			return err
		}
		for of, n := range c.counts {
			if err := c.exec(`INSERT INTO fleet_counts VALUES ($1, $2, $3) ON CONFLICT (pool, state) DO UPDATE SET n = fleet_counts.n + $3`, of[0], of[1], n); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *change) exec(query string, args ...any) error {
	_, err := c.tx.ExecContext(c.ctx, query, args...)
	return err
}

func (c *change) row(query string, args ...any) *sql.Row {
	return c.tx.QueryRowContext(c.ctx, query, args...)
}

func timeOf(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

func millisOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// columnText makes text from anywhere fit for a column.
func columnText(text string) string {
	const limit = 2000
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
}

// settings are the fleet's as config.toml has them now or, while that can't be read, as they were at the start.
func (q *Queue) settings() *config.Fleet {
	if now, err := q.Config.Reload(); err == nil {
		return &now.Fleet
	}
	return &q.Config.Fleet
}

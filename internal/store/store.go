// Package store opens the SQL databases that hold errand's state, and brings their schemas up to date.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver
)

// DB is SQLite or PostgreSQL. Both take placeholders written $1, $2.
// SQLite has one connection: inside a transaction, or while rows are open, a query on the DB itself waits for ever.
type DB struct {
	*sql.DB
	Postgres bool
	name     string // for messages, without a password
}

const postgresConnections = 16

// Open opens a postgres:// URL or the path of a SQLite file, which it creates for its owner only, and migrates the schemas.
func Open(ctx context.Context, source string, schemas ...Schema) (*DB, error) {
	open := openSQLite
	if IsPostgres(source) {
		open = openPostgres
	} else if scheme, _, isURL := strings.Cut(source, "://"); isURL {
		return nil, fmt.Errorf("a %s:// database is not supported: give a postgres:// URL or the path of a SQLite file", scheme)
	}
	return open(ctx, source, schemas)
}

// IsPostgres reports whether a source is a PostgreSQL URL.
func IsPostgres(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

func openSQLite(ctx context.Context, path string, schemas []Schema) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// The lock spans the switch to WAL, for which SQLite's busy timeout does not wait, and the migrations.
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	defer lock.Close()
	// SQLite gives its side files the mode of the main one. An existing file is left unopened,
	// since closing any descriptor of it would drop this process's locks.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	synchronous := "normal"
	if slices.ContainsFunc(schemas, func(s Schema) bool { return s.Durable }) {
		synchronous = "full"
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		// The driver spends twice a page's size on caching it, and the system caches the file anyway.
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=cache_size(-512)&_pragma=foreign_keys(1)&_pragma=synchronous(" + synchronous + ")",
	}
	if slices.ContainsFunc(schemas, func(s Schema) bool { return s.Erase }) {
		address.RawQuery += "&_pragma=secure_delete(1)"
	}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1)
	db := &DB{DB: pool, name: path}
	if err = db.refuseNewer(ctx, schemas); err == nil {
		_, err = db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	}
	if err == nil {
		err = db.migrate(ctx, schemas)
	}
	return db.opened(err)
}

func openPostgres(ctx context.Context, source string, schemas []Schema) (*DB, error) {
	settings, err := pgx.ParseConfig(source)
	if err != nil {
		// The parser's error may quote the password.
		return nil, errors.New("the PostgreSQL URL does not parse: write it like postgres://user:password@host:5432/database")
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = connectTimeout
	}
	pool := stdlib.OpenDB(*settings)
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	db := &DB{DB: pool, Postgres: true, name: fmt.Sprintf("PostgreSQL at %s:%d/%s", settings.Host, settings.Port, settings.Database)}
	// The transaction only holds the lock, so that servers which start together migrate one at a time.
	return db.opened(db.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('errand migrations'))"); err != nil {
			return err
		}
		if err := db.refuseNewer(ctx, schemas); err != nil {
			return err
		}
		return db.migrate(ctx, schemas)
	}))
}

func (db *DB) opened(err error) (*DB, error) {
	if err == nil {
		return db, nil
	}
	db.Close()
	if text := err.Error(); strings.Contains(text, "not a database") || strings.Contains(text, "malformed") {
		return nil, fmt.Errorf("%s is damaged or is not a database (%w): restore it, or move it away to start afresh", db.name, err)
	}
	return nil, fmt.Errorf("%s: %w", db.name, db.explainFullDisk(err))
}

// Tx runs do in a transaction, which commits if do returns nil.
func (db *DB) Tx(ctx context.Context, do func(*sql.Tx) error) error {
	return db.explainFullDisk(db.transact(ctx, do))
}

func (db *DB) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Each calls scan for each row of a query.
func (db *DB) Each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

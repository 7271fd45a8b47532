package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

const (
	lockPoll       = 5 * time.Millisecond
	connectTimeout = 10 * time.Second
)

// ErrNewer is the refusal of a database that a later errand has migrated.
var ErrNewer = errors.New("it was written by a newer errand, and is left as it is: upgrade errand")

// Schema is one owner's tables. Owners share a database, and each has a version of its own.
type Schema struct {
	// Owner is a lower-case word.
	Owner string
	// Migrations holds goose files, such as 001_start.sql: at its root, or in a folder named migrations,
	// or where the two dialects differ in folders named sqlite and postgres within either.
	Migrations fs.FS
	// Durable has SQLite put every commit on the disk, so that none is lost when the power fails.
	Durable bool
	// Erase has SQLite overwrite what is deleted or replaced, which otherwise stays in the file's free space.
	Erase bool
	// After, if set, migrates the tables of a library, under the same lock.
	After func(context.Context, *DB) error
}

func (s Schema) table() string { return s.Owner + "_schema_version" }

func (db *DB) provider(schema Schema) (*goose.Provider, error) {
	dialect, folder := goose.DialectSQLite3, "sqlite"
	if db.Postgres {
		dialect, folder = goose.DialectPostgres, "postgres"
	}
	files := schema.Migrations
	for _, name := range []string{"migrations", folder} {
		if _, err := fs.Stat(files, name); err == nil {
			if files, err = fs.Sub(files, name); err != nil {
				return nil, err
			}
		}
	}
	return goose.NewProvider(dialect, db.DB, files, goose.WithTableName(schema.table()), goose.WithDisableGlobalRegistry(true))
}

// refuseNewer only reads, which goose's own check does not.
func (db *DB) refuseNewer(ctx context.Context, schemas []Schema) error {
	exists := "SELECT count(*) > 0 FROM sqlite_master WHERE name = $1"
	if db.Postgres {
		exists = "SELECT to_regclass($1) IS NOT NULL"
	}
	for _, schema := range schemas {
		provider, err := db.provider(schema)
		if err != nil {
			return err
		}
		var found bool
		if err := db.QueryRowContext(ctx, exists, schema.table()).Scan(&found); err != nil {
			return err
		}
		if !found {
			continue
		}
		var version int64
		if err := db.QueryRowContext(ctx, "SELECT coalesce(max(version_id), 0) FROM "+schema.table()).Scan(&version); err != nil {
			return err
		}
		sources := provider.ListSources()
		if known := sources[len(sources)-1].Version; version > known {
			return fmt.Errorf("its %s tables have version %d, and this errand knows up to %d; %w", schema.Owner, version, known, ErrNewer)
		}
	}
	return nil
}

func (db *DB) migrate(ctx context.Context, schemas []Schema) error {
	for _, schema := range schemas {
		provider, err := db.provider(schema)
		if err == nil {
			_, err = provider.Up(ctx)
		}
		if err == nil && schema.After != nil {
			err = schema.After(ctx, db)
		}
		if err != nil {
			return fmt.Errorf("migrating the %s tables: %w", schema.Owner, err)
		}
	}
	return nil
}

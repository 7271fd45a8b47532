package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/internal/store/storetest"
)

func schema(owner string, statements ...string) store.Schema {
	files := fstest.MapFS{}
	for i, statement := range statements {
		files["migrations/"+string(rune('1'+i))+"_step.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + statement + ";\n")}
	}
	return store.Schema{Owner: owner, Migrations: files}
}

func open(t *testing.T, source string, schemas ...store.Schema) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), source, schemas...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestMigrations(t *testing.T) {
	const create, widen = "CREATE TABLE notes (body TEXT)", "ALTER TABLE notes ADD COLUMN tag TEXT"
	for name, source := range map[string]string{"sqlite": filepath.Join(t.TempDir(), "a b?#%", "x.db"), "postgres": storetest.Postgres(t)} {
		t.Run(name, func(t *testing.T) {
			var together sync.WaitGroup
			for range 4 {
				together.Go(func() {
					db, err := store.Open(t.Context(), source, schema("notes", create))
					if err != nil {
						t.Error(err)
						return
					}
					defer db.Close()
					if _, err := db.Exec("INSERT INTO notes VALUES ($1)", "kept"); err != nil {
						t.Error(err)
					}
				})
			}
			together.Wait()

			db := open(t, source, schema("notes", create, widen), schema("other", "CREATE TABLE other (n BIGINT)"))
			failure := errors.New("changed my mind")
			if err := db.Tx(t.Context(), func(tx *sql.Tx) error {
				_, err := tx.Exec("DELETE FROM notes")
				return errors.Join(err, failure)
			}); !errors.Is(err, failure) {
				t.Fatal(err)
			}
			var rows int
			if err := db.QueryRow("SELECT count(*) FROM notes WHERE tag IS NULL AND body = $1", "kept").Scan(&rows); err != nil || rows != 4 {
				t.Fatalf("%d rows after an upgrade and a rollback, %v", rows, err)
			}

			_, err := store.Open(t.Context(), source, schema("third", "CREATE TABLE third (n BIGINT)"), schema("notes", create))
			if !errors.Is(err, store.ErrNewer) {
				t.Fatalf("an older errand got %v", err)
			}
			if _, err := db.Exec("DELETE FROM third"); err == nil {
				t.Error("a refused database was migrated")
			}
		})
	}
}

func TestSQLiteFilesAreOwnerOnlyAndInWALMode(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "home")
	db := open(t, filepath.Join(dir, "x.db"), schema("notes", "CREATE TABLE notes (body TEXT)"))
	var mode string
	if err := db.QueryRow("PRAGMA journal_mode").Scan(&mode); err != nil || mode != "wal" {
		t.Errorf("journal mode %q, %v", mode, err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range append(files, dir) {
		if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}

func TestBadSources(t *testing.T) {
	damaged, text := filepath.Join(t.TempDir(), "x.db"), bytes.Repeat([]byte("not a database "), 100)
	if err := os.WriteFile(damaged, text, 0o600); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		damaged:                             "move it away",
		"mysql://me:hunter2@localhost/x":    "give a postgres:// URL",
		"postgres://me:hunter2@localhost:x": "does not parse",
	} {
		_, err := store.Open(t.Context(), source, schema("notes", "CREATE TABLE notes (body TEXT)"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", source, err)
		}
	}
	if after, _ := os.ReadFile(damaged); !bytes.Equal(after, text) {
		t.Error("the damaged file was altered")
	}
}

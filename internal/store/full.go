package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// postgresDiskFull is PostgreSQL's error code disk_full.
const postgresDiskFull = "53100"

// explainFullDisk says so if an error comes from a disk with no room, and gives any other as it is.
func (db *DB) explainFullDisk(err error) error {
	const advice = "the database's disk is full (%w): free some space, and try again"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == postgresDiskFull {
		return fmt.Errorf(advice, err)
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf(advice, err)
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN:
		// These hide the system's own error, so a trial has to find it.
		folder := filepath.Dir(db.name)
		if cause, ok := errors.AsType[*fs.PathError](tryWriting(folder)); ok && !errors.Is(cause, fs.ErrPermission) {
			return fmt.Errorf("the database's disk is full, or takes no more (%w in %s): free some space, and try again", cause.Err, folder)
		}
	}
	return err
}

// tryWriting writes a file about as large as those that SQLite keeps beside a database, and removes it.
func tryWriting(folder string) error {
	file, err := os.CreateTemp(folder, ".trial-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, 64<<10))
	return cmp.Or(err, file.Sync(), file.Close())
}

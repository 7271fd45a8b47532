// Package chatstore keeps conversations in SQLite, a message at a time, so that a crash loses none that was taken.
package chatstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/store"
)

//go:embed migrations
var migrations embed.FS

const titleLength = 80

// Store is all the conversations.
type Store struct {
	db  *store.DB
	dir string
}

// Info describes a conversation.
type Info struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
	Messages int       `json:"message_count"`
}

// Open opens the store in a folder, and creates both if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	db, err := store.Open(ctx, filepath.Join(dir, "chats.db"), store.Schema{Owner: "chat", Migrations: migrations, Erase: true})
	if err != nil {
		return nil, err
	}
	return &Store{db: db, dir: dir}, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// List gives the conversations, the one last spoken in first.
func (s *Store) List(ctx context.Context) ([]Info, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT id, title, created_ms, updated_ms,
		(SELECT count(*) FROM conversation_messages WHERE conversation = id) FROM conversations ORDER BY updated_ms DESC, rowid DESC`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	infos := []Info{}
	for rows.Next() {
		var info Info
		var created, updated int64
		if err := rows.Scan(&info.ID, &info.Title, &created, &updated, &info.Messages); err != nil {
			return nil, err
		}
		info.Created, info.Updated = time.UnixMilli(created), time.UnixMilli(updated)
		infos = append(infos, info)
	}
	return infos, rows.Err()
}

// Find gives the conversation that is "last", or whose id begins with name.
func (s *Store) Find(ctx context.Context, name string) (Info, error) {
	infos, err := s.List(ctx)
	if err != nil {
		return Info{}, err
	}
	if name == "last" {
		if len(infos) == 0 {
			return Info{}, errors.New("there is no earlier conversation; start one with `errand chat`")
		}
		infos = infos[:1]
	} else {
		infos = slices.DeleteFunc(infos, func(info Info) bool { return name == "" || !strings.HasPrefix(info.ID, strings.ToLower(name)) })
	}
	switch len(infos) {
	case 0:
		return Info{}, fmt.Errorf("there is no conversation %q; `errand chat list` shows them", name)
	case 1:
		return infos[0], nil
	}
	return Info{}, fmt.Errorf("%q fits %d conversations; give more of the id", name, len(infos))
}

// History reads a conversation whole.
func (s *Store) History(ctx context.Context, id string) (agent.History, error) {
	history, _, err := s.Read(ctx, id)
	return history, err
}

// Delete removes a conversation that is not open, and overwrites its text.
func (s *Store) Delete(ctx context.Context, id string) error {
	journal, err := s.Claim(id)
	if err != nil {
		return err
	}
	defer journal.Close()
	_, err = s.db.ExecContext(ctx, `DELETE FROM conversations WHERE id = $1; PRAGMA wal_checkpoint(TRUNCATE)`, id)
	return err
}

// NewID names a new conversation. It is stored with its first message.
func NewID() string {
	id := make([]byte, 5)
	_, _ = rand.Read(id) // it never fails
	return hex.EncodeToString(id)
}

// Journal is the right to add to one conversation. It is an agent.Journal, for one goroutine at a time.
type Journal struct {
	db   *store.DB
	id   string
	lock *flock.Flock
	open *openTurn
}

// Claim keeps other processes from adding to a conversation, until the journal is closed or this process dies.
func (s *Store) Claim(id string) (*Journal, error) {
	lock := flock.New(filepath.Join(s.dir, id+".lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("conversation %s is open in another errand; end that one first", id)
	}
	return &Journal{db: s.db, id: id, lock: lock}, nil
}

// Append stores a message. It takes no context, since an interrupted turn must still record how it ended.
func (j *Journal) Append(position int, message llm.Message) error {
	stored := storedMessage{Message: message}
	if agent.FromPerson(message) {
		stored.Result, j.open = unended(), &openTurn{position, message}
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	now := time.Now().UnixMilli()
	title := ""
	if position == 0 {
		title = titleOf(message.Text)
	}
	return j.db.Tx(context.Background(), func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO conversations (id, title, created_ms, updated_ms) VALUES ($1, $2, $3, $3)
			ON CONFLICT (id) DO UPDATE SET updated_ms = $3`, j.id, title, now)
		if err == nil {
			_, err = tx.Exec(`INSERT INTO conversation_messages VALUES ($1, $2, $3, $4)`, j.id, position, now, string(data))
		}
		return err
	})
}

// SetContext stores a compaction or a redaction.
func (j *Journal) SetContext(cut agent.Context) error {
	_, err := j.db.Exec(`UPDATE conversations SET summary = $2, summarised = $3, redacted = $4 WHERE id = $1`, j.id, cut.Summary, cut.Offset, cut.Redacted)
	return err
}

// Close gives the conversation up.
func (j *Journal) Close() error {
	// Should two processes ever both get the lock, the messages' primary key still keeps the second from writing.
	defer os.Remove(j.lock.Path())
	return j.lock.Close()
}

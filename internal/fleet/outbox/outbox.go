// Package outbox keeps messages in the database until a comment, a chat channel or a webhook has taken them.
package outbox

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Schema is the outbox's tables.
var Schema = store.Schema{Owner: "outbox", Migrations: migrations}

// The kinds of Message.
const (
	Result     = "result"
	Refusal    = "refusal"
	Escalation = "escalation"
	Summary    = "summary"
	Watch      = "watch"
)

const (
	// Patience is how long a letter is tried, and memory how long it is then remembered, so as not to be sent again.
	Patience = 3 * 24 * time.Hour
	memory   = 30 * 24 * time.Hour
	// inFlight is how long a letter is left to the daemon that took it.
	inFlight = 2 * time.Minute
	// A channel with more than foldAbove results, or alerts of one kind, waiting gets up to maxFolded in one message.
	foldAbove, maxFolded = 3, 200
)

// ErrThread marks a failure that concerns one letter, so that those behind it go on.
var ErrThread = errors.New("refused")

// Letter is a message on its way.
type Letter struct {
	Message
	// ID is the same on every attempt.
	ID string
	// Thread is the issue, if the destination has issues.
	Thread string
	// Retry is set if an earlier attempt may have arrived.
	Retry bool

	attempts int
	created  time.Time
}

// Sender delivers letters.
type Sender interface {
	Send(ctx context.Context, letter Letter) error
}

// Destination is a sender with its manners.
type Destination struct {
	Name string
	Sender
	// Gap is the least time between two letters, over all daemons.
	Gap time.Duration
	// Fold is set for a channel that people read.
	Fold bool
}

// Outbox may be shared by any number of daemons.
type Outbox struct {
	DB *store.DB
	// Mask hides the secrets that errand knows. Nothing is stored before it has passed.
	Mask func(string) string
	Now  func() time.Time
}

// Put adds a message, unless that destination has had one under the same key.
func (o *Outbox) Put(ctx context.Context, tx *sql.Tx, destination, thread, key string, message Message) error {
	id := fmt.Sprintf("%.12x", sha256.Sum256([]byte(destination+"\n"+key)))
	text, _ := json.Marshal(message.redacted(o.Mask)) // strings and checked JSON
	rank := 1
	if message.Kind == Escalation || message.Kind == Summary || message.Kind == Watch {
		rank = 0
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO outbox_letters (id, destination, thread, kind, rank, message, created_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $7) ON CONFLICT DO NOTHING`, id, destination, thread, message.Kind, rank, string(text), o.Now().UnixMilli())
	return err
}

// Turn reports whether some work is due, and if so keeps it from all daemons for a time.
func (o *Outbox) Turn(ctx context.Context, name string, every time.Duration) (bool, error) {
	now := o.Now()
	result, err := o.DB.ExecContext(ctx, `INSERT INTO outbox_turns (name, due_at) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET due_at = $2 WHERE outbox_turns.due_at <= $3`, name, now.Add(every).UnixMilli(), now.UnixMilli())
	if err != nil {
		return false, err
	}
	taken, err := result.RowsAffected()
	return taken == 1, err
}

// Rest sets when the next turn is.
func (o *Outbox) Rest(ctx context.Context, name string, wait time.Duration) error {
	_, err := o.DB.ExecContext(ctx, `UPDATE outbox_turns SET due_at = $2 WHERE name = $1`, name, o.Now().Add(wait).UnixMilli())
	return err
}

// Stuck is the error of a letter that has failed often enough for a person to hear of it.
type Stuck struct{ error }

// Deliver sends the destination's next letter, if one is due, and reports whether it was taken.
// A failure is kept with the letter, and only returned, as a Stuck, once it persists.
func (o *Outbox) Deliver(ctx context.Context, to Destination) (bool, error) {
	if due, err := o.due(ctx, to.Name, 1); err != nil || len(due) == 0 {
		return false, err
	}
	if mine, err := o.Turn(ctx, "send "+to.Name, inFlight); !mine {
		return false, err
	}
	letters, err := o.take(ctx, to)
	if err != nil || len(letters) == 0 {
		return false, errors.Join(err, o.Rest(ctx, "send "+to.Name, 0))
	}
	failure := to.Send(ctx, fold(letters))
	ctx = context.WithoutCancel(ctx) // what was sent must be recorded, also in a shutdown
	first, rest, state, reason, retry, limited := letters[0], to.Gap, "sent", "", time.Duration(0), false
	if failure != nil {
		state, reason = "waiting", secret.Redact(o.Mask(failure.Error()))
		retry = delay.Backoff(first.attempts+1, 5*time.Second, 2, maxWait)
		refusal, refused := errors.AsType[*Failure](failure)
		limited = refused && refusal.Wait > 0
		if limited {
			retry = refusal.Wait
		}
		if !errors.Is(failure, ErrThread) && (!refused || refusal.Status != 400 && refusal.Status != 413 && refusal.Status != 422) {
			rest = retry
		}
		if o.Now().Sub(first.created) > Patience {
			state = "dropped"
		}
	}
	err = o.update(ctx, letters, `state = $2, error = $3, due_at = $4`, state, reason, o.Now().Add(retry).UnixMilli())
	err = errors.Join(err, o.Rest(ctx, "send "+to.Name, rest))
	if err == nil && failure != nil && first.attempts == 4 && !limited {
		err = Stuck{fmt.Errorf("messages to %s don't arrive: %s. They are tried for three days", to.Name, reason)}
	}
	return failure == nil, err
}

func (o *Outbox) due(ctx context.Context, destination string, limit int) (letters []Letter, _ error) {
	err := o.DB.Each(ctx, func(rows *sql.Rows) error {
		var letter Letter
		var message []byte
		var created int64
		if err := rows.Scan(&letter.ID, &letter.Thread, &message, &letter.attempts, &created); err != nil {
			return err
		}
		letter.Retry, letter.created = letter.attempts > 0, time.UnixMilli(created)
		err := json.Unmarshal(message, &letter.Message)
		letters = append(letters, letter)
		return err
	}, `SELECT id, thread, message, attempts, created_at FROM outbox_letters
		WHERE state = 'waiting' AND destination = $1 AND due_at <= $2 ORDER BY rank, created_at LIMIT $3`, destination, o.Now().UnixMilli(), limit)
	return letters, err
}

// take counts the attempt before it is made, so that one cut short by a crash is known to the next.
func (o *Outbox) take(ctx context.Context, to Destination) ([]Letter, error) {
	limit := 1
	if to.Fold {
		limit = maxFolded
	}
	letters, err := o.due(ctx, to.Name, limit)
	if err != nil || len(letters) == 0 {
		return nil, err
	}
	first := letters[0]
	letters = slices.DeleteFunc(letters, func(l Letter) bool { return l.Kind != first.Kind || l.Kind != Result && l.Title != first.Title })
	if len(letters) <= foldAbove || first.Kind == Summary {
		letters = letters[:1]
	}
	return letters, o.update(ctx, letters, `attempts = attempts + 1`)
}

func (o *Outbox) update(ctx context.Context, letters []Letter, set string, args ...any) error {
	return o.DB.Tx(ctx, func(tx *sql.Tx) error {
		for _, letter := range letters {
			if _, err := tx.ExecContext(ctx, `UPDATE outbox_letters SET `+set+` WHERE id = $1`, append([]any{letter.ID}, args...)...); err != nil {
				return err
			}
		}
		return nil
	})
}

func fold(letters []Letter) Letter {
	one := letters[0]
	if len(letters) == 1 {
		return one
	}
	lines := make([]string, len(letters))
	for i, letter := range letters {
		lines[i] = letter.Text
		if one.Kind == Result {
			lines[i] = letter.Title
		}
	}
	one.Title, one.Text = fmt.Sprintf("%s, %d times", one.Title, len(letters)), strings.Join(lines, "\n")
	if one.Kind == Result {
		one.Title, one.Link = fmt.Sprintf("News of %d tasks", len(letters)), ""
	}
	return one
}

// Prune forgets old letters, among them those for a destination that is no longer configured.
func (o *Outbox) Prune(ctx context.Context) error {
	_, err := o.DB.ExecContext(ctx, `DELETE FROM outbox_letters WHERE state IN ('waiting', 'sent', 'dropped') AND created_at < $1`, o.Now().Add(-memory).UnixMilli())
	return err
}

// Pile is what waits for one destination.
type Pile struct {
	Destination string `json:"destination"`
	Waiting     int    `json:"waiting"`
	// Error is why one of them has failed, if any has.
	Error string `json:"error,omitempty"`
}

// Waiting lists the destinations that have letters waiting.
func Waiting(ctx context.Context, db *store.DB) ([]Pile, error) {
	all := []Pile{}
	err := db.Each(ctx, func(rows *sql.Rows) error {
		var one Pile
		err := rows.Scan(&one.Destination, &one.Waiting, &one.Error)
		all = append(all, one)
		return err
	}, `SELECT destination, count(*), max(error) FROM outbox_letters WHERE state = 'waiting' GROUP BY destination ORDER BY destination`)
	return all, err
}

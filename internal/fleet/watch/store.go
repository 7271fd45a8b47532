package watch

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/procedure"
)

// A watch's history keeps its newest entries, up to both of these.
const (
	maxEntries      = 500
	maxHistoryBytes = 4 << 20
)

// querier is the database, or a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func now() time.Time { return time.Now().UTC() }

func encode(value any) string {
	data, _ := json.Marshal(value) // only plain data comes here
	return string(data)
}

const watchColumns = `spec, source, site, created, due, state`

func scanWatch(row interface{ Scan(...any) error }) (*Watch, error) {
	w := &Watch{}
	var spec, state []byte
	var created, due int64
	if err := row.Scan(&spec, &w.source, &w.Site, &created, &due, &state); err != nil {
		return nil, err
	}
	w.Created, w.Next = time.UnixMilli(created).UTC(), time.UnixMilli(due).UTC()
	return w, cmp.Or(json.Unmarshal(spec, &w.Spec), json.Unmarshal(state, &w.State))
}

// findWatch runs a statement that gives the columns of the watch named $1.
func findWatch(ctx context.Context, db querier, statement, name string) (*Watch, error) {
	w, err := (*Watch)(nil), sql.ErrNoRows
	if procedure.CheckName(name) == nil {
		w, err = scanWatch(db.QueryRowContext(ctx, statement, strings.ToLower(name)))
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("the watch %.70q: %w", name, fleet.ErrNotFound)
	}
	return w, err
}

// Get gives a watch.
func (s *Service) Get(ctx context.Context, name string) (*Watch, error) {
	return findWatch(ctx, s.queue.DB, `SELECT `+watchColumns+` FROM watches WHERE name = $1`, name)
}

// lockWatch gives a watch, and keeps other transactions from it. The update does that in both dialects.
func lockWatch(ctx context.Context, tx *sql.Tx, name string) (*Watch, error) {
	return findWatch(ctx, tx, `UPDATE watches SET due = due WHERE name = $1 RETURNING `+watchColumns, name)
}

// Remove ends a watch, and deletes its history.
func (s *Service) Remove(ctx context.Context, name string) error {
	_, err := findWatch(ctx, s.queue.DB, `DELETE FROM watches WHERE name = $1 RETURNING `+watchColumns, name)
	return err
}

// List gives all the watches, by name.
func (s *Service) List(ctx context.Context) ([]*Watch, error) {
	all := []*Watch{}
	err := s.queue.DB.Each(ctx, func(rows *sql.Rows) error {
		w, err := scanWatch(rows)
		all = append(all, w)
		return err
	}, `SELECT `+watchColumns+` FROM watches ORDER BY name`)
	return all, err
}

// History gives a watch's entries, oldest first.
func (s *Service) History(ctx context.Context, name string) ([]Entry, error) {
	w, err := s.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	history := []Entry{}
	err = s.queue.DB.Each(ctx, func(rows *sql.Rows) error {
		var text []byte
		history = append(history, Entry{})
		if err := rows.Scan(&text); err != nil {
			return err
		}
		return json.Unmarshal(text, &history[len(history)-1])
	}, `SELECT entry FROM watches_history WHERE watch = $1 ORDER BY number`, w.Name)
	return history, err
}

// hasRoom refuses a name that is taken, and one watch too many.
func hasRoom(ctx context.Context, db querier, name string, replace bool) error {
	var others int
	var taken bool
	err := db.QueryRowContext(ctx, `SELECT count(*), EXISTS (SELECT 1 FROM watches WHERE name = $1) FROM watches WHERE name <> $1`, name).Scan(&others, &taken)
	switch {
	case err != nil:
		return err
	case taken && !replace:
		return refuse("name", "there is a watch named %s already: choose another name, or pass --replace", name).
			InForm("there is a watch named %s already: choose another name", name)
	case others >= maxWatches:
		return refuse("", "there are %d watches, which is the limit: remove one first", others)
	}
	return nil
}

// insert stores a new watch with its first check. Without one, that is due at once.
func (s *Service) insert(ctx context.Context, w *Watch, first *Check, replace bool) error {
	if first == nil {
		w.Next = w.Created
	} else {
		w.advance(first, byHand)
		first.Notice = nil // the person sees the result
	}
	return s.queue.DB.Tx(ctx, func(tx *sql.Tx) error {
		if err := hasRoom(ctx, tx, w.Name, replace); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO watches (name, `+watchColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (name) DO UPDATE SET spec = $2, source = $3, site = $4, created = $5, due = $6, state = $7`,
			w.Name, encode(w.Spec), w.source, w.Site, w.Created.UnixMilli(), w.Next.UnixMilli(), encode(w.State))
		if err != nil || first == nil {
			return err
		}
		return addToHistory(ctx, tx, w, first)
	})
}

func saveState(ctx context.Context, tx *sql.Tx, w *Watch) error {
	_, err := tx.ExecContext(ctx, `UPDATE watches SET state = $2, due = $3 WHERE name = $1`, w.Name, encode(w.State), w.Next.UnixMilli())
	return err
}

// addToHistory lengthens the last entry if the check found the same, and otherwise adds one and drops the oldest.
func addToHistory(ctx context.Context, tx *sql.Tx, w *Watch, check *Check) error {
	var number int64
	var text []byte
	var entry Entry
	err := tx.QueryRowContext(ctx, `SELECT number, entry FROM watches_history WHERE watch = $1 ORDER BY number DESC LIMIT 1`, w.Name).Scan(&number, &text)
	if err == nil {
		err = json.Unmarshal(text, &entry)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	sameResult := number > 0 && reflect.DeepEqual(entry.Values, check.Values) && (entry.Problem == "") == (check.Problem == "")
	if !sameResult || entry.Notice != nil && check.Notice != nil {
		number, entry = number+1, Entry{First: check.At, Values: check.Values}
	}
	entry.Last, entry.Checks, entry.Problem = check.At, entry.Checks+1, check.Problem
	entry.Notice, entry.Numbers = cmp.Or(check.Notice, entry.Notice), numbersOf(check.Values, w.Decimal)
	_, err = tx.ExecContext(ctx, `INSERT INTO watches_history VALUES ($1, $2, $3) ON CONFLICT (watch, number) DO UPDATE SET entry = $3`, w.Name, number, encode(entry))
	if err != nil || entry.Checks > 1 {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM watches_history WHERE watch = $1 AND number IN (
		SELECT number FROM (
			SELECT number, count(*) OVER newer AS entries, sum(octet_length(entry)) OVER newer AS bytes
			FROM watches_history WHERE watch = $1 WINDOW newer AS (ORDER BY number DESC)
		) AS sizes WHERE entries > $2 OR bytes > $3)`, w.Name, maxEntries, maxHistoryBytes)
	return err
}

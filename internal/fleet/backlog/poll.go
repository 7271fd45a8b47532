// Package backlog turns the labelled issues of a GitHub or Gitea repository into tasks, and comments on them.
package backlog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/importer"
	"github.com/errand/errand/internal/fleet/outbox"
	"github.com/errand/errand/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Schema is the record of the issues that have been seen.
var Schema = store.Schema{Owner: "backlog", Migrations: migrations}

// Origin begins that of each of the repository's tasks. The issue's number follows.
func (f *Forge) Origin() string { return fleet.Backlog + f.Name() + "#" }

type record struct {
	task    int64
	refusal string
}

// Poll makes a task of each issue that has none yet. A refused issue gets a comment, and is looked at again each time.
func (f *Forge) Poll(ctx context.Context, q *fleet.Queue, box *outbox.Outbox) error {
	issues, err := f.labelled(ctx)
	if err != nil {
		return err
	}
	seen, err := f.records(ctx, q.DB)
	if err != nil {
		return err
	}
	settle := func(i issue, task int64, message *outbox.Message) error {
		now := record{task: task}
		if message != nil {
			now.refusal = fmt.Sprintf("%.12x", sha256.Sum256([]byte(i.Body+message.Text)))
		}
		if now == seen[i.Number] {
			return nil
		}
		return q.DB.Tx(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `INSERT INTO backlog_issues VALUES ($1, $2, $3, $4)
				ON CONFLICT (repo, number) DO UPDATE SET task = $3, refusal = $4 WHERE backlog_issues.task = 0`, f.Name(), i.Number, task, now.refusal)
			if err != nil || message == nil {
				return err
			}
			return box.Put(ctx, tx, f.Name(), strconv.Itoa(i.Number), fmt.Sprint("refusal ", i.Number, now.refusal), *message)
		})
	}
	var specs []fleet.Spec
	var taken []issue
	canWrite := map[string]bool{}
	for _, i := range slices.DeleteFunc(issues, func(i issue) bool { return seen[i.Number].task != 0 }) {
		spec, malformed := importer.FromIssue(i.Body)
		distrust := f.admit(ctx, i, canWrite)
		if errors.Is(distrust, errUnasked) {
			err = errors.Join(err, distrust)
			break // the later issues keep their turn
		}
		if refusal := cmp.Or(distrust, malformed); refusal != nil {
			err = errors.Join(err, settle(i, 0, refused(refusal)))
			continue
		}
		// The key holds if the daemon dies between adding the task and recording the issue.
		spec.Origin = f.Origin() + strconv.Itoa(i.Number)
		spec.Key = cmp.Or(spec.Key, strings.TrimPrefix(spec.Origin, fleet.Backlog))
		specs, taken = append(specs, spec), append(taken, i)
	}
	if len(specs) == 0 {
		return err
	}
	added, addErr := q.AddMany(ctx, specs)
	for n, a := range added {
		switch {
		case a.Refused != nil:
			err = cmp.Or(err, settle(taken[n], 0, refused(a.Refused)))
		case a.Task.Origin != specs[n].Origin:
			err = cmp.Or(err, settle(taken[n], 0, refused(fmt.Errorf("the key %q is that of task %d, so this is not done again", specs[n].Key, a.Task.ID))))
		default:
			err = cmp.Or(err, settle(taken[n], a.Task.ID, nil))
		}
	}
	return cmp.Or(addErr, err)
}

func refused(reason error) *outbox.Message {
	return &outbox.Message{Kind: outbox.Refusal, Title: "errand can't take this as a task. Edit the issue, and it will look again.", Text: reason.Error()}
}

func (f *Forge) records(ctx context.Context, db *store.DB) (map[int]record, error) {
	seen := map[int]record{}
	err := db.Each(ctx, func(rows *sql.Rows) error {
		var number int
		var r record
		err := rows.Scan(&number, &r.task, &r.refusal)
		seen[number] = r
		return err
	}, `SELECT number, task, refusal FROM backlog_issues WHERE repo = $1`, f.Name())
	return seen, err
}

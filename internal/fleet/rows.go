package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/guard"
)

// millisColumn reads a column of milliseconds into a time.
type millisColumn struct{ into *time.Time }

func (s millisColumn) Scan(value any) error {
	millis, ok := value.(int64)
	*s.into = timeOf(millis)
	if !ok {
		return fmt.Errorf("%v is not a time", value)
	}
	return nil
}

// jsonColumn reads a column of JSON, which may be empty.
type jsonColumn struct{ into any }

func (e jsonColumn) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil || text.String == "" {
		return err
	}
	return json.Unmarshal([]byte(text.String), e.into)
}

func encode(value any) string {
	data, _ := json.Marshal(value) // only plain data comes here
	if string(data) == "null" {
		return ""
	}
	return string(data)
}

const selectTasks = `SELECT id, state, spec, allow, origin, site, parent, children, tries, reason, review, pending, approved, verdict, note, result,
	cost, millis, created, due, started, finished, pin, job, lane, attempt, failures FROM fleet_tasks `

func scanTask(rows *sql.Rows) (*Task, error) {
	t := &Task{}
	err := rows.Scan(&t.ID, &t.State, jsonColumn{&t.Spec}, jsonColumn{&t.Allow}, &t.Origin, &t.Site, &t.Parent, &t.Children, &t.Tries, &t.Reason, &t.Review,
		jsonColumn{&t.Pending}, jsonColumn{&t.Approved}, &t.Verdict, &t.Note, jsonColumn{&t.Result},
		&t.Cost, &t.Millis, millisColumn{&t.Created}, millisColumn{&t.Due}, millisColumn{&t.Started}, millisColumn{&t.Finished}, &t.pin, &t.job, &t.lane, &t.attempt, &t.failures)
	t.Spec.Origin = t.Origin
	t.StateID = StateID(t.State, t.Review, t.Verdict, t.Tries, t.Finished)
	if t.State == Review {
		asked := []any{t.ID, t.Tries, t.Review, t.Pending}
		if t.Review == NeedsAnswer {
			asked = append(asked, t.Reason, t.Note)
		}
		sum := sha256.Sum256([]byte(encode(asked)))
		t.ReviewID = hex.EncodeToString(sum[:4])
	}
	return t, err
}

func findTask(ctx context.Context, db querier, where string, value any) (*Task, error) {
	found, err := collect(ctx, db, scanTask, selectTasks+"WHERE "+where, value)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fmt.Errorf("task %.80s: %w", fmt.Sprint(value), ErrNotFound)
	}
	return found[0], nil
}

const byKey = "key = $1 AND key <> ''" // as the index has it

func (c *change) task(id int64) (*Task, error) { return findTask(c.ctx, c.tx, "id = $1", id) }

// Get gives a task.
func (q *Queue) Get(ctx context.Context, id int64) (*Task, error) {
	return findTask(ctx, q.DB, "id = $1", id)
}

// Find gives the task with an id or, failing that, with a key.
func (q *Queue) Find(ctx context.Context, idOrKey string) (*Task, error) {
	if id, err := strconv.ParseInt(idOrKey, 10, 64); err == nil {
		if t, err := q.Get(ctx, id); !errors.Is(err, ErrNotFound) {
			return t, err
		}
	}
	return findTask(ctx, q.DB, byKey, columnText(idOrKey))
}

// Show gives a task with its attempts and their journals.
func (q *Queue) Show(ctx context.Context, id int64) (*Detail, error) {
	t, err := q.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	attempts, err := collect(ctx, q.DB, func(rows *sql.Rows) (a Attempt, err error) {
		err = rows.Scan(&a.ID, &a.Number, &a.Slot, &a.DryRun, millisColumn{&a.Started}, millisColumn{&a.Finished}, &a.Outcome, &a.Reason, jsonColumn{&a.Usage})
		return a, err
	}, `SELECT id, number, slot, dry_run, started, finished, outcome, reason, usage FROM fleet_attempts WHERE task = $1 ORDER BY number`, id)
	for i := 0; i < len(attempts) && err == nil; i++ {
		attempts[i].Journal, err = collect(ctx, q.DB, func(rows *sql.Rows) (entry guard.Entry, err error) {
			err = rows.Scan(jsonColumn{&entry})
			return entry, err
		}, `SELECT entry FROM fleet_journal WHERE attempt = $1 ORDER BY id`, attempts[i].ID)
	}
	if err == nil && t.State == Queued {
		err = q.explainWait(ctx, t)
	}
	return &Detail{Task: t, Attempts: attempts}, err
}

// Filter chooses tasks. What is left zero doesn't narrow the choice.
type Filter struct {
	State  State
	Pool   string
	Parent int64
	// Text is a task's id, or a part of what it was asked to do, of its origin, its reason or its note.
	Text string
	// Brief leaves out results of more than 64 KB.
	Brief bool
	// After and Before are ids, for paging.
	After, Before int64
	// From and To bound the time of finishing; To is not included.
	From, To time.Time
	// Newest reverses the order, which is otherwise by id.
	Newest bool
	// Limit is 100 by default, and 1,000 at most.
	Limit int
}

// MaxListed is the greatest Limit.
const MaxListed = 1000

// List gives a page of tasks.
func (q *Queue) List(ctx context.Context, f Filter) ([]*Task, error) {
	if f.State != "" && !slices.Contains(States, f.State) {
		return nil, refuse("%.30q is not a state: write one of %v", f.State, States)
	}
	conditions, args := []string{"1 = 1"}, []any{}
	for _, c := range []struct {
		given bool
		sql   string
		value any
	}{
		{f.State != "", "state =", string(f.State)},
		{f.Pool != "", "pool =", columnText(f.Pool)},
		{f.Parent != 0, "parent > 0 AND parent =", f.Parent},
		{f.After != 0, "id >", f.After},
		{f.Before != 0, "id <", f.Before},
		{!f.From.IsZero(), "finished > 0 AND finished >=", millisOf(f.From)},
		{!f.To.IsZero(), "finished > 0 AND finished <", millisOf(f.To)},
	} {
		if c.given {
			args = append(args, c.value)
			conditions = append(conditions, fmt.Sprintf("%s $%d", c.sql, len(args)))
		}
	}
	if text := strings.TrimSpace(columnText(f.Text)); text != "" {
		id, _ := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64) // no task has the id 0
		asInJSON := encode(text)
		args = append(args, id, likePattern(text), likePattern(asInJSON[1:len(asInJSON)-1]))
		conditions = append(conditions, fmt.Sprintf(`(id = $%d OR lower(origin || ' ' || reason || ' ' || note) LIKE lower($%d) ESCAPE '!'
			OR lower(spec) LIKE lower($%d) ESCAPE '!')`, len(args)-2, len(args)-1, len(args)))
	}
	selection := selectTasks
	if f.Brief {
		selection = strings.Replace(selectTasks, " result,", ` CASE WHEN octet_length(result) < 65536 THEN result ELSE '' END,`, 1)
	}
	order := "id"
	if f.Newest {
		order = "id DESC"
	}
	limit := min(cmp.Or(max(f.Limit, 0), 100), MaxListed)
	return collect(ctx, q.DB, scanTask, fmt.Sprintf("%sWHERE %s ORDER BY %s LIMIT %d", selection, strings.Join(conditions, " AND "), order, limit), args...)
}

// likePattern fits whatever holds a text, under ESCAPE '!'.
func likePattern(text string) string {
	return "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(text) + "%"
}

// move is the one door through which a task changes. It keeps River's job, the counts, the events and the parent in step.
func (c *change) move(t *Task, to State) error {
	from := t.State
	t.State = to
	if to != Review {
		t.Review, t.Pending = "", nil
	}
	if !to.Final() {
		t.Finished = time.Time{}
	} else if !from.Final() {
		t.Finished = c.now
	}
	if to != Queued {
		t.Due = time.Time{}
	}
	if err := c.replaceJob(t); err != nil {
		return err
	}
	t.Reason, t.Note = columnText(t.Reason), columnText(t.Note)
	err := c.exec(`UPDATE fleet_tasks SET state = $2, job = $3, attempt = $4, tries = $5, failures = $6, review = $7, pending = $8, approved = $9, verdict = $10,
		note = $11, reason = $12, result = $13, cost = $14, millis = $15, due = $16, started = $17, finished = $18, lane = $19 WHERE id = $1`,
		t.ID, string(to), t.job, t.attempt, t.Tries, t.failures, string(t.Review), encode(t.Pending), encode(t.Approved), string(t.Verdict),
		t.Note, t.Reason, string(t.Result), t.Cost, t.Millis, millisOf(t.Due), millisOf(t.Started), millisOf(t.Finished), t.lane)
	if err != nil || from == to {
		return err
	}
	if t.Children == 0 {
		c.counts[[2]string{t.Pool, string(from)}]--
		c.counts[[2]string{t.Pool, string(to)}]++
	}
	if to.Final() || to == Review {
		kind := TaskFinished
		if to == Review {
			kind = TaskInReview
		}
		err = c.record(Event{Kind: kind, Task: t.ID, Pool: t.Pool, Site: t.Site, Text: strings.TrimSuffix(string(to)+": "+t.Reason, ": ")})
	}
	if err != nil || t.Parent == 0 {
		return err
	}
	return c.followChildren(t.Parent)
}

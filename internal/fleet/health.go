package fleet

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// Health is the state of one login in one slot.
type Health string

// Green was signed in at the last look. Yellow was not, once, or its site gave no answer. Red was not, twice running.
const (
	Green  Health = "green"
	Yellow Health = "yellow"
	Red    Health = "red"
)

const strikesToRed = 2

// Login is what is known of one login in one slot.
type Login struct {
	Slot    string    `json:"slot"`
	Name    string    `json:"name"`
	Pool    string    `json:"pool"`
	Site    string    `json:"site"`
	Health  Health    `json:"health" enum:"green,yellow,red"`
	Reason  string    `json:"reason,omitempty"`
	Checked time.Time `json:"checked"`
	Since   time.Time `json:"since"`

	strikes int
	alerted bool
}

// Usable reports whether the slot takes tasks that need the login.
func (l Login) Usable() bool { return l.Health != "" && l.strikes == 0 }

// Finding is what a look at a canary showed.
type Finding int

// The findings of a Probe.
const (
	SignedIn Finding = iota
	SignedOut
	Unreachable
)

// Probe is one slot's look at a canary.
type Probe struct {
	Slot, Pool, Login, Site string
	Finding                 Finding
	Reason                  string
}

func logins(ctx context.Context, db querier, where string, args ...any) ([]Login, error) {
	return collect(ctx, db, func(rows *sql.Rows) (l Login, err error) {
		err = rows.Scan(&l.Slot, &l.Name, &l.Pool, &l.Site, &l.Health, &l.Reason, millisColumn{&l.Checked}, millisColumn{&l.Since}, &l.strikes, &l.alerted)
		return l, err
	}, `SELECT slot, login, pool, site, health, reason, checked, since, strikes, alerted FROM fleet_logins `+where+` ORDER BY slot, login`, args...)
}

// RecordProbes applies a round of looks, and gives the logins as they then are, in the same order.
// A slot that loses its login raises one alert. Slots that never had it raise one between them, once a task needs it and no other slot has it.
func (q *Queue) RecordProbes(ctx context.Context, probes []Probe) ([]Login, error) {
	now := make([]Login, len(probes))
	err := q.change(ctx, func(c *change) (err error) {
		for _, finding := range []Finding{SignedIn, Unreachable, SignedOut} {
			for i, probe := range probes {
				if probe.Finding == finding && err == nil {
					now[i], err = c.recordProbe(probe)
				}
			}
		}
		return err
	})
	return now, err
}

func (c *change) recordProbe(p Probe) (Login, error) {
	all, err := logins(c.ctx, c.tx, "WHERE login = $1 AND pool = $2", p.Login, p.Pool)
	if err != nil {
		return Login{}, err
	}
	l := Login{Slot: p.Slot, Name: p.Login, Pool: p.Pool}
	if at := slices.IndexFunc(all, func(l Login) bool { return l.Slot == p.Slot }); at >= 0 {
		l = all[at]
	}
	was, event := l.Health, Event{Pool: p.Pool, Slot: p.Slot, Site: p.Site}
	l.Site, l.Reason, l.Checked = p.Site, columnText(p.Reason), c.now
	switch {
	case p.Finding == SignedIn:
		if l.alerted {
			event.Kind, event.Text = LoginRestored, fmt.Sprintf("%s is signed in to %s again", p.Slot, p.Login)
		}
		l.Health, l.strikes, l.alerted = Green, 0, false
	case was == Red:
	case was == "" && p.Finding == Unreachable:
		return l, nil // nothing is known yet
	case p.Finding == Unreachable:
		l.Health = Yellow
	case was == "":
		l.Health, l.strikes = Red, strikesToRed
	case l.strikes+1 < strikesToRed:
		l.Health, l.strikes = Yellow, l.strikes+1
	default:
		l.Health, l.strikes, l.alerted = Red, strikesToRed, true
		event.Kind, event.Text = LoginRed, fmt.Sprintf("%s has lost its login to %s (%s): sign it in from the console", p.Slot, p.Login, p.Reason)
	}
	if l.Health == Red && !l.alerted {
		l.Reason = "nobody has signed it in yet"
		if !slices.ContainsFunc(all, func(other Login) bool { return other.Health != Red || other.alerted }) {
			if err := c.row(`SELECT EXISTS (SELECT 1 FROM fleet_lanes WHERE pool = $1 AND login = $2)`, p.Pool, p.Login).Scan(&l.alerted); err != nil {
				return l, err
			}
		}
		if l.alerted {
			event.Kind, event.Text = LoginRed, fmt.Sprintf("no slot is signed in to %s yet, so its tasks wait: sign one in from the console", p.Login)
		}
	}
	if l.Health != was {
		l.Since = c.now
	}
	err = c.exec(`INSERT INTO fleet_logins VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (slot, login)
		DO UPDATE SET site = $4, health = $5, strikes = $6, reason = $7, alerted = $8, checked = $9, since = $10`,
		l.Slot, l.Name, l.Pool, l.Site, string(l.Health), l.strikes, l.Reason, l.alerted, millisOf(l.Checked), millisOf(l.Since))
	if err == nil && event.Kind != "" {
		err = c.record(event)
	}
	return l, err
}

// ForgetLogin drops what is known of a slot's login, whose canary has gone.
func (q *Queue) ForgetLogin(ctx context.Context, slot, login string) error {
	return q.change(ctx, func(c *change) error {
		return c.exec(`DELETE FROM fleet_logins WHERE slot = $1 AND login = $2`, slot, login)
	})
}

// Logins lists what is known of the logins of one worker's slots.
func (q *Queue) Logins(ctx context.Context, worker string) ([]Login, error) {
	return logins(ctx, q.DB, "WHERE substr(slot, 1, $2) = $1", worker+"/", len(worker)+1)
}

// explainWait gives a queued task the reason that only a person can remove, if it has one.
func (q *Queue) explainWait(ctx context.Context, t *Task) error {
	halts, err := q.Halts(ctx)
	if at := slices.IndexFunc(halts, func(h Halt) bool { return h.Site == t.Site }); at >= 0 {
		t.addReason(halts[at].String())
		return nil
	} else if err != nil || t.NeedsLogin() == "" {
		return err
	}
	held, err := logins(ctx, q.DB, "WHERE login = $1 AND pool = $2", t.Login, t.Pool)
	if len(held) > 0 && !slices.ContainsFunc(held, Login.Usable) {
		t.addReason(fmt.Sprintf("no slot is signed in to %s: sign one in from the console", t.Login))
	}
	return err
}

// addReason keeps what the last attempt said.
func (t *Task) addReason(reason string) {
	if t.Reason != "" {
		t.Reason += "; "
	}
	t.Reason += reason
}

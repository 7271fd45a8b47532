// Package watch is the daemon's part in the operator's day: it polls the backlogs, escalates, and has the outbox tell people.
// Any number of daemons may do so on one database. Each serves the destinations in its own settings.
package watch

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/backlog"
	"github.com/errand/errand/internal/fleet/outbox"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Schemas are the tables that a Watch and the reports need besides the fleet's.
var Schemas = []store.Schema{outbox.Schema, backlog.Schema, {Owner: "watch", Migrations: migrations}}

// pollsToEscalate is how many polls in a row must fail before a person hears of it.
const pollsToEscalate = 3

// Watch serves one daemon.
type Watch struct {
	q         *fleet.Queue
	box       *outbox.Outbox
	warn      func(string)
	audiences []*audience
	cancel    context.CancelFunc
	work      sync.WaitGroup
}

// audience is a destination, and what it wants to hear.
type audience struct {
	outbox.Destination
	topics []string
	// forge is set for a backlog, which hears only of its own tasks.
	forge    *backlog.Forge
	failures int // of polls, in a row
	// stuck is set once a person has heard that its letters fail. That alert is a letter too, and must not raise the next.
	stuck bool
}

// Start begins the work, which goes on until Stop, so that the results of a drain are told too.
func Start(ctx context.Context, q *fleet.Queue, warn func(string)) (*Watch, error) {
	w, err := newWatch(ctx, q, warn)
	if err == nil {
		ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
		w.run(ctx)
	}
	return w, err
}

// Stop returns when the work has ended. What has not been sent stays in the outbox.
func (w *Watch) Stop() {
	w.cancel()
	w.work.Wait()
}

// newWatch checks that every destination has its secret. One that is new hears of what happens from now on.
func newWatch(ctx context.Context, q *fleet.Queue, warn func(string)) (*Watch, error) {
	cfg := q.Config
	w := &Watch{q: q, warn: warn, box: &outbox.Outbox{DB: q.DB, Mask: masker(cfg), Now: time.Now}}
	for _, name := range slices.Sorted(maps.Keys(cfg.Backlogs)) {
		forge := &backlog.Forge{Backlog: cfg.Backlogs[name]}
		if forge.Token == "" {
			return nil, cfg.Errorf("backlogs."+name, "there is no token: set %s to one that may read and comment on issues", forge.TokenEnv)
		}
		gap := map[string]time.Duration{config.GitHub: time.Second}[forge.Service]
		w.audiences = append(w.audiences, &audience{Destination: outbox.Destination{Name: forge.Name(), Sender: forge, Gap: gap}, forge: forge})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels)) {
		notify := cfg.Channels[name]
		if notify.URL == "" {
			return nil, cfg.Errorf("notify."+name, "there is no address: set %s", notify.URLEnv)
		}
		to := outbox.Destination{Name: name, Sender: outbox.Chat{Service: notify.Service, URL: notify.URL}}
		if notify.Service != config.Webhook {
			to.Gap, to.Fold = time.Second, true
		}
		w.audiences = append(w.audiences, &audience{Destination: to, topics: notify.Send})
	}
	for _, a := range w.audiences {
		_, err := q.DB.ExecContext(ctx, `INSERT INTO watch_cursors VALUES ($1, (SELECT coalesce(max(id), 0) FROM fleet_events), $2) ON CONFLICT DO NOTHING`, a.Name, time.Now().UnixMilli())
		if err != nil {
			return nil, err
		}
	}
	return w, nil
}

// masker hides the secrets of the store and the environment, the providers' keys, and the tokens and addresses of the destinations.
func masker(cfg *config.Config) func(string) string {
	var keys *secret.Masker
	keys = keys.WithKeys(secret.Redacted, engine.Keys(cfg)...)
	for _, b := range cfg.Backlogs {
		keys = keys.WithKeys(secret.Redacted, b.Token)
	}
	for _, n := range cfg.Channels {
		keys = keys.WithAddress(n.URL)
	}
	if endpoint, err := cfg.Home.Endpoint(); err == nil {
		keys = keys.WithKeys(secret.Redacted, endpoint.Token)
	}
	vault := engine.OpenVault(cfg)
	return func(text string) string { return keys.Mask(vault.Mask(text)) }
}

// run works until the context ends. A fault is told to warn and tried again, so that an outage of the database loses nothing.
func (w *Watch) run(ctx context.Context) {
	repeat := func(every time.Duration, work func(context.Context) error) {
		w.work.Go(func() {
			for said := ""; ctx.Err() == nil; {
				if err := work(ctx); err == nil {
					said = ""
				} else if text := secret.Redact(w.box.Mask(err.Error())); ctx.Err() == nil && text != said {
					said = text
					w.warn(text)
				}
				delay.Sleep(ctx, every)
			}
		})
	}
	patience := w.q.Config.Reports.Unacknowledged.Duration
	repeat(min(patience, time.Minute), func(ctx context.Context) error { return w.q.EscalateFailures(ctx, patience) })
	repeat(time.Hour, w.box.Prune)
	for _, a := range w.audiences {
		repeat(time.Second, func(ctx context.Context) error { return w.tell(ctx, a) })
		if a.forge != nil {
			repeat(min(a.forge.Every.Duration, 5*time.Second), func(ctx context.Context) error { return w.poll(ctx, a) })
		}
	}
}

func (w *Watch) poll(ctx context.Context, a *audience) error {
	turn := "poll " + a.Name + " " + a.forge.Label
	if mine, err := w.box.Turn(ctx, turn, a.forge.Every.Duration); !mine {
		return err
	}
	err := a.forge.Poll(ctx, w.q, w.box)
	if err == nil {
		a.failures = 0
		return nil
	}
	failure, refused := errors.AsType[*outbox.Failure](err)
	if refused && failure.Wait > 0 {
		return w.box.Rest(ctx, turn, max(failure.Wait, a.forge.Every.Duration))
	}
	if refused && failure.Status < 500 {
		err = fmt.Errorf("%w; check its repo, and that %s may read it", err, a.forge.TokenEnv)
	}
	err = fmt.Errorf("the backlog %s can't be taken in: %w", a.Name, err)
	if a.failures++; a.failures == pollsToEscalate {
		return w.escalate(ctx, err)
	}
	return err
}

func (w *Watch) escalate(ctx context.Context, fault error) error {
	return errors.Join(fault, w.q.ReportError(ctx, "", secret.Redact(w.box.Mask(fault.Error()))))
}

// tell writes the letters that are due to one destination, and sends as many as it will take now.
func (w *Watch) tell(ctx context.Context, a *audience) error {
	const mostAtOnce = 100 // then the events are looked at again, for an escalation that must go first
	for {
		if err := w.compose(ctx, a); err != nil {
			return err
		}
		for range mostAtOnce {
			sent, err := w.box.Deliver(ctx, a.Destination)
			if errors.As(err, &outbox.Stuck{}) && !a.stuck {
				a.stuck = true
				return w.escalate(ctx, err)
			} else if !sent || err != nil {
				return err
			}
			a.stuck = false
		}
	}
}

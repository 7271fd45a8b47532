// Package notify is how a daemon talks to people: it turns the fleet's events into messages, sends those, and polls the backlogs that it answers.
// Any number of daemons may do so on one database. Each serves the destinations in its own settings.
package notify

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

// Schemas are the tables that a Notifier and the reports need besides the fleet's. Stored databases know its own by the name watch.
var Schemas = []store.Schema{outbox.Schema, backlog.Schema, {Owner: "watch", Migrations: migrations}}

// pollsToEscalate is how many polls in a row must fail before a person hears of it.
const pollsToEscalate = 3

// Notifier serves one daemon.
type Notifier struct {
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
func Start(ctx context.Context, q *fleet.Queue, warn func(string)) (*Notifier, error) {
	n, err := newNotifier(ctx, q, warn)
	if err == nil {
		ctx, n.cancel = context.WithCancel(context.WithoutCancel(ctx))
		n.run(ctx)
	}
	return n, err
}

// Stop returns when the work has ended. What has not been sent stays in the outbox.
func (n *Notifier) Stop() {
	n.cancel()
	n.work.Wait()
}

// newNotifier checks that every destination has its secret. One that is new hears of what happens from now on.
func newNotifier(ctx context.Context, q *fleet.Queue, warn func(string)) (*Notifier, error) {
	cfg := q.Config
	n := &Notifier{q: q, warn: warn, box: Outbox(q)}
	for _, name := range slices.Sorted(maps.Keys(cfg.Backlogs)) {
		forge := &backlog.Forge{Backlog: cfg.Backlogs[name]}
		if forge.Token == "" {
			return nil, cfg.Errorf("backlogs."+name, "there is no token: set %s to one that may read and comment on issues", forge.TokenEnv)
		}
		gap := map[string]time.Duration{config.GitHub: time.Second}[forge.Service]
		n.audiences = append(n.audiences, &audience{Destination: outbox.Destination{Name: forge.Name(), Sender: forge, Gap: gap}, forge: forge})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels)) {
		to, err := Channel(cfg, name)
		if err != nil {
			return nil, err
		}
		n.audiences = append(n.audiences, &audience{Destination: to, topics: cfg.Channels[name].Send})
	}
	for _, a := range n.audiences {
		_, err := q.DB.ExecContext(ctx, `INSERT INTO watch_cursors VALUES ($1, (SELECT coalesce(max(id), 0) FROM fleet_events), $2) ON CONFLICT DO NOTHING`, a.Name, time.Now().UnixMilli())
		if err != nil {
			return nil, err
		}
	}
	return n, nil
}

// Channel gives the destination of a [notify.NAME] section.
func Channel(cfg *config.Config, name string) (outbox.Destination, error) {
	channel := cfg.Channels[name]
	if channel.URL == "" {
		return outbox.Destination{}, cfg.Errorf("notify."+name, "there is no address: set %s", channel.URLEnv)
	}
	to := outbox.Destination{Name: name, Sender: outbox.Chat{Service: channel.Service, URL: channel.URL}}
	if channel.Service != config.Webhook {
		to.Gap, to.Fold = time.Second, true
	}
	return to, nil
}

// Outbox gives the queue's outbox, which masks the secrets that its settings know.
func Outbox(q *fleet.Queue) *outbox.Outbox {
	return &outbox.Outbox{DB: q.DB, Mask: masker(q.Config), Now: time.Now}
}

// masker hides the secrets of the store and the environment, the providers' keys, and the tokens and addresses of the destinations.
func masker(cfg *config.Config) func(string) string {
	var keys *secret.Masker
	keys = keys.WithKeys(secret.Redacted, engine.Keys(cfg)...)
	for _, b := range cfg.Backlogs {
		keys = keys.WithKeys(secret.Redacted, b.Token)
	}
	for _, channel := range cfg.Channels {
		keys = keys.WithAddress(channel.URL)
	}
	if endpoint, err := cfg.Home.Endpoint(); err == nil {
		keys = keys.WithKeys(secret.Redacted, endpoint.Token)
	}
	vault := engine.OpenVault(cfg)
	return func(text string) string { return keys.Mask(vault.Mask(text)) }
}

// run works until the context ends. A fault is told to warn and tried again, so that an outage of the database loses nothing.
func (n *Notifier) run(ctx context.Context) {
	repeat := func(every time.Duration, work func(context.Context) error) {
		n.work.Go(func() {
			for said := ""; ctx.Err() == nil; {
				if err := work(ctx); err == nil {
					said = ""
				} else if text := secret.Redact(n.box.Mask(err.Error())); ctx.Err() == nil && text != said {
					said = text
					n.warn(text)
				}
				delay.Sleep(ctx, every)
			}
		})
	}
	patience := n.q.Config.Reports.Unacknowledged.Duration
	repeat(min(patience, time.Minute), func(ctx context.Context) error { return n.q.EscalateFailures(ctx, patience) })
	repeat(time.Hour, n.box.Prune)
	for _, a := range n.audiences {
		repeat(time.Second, func(ctx context.Context) error { return n.tell(ctx, a) })
		if a.forge != nil {
			repeat(min(a.forge.Every.Duration, 5*time.Second), func(ctx context.Context) error { return n.poll(ctx, a) })
		}
	}
}

func (n *Notifier) poll(ctx context.Context, a *audience) error {
	turn := "poll " + a.Name + " " + a.forge.Label
	if mine, err := n.box.Turn(ctx, turn, a.forge.Every.Duration); !mine {
		return err
	}
	err := a.forge.Poll(ctx, n.q, n.box)
	if err == nil {
		a.failures = 0
		return nil
	}
	failure, refused := errors.AsType[*outbox.Failure](err)
	if refused && failure.Wait > 0 {
		return n.box.Rest(ctx, turn, max(failure.Wait, a.forge.Every.Duration))
	}
	if refused && failure.Status < 500 {
		err = fmt.Errorf("%w; check its repo, and that %s may read it", err, a.forge.TokenEnv)
	}
	err = fmt.Errorf("the backlog %s can't be taken in: %w", a.Name, err)
	if a.failures++; a.failures == pollsToEscalate {
		return n.escalate(ctx, err)
	}
	return err
}

func (n *Notifier) escalate(ctx context.Context, fault error) error {
	return errors.Join(fault, n.q.ReportError(ctx, "", secret.Redact(n.box.Mask(fault.Error()))))
}

// tell writes the letters that are due to one destination, and sends as many as it will take now.
func (n *Notifier) tell(ctx context.Context, a *audience) error {
	const maxAtOnce = 100 // then the events are looked at again, for an escalation that must go first
	for {
		if err := n.compose(ctx, a); err != nil {
			return err
		}
		for range maxAtOnce {
			sent, err := n.box.Deliver(ctx, a.Destination)
			if errors.As(err, &outbox.Stuck{}) && !a.stuck {
				a.stuck = true
				return n.escalate(ctx, err)
			} else if !sent || err != nil {
				return err
			}
			a.stuck = false
		}
	}
}

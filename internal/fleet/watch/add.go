package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
)

// The limits of watches.
const (
	maxWatches = 200
	maxSpec    = 16 << 10 // bytes of JSON
	minEvery   = time.Second
	maxEvery   = 366 * 24 * time.Hour
)

const (
	// onlyValue names what a watch without a procedure reads.
	onlyValue = "value"
	// collectedRows names what a procedure's collect steps gather.
	collectedRows = "collected"
)

// AddOptions say how a watch is added. They are not kept.
type AddOptions struct {
	// Replace lets it take the place of one with the same name, whose history stays.
	Replace bool
	// NoCheck leaves out the first check, whose failure would refuse the watch.
	NoCheck bool
	// Local lets the procedure be a file, for a person at this machine's command line.
	Local bool
	// Admit, if set, is asked about each address that the watch would open.
	Admit func(ctx context.Context, address string) error
}

// Added is a new watch and its first check, of which nobody is notified.
type Added struct {
	Watch *Watch `json:"watch"`
	Check *Check `json:"check,omitempty"`
	// Notifies names where its notices will go.
	Notifies []string `json:"notifies"`
	// Served says whether a daemon is running that will check it.
	Served bool `json:"served"`
}

func refuse(field, format string, args ...any) *fleet.Refusal {
	return &fleet.Refusal{Field: field, Reason: fmt.Sprintf(format, args...)}
}

// Add checks a spec, tries it on the page, and keeps it. One that can't work gets a *fleet.Refusal.
func (s *Service) Add(ctx context.Context, spec Spec, options AddOptions) (*Added, error) {
	cfg, err := s.queue.Config.Reload()
	if err != nil {
		return nil, err
	}
	w := &Watch{Spec: spec, Created: now()}
	if err := cmp.Or(w.checkFields(cfg), w.checkSchedule()); err != nil {
		return nil, err
	}
	if err := hasRoom(ctx, s.queue.DB, w.Name, options.Replace); err != nil {
		return nil, err
	}
	if err := s.pinProcedure(ctx, cfg, w, options); err != nil {
		return nil, err
	}
	added := &Added{Watch: w}
	if !options.NoCheck {
		if added.Check, err = s.firstCheck(ctx, cfg, w); err != nil {
			return nil, err
		}
	}
	if err := s.insert(ctx, w, added.Check, options.Replace); err != nil {
		return nil, err
	}
	added.Notifies = w.recipients(cfg)
	added.Served, err = s.queue.HasWorker(ctx)
	return added, err
}

// firstCheck reads the page, and refuses a watch that would be broken from the start.
func (s *Service) firstCheck(ctx context.Context, cfg *config.Config, w *Watch) (*Check, error) {
	if err := s.refuseHalted(ctx, w); err != nil {
		return nil, err
	}
	check, err := s.run(ctx, cfg, w)
	if refusal, ok := errors.AsType[*fleet.Refusal](err); ok {
		form := cmp.Or(refusal.FormReason, refusal.Reason)
		return nil, refuse(refusal.Field, "the watch was not added, since its first check failed: %s", refusal.Reason).InForm("%s", form)
	}
	return check, err
}

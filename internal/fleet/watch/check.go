package watch

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/textutil"
)

// retryAfter is how soon a scheduled check is tried again after a first failure, of which nobody is told.
const retryAfter = 30 * time.Second

// trigger is why a check is made.
type trigger int

const (
	byHand trigger = iota
	bySchedule
)

// Check runs a watch now, and sends its notices before it returns. A page that can't be read is a Problem in the result, not an error.
func (s *Service) Check(ctx context.Context, name string) (*Check, error) {
	w, err := s.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := s.refuseHalted(ctx, w); err != nil {
		return nil, err
	}
	return s.check(ctx, w, byHand)
}

func (s *Service) refuseHalted(ctx context.Context, w *Watch) error {
	halts, err := s.queue.Halts(ctx)
	if at := slices.IndexFunc(halts, func(h fleet.Halt) bool { return h.Site == w.Site }); at >= 0 {
		return refuse("", "%s", halts[at]).InForm("%s is halted: %s. Resume it on the Fleet page", w.Site, halts[at].Reason)
	}
	return err
}

func (s *Service) check(ctx context.Context, w *Watch, why trigger) (*Check, error) {
	cfg, err := s.queue.Config.Reload()
	if err != nil {
		return nil, err
	}
	check, _ := s.run(ctx, cfg, w) // the check has the problem
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err := s.record(ctx, cfg, w, check, why); err != nil {
		return nil, err
	}
	if check.Notice != nil && slices.Contains(check.Notice.To, Desktop) {
		if err := s.show(check.Notice.Title, check.Notice.Text); err != nil {
			check.Warnings = append(check.Warnings, "the desktop could not be notified: "+err.Error())
		}
	}
	if why == byHand { // there may be no daemon to send them
		check.Warnings = append(check.Warnings, s.deliver(ctx, cfg, w.recipients(cfg))...)
	}
	return check, nil
}

// run reads the page and tests the condition. It always gives a check. The error is that check's problem, as a *fleet.Refusal.
func (s *Service) run(ctx context.Context, cfg *config.Config, w *Watch) (*Check, error) {
	check := &Check{Name: w.Name, At: now()}
	values, err := s.read(ctx, cfg, w)
	if err == nil {
		check.Values = values
		err = w.test(check)
	}
	if err == nil {
		return check, nil
	}
	refusal, ok := errors.AsType[*fleet.Refusal](err)
	if !ok {
		refusal = refuse("", "%v", err)
	}
	problem := cmp.Or(refusal.FormReason, refusal.Reason) // it is read in the console and in chat channels too
	check.Problem = textutil.OneLine(engine.OpenVault(cfg).Mask(problem), 1000)
	return check, refusal
}

func (w *Watch) test(check *Check) error {
	if w.When == nil {
		return nil
	}
	met, doubt, err := w.When.holds(check.Values, w.Decimal)
	if err != nil {
		return err
	}
	check.Met = &met
	if doubt != "" {
		check.Warnings = append(check.Warnings, doubt)
	}
	return nil
}

// record compares a check with the stored state, and keeps it, its line of history and its messages in one transaction.
// So however many processes check at once, one change gives one notice.
func (s *Service) record(ctx context.Context, cfg *config.Config, checked *Watch, check *Check, why trigger) error {
	box := notify.Outbox(s.queue)
	return s.queue.DB.Tx(ctx, func(tx *sql.Tx) error {
		w, err := lockWatch(ctx, tx, checked.Name)
		if err != nil {
			return err
		} else if !w.Created.Equal(checked.Created) {
			return refuse("", "the watch %s was replaced during the check", w.Name)
		}
		if why == bySchedule {
			if w.Next, err = w.dueAfter(check); err != nil {
				return err
			}
		}
		if check.At.Before(w.Checked) { // a later check was quicker, and this one would undo its news
			check.Previous, check.Changed = checked.Values, check.differsFrom(checked.Values)
			return saveState(ctx, tx, w)
		}
		if w.advance(check, why); check.Notice != nil {
			check.Notice.To = w.recipients(cfg)
			if err := post(ctx, tx, box, cfg, check); err != nil {
				return fmt.Errorf("keeping the notice: %w", err)
			}
		}
		if err := saveState(ctx, tx, w); err != nil {
			return err
		}
		return addToHistory(ctx, tx, w, check)
	})
}

// dueAfter is the time of the scheduled check that follows one.
func (w *Watch) dueAfter(check *Check) (time.Time, error) {
	next, err := fleet.NextTime(w.schedule(), now())
	if retry := now().Add(retryAfter); check.Values == nil && w.Problem == "" && retry.Before(next) {
		next = retry
	}
	return next, err
}

func (c *Check) differsFrom(previous Values) bool {
	return c.Values != nil && previous != nil && !reflect.DeepEqual(c.Values, previous)
}

// advance moves the watch's state on by a check, and fills in what that check found: the change, and the notice if one is due.
func (w *Watch) advance(check *Check, why trigger) {
	was := w.State
	check.Previous, check.Changed = was.Values, check.differsFrom(was.Values)
	w.Checked, w.Problem = check.At, check.Problem
	if check.Values != nil {
		w.Values, w.Met = check.Values, check.Met != nil && *check.Met
	}
	if check.Changed {
		w.LastChange = check.At
	}
	// One failure to load a page is no news: a laptop may just have woken up.
	mayPass := why == bySchedule && check.Values == nil && was.Problem == ""
	w.Broken = check.Problem != "" && !mayPass
	switch {
	case w.Broken && !was.Broken:
		check.Notice = w.brokenNotice(check)
	case check.Problem != "":
	case w.When != nil && w.Met && !was.Met:
		check.Notice = w.metNotice(check)
	case w.When == nil && check.Changed:
		check.Notice = w.changedNotice(check)
	}
}

package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

const (
	usualWait   = 15 * time.Second
	longestWait = 2 * time.Minute
	waitGap     = 100 * time.Millisecond
)

// Wait is what to wait for. All that is set must hold. With nothing else set, Time is the wait; otherwise its limit.
type Wait struct {
	Text, TextGone string
	Target         string
	URL            string // a part of the address; * stands for anything
	Time           time.Duration
}

func (w Wait) String() string {
	var parts []string
	for _, part := range [][2]string{{"%s", w.Text}, {"%s to go", w.TextGone}, {"the element %s", w.Target}, {"the address %s", w.URL}} {
		if part[1] != "" {
			parts = append(parts, fmt.Sprintf(part[0], snapshot.Quote(snapshot.Shorten(part[1], 80))))
		}
	}
	return strings.Join(parts, " and ")
}

// Wait waits for a condition or a time, and reports what has changed since the last result.
func (s *Session) Wait(ctx context.Context, w Wait) *Result {
	what, limit := w.String(), w.Time
	timed := what == ""
	if timed {
		what = w.Time.String()
	} else if limit == 0 {
		limit = usualWait
	}
	return s.run(ctx, evidence.Wait, "wait for "+what, func(a *action) error {
		if limit <= 0 || limit > longestWait {
			return fmt.Errorf("give a text to wait for, or a time of up to %v", longestWait)
		}
		if a.tab.shown != nil {
			a.before = a.tab.shown // all since then is what was waited for
		}
		a.sent, a.waiting, a.advice = true, true, "The page is as it was."
		deadline := time.Now().Add(limit)
		for {
			if met, err := a.tab.holds(ctx, w); err != nil || met && !timed {
				a.advice = "That holds already."
				return err
			}
			if time.Now().After(deadline) {
				if timed {
					return nil
				}
				return fmt.Errorf("waited %v for %s in vain", limit, what)
			}
			if err := a.tab.pause(ctx, nil, min(waitGap, time.Until(deadline))); err != nil {
				return err
			}
			if !timed {
				if _, err := a.tab.look(ctx, false); err != nil {
					return err
				}
			}
		}
	})
}

func (t *tab) holds(ctx context.Context, w Wait) (bool, error) {
	page := t.page
	if w.Text+w.TextGone != "" {
		prose := page.Prose(func(*snapshot.Line) bool { return false })
		if selector.Like(w.Text).Fit(prose) == 0 || w.TextGone != "" && selector.Like(w.TextGone).Fit(prose) > 0 {
			return false, nil
		}
	}
	rest := page.URL
	for part := range strings.SplitSeq(w.URL, "*") {
		_, after, found := strings.Cut(rest, part)
		if rest = after; !found {
			return false, nil
		}
	}
	if w.Target == "" {
		return true, nil
	}
	if ref, isRef := refIn(w.Target); isRef {
		return page.Ref(ref) != nil, nil
	}
	nodes, err := t.locateAll(ctx, w.Target)
	if errors.Is(err, errPageLeft) {
		err = nil
	}
	return len(nodes) > 0 && nodes[0].Rendered(), err
}

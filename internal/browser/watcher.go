package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// Watcher follows the calls made under a context, so that they can be recorded or replayed. Every function may be nil.
// They run during the session's turn, and must not call the session.
type Watcher struct {
	// Find replaces the search for an action's target. While it gives ErrNotYet, it is asked again with a new look.
	Find func(target string, view Look) (*snapshot.Node, error)
	// Aimed is told of each target that an action found, with all the text that it held if it is an editor.
	Aimed func(page *snapshot.Page, n *snapshot.Node, held string)
	// Done is told of each call's end.
	Done func(Aftermath)
}

// ErrNotYet is how a Watcher's Find asks for another look.
var ErrNotYet = errors.New("the target is not there yet")

// Look is the page as it is, with the means to run a selector on it.
type Look struct {
	Page  *snapshot.Page
	Query func(selector string) ([]*snapshot.Node, error)
}

// Aftermath is what a call left behind. Unlike the result's, its texts are not masked.
type Aftermath struct {
	Result *Result
	// Page is nil if it could not be looked at.
	Page *snapshot.Page
	// Sent means that input, or a navigation, reached the browser.
	Sent bool
	// Status is the HTTP status of the page's document.
	Status int
	// Dialog is the message of the dialog that is open, if Asks is set.
	Dialog string
	Asks   bool
	Writes []SentWrite
}

// SentWrite is a request by which an action tried to alter something.
type SentWrite struct {
	Method, URL string
	Fate        Write
	// Status is 0 if no answer came.
	Status int
}

type watcherKey struct{}

// WithWatcher has w follow the calls that are made with the returned context.
func WithWatcher(ctx context.Context, w *Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, w)
}

func (a *action) watcher() *Watcher {
	if w, _ := a.ctx.Value(watcherKey{}).(*Watcher); w != nil {
		return w
	}
	return &Watcher{}
}

func (a *action) view() Look {
	return Look{Page: a.tab.page, Query: func(target string) ([]*snapshot.Node, error) { return a.tab.locateAll(a.ctx, target) }}
}

// pick is locate, under the watcher's eye.
func (a *action) pick(target string) (n *snapshot.Node, err error) {
	w := a.watcher()
	if w.Find == nil {
		n, err = a.locate(target)
	} else {
		err = a.lookUntil(func(view Look) (err error) {
			n, err = w.Find(target, view)
			return err
		})
	}
	if err == nil && w.Aimed != nil {
		held := ""
		if n.Tag == "textarea" || n.IsCodeEditor() {
			held, _ = a.textOf(n) // without it, the whole new text is recorded
		}
		w.Aimed(a.tab.page, n, held)
	}
	return n, err
}

func (a *action) textOf(n *snapshot.Node) (string, error) {
	e, err := a.hold(n)
	if err != nil {
		return "", err
	}
	return e.text()
}

func (a *action) lookUntil(try func(Look) error) error {
	for gap := pollGap; ; gap = min(2*gap, 250*time.Millisecond) {
		if err := try(a.view()); !errors.Is(err, ErrNotYet) {
			return err
		}
		if err := a.tab.pause(a.ctx, nil, gap); err != nil {
			return err
		}
		if err := a.refresh(); err != nil {
			return err
		}
	}
}

// Study gives the page to try, and again for as long as that returns ErrNotYet. text gives all that a field or an editor holds.
// The first look is the latest one, if the page has not changed since.
func (s *Session) Study(ctx context.Context, try func(view Look, text func(*snapshot.Node) (string, error)) error) *Result {
	return s.run(ctx, evidence.Look, "look at the page", func(a *action) error {
		status, err := a.askFrames("poll(false)")
		if err != nil && !errors.Is(err, errPageLeft) {
			return err
		}
		stale := err != nil || status.Dirty || a.tab.page == nil
		if a.tab.locked(func() { stale = stale || a.tab.framesChanged }); stale {
			if err := a.refresh(); err != nil {
				return err
			}
		}
		return a.lookUntil(func(view Look) error { return try(view, a.textOf) })
	})
}

// Unentered is a page's text without what the session itself has typed into its fields. It is for use within Study.
func (s *Session) Unentered(page *snapshot.Page) string { return page.Prose(s.entered.wrote) }

// tellWatcher ends a call.
func (a *action) tellWatcher() {
	a.formCheck().Done(a.result.Err == nil)
	w := a.watcher()
	if w.Done == nil {
		return
	}
	after := Aftermath{Result: a.result, Sent: a.sent}
	if t := a.tab; t != nil {
		if a.result.Page != nil {
			after.Page = t.page
		}
		t.locked(func() {
			if t.main.response != nil {
				after.Status = t.main.response.status
			}
			if holder := a.tabWithDialog(); holder != nil {
				after.Dialog, after.Asks = holder.dialog.Message, true
			}
			if a.sent && a.result.Write != NoWrite {
				after.Writes = a.sentWrites()
			}
		})
	}
	w.Done(after)
}

// sentWrites lists the action's own. The caller holds the lock.
func (a *action) sentWrites() (writes []SentWrite) {
	committed := a.tab.activity.committed
	for _, r := range a.requests() {
		onArrival := r.kind != "Document" && !committed.IsZero() && r.began.After(committed)
		if write := (SentWrite{r.method, r.url, r.fate(), r.status}); r.isWrite() && r.isData() && !r.isAnalytics() && !onArrival && !slices.Contains(writes, write) {
			writes = append(writes, write)
		}
	}
	return writes
}

package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
)

// An approval holds for one action on one page. While the person is asked, the action watches the page,
// and withdraws its question once that no longer says what would happen.

const (
	// recheckTime is how often the page is compared with an open question. It is compared once more after the answer.
	recheckTime = 400 * time.Millisecond
	// maxRewordings is how often in a row changing text withdraws the same question. After that it is taken for a clock or a ticker.
	maxRewordings = 2
)

// The reasons to withdraw a question.
var (
	takenOver   = &guard.Withdrawn{Reason: "the browser was taken over"}
	pageChanged = &guard.Withdrawn{Reason: "the page changed"}
	tabClosed   = &guard.Withdrawn{Reason: "the tab was closed", Final: true}
)

// rewording counts how often in a row the text around one action's target has changed under a question.
type rewording struct {
	summary string
	times   int
}

// permit asks whether input may go to a document. find gives the target, or nil, as the latest look has it.
// If a person is asked, the page is looked at again, so the caller's nodes are then out of date.
func (a *action) permit(d *snapshot.Document, find func() *snapshot.Node) error {
	if d.IsChallenge() {
		a.result.Wall = snapshot.Captcha
		return &refusal{err: errors.New(wallMessages[snapshot.Captcha])}
	}
	a.announce()
	address, n := d.Address(), find()
	if a.isTrusted(address) || a.isApproved(address, a.result.Action) || n != nil && a.isApproved(address, n.Describe(), a.aimedAt) {
		return nil
	}
	intent, covers := a.intentOf(d, n)
	asked := a.bindingOf(intent, n)
	err := a.awaitApproval(a.tab, address, intent, func(thorough bool) error {
		if err := a.lookAnew(thorough); err != nil {
			return err
		}
		return a.compare(asked, d, find)
	})
	if err != nil {
		return err
	}
	a.rewording = rewording{}
	for _, covered := range append(covers, a.result.Action) {
		a.approved[intercept.Origin(address)+" "+covered] = true
	}
	return nil
}

// noTarget is permit's find for input that goes to a document as a whole.
func noTarget() *snapshot.Node { return nil }

func (a *action) isTrusted(address string) bool {
	return a.options.Act == nil || a.options.Trusts != nil && a.options.Trusts(address)
}

// isApproved reports whether an earlier question of this action has listed a part of it, under any of its names.
func (a *action) isApproved(address string, names ...string) bool {
	for _, name := range names {
		if a.approved[intercept.Origin(address)+" "+name] {
			return true
		}
	}
	return false
}

// binding is what must stay the same for an approval to hold.
type binding struct {
	page    *snapshot.Page
	summary string
	// action is the target with all that the person was shown, but for the text around it.
	action string
	// text is that of the target's row and, for a click, of its form or dialog, where a price or a recipient may stand.
	text   string
	within string
}

func (a *action) bindingOf(intent *guard.Intent, n *snapshot.Node) binding {
	b := binding{page: a.tab.page, summary: intent.Summary, within: intent.Within, text: intent.Within}
	b.action = fmt.Sprintf("%q %q %q %q", intent.Page, intent.Summary, intent.Values, intent.Form)
	if n == nil {
		return b
	}
	if n.Line != nil {
		b.action += n.Line.Ref
	}
	if a.activates() {
		saysMore := func(at *snapshot.Node) bool { return at.Text() != n.Text() }
		if holder := cmp.Or(n.Form(), n.Closest(isDialog), rowOf(n), n.Closest(saysMore)); holder != nil {
			b.text += holder.Text()
		}
	}
	return b
}

// compare gives pageChanged unless the latest look still bears a question out.
func (a *action) compare(asked binding, d *snapshot.Document, find func() *snapshot.Node) error {
	page := a.tab.page
	if !page.SameDocument(asked.page) || page.URL != asked.page.URL {
		return pageChanged
	}
	var current *snapshot.Document
	for _, candidate := range page.Documents() {
		if candidate.Root().Key() == d.Root().Key() {
			current = candidate
		}
	}
	if current == nil {
		return pageChanged
	}
	n := find()
	intent, _ := a.intentOf(current, n)
	now := a.bindingOf(intent, n)
	if a.rewording.summary != asked.summary {
		a.rewording = rewording{summary: asked.summary}
	}
	switch {
	case now.action != asked.action || withoutDigits(now.within) != withoutDigits(asked.within):
		return pageChanged
	case now.text != asked.text && a.rewording.times < maxRewordings:
		a.rewording.times++
		return pageChanged
	}
	return nil
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

// lookAnew brings the latest look up to date. Unless it is thorough, it believes a page that says it has not changed.
func (a *action) lookAnew(thorough bool) error {
	looked := a.tab.page
	if !a.sent {
		if err := a.begin(); err != nil {
			return err
		}
	}
	if thorough && a.tab.page == looked {
		return a.refresh()
	}
	return nil
}

// awaitApproval returns nil once an action is approved, the agent has control, and check finds the page unchanged.
func (a *action) awaitApproval(t *tab, address string, intent *guard.Intent, check func(thorough bool) error) error {
	for {
		handled := a.Handled()
		answer := a.askOnce(t, address, intent, check)
		if answer != nil && !errors.Is(answer, takenOver) {
			return a.notApproved(answer)
		}
		if err := a.yieldControl(); err != nil {
			return err
		}
		if a.Handled() != handled {
			a.TakeHandled()
			return a.notApproved(takenOver)
		}
		if err := t.whyStale(check, true); err != nil {
			return a.notApproved(err)
		}
		if answer == nil {
			return nil
		}
		// The person took over and only looked, so the same question is put again.
	}
}

// yieldControl waits while the session is paused or a person has it. It lets go of the session's lock for that time,
// since recording the person needs it, so the page must be looked at again afterwards.
func (a *action) yieldControl() error {
	a.AwaitControl(a.ctx, func(ctx context.Context) (over func()) {
		resume := func() {}
		if a.options.Waiting != nil {
			resume = a.options.Waiting(ctx)
		}
		a.callMu.unlock()
		return func() {
			a.callMu.lock()
			resume()
		}
	})
	if a.instance != a.tab.instance || a.ctx.Err() != nil { // the session may have been closed, or given to the next job
		a.tab = nil
		return cmp.Or(a.ctx.Err(), errors.New("nothing was done, since the browser was closed meanwhile"))
	}
	return nil
}

// askOnce gives the answer to a question, or the reason for which it was withdrawn.
func (a *action) askOnce(t *tab, address string, intent *guard.Intent, check func(thorough bool) error) error {
	ctx, withdraw := context.WithCancelCause(a.ctx)
	defer withdraw(nil)
	taken := a.TakenOver()
	if isClosed(taken) {
		return takenOver
	}
	answered := make(chan error, 1)
	go func() { answered <- a.options.Act(ctx, address, intent) }()
	ticker := time.NewTicker(recheckTime)
	defer ticker.Stop()
	var stale error
	for stale == nil {
		select {
		case err := <-answered:
			if err != nil {
				return &refusal{err: err}
			}
			if isClosed(taken) {
				return takenOver
			}
			return nil
		case <-taken:
			stale = takenOver
		case <-ticker.C:
			stale = t.whyStale(check, false)
		}
	}
	if withdrawn, ok := errors.AsType[*guard.Withdrawn](stale); ok {
		withdraw(withdrawn)
	} else if a.ctx.Err() == nil { // such as a dialog, or a page that hangs
		withdraw(pageChanged)
	}
	if err := <-answered; guard.NeedsPerson(err) != "" {
		return &refusal{err: err} // a no that came first still stands
	}
	return stale
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// whyStale runs a check, and puts the loss of the tab before whatever that made of it.
func (t *tab) whyStale(check func(thorough bool) error, thorough bool) error {
	err := check(thorough)
	var gone bool
	t.locked(func() { gone = t.isGone() && !t.session.isStopped() })
	switch {
	case gone:
		return tabClosed
	case errors.Is(err, errPageLeft):
		return pageChanged
	}
	return err
}

// isGone reports whether the tab is lost for good. The caller holds the lock.
func (t *tab) isGone() bool { return t.closed || t.crashed || t.instance.dead() }

// notApproved words the end of an action whose question was declined or withdrawn.
func (a *action) notApproved(why error) error {
	withdrawn, ok := errors.AsType[*guard.Withdrawn](why)
	if !ok {
		return why
	}
	a.target = nil // no write was tried, so none has failed
	what := "nothing was done"
	if a.sent {
		what = "the rest was not done"
	}
	reason := what + ", since " + withdrawn.Reason + " while the action waited for approval"
	switch {
	case a.sent:
	case withdrawn.Final:
		a.mode = manages // there is no page to look at, and no other tab may take its place
	default:
		a.mode, a.showPage = reads, true
	}
	switch isReplay := a.watcher().Find != nil; {
	case withdrawn.Final || isReplay:
		return &refusal{err: &guard.Refusal{NeedsPerson: true, Reason: reason}}
	case withdrawn == takenOver && !a.sent:
		return errHandled
	}
	return &StaleError{reason: reason, ForPerson: reason}
}

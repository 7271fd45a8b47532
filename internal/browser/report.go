package browser

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/secret"
)

// report writes the result. page is nil if it could not be looked at.
func (a *action) report(page *snapshot.Page, err error) {
	r := a.result
	var happened activity
	if a.tab != nil {
		a.tab.locked(func() {
			a.catchLateAnswers()
			if a.sent {
				a.catchRequests()
				happened = a.tab.activity
			}
			a.catchLateFailures()
		})
		a.effective = a.recordSurroundings() || a.effective
	}
	stopped := a.stoppedWrite()
	if stopped != nil && a.ctx.Err() == nil {
		err = stopped
	}
	if err == nil && a.sent {
		err = a.hindrance(happened)
	}
	if page != nil && (a.mode != reads || a.showPage) {
		a.describe(page)
	}
	if err == nil && page != nil && a.showPage {
		err = a.noteWall(page)
	}
	switch {
	case err != nil:
		a.fail(err)
	case a.mode == reads && !a.sent, a.mode == manages && !a.sent && !a.showPage && !a.effective:
		r.Outcome = ""
	default:
		a.pickOutcome(page, happened)
	}
	a.facts.recordRequests(a.ctx, happened, stopped != nil)
	if r.Stopped != nil {
		a.facts.recordStopped(r.Stopped.Request)
	}
	if a.tab != nil {
		a.recordPage(page)
	}
	if page == nil {
		return
	}
	r.showsPage = a.showPage
	r.Page = &PageState{URL: secret.WithoutAccount(page.Address()), Title: page.Title, Digest: page.Digest(), Prose: page.Prose(a.entered.wrote) + a.prose, Ticks: page.Ticks()}
	r.Page.SignedIn = a.signedIn(page)
}

// hindrance says what stopped an action whose input did reach the page.
func (a *action) hindrance(happened activity) error {
	for _, refused := range happened.refusals {
		if inner, _ := errors.AsType[*refusal](refused); !inner.inFrame || happened.formSent {
			return refused
		}
		a.note("frame", "not loaded: %v", refused)
	}
	if happened.loadFailure != "" {
		return errors.New(happened.loadFailure)
	}
	effects := a.totalEffects()
	if effects.Tried {
		for _, message := range a.tab.rejected {
			a.result.Facts.Invalid = append(a.result.Facts.Invalid, a.fact(message, shortFact))
		}
	}
	if len(a.tab.rejected) > 0 && effects.Tried && !effects.Submitted && !happened.formSent && a.result.Write == NoWrite {
		a.result.Write = WriteFailed
		return errors.New("the form was not sent: " + strings.Join(a.tab.rejected, "; "))
	}
	if effects.Invalid > 0 && effects.Tried {
		for _, message := range a.tab.rejected {
			a.note("form", "%s", message)
		}
	}
	return nil
}

func (a *action) fail(err error) {
	r := a.result
	r.Outcome, r.Err, r.Detail, r.Halt = Failed, err, strings.ReplaceAll(err.Error(), "\n", "; "), true
	if _, refused := errors.AsType[*refusal](err); refused {
		r.Outcome = Blocked
	}
	if target, ok := errors.AsType[*TargetError](err); ok && len(target.Candidates) > 0 {
		r.Body = strings.TrimSpace(r.Body + "\n" + describeCandidates(target))
	}
	activates := r.Facts.Kind == evidence.Click || r.Facts.Kind == evidence.Press
	if activates && a.target != nil && a.target.Submits() && strings.EqualFold(a.target.Form().Attr("method"), "post") && r.Write == NoWrite {
		r.Write = WriteFailed
	}
}

// pickOutcome decides the outcome of an action that went through.
func (a *action) pickOutcome(page *snapshot.Page, happened activity) {
	r, effects := a.result, a.totalEffects()
	if r.Detail = r.Action; page != nil && a.showPage && strings.TrimSuffix(r.Action, "/") == "open "+strings.TrimSuffix(showURL(page.URL), "/") {
		r.Detail = "opened" // the next line has the address
	}
	switch {
	case happened.formSent || effects.Submitted && (r.Write != NoWrite || a.fetched || a.wentElsewhere(page)):
		r.Outcome, r.Halt = Submitted, true
	case r.Outcome != "":
	case a.wentElsewhere(page):
		r.Outcome, r.Halt = Navigated, true
	case a.effective || effects.Passkey || effects.Scrolls > 0 && a.scrollCounts:
		r.Outcome = Changed
	default:
		r.Outcome = Unchanged
		r.Detail += ". " + cmp.Or(a.advice, a.usualAdvice(effects))
	}
	if effects.Passkey {
		a.note("passkey", "the browser is asking for one, which only a person can give; acting on the page cancels that, so look for another way to sign in")
	}
	if effects.Submitted && r.Outcome != Submitted && page != nil {
		a.note("form", "the page's script took the form, and sent no request")
	}
}

func (a *action) usualAdvice(effects pageStatus) string {
	switch {
	case a.result.Write != NoWrite:
		return "A request was sent, though the page shows nothing of it. Don't repeat it: check its effect another way."
	case effects.Own > 0:
		return "The page's markup changed, but nothing readable did. Try another element."
	}
	return "Nothing happened. Try another element, or first do what this one depends on."
}

// wentElsewhere reports whether the tab is at another document or, by more than an empty fragment, another address.
func (a *action) wentElsewhere(page *snapshot.Page) bool {
	if page == nil || a.before == nil {
		return page != nil && a.mode == moves
	}
	if !page.SameDocument(a.before) {
		return true
	}
	from, to := strings.TrimSuffix(a.before.URL, "#"), strings.TrimSuffix(page.URL, "#")
	// A search box that mirrors its text in the address goes nowhere.
	return from != to && (!a.typing || withoutQuery(from) != withoutQuery(to))
}

var wallMessages = map[snapshot.Wall]string{
	snapshot.Captcha:   "a CAPTCHA stands in the way, and only a person may solve it",
	snapshot.Challenge: "the site is checking for bots, and only a person can get past that",
	snapshot.Login:     "a login page came instead of the page that was asked for: sign in if you were given an account, else a person must",
}

// noteWall turns a page that only a person can pass into a blocked outcome.
func (a *action) noteWall(page *snapshot.Page) error {
	var arrival snapshot.Arrival
	a.tab.locked(func() {
		if response := a.tab.main.response; response != nil {
			arrival.Status, arrival.Mitigated = response.status, header(response.responseHeaders, "cf-mitigated") != ""
			first := response
			for first.from != nil {
				first = first.from
			}
			if a.sent && !a.tab.activity.formSent {
				arrival.Asked = cmp.Or(a.asked, first.url)
			}
		}
	})
	if a.target != nil {
		arrival.Clicked = a.target.Describe()
	}
	wall, whole := page.Wall(arrival)
	switch {
	case wall == "":
		return nil
	case !whole:
		a.note("wall", "the page has a CAPTCHA, which only a person may solve")
		return nil
	}
	a.result.Wall = wall
	return &refusal{err: errors.New(wallMessages[wall])}
}

// sideEffects reports whether the action has led to something outside the page's content.
func (a *action) sideEffects() (found bool) {
	t := a.tab
	t.locked(func() {
		found = t.chooser != nil && !t.chooser.told || t.main.navigating() || len(t.activity.refusals) > 0 ||
			slices.ContainsFunc(a.tabs, func(other *tab) bool { return other.popup }) ||
			slices.ContainsFunc(a.downloads, func(d *download) bool { return d.began.After(t.activity.began) })
	})
	return found
}

// recordSurroundings tells of dialogs, tabs, downloads and file choosers, and reports whether the action brought one about.
func (a *action) recordSurroundings() (caused bool) {
	t, began := a.tab, a.tab.began()
	facts := &a.result.Facts
	var opened []*tab
	var open *dialog
	t.locked(func() {
		if holder := a.tabWithDialog(); holder != nil {
			open = holder.dialog
		}
		if t.chooser != nil && !t.chooser.told {
			facts.FileChooser = true
			t.chooser.told, caused, a.result.Halt = true, true, true
		}
		for _, other := range a.tabs {
			if other.popup && !other.closed {
				opened = append(opened, other)
				caused = caused || other.activity.began.After(began)
			}
			other.popup = false
		}
	})
	if open != nil {
		facts.Dialog, a.result.Halt = a.dialogFacts(open), true
		if open.Type == "alert" {
			a.result.Alert = &PageState{URL: open.URL, Prose: open.Message}
		}
	}
	for _, other := range opened {
		facts.Tabs = append(facts.Tabs, a.tabFacts(other))
	}
	return (a.recordDownloads(began) || caused) && a.sent
}

// recordPage adds what the action aimed at, and what became of the page. page is nil if it could not be looked at.
func (a *action) recordPage(page *snapshot.Page) {
	facts := &a.result.Facts
	*facts = a.facts.intent()
	facts.Began = facts.Began || a.sent && !a.waiting
	if a.before != nil {
		facts.From = a.fact(a.before.Address(), longFact)
	}
	a.tab.locked(func() {
		facts.URL = a.tab.main.url // also that of a page which failed to load
		if response := a.tab.main.response; response != nil {
			facts.Status = response.status
		}
	})
	if page != nil {
		if address := page.Address(); !strings.HasPrefix(address, "chrome-error:") {
			facts.URL = address
		}
		facts.Title = a.fact(page.Title, shortFact)
		if a.unsettled != "" {
			a.facts.unseen(evidence.Pending, a.unsettled)
		}
		if page.Loading {
			a.facts.unseen(evidence.Loading, "")
		}
		if a.showPage && page.NeedsSight() {
			a.facts.unseen(evidence.Drawn, "")
		}
		if a.showPage && a.mode != reads && !page.Fits(a.passingBudget()) {
			a.facts.unseen(evidence.Cut, "")
		}
		a.facts.recordUnseen(page)
	}
	facts.URL = a.fact(secret.WithoutAccount(facts.URL), longFact)
	a.facts.recordFields(a.before, page, a.changes)
	a.facts.recordLines(a.changes)
}

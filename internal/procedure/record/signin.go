package record

import (
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure/locator"
)

// markSignIns marks the steps from the way to a login form up to its sending, and gives notes on those that it is unsure of.
// A marked step is sent even by `procedure prove`, so a password that may confirm a payment or a deletion is not marked.
func markSignIns(events []*event, task string, criteria []job.Criterion) (notes []string) {
	for i, e := range events {
		if !isPassword(e) || e.node().InputType() != "password" {
			continue
		}
		from, to := stepsAround(events, i)
		steps, page := events[from:to+1], events[to].page()
		// If the field is still there, the password was wrong or was for something else.
		fitsForm := page != nil && !isLoginForm(page) && snapshot.IsSignInForm(e.node(), otherEntries(steps, e)) && !namesOtherWork(steps)
		comesFirst := !hasBegunWork(events[:from], e.aims[0].page)
		isSure := fitsForm && comesFirst && (onlyAsks(task, criteria) || slices.ContainsFunc(events[to+1:], hasEffect))
		for _, step := range steps {
			step.maySignIn = step.maySignIn || fitsForm && comesFirst
			step.step.SignIn = step.step.SignIn || isSure
		}
		if !e.step.SignIn {
			notes = []string{"a password may confirm a change, so its request counts as a write; if those steps only sign in, add `sign_in: true` to each"}
		}
	}
	return notes
}

// stepsAround gives the first and last event of filling in and sending the form that the event at i types into.
func stepsAround(events []*event, i int) (from, to int) {
	from, to = i, i
	for from > 1 && !events[from-1].arrived() && len(events[from-1].Writes) == 0 {
		from--
	}
	if from > 1 && leadsStraightTo(events[from-1], events[i].aims[0].page) {
		from--
	}
	for to+1 < len(events) && len(events[to].Writes) == 0 && !events[to].arrived() {
		to++
	}
	return from, to
}

// namesOtherWork reports steps whose link or button speaks of making or deleting an account, whose forms look like a sign-in's.
// The words only make errand more careful: steps that are not marked are never skipped, and their writes count.
func namesOtherWork(steps []*event) bool {
	names := locator.Fold(steps[0].targetName() + " " + steps[len(steps)-1].targetName())
	return slices.ContainsFunc([]string{"sign up", "register", "create", "delete"}, func(word string) bool { return strings.Contains(names, word) })
}

func entersValue(e *event) bool {
	return e.node() != nil && slices.Contains([]string{"fill", "select", "upload"}, e.step.Action)
}

// otherEntries gives the values that some events enter besides a password.
func otherEntries(events []*event, password *event) (entries []snapshot.Entry) {
	for _, e := range events {
		if entersValue(e) && e.node().Key() != password.node().Key() {
			entries = append(entries, snapshot.Entry{Field: e.node(), Text: e.step.Value + strings.Join(e.step.Values, " ")})
		}
	}
	return entries
}

// hasBegunWork reports whether events have entered or sent something on a page's site, which a password might then confirm.
// The answer to a floating banner doesn't count.
func hasBegunWork(events []*event, page *snapshot.Page) bool {
	return slices.ContainsFunc(events, func(e *event) bool {
		onSite := e.start() != nil && intercept.Origin(e.start().URL) == intercept.Origin(page.URL)
		return onSite && (entersValue(e) || len(e.Writes) > 0 && e.node() != nil && !e.node().Floats())
	})
}

// onlyAsks reports whether a task is known to want an answer and no change.
func onlyAsks(task string, criteria []job.Criterion) bool {
	if len(criteria) == 0 {
		return strings.ContainsAny(withoutQuotes(task), questionMarks)
	}
	return !slices.ContainsFunc(criteria, func(c job.Criterion) bool { return c.Kind == job.ChangeCriterion })
}

// hasEffect reports an event that may be the change which a task asks for.
func hasEffect(e *event) bool {
	return len(e.Writes) > 0 || len(e.held) > 0 || len(e.Result.Downloads) > 0 || e.step.Action == "dialog" && e.step.Subject == "accept"
}

// isLoginForm reports whether a page has one password field. Two, or one that is marked as new, are for choosing a password.
func isLoginForm(page *snapshot.Page) bool {
	count := 0
	for _, line := range page.Lines {
		if line.Ref == "" || !line.Node.IsSecret() {
			continue
		}
		if line.Node.Attr("autocomplete") == "new-password" {
			return false
		}
		count++
	}
	return count == 1
}

// leadsStraightTo reports a click on a link to a page's own address, and not to one that only redirected there.
func leadsStraightTo(e *event, page *snapshot.Page) bool {
	if !isLink(e) || e.before == nil {
		return false
	}
	from, errFrom := url.Parse(e.before.URL)
	there, errThere := url.Parse(page.URL)
	if errFrom != nil || errThere != nil {
		return false
	}
	to, err := from.Parse(e.node().Attr("href"))
	return err == nil && to.Host == there.Host && to.Path == there.Path
}

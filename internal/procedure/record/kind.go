package record

import (
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure/locator"
)

// This file says what kind of task was recorded. The judge's criteria tell; without them, what the run did has to.

const questionMarks = "?？؟"

// asks reports whether the task wants to be told something.
func (d *distiller) asks(result *job.Result) bool {
	if len(d.criteria) > 0 {
		return slices.ContainsFunc(d.criteria, func(c job.Criterion) bool { return c.Kind == job.AnswerCriterion })
	}
	if strings.ContainsAny(d.bareTask, questionMarks) {
		return true
	}
	if slices.ContainsFunc(d.events, func(e *event) bool { return len(e.Writes) > 0 && !e.maySignIn || len(e.Result.Downloads) > 0 }) {
		return false
	}
	signedIn := d.events[len(d.events)-1].maySignIn
	clicked := slices.ContainsFunc(d.events, func(e *event) bool {
		return !e.maySignIn && !e.arrived() && e.node() != nil && strings.HasSuffix(e.step.Action, "click")
	})
	// A click that sent nothing may have opened a tab or made a change. An answer that brings figures of its own tells of the first.
	// So too if signing in was the last thing done: that may have been the whole task.
	return !clicked && !signedIn || slices.ContainsFunc(tokens(result.Answer), func(word string) bool { return isData(word) && !d.inTask(word) })
}

// finds reports whether a criterion has one of the methods.
func (d *distiller) finds(methods ...job.Method) bool {
	return slices.ContainsFunc(d.criteria, func(c job.Criterion) bool { return slices.Contains(methods, c.Method) })
}

// compares reports whether the task picks among rows by comparing them. Without criteria it is taken to,
// if the run clicked in a row with figures that the task does not name: a replay must not pass that choice off as fresh.
func (d *distiller) compares() bool {
	if len(d.criteria) > 0 {
		return d.finds(job.ByComparing, job.ByPosition)
	}
	return slices.ContainsFunc(d.events, func(e *event) bool {
		if e.node() == nil || e.node().Closest(isNavOrFooter) != nil || e.node().Closest(isColumnHeader) != nil {
			return false
		}
		item := locator.Item(e.node())
		return item != nil && locator.HasDigit(item.Text()) && !slices.ContainsFunc(locator.Labels(item), func(label string) bool { return d.named(label) != "" })
	})
}

// mayCount reports whether a small number in the answer may be the model's own count.
func (d *distiller) mayCount() bool { return len(d.criteria) == 0 || d.finds(job.ByCounting) }

// isOrdered reports whether the first row after an event is first for a reason: the list was sorted, or the task asks for the first.
func (d *distiller) isOrdered(at int) bool {
	e := d.events[at]
	if e.page() == nil || !d.compares() {
		return false
	}
	_, query, _ := strings.Cut(e.page().URL, "?")
	return reorders(e) || regexp.MustCompile(`(?i)(^|&)(sort|order)[^=&]*=`).MatchString(query) || d.finds(job.ByPosition)
}

// reorders reports a click on a column's head, or any action that left a page with the same lines in another order.
func reorders(e *event) bool {
	if e.node() != nil && e.node().Closest(isColumnHeader) != nil {
		return true
	}
	if e.before == nil || e.page() == nil {
		return false
	}
	before, after := strings.Split(proseOf(e.before), "\n"), strings.Split(proseOf(e.page()), "\n")
	return !slices.Equal(before, after) && slices.Equal(slices.Sorted(slices.Values(before)), slices.Sorted(slices.Values(after)))
}

// isConsent recognises a click on a cookie banner, which a browser that has answered once is not shown again.
// No markup names such a banner, so the word, which most languages have borrowed, narrows down what may be skipped.
// A shop may sell cookies, so the banner must have come unasked, and a click that writes must not be all that an order comes to,
// nor belong to a task that speaks of them.
func (d *distiller) isConsent(at int) bool {
	speaksOfCookies := func(text string) bool { return contains(text, "cookies") || contains(text, "cookie") }
	e, later := d.events[at], d.events[at+1:]
	if n := e.node(); !n.Floats() || n.Overlay().Size() >= 300 || !speaksOfCookies(n.Overlay().Text()) || d.wasRevealed(n, at) {
		return false
	}
	if speaksOfCookies(d.task) {
		return len(e.Writes) == 0 && len(later) > 0
	}
	return len(e.Writes) == 0 || len(later) > 0 || slices.ContainsFunc(d.criteria, func(c job.Criterion) bool { return c.Kind == job.AnswerCriterion })
}

// wasRevealed reports whether a required click before an event made a node appear in its page.
func (d *distiller) wasRevealed(n *snapshot.Node, at int) bool {
	shownIn := func(page *snapshot.Page) bool {
		same := page.Node(n.Key())
		return same != nil && same.Rendered()
	}
	return slices.ContainsFunc(d.events[:at], func(e *event) bool {
		isRequiredClick := strings.HasSuffix(e.step.Action, "click") && !e.step.Optional
		return isRequiredClick && sameDocument(e.start(), e.end()) && !shownIn(e.start()) && shownIn(e.end())
	})
}

package record

import (
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure/locator"
)

// markSignIn marks the steps from the way to a login form up to its sending.
func markSignIn(events []*event) {
	for i, e := range events {
		if !isPassword(e) || !isLoginForm(e.aims[0].page) {
			continue
		}
		from, to := i, i
		for from > 1 && !events[from-1].arrived() && len(events[from-1].Writes) == 0 {
			from--
		}
		if from > 1 && leadsStraightTo(events[from-1], e.aims[0].page) {
			from--
		}
		for to+1 < len(events) && len(events[to].Writes) == 0 && !events[to].arrived() {
			to++
		}
		// If the field is still there, the password was for something else, such as confirming a deletion, or was wrong.
		if page := events[to].page(); page != nil && !isLoginForm(page) && hasAccountField(events[from:to+1]) {
			for _, e := range events[from : to+1] {
				e.step.SignIn = true
			}
		}
	}
}

// hasAccountField reports whether some steps also typed a name or an address, as a sign-in does.
// The words only make errand more careful: steps that are not marked are never skipped, and their writes count.
func hasAccountField(events []*event) bool {
	fills := slices.DeleteFunc(slices.Clone(events), func(e *event) bool { return e.step.Action != "fill" || isPassword(e) })
	words := locator.Fold(events[0].targetName() + " " + events[len(events)-1].targetName())
	signsUp := strings.Contains(words, "sign up") || strings.Contains(words, "register") || strings.Contains(words, "create") || strings.Contains(words, "delete")
	return len(fills) >= 1 && len(fills) <= 3 && !signsUp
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

package procedure

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
)

// checkOutcome compares what an action did with what its step expects.
func (r *replay) checkOutcome(step Step, result *browser.Result) error {
	var next Step
	if r.at+1 < len(r.steps) {
		next = r.steps[r.at+1]
	}
	e, lenient := step.Expect, step.Expect.Outcome == "any"
	switch {
	case result.Wall == snapshot.Login && signsInNext(next):
		result.Outcome = browser.Navigated // the procedure knows how to sign in
		return r.checkWrites(step)
	case result.Wall != "":
		return wall{errors.New(result.Detail)}
	case result.Err != nil:
		return secret.Reword(result.Err, result.Detail)
	case r.last.Asks && next.Action != "dialog":
		return fmt.Errorf("a dialog opened that the procedure has no answer to: %s", snapshot.Quote(snapshot.Shorten(r.last.Dialog, 200)))
	case result.Write == browser.WriteFailed && !lenient && !r.onlyCutShort(step):
		return fmt.Errorf("a write failed or has no answer yet: %s", failedWrites(&result.Facts))
	case r.last.Status >= 400 && !lenient && (result.Outcome == browser.Navigated || result.Outcome == browser.Submitted):
		return fmt.Errorf("the server answered with HTTP %d", r.last.Status)
	}
	if err := r.checkWrites(step); err != nil {
		return err
	}
	if !outcomeFits(step, result.Outcome, len(r.last.Writes) > 0) {
		return fmt.Errorf("expected the outcome %s, but it was %s", cmp.Or(e.Outcome, "changed"), result.Outcome)
	}
	if pattern, _ := r.values.expand(e.Dialog, asPattern); pattern != "" && (!r.last.Asks || !locator.Fits(pattern, r.last.Dialog)) {
		instead := "none opened"
		if r.last.Asks {
			instead = "it says " + snapshot.Quote(r.last.Dialog)
		}
		return fmt.Errorf("expected a dialog that says %q, but %s", pattern, instead)
	}
	if pattern, _ := r.values.expand(e.Download, asPattern); pattern != "" {
		at := slices.IndexFunc(result.Downloads, func(path string) bool { return locator.Fits(pattern, filepath.Base(path)) })
		if at < 0 {
			return fmt.Errorf("expected a download named %s, but none arrived", pattern)
		}
		r.addEvidence("saved as "+result.Downloads[at], "")
	}
	return nil
}

func failedWrites(facts *evidence.Facts) string {
	var texts []string
	for _, request := range facts.Requests {
		if request.Write && request.Failed() {
			texts = append(texts, browser.DescribeRequest(request, facts.URL))
		}
	}
	return strings.Join(slices.Compact(texts), "; ")
}

// outcomeFits lets a page do more than was expected of it, and a form be sent by a script.
func outcomeFits(step Step, got browser.Outcome, wrote bool) bool {
	left := got == browser.Navigated || got == browser.Submitted
	switch step.Expect.Outcome {
	case "any":
		return true
	case "navigated":
		return left
	case "submitted":
		return left || wrote && len(step.Writes) > 0
	case "changed":
		return got != browser.Unchanged
	}
	// A click that does nothing has failed, unless the step says how else to tell.
	return got != browser.Unchanged || wrote || !strings.HasSuffix(step.Action, "click") || !step.Expect.IsZero()
}

// onlyCutShort reports whether the writes that failed are side requests which the page dropped as it left, such as a draft's.
func (r *replay) onlyCutShort(step Step) bool {
	left := r.last.Result.Outcome == browser.Submitted || r.last.Result.Outcome == browser.Navigated
	return left && len(step.Writes) > 0 && !slices.ContainsFunc(r.last.Writes, func(write browser.SentWrite) bool { return write.Status >= 400 })
}

// await waits for the state of the page that a step expects.
func (r *replay) await(step Step) error {
	e := step.Expect
	if err := r.checkValue(e); err != nil || !e.isAboutPage() {
		return err
	}
	shown := r.shown()
	began := time.Now()
	return r.study(func(look browser.Look, _ func(*snapshot.Node) (string, error)) error {
		r.url = look.Page.Address()
		err := r.holds(e, look, shown)
		if err != nil && time.Since(began) < r.patience(step) {
			return browser.ErrNotYet
		}
		return err
	})
}

// checkValue holds an expectation's value against what it must equal.
func (r *replay) checkValue(e Expect) error {
	if e.Value == "" {
		return nil
	}
	value, err := r.values.expand(e.Value, nil)
	wanted, failure := r.values.expand(e.Equals, asPattern)
	if err = cmp.Or(err, failure); err == nil && !locator.Fits(wanted, value) {
		err = fmt.Errorf("expected %s to be %q, but it is %.200q", e.Value, wanted, value)
	}
	return err
}

func (e Expect) isAboutPage() bool { return e.URL+e.Element != "" || len(e.Text)+len(e.NoText) > 0 }

// shown is the text that the last action left, with what it showed only for a moment. That counts too.
func (r *replay) shown() string {
	if r.last.Result == nil || r.last.Result.Page == nil {
		return ""
	}
	return r.last.Result.Page.Prose
}

func (r *replay) holds(e Expect, look browser.Look, shown string) error {
	if pattern, _ := r.values.expand(e.URL, asAddressPattern); pattern != "" && !AddressFits(pattern, look.Page.Address()) {
		return fmt.Errorf("expected to be at %s, but the page is %s%s", pattern, snapshot.Shorten(look.Page.Address(), 200), complaint(look.Page))
	}
	if e.Element != "" {
		t, err := r.values.target(e.Element, nil)
		if err != nil {
			return err
		} else if len(pageOf(look).All(t.Locator)) == 0 {
			return fmt.Errorf("expected %s, but it is not on the page", t)
		}
	}
	prose := r.session.Unentered(look.Page)
	for _, text := range e.NoText {
		pattern, _ := r.values.expand(text, asPattern)
		if _, line, found := FindText(pattern, prose); found {
			return fmt.Errorf("expected the page not to say %q, but it says %s", pattern, snapshot.Quote(snapshot.Shorten(line, 200)))
		}
	}
	var quotes [][2]string
	for _, text := range e.Text {
		pattern, err := r.values.expand(text, asPattern)
		if err != nil {
			return err
		}
		quote, line, found := FindText(pattern, prose+"\n"+shown)
		if !found {
			return fmt.Errorf("expected the page to say %q, but it doesn't%s", pattern, complaint(look.Page))
		}
		quotes = append(quotes, [2]string{quote, line})
	}
	for _, quote := range quotes {
		r.addEvidence(quote[0], quote[1])
	}
	return nil
}

// complaint quotes a page's error message, which most often is the real reason.
func complaint(page *snapshot.Page) string {
	for _, line := range page.Lines {
		if line.Ref == "" && line.Name != "" && (line.Role == "alert" || slices.Contains(locator.Words(line.Node.Attr("class")), "error")) {
			return "; it says " + snapshot.Quote(snapshot.Shorten(line.Name, 200))
		}
	}
	return ""
}

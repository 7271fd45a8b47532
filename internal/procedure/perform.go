package procedure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/secret"
)

const (
	usualPatience = 5 * time.Second
	// grace is how long the recorded target gets to appear before another locator's find is taken, or the step is skipped.
	grace = 600 * time.Millisecond
)

// wall is a page that only a person can get past.
type wall struct{ error }

func (r *replay) patience(step Step) time.Duration {
	return cmp.Or(step.Timeout, r.Patience, usualPatience)
}

// skippable reports whether the running step may find its target absent.
func (r *replay) skippable(step Step) bool {
	if step.Optional || !step.SignIn || !r.SignedIn {
		return step.Optional
	}
	for at := r.at - 1; at >= 0 && r.steps[at].SignIn; at-- {
		if r.steps[at].Target() != "" {
			return false
		}
	}
	return true
}

// finder gives a function that looks for a target on one page after another, until its patience is over.
func (r *replay) finder(step Step, t locator.Target) func(browser.Look) (*snapshot.Node, error) {
	var began time.Time
	return func(look browser.Look) (*snapshot.Node, error) {
		if began.IsZero() {
			began = time.Now()
		}
		n, by, miss := pageOf(look).Find(t)
		waited, patience := time.Since(began), r.patience(step)
		absent := miss != nil && !miss.Unsure
		switch {
		case miss == nil && len(by) == 0 && n.Disabled() && step.Action != "read" && waited < patience:
		case miss == nil && len(by) == 0:
			return n, nil
		case waited < min(grace, patience):
		case miss == nil:
			r.healed(t.String(), n.Describe(), strings.Join(by, ", "))
			return n, nil
		case absent && r.skippable(step) && waited >= step.Timeout:
			return nil, errSkipped
		case !absent || waited >= patience:
			return nil, miss
		}
		return nil, browser.ErrNotYet
	}
}

func pageOf(look browser.Look) *locator.Page {
	page := locator.On(look.Page)
	page.Query = look.Query
	return page
}

func (r *replay) healed(was, found, by string) {
	heal := Heal{Step: r.number(), Was: r.mask(was), Found: r.mask(found), By: by}
	if !slices.Contains(r.result.Heals, heal) {
		r.result.Heals = append(r.result.Heals, heal)
		r.notes = append(r.notes, fmt.Sprintf("healed: took %s, by %s", found, by))
	}
}

// perform carries one step out and checks what it expects. The outcome is a word or a value, for a person.
func (r *replay) perform(step Step) (outcome string, err error) {
	switch {
	case step.Reads():
		return r.read(step)
	case step.Action == "assert":
		return "", r.await(step)
	case step.Action == "collect":
		return r.collect(step)
	}
	watcher := &browser.Watcher{Done: func(after browser.Aftermath) { r.last = after }}
	if step.Target() != "" {
		finders := map[string]func(browser.Look) (*snapshot.Node, error){}
		for text, also := range map[string][]string{step.To: nil, step.Target(): step.Also} {
			t, err := r.values.target(text, also)
			if err != nil && text != "" {
				return "", err
			}
			finders[text] = r.finder(step, t)
		}
		watcher.Find = func(target string, look browser.Look) (*snapshot.Node, error) {
			n, err := finders[target](look)
			if err == nil {
				err = r.touch(step)
			}
			return n, err
		}
	}
	filled, err := r.fillIn(step)
	if err == nil && step.Action == "select" {
		filled.Values, err = r.choices(step, filled.Values)
	}
	if err == nil && step.Target() == "" {
		err = r.touch(step)
	}
	if err != nil {
		return "", err
	}
	r.expectSends(step)
	result := r.actAround(browser.WithWatcher(r.ctx, watcher), filled)
	r.account(step, result)
	if err := r.checkOutcome(step, result); err != nil {
		return "", err
	}
	if r.deferred = append(r.deferred, step); r.last.Asks {
		return string(result.Outcome), nil // the page stands still until the next step has answered
	}
	due := r.deferred
	r.deferred = nil
	for _, step := range due {
		if err := r.await(step); err != nil {
			return "", err
		}
	}
	return string(result.Outcome), nil
}

// touch comes right before a step's input. After the first, any write may be this replay's doing.
func (r *replay) touch(step Step) error {
	if step.SignIn || !actions[step.Action].sends && len(step.Writes) == 0 && !r.unit.always {
		return nil
	}
	if !r.touched {
		r.touched, r.sent = true, r.session.WritesSent()
	}
	return r.unit.touch()
}

// noteUnreportedWrites notices the writes that no action's result tells of: a late one, a beacon, one on a WebSocket or from a tab that closed.
func (r *replay) noteUnreportedWrites(step Step) {
	sent := r.session.WritesSent()
	if r.touched && !step.SignIn && sent > r.sent {
		r.result.Wrote = true
		if r.unit.begun {
			r.noteWrite()
		}
	}
	r.sent = sent
}

// account keeps what an action did, however it ended.
func (r *replay) account(step Step, result *browser.Result) {
	if result.Page != nil {
		r.url = result.Page.URL
	}
	r.result.Downloads = append(r.result.Downloads, result.Downloads...)
	r.listWrites(r.describe(step), result.Facts.Requests)
	if result.Stopped != nil {
		r.result.Unsent = &result.Stopped.Request
	}
	if step.SignIn || !r.last.Sent {
		return
	}
	left := result.Write == browser.WriteSent || slices.ContainsFunc(r.last.Writes, func(write browser.SentWrite) bool {
		return write.Fate == browser.WriteSent || result.Stopped == nil
	})
	// With no page to look at, nobody knows what the input did. A declared write may also have gone unseen.
	unknown := result.Page == nil && !r.last.Asks && actions[step.Action].sends || len(step.Writes) > 0 && result.Err == nil
	// What a page asks to have confirmed alters something, even if it is then sent as a plain link.
	confirmed := step.Action == "dialog" && step.Subject == "accept" && result.Stopped == nil
	if left || unknown || confirmed {
		r.noteWrite()
	}
}

// fillIn gives the step with values in place of its names, but for its targets.
func (r *replay) fillIn(step Step) (filled Step, err error) {
	fill := func(template string, escape func(string, string) string) string {
		text, failure := r.values.expand(template, escape)
		err = cmp.Or(err, failure)
		return text
	}
	filled = step
	filled.Value, filled.Replace, filled.Values = fill(step.Value, nil), fill(step.Replace, nil), nil
	for _, value := range step.Values {
		filled.Values = append(filled.Values, fill(value, nil))
	}
	switch step.Action {
	case "open":
		filled.Subject = fill(step.Subject, asAddress)
	case "tab":
		filled.Value = fill(step.Value, asAddress)
	case "press":
		filled.Subject = fill(step.Subject, nil)
	case "fill":
		if step.Replace != "" && err == nil {
			filled.Value, err = r.edited(filled)
		}
	}
	return filled, err
}

// edited is a field's text as it is now, with one part replaced.
func (r *replay) edited(step Step) (text string, err error) {
	t, err := r.values.target(step.Subject, step.Also)
	if err != nil {
		return "", err
	}
	find, began := r.finder(step, t), time.Now()
	err = r.study(func(look browser.Look, textOf func(*snapshot.Node) (string, error)) error {
		n, err := find(look)
		if err != nil {
			return err
		}
		held, err := textOf(n)
		switch count := strings.Count(held, step.Replace); {
		case err != nil:
			return err
		case count == 0 && time.Since(began) < r.patience(step):
			return browser.ErrNotYet // an editor may load its text late
		case count != 1:
			return fmt.Errorf("the text to replace is in the field %d times, and must be once: %s", count, snapshot.Quote(snapshot.Shorten(step.Replace, 200)))
		case secret.Mentioned(held):
			return errNamesSecret
		}
		text = strings.Replace(held, step.Replace, step.Value, 1)
		return nil
	})
	return text, err
}

var errNamesSecret = errors.New("the page's text names a secret, which errand would fill in if it typed that")

func (r *replay) study(try func(browser.Look, func(*snapshot.Node) (string, error)) error) error {
	result := r.session.Study(r.ctx, try)
	if result.Page != nil {
		r.url = result.Page.URL
	}
	r.result.Downloads = append(r.result.Downloads, result.Downloads...)
	return result.Err
}

func (r *replay) actAround(ctx context.Context, step Step) *browser.Result {
	if r.Around == nil {
		return r.act(ctx, step)
	}
	return r.Around(ctx, step, func(ctx context.Context) *browser.Result { return r.act(ctx, step) })
}

func (r *replay) act(ctx context.Context, step Step) *browser.Result {
	s, subject := r.session, step.Subject
	switch step.Action {
	case "open":
		return s.Navigate(ctx, subject)
	case "back":
		return s.Back(ctx)
	case "reload":
		return s.Reload(ctx)
	case "tab":
		return r.tab(ctx, step)
	case "scroll":
		return s.Scroll(ctx, "", subject, 0)
	case "wait":
		return s.Wait(ctx, browser.Wait{Time: new(parser).duration(0, subject)})
	case "hover":
		return s.Hover(ctx, subject)
	case "fill":
		if how := (browser.Typing{Submit: step.Submit, Slowly: step.Slowly, Append: step.Append}); how != (browser.Typing{}) {
			return s.Type(ctx, subject, step.Value, how)
		}
		return s.Fill(ctx, []browser.Field{{Target: subject, Value: step.Value}})
	case "select":
		return r.choose(ctx, step)
	case "check", "uncheck":
		return s.Check(ctx, subject, step.Action == "check")
	case "upload":
		return s.Upload(ctx, subject, step.Values)
	case "drag":
		return s.Drag(ctx, subject, step.To)
	case "press":
		return s.Press(ctx, subject)
	case "dialog":
		return s.AnswerDialog(ctx, subject == "accept", step.Value)
	}
	how := browser.Click{Double: step.Action == "double_click"}
	if step.Action == "right_click" {
		how.Button = "right"
	}
	return s.Click(ctx, subject, how)
}

func (r *replay) tab(ctx context.Context, step Step) *browser.Result {
	index, _ := strconv.Atoi(step.Subject)
	switch step.Subject {
	case "new":
		return r.session.NewTab(ctx, step.Value)
	case "close":
		index, _ = strconv.Atoi(cmp.Or(step.Value, "-1"))
		return r.session.CloseTab(ctx, index)
	case "last":
		index = max(r.session.Tabs(ctx).TabCount-1, 0)
	}
	return r.session.SelectTab(ctx, index)
}

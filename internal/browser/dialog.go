package browser

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// dialog is an alert, confirm, prompt or beforeunload. The page stands still until it is answered.
type dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	URL     string `json:"url"`
	Default string `json:"defaultPrompt"`
}

func (s *Session) dialogFacts(d *dialog) *evidence.Dialog {
	return &evidence.Dialog{Type: d.Type, Message: s.fact(d.Message, longFact), Text: s.fact(d.Default, longFact)}
}

// tabWithDialog prefers the current tab. The caller holds the lock.
func (s *Session) tabWithDialog() *tab {
	for _, t := range append([]*tab{s.current}, s.tabs...) {
		if t != nil && t.dialog != nil && !t.closed {
			return t
		}
	}
	return nil
}

// AnswerDialog accepts or dismisses the open dialog, and reports the rest of the action that opened it.
func (s *Session) AnswerDialog(ctx context.Context, accept bool, text string) *Result {
	verb := map[bool]string{true: "accept", false: "dismiss"}[accept]
	return s.run(ctx, evidence.Answer, verb+" the dialog", func(a *action) error {
		var t *tab
		var open *dialog
		a.tab.locked(func() {
			if t = s.tabWithDialog(); t != nil {
				open = t.dialog
			}
		})
		if t == nil {
			return errors.New("no dialog is open; one that the page draws itself is in the snapshot, with buttons to click")
		}
		a.result.Action = verb + " the " + open.Type + " dialog"
		answered := s.dialogFacts(open)
		if accept && open.Type != "alert" && open.Type != "beforeunload" {
			if err := a.permitAccepting(t, open, cmp.Or(text, open.Default)); err != nil {
				return err
			}
		}
		if t != a.tab {
			a.switchTo(t)
		}
		a.mode, a.sent, a.effective, a.before = acts, true, true, t.page
		first := t.interrupted
		t.interrupted = nil
		if first != nil {
			a.before, a.frame, a.asked = first.before, first.frame, first.asked
			a.facts.targets = first.facts.targets
		}
		t.locked(func() {
			t.activity = activity{began: time.Now(), formSent: t.activity.formSent && accept && open.Type == "beforeunload"}
			if open.Type == "beforeunload" {
				if t.main.arrived(); accept {
					t.main.requested = time.Now()
				}
			}
		})
		if text == "" {
			text = open.Default
		}
		answered.Accepted, answered.Text = accept, s.fact(text, longFact)
		a.result.Facts.Answered = answered
		a.announce()
		err := t.root.command(cdp.HandleDialog{Accept: accept, Text: text}).Wait(ctx, nil)
		t.locked(func() {
			if t.dialog == open { // rather than the next one, which may already be up
				t.dialog = nil
			}
		})
		return err
	})
}

// permitAccepting asks whether a confirm or a prompt may be accepted. The approval holds while that very dialog is open.
func (a *action) permitAccepting(t *tab, open *dialog, text string) error {
	if a.isTrusted(open.URL) {
		return nil
	}
	intent := &guard.Intent{Summary: "accept " + describeDialog(a.dialogFacts(open)), Page: a.fact(secret.WithoutAccount(open.URL), longFact)}
	if open.Type == "prompt" {
		intent.Values = []guard.Field{{Name: "Answer", Value: a.shownValue(text)}}
	}
	return a.awaitApproval(t, open.URL, intent, func(bool) (err error) {
		t.locked(func() {
			if t.dialog != open {
				err = pageChanged
			}
		})
		return err
	})
}

// cancelPasskey closes the browser's passkey sheet, which would take the input that is meant for the page.
func (a *action) cancelPasskey() error {
	const closingTime = 300 * time.Millisecond
	a.passkey = false
	if _, err := a.askFrames("cancelPasskey()"); err != nil {
		return err
	}
	a.note("passkey", "the browser's request for one was cancelled, so that the page could be used")
	return a.tab.pause(a.ctx, nil, closingTime)
}

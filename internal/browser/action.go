package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// action is one call of a session, from its start to its result.
type action struct {
	*Session
	ctx    context.Context
	tab    *tab
	result *Result
	facts  recorder
	mode   mode

	before *snapshot.Page // the page as the action found it
	target *snapshot.Node // the latest that it aimed at, as it was last seen
	frame  string         // that the target is in
	// sent means that input has reached the page, so the action is never tried again.
	sent bool
	// effective means that the action knows of an effect which a diff can't show.
	effective bool
	// showPage asks for a snapshot rather than a diff.
	showPage bool
	// advice replaces the usual words on what to try when nothing happened.
	advice string
	// verify reads the effect back once the page has settled.
	verify []func() error
	// typing and scrollCounts say how a change of address, and scrolling, are to be taken.
	typing, scrollCounts bool
	// scrolling asks for what has come into view, besides what has changed.
	scrolling bool
	// waiting means that no input is sent, so whatever the page does is its own.
	waiting bool
	// scrollIsOwn means that bringing the target into view is a part of the effect.
	scrollIsOwn bool
	// passkey means that the browser's passkey sheet was open when the action began.
	passkey bool
	// asked is the address that a navigation was given.
	asked string
	// pixels is the picture before the action, if a change in it counts.
	pixels []byte

	// proposal is for a person who is asked to approve the action, and approved has the parts of it that they have.
	proposal proposal
	approved map[string]bool
	// aimedAt is the latest target, as the caller wrote it.
	aimedAt string

	// Learned while settling.
	moving    bool
	effects   map[string]pageStatus // by document
	others    map[string]bool       // addresses that the page's older timers requested
	glances   []*snapshot.Page      // looks taken while waiting
	glanced   int                   // the count of mutations at the last of them
	unsettled string
	fetched   bool
	changes   []snapshot.Change // those that the action made
	prose     string            // what showed only for a moment
}

type mode uint8

const (
	// acts sends input to the page that is there; it is settled and reported.
	acts mode = iota
	// moves goes to another page or tab, and so doesn't mind that the old one has been lost.
	moves
	// reads only looks.
	reads
	// manages works without the page's help, even past a dialog.
	manages
)

func modeOf(kind evidence.Kind) mode {
	switch kind {
	case evidence.Open, evidence.History:
		return moves
	case evidence.Look:
		return reads
	case evidence.Answer, evidence.ManageTabs, evidence.Inspect:
		return manages
	}
	return acts
}

// run is the frame of every call: take the lock, mend what broke, do the work, and report.
func (s *Session) run(ctx context.Context, kind evidence.Kind, what string, work func(*action) error) *Result {
	result := &Result{Action: what, Facts: evidence.Facts{Kind: kind}}
	s.AwaitControl(ctx, s.options.Waiting)
	if err := s.callMu.lockContext(ctx); err != nil {
		result.Outcome, result.Err, result.Detail = Failed, err, "cancelled before it began"
		return result
	}
	defer s.callMu.unlock()
	a := &action{Session: s, ctx: ctx, result: result, mode: modeOf(kind), effects: map[string]pageStatus{}, others: map[string]bool{}}
	a.approved = map[string]bool{}
	a.facts = recorder{Facts: &result.Facts, session: s}
	a.conclude(a.perform(work))
	if a.tab != nil {
		a.tab.releaseObjects()
	}
	if s.interception != nil {
		s.interception.EndCall()
	}
	s.Follow(s.current.asLive())
	a.noteSecrets()
	result.Notes, s.notes = append(result.Notes, s.notes...), nil
	s.maskResult(result)
	a.tellWatcher()
	return result
}

func (a *action) perform(work func(*action) error) error {
	if a.options.Account != nil && !a.admitted {
		if err := a.CheckAccount(a.ctx); err != nil {
			return err
		}
		a.admitted = true
	}
	t, lost, err := a.ready(a.ctx)
	if err != nil {
		return err
	}
	a.tab = t
	a.interception.BeginCall(context.WithValue(a.ctx, callTabKey{}, t))
	if lost != nil && a.mode == acts {
		a.mode, a.showPage = reads, true
		return fmt.Errorf("nothing was done, since the page is no longer there (%s)", lossOf(lost))
	}
	a.Follow(t.asLive())
	// Input that was planned before a person used the page is refused. A replay finds its targets anew, and goes on.
	if a.TakeHandled() && a.mode == acts && a.watcher().Find == nil {
		a.mode, a.showPage = reads, true
		return errHandled
	}
	if a.mode != manages {
		var open *dialog
		t.locked(func() { open = t.dialog })
		if open != nil {
			return errDialog
		}
	}
	if t.reopened && a.mode != manages {
		if err := a.awaitReopened(); err != nil {
			return err
		}
	}
	if a.mode == acts {
		if err := a.begin(); err != nil {
			return err
		}
	}
	return work(a)
}

func lossOf(err error) string {
	if errors.Is(err, cdp.ErrClosed) {
		return "the browser ended"
	}
	return err.Error()
}

// begin marks the start of the action in the tab and its frames, and makes sure that the latest look still holds.
func (a *action) begin() error {
	t := a.tab
	status, err := a.askFrames("begin()")
	if err != nil && !errors.Is(err, errPageLeft) {
		return err
	}
	stale := err != nil || status.Dirty || t.page == nil
	t.locked(func() {
		a.catchLateAnswers()
		stale, t.activity = stale || t.framesChanged, activity{began: time.Now()}
	})
	clear(a.effects)
	a.passkey = status.Passkey
	if stale {
		if _, err := t.look(a.ctx, false); err != nil {
			return err
		}
	}
	a.before = t.page
	return nil
}

// nextStep lets the page react to one part of an action before the next part looks for its target.
func (a *action) nextStep() error {
	if err := a.settle(); err != nil {
		return err
	}
	_, err := a.tab.look(a.ctx, false)
	return err
}

// aimAt finds a target, names the action after it, and has it approved. verb is such as "click" or `type "x" into`.
func (a *action) aimAt(target, verb string) (*handle, error) {
	n, err := a.pick(target)
	if err != nil {
		return nil, err
	}
	a.result.Action = verb + " " + n.Describe()
	a.target, a.frame, a.aimedAt = n, n.Doc.Frame, target
	a.facts.addTarget(a.tab.page, n)
	if verb != "hover" && verb != "focus" {
		a.formCheck().Aimed(n)
	}
	looked := a.tab.page
	find := func() *snapshot.Node {
		if a.tab.page == looked {
			return n
		}
		return a.tab.page.Successor(n)
	}
	if err := a.permit(n.Doc, find); err != nil {
		return nil, err
	}
	if a.tab.page != looked { // a person was asked meanwhile
		if n, err = a.again(n); err != nil {
			return nil, err
		}
	}
	return a.hold(n)
}

// again looks at the page anew and gives the same node, provided that it is still the same thing.
func (a *action) again(n *snapshot.Node) (*snapshot.Node, error) {
	refresh := a.begin
	if a.sent {
		refresh = a.nextStep
	}
	if err := refresh(); err != nil {
		return nil, err
	}
	now := a.tab.page.Successor(n)
	if now == nil || n.Line != nil && (now.Line == nil || now.Line.Ref != n.Line.Ref) || n.Line == nil && now.Describe() != n.Describe() {
		failure := &TargetError{Problem: aim.Stale, Message: n.Describe() + " went or became something else just then, so nothing was done to it"}
		if n.Line != nil {
			failure.Candidates = a.tab.page.Like(snapshot.Former{Role: n.Line.Role, Name: n.Line.Name, Near: n.Line.Near})
		}
		return nil, failure
	}
	a.target = now
	return now, nil
}

// input sends events to the tab, all at once, and waits until the page has taken the last.
func (a *action) input(events ...input.Event) error {
	if a.passkey {
		if err := a.cancelPasskey(); err != nil {
			return err
		}
	}
	a.sent = true
	a.announce()
	calls := make([]*cdp.Call, len(events))
	for i, event := range events {
		calls[i] = a.tab.root.command(event)
	}
	for _, call := range calls {
		if err := a.tab.wait(a.ctx, call, hangTime, nil); err != nil {
			return err
		}
	}
	return nil
}

// announce tells whoever reviews writes what the action is about to do, since a write is held before there is a result.
func (a *action) announce() {
	facts := a.facts.intent()
	if a.before != nil {
		facts.From = a.fact(a.before.Address(), longFact)
	}
	evidence.Announce(a.ctx, facts)
	a.claimWrites()
}

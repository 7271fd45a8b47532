package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/browser/person"
	"github.com/errand/errand/internal/browser/snapshot"
)

// causeTime is how long after an action, or after the answer to its last write, a further write is still put down to it.
// It is as long as a replay waits for the timers that an action starts.
const causeTime = 2 * time.Second

// PersonAction is something that a person did, and what came of it. Its texts are not masked, and Value may be a password.
type PersonAction struct {
	person.Action
	Aftermath Aftermath
}

// Actions gives what has been recorded so far. The first is always of the kind person.Start.
func (r *Recording) Actions(ctx context.Context) ([]PersonAction, error) {
	if err := r.session.callMu.lockContext(ctx); err != nil {
		return nil, err
	}
	defer r.session.callMu.unlock()
	r.takeSignals(ctx)
	select {
	case <-r.done:
		return r.actions(true), nil
	default:
		return r.actions(false), nil
	}
}

// actions joins the timeline's actions with the requests and downloads that followed each. The caller holds callMu.
func (r *Recording) actions(final bool) []PersonAction {
	shown := r.timeline.Actions()
	actions := make([]PersonAction, len(shown))
	for i, a := range shown {
		// What is still being typed is known only in part.
		isWhole := final || i < len(shown)-1
		if a.Kind == person.Fill && a.Node != nil && a.Node.IsSecret() && isWhole && !r.session.entered.isPassword(a.Value) {
			r.session.entered.add(a.Node, a.Value)
		}
		if a.Unread && isWhole {
			a.Problem = "the page went before an editor had told its text"
		}
		result := &Result{Page: &PageState{}}
		if a.After != nil {
			result.Page = &PageState{URL: a.After.Address(), Title: a.After.Title, Prose: a.After.Prose((*snapshot.Line).IsField)}
		}
		after := Aftermath{Result: result, Page: a.After, Sent: true, Status: a.Status, Asks: a.Asks, Dialog: a.Question}
		actions[i] = PersonAction{a, after}
	}
	var writes map[int][]request
	r.locked(func() {
		writes = r.writesOf(shown)
		for _, d := range r.events.downloads {
			result := actions[latestBefore(shown, d.began)].Aftermath.Result
			result.Downloads = append(result.Downloads, d.name)
		}
	})
	for i := range actions {
		r.conclude(&actions[i], writes[i])
	}
	return actions
}

// latestBefore is the index of the action that was the latest at a time.
func latestBefore(actions []person.Action, at time.Time) int {
	if next := slices.IndexFunc(actions, func(a person.Action) bool { return a.Began.After(at) }); next >= 0 {
		return max(next-1, 0)
	}
	return len(actions) - 1
}

// writesOf copies each action's writes. Those that a page sends as it loads or while it is left alone are nobody's,
// and neither are later ones to the same address. The caller holds the lock.
func (r *Recording) writesOf(actions []person.Action) map[int][]request {
	writes, routine, heard := map[int][]request{}, map[string]bool{}, map[int]time.Time{}
	for _, write := range r.events.writes {
		at := latestBefore(actions, write.began)
		a := actions[at]
		isPrompt := at > 0 && (write.began.Sub(a.Ended) < causeTime || write.began.Sub(heard[at]) < causeTime)
		onArrival := slices.ContainsFunc(r.events.arrivals, func(arrival time.Time) bool {
			return arrival.Sub(a.Began) > -time.Millisecond && arrival.Before(write.began)
		})
		switch {
		case write.kind == "Document" && at > 0:
			writes[at] = slices.Insert(writes[at], 0, *write) // a replay insists on the first, and a draft may have come before it
		case onArrival:
		case !isPrompt || routine[write.url]:
			routine[write.url] = true
		default:
			writes[at], heard[at] = append(writes[at], *write), write.heard
		}
	}
	return writes
}

// conclude gives an action its writes and its outcome, as those of the session's own actions are told.
func (r *Recording) conclude(a *PersonAction, writes []request) {
	result, facts := a.Aftermath.Result, recorder{session: r.session}
	for _, write := range writes {
		result.Write = worse(result.Write, write.fate())
		result.Facts.Requests = append(result.Facts.Requests, facts.requestFacts(&write))
		if sent := (SentWrite{write.method, write.url, write.fate(), write.status}); !slices.Contains(a.Aftermath.Writes, sent) {
			a.Aftermath.Writes = append(a.Aftermath.Writes, sent)
		}
		if write.wasBlocked() && a.Problem == "" {
			a.Problem = fmt.Sprintf("errand's rules kept %s %s from being sent", write.method, withoutQuery(write.url))
		}
	}
	switch before, after := a.Before, a.After; {
	case len(writes) > 0 && writes[0].kind == "Document":
		result.Outcome = Submitted
	case before == nil || after == nil:
		result.Outcome = Changed
	case !after.SameDocument(before) || strings.TrimSuffix(before.URL, "#") != strings.TrimSuffix(after.URL, "#"):
		result.Outcome = Navigated
	case len(result.Downloads) > 0 || a.ChangedPage():
		result.Outcome = Changed
	default:
		result.Outcome = Unchanged
	}
}

// watchChooser has the script listen to the input that has opened a file chooser.
func (r *Recording) watchChooser(ctx context.Context, s queuedSignal) {
	if s.backend == 0 || s.frame.target == nil {
		return
	}
	var resolved struct{ Object struct{ ObjectID string } }
	if s.frame.target.call(ctx, "DOM.resolveNode", cdp.Params{"backendNodeId": s.backend, "executionContextId": s.frame.isolated.id}, &resolved) == nil {
		s.frame.target.send("Runtime.callFunctionOn", cdp.Params{
			"functionDeclaration": "function () { " + inject.RecordAPI + "?.watchFiles(this) }", "objectId": resolved.Object.ObjectID,
		})
	}
}

// findPaths puts the paths of files in place of their names, as far as the browser tells them.
func (r *Recording) findPaths(ctx context.Context, s queuedSignal) {
	for i := range s.Values {
		params := recordCall(s.frame, fmt.Sprintf("file(%d)", i))
		params["returnByValue"], params["objectGroup"] = false, objectGroup
		var file evaluation
		var info struct{ Path string }
		if s.frame.target.call(ctx, "Runtime.evaluate", params, &file) != nil {
			return
		}
		if s.frame.target.call(ctx, "DOM.getFileInfo", cdp.Params{"objectId": file.Result.Object}, &info) == nil && info.Path != "" {
			s.Values[i] = info.Path
		}
	}
}

// WantsFiles reports whether the page has opened a file chooser that the person can't see, and GiveFiles must answer.
func (r *Recording) WantsFiles() (wants bool) {
	r.locked(func() { wants = r.inLiveView && r.currentTab() != nil && r.currentTab().chooser != nil })
	return wants
}

// GiveFiles answers such a chooser. No files cancel it.
func (r *Recording) GiveFiles(ctx context.Context, paths []string) error {
	if err := r.session.callMu.lockContext(ctx); err != nil {
		return err
	}
	defer r.session.callMu.unlock()
	r.takeSignals(ctx) // after which the script listens to the chooser's input
	var chooser *fileChooser
	r.locked(func() {
		if t := r.currentTab(); t != nil {
			chooser, t.chooser = t.chooser, nil
		}
	})
	switch {
	case chooser == nil:
		return errors.New("the page is not asking for a file")
	case len(paths) == 0:
		return nil
	}
	readable, err := r.instance.process.Reachable(paths)
	if err != nil {
		return err
	}
	return chooser.target.send("DOM.setFileInputFiles", cdp.Params{"files": readable, "backendNodeId": chooser.Backend}).Wait(ctx, nil)
}

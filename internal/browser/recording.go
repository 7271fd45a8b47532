package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/browser/person"
	"github.com/errand/errand/internal/browser/snapshot"
)

const (
	// MaxRecorded is the most actions that one recording takes.
	MaxRecorded = 400
	// minLookGap is the shortest pause between two looks that no input asked for. After a slow look it is longer.
	minLookGap = 100 * time.Millisecond
	// stopTime bounds the wait for what a person's last action set going.
	stopTime = 10 * time.Second
)

// Why a recording ends by itself.
var (
	ErrTabClosed = errors.New("the tab was closed")
	ErrTabLeft   = errors.New("you left the tab")
	errLinkBroke = errors.New("the link to the extension broke, and what you did meanwhile is missing")
	errTooLong   = fmt.Errorf("a recording takes at most %d actions", MaxRecorded)
)

// Recording follows what a person does in a session's tab, and in the tabs which that opens. It is safe for concurrent use.
//
// A script reports their input, and one goroutine keeps looking at the page as it changes, so that there is a look from
// before each action. Package person makes actions of the two.
type Recording struct {
	session  *Session
	instance *instance
	// inLiveView says that the person sees the page only through the live view.
	inLiveView bool
	wake       chan struct{}
	cancel     context.CancelFunc
	// done is closed when the goroutine has returned.
	done    chan struct{}
	version atomic.Int64

	// Guarded by the session's callMu.
	timeline person.Timeline
	serial   int

	// Guarded by the instance's lock.
	events  recordedEvents
	scripts map[*target]*cdp.Call
}

// Record begins to follow a person in the current tab. Nothing else should use the session until the recording has stopped.
func (s *Session) Record(ctx context.Context) (*Recording, error) {
	if err := s.callMu.lockContext(ctx); err != nil {
		return nil, err
	}
	defer s.callMu.unlock()
	t, _, err := s.ready(ctx)
	if err != nil {
		return nil, err
	}
	s.Follow(t.asLive())
	r := &Recording{
		session: s, instance: s.instance, wake: make(chan struct{}, 1), done: make(chan struct{}),
		inLiveView: s.browser.options.Headless && !s.browser.options.Attached(), scripts: map[*target]*cdp.Call{},
	}
	t.locked(func() {
		s.recording, r.events = r, recordedEvents{tabs: map[*tab]*recordedTab{}, current: t}
		for _, target := range s.instance.targets {
			if target.tab.session == s {
				r.attach(target)
			}
		}
	})
	if err := r.look(ctx, t); err != nil {
		r.detach()
		return nil, fmt.Errorf("the page can't be recorded: %w", err)
	}
	life, cancel := context.WithCancel(s.instance.life)
	r.cancel = cancel
	go r.follow(life)
	return r, nil
}

// attach puts the script into a target's documents, now and to come. The caller holds the lock.
func (r *Recording) attach(t *target) {
	if t.worker {
		return
	}
	if r.events.tabs[t.tab] == nil {
		r.events.tabs[t.tab] = &recordedTab{history: []string{t.tab.main.url}}
	}
	t.send("Runtime.addBinding", cdp.Params{"name": recordBinding, "executionContextName": isolatedWorld})
	r.scripts[t] = t.send("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": inject.Record, "worldName": isolatedWorld, "runImmediately": true})
	// The person picks files in the system's own dialog, unless they can't see that.
	t.send("Page.enable", cdp.Params{"enableFileChooserOpenedEvent": true})
	t.send("Page.setInterceptFileChooserDialog", cdp.Params{"enabled": r.inLiveView})
}

// detach takes the script out again.
func (r *Recording) detach() {
	ctx, cancel := context.WithTimeout(r.instance.life, closeTime)
	defer cancel()
	r.instance.mu.Lock()
	scripts := r.scripts
	if r.scripts = nil; r.session.recording == r {
		r.session.recording = nil
	}
	r.instance.mu.Unlock()
	for t, added := range scripts {
		t.send("Runtime.removeBinding", cdp.Params{"name": recordBinding})
		t.send("Page.setInterceptFileChooserDialog", cdp.Params{"enabled": true})
		var script struct{ Identifier string }
		if added.Wait(ctx, &script) == nil {
			t.send("Page.removeScriptToEvaluateOnNewDocument", cdp.Params{"identifier": script.Identifier})
		}
		if t.parent == nil {
			t.tab.takeChooser()
			for _, f := range t.tab.liveFrames(true) {
				f.target.send("Runtime.evaluate", recordCall(f, "stop()"))
			}
		}
	}
}

// recordCall builds the parameters that call the script in a frame.
func recordCall(f frame, call string) cdp.Params {
	return cdp.Params{"expression": inject.RecordAPI + "?." + call, "contextId": f.isolated.id, "returnByValue": true, "silent": true}
}

// follow takes signals and looks until the recording ends.
func (r *Recording) follow(ctx context.Context) {
	defer close(r.done)
	defer r.detach()
	var rested time.Time // when the next look may be taken
	due := time.NewTimer(time.Hour)
	defer due.Stop()
	for ctx.Err() == nil && r.Ended() == nil {
		select {
		case <-r.wake:
		case <-due.C:
		case <-r.instance.conn.Done():
			r.endWith(ErrTabClosed)
		case <-ctx.Done():
		}
		if r.session.callMu.lockContext(ctx) != nil {
			return
		}
		r.takeSignals(ctx)
		if began := time.Now(); began.Before(rested) {
			due.Reset(rested.Sub(began))
		} else if r.lookIfDirty(ctx) {
			rested = time.Now().Add(min(max(minLookGap, 2*time.Since(began)), time.Second))
		}
		r.session.callMu.unlock()
	}
}

func (r *Recording) lookIfDirty(ctx context.Context) bool {
	var dirty []*tab
	r.locked(func() {
		for t, state := range r.events.tabs {
			if state.dirty && !t.closed {
				dirty = append(dirty, t)
			}
		}
	})
	for _, t := range dirty {
		_ = r.look(ctx, t) // a page that can't be looked at now is marked dirty again when it can
	}
	return len(dirty) > 0
}

// takeSignals hands the signals so far to the timeline. The caller holds callMu.
func (r *Recording) takeSignals(ctx context.Context) {
	var signals []queuedSignal
	r.locked(func() { signals, r.events.queue = r.events.queue, nil })
	var looked bool
	for _, s := range signals {
		if !looked && r.timeline.NeedsLook(s.Signal) {
			looked = r.look(ctx, s.tab) == nil
		}
		switch s.Kind {
		case "chooser":
			r.watchChooser(ctx, s)
		case "files":
			r.findPaths(ctx, s)
		}
		r.timeline.Add(s.Signal)
		r.version.Add(1)
	}
	if r.timeline.Len() > MaxRecorded {
		r.endWith(errTooLong)
	}
}

// look looks at a tab, and has the script number its elements. The caller holds callMu.
func (r *Recording) look(ctx context.Context, t *tab) error {
	t.locked(func() { r.events.tabs[t].dirty = false })
	frames := slices.DeleteFunc(t.liveFrames(true), func(f frame) bool { return f.isolated.id == 0 })
	calls := make([]*cdp.Call, len(frames))
	for i, f := range frames {
		calls[i] = f.target.send("Runtime.evaluate", asNodes(recordCall(f, fmt.Sprintf("beginLook(%t)", r.inLiveView))))
	}
	defer t.releaseObjects()
	page, err := t.look(ctx, true)
	if err != nil {
		return err
	}
	r.serial++
	look := &person.Look{Page: page, Tab: t.root.id, Serial: r.serial, Ended: time.Now(), Frames: map[string]person.Frame{}}
	for i, f := range frames {
		told, ok := readFrame(ctx, f, calls[i])
		at := slices.IndexFunc(page.Documents(), func(d *snapshot.Document) bool { return d.Frame == f.id && d.Is(f.page.unique) })
		if ok && at >= 0 {
			told.Snapshot, told.Wheeled = page.Documents()[at], takeWheeled(ctx, f)
			look.Frames[told.Document] = told
			f.target.send("Runtime.evaluate", recordCall(f, fmt.Sprintf("endLook(%d, %d)", r.serial, told.First+len(told.Backends))))
		}
	}
	t.locked(func() {
		if response := t.main.response; response != nil {
			look.Status = response.status
		}
	})
	r.timeline.See(look)
	r.version.Add(1)
	return nil
}

// takeWheeled reports whether the wheel has turned in a frame since the last look.
func takeWheeled(ctx context.Context, f frame) (turned bool) {
	var reply evaluation
	if f.target.await(ctx, f.target.send("Runtime.evaluate", recordCall(f, "takeWheeled()")), &reply) == nil {
		_ = reply.decode(&turned) // a document that has gone gives nothing
	}
	return turned
}

// readFrame reads the script's answer to beginLook: a header, and then elements.
func readFrame(ctx context.Context, f frame, call *cdp.Call) (told person.Frame, ok bool) {
	var reply evaluation
	if f.target.await(ctx, call, &reply) != nil {
		return told, false
	}
	values, err := reply.nodes()
	if err != nil || len(values) == 0 || json.Unmarshal([]byte(values[0].text), &told) != nil {
		return told, false
	}
	for _, value := range values[1:] {
		told.Backends = append(told.Backends, value.backend)
	}
	return told, true
}

func (r *Recording) locked(use func()) {
	r.instance.mu.Lock()
	defer r.instance.mu.Unlock()
	use()
}

func (r *Recording) endWith(cause error) { r.locked(func() { r.end(cause) }) }

// end stops the taking of input at once. The caller holds the lock.
func (r *Recording) end(cause error) {
	if r.events.ended == nil {
		r.events.ended = cause
	}
	r.wakeUp()
}

// wakeUp wakes the goroutine.
func (r *Recording) wakeUp() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Done is closed once no more is recorded.
func (r *Recording) Done() <-chan struct{} { return r.done }

// Ended says why the recording has ended by itself, or is nil.
func (r *Recording) Ended() (cause error) {
	r.locked(func() { cause = r.events.ended })
	return cause
}

// Version changes whenever the actions may have.
func (r *Recording) Version() int64 { return r.version.Load() }

// Stop waits for what the last action set going, and ends the recording. It is safe to call twice.
func (r *Recording) Stop() {
	ctx, cancel := context.WithTimeout(r.instance.life, stopTime)
	defer cancel()
	select {
	case <-r.done:
	default:
		_ = r.catchUp(ctx, func(*tab) error { return nil }) // what was seen so far is all there is then
	}
	r.cancel()
	<-r.done
}

// catchUp has the editors tell their text, lets the current tab settle and looks at it. It then calls use, under callMu.
func (r *Recording) catchUp(ctx context.Context, use func(*tab) error) error {
	s := r.session
	if err := s.callMu.lockContext(ctx); err != nil {
		return err
	}
	defer s.callMu.unlock()
	var t *tab
	r.locked(func() { t = r.currentTab() })
	if t == nil {
		return errors.New("the recording has stopped")
	}
	r.ask(ctx, t, "flush()")
	r.takeSignals(ctx)
	a := &action{Session: s, ctx: ctx, tab: t, mode: reads, effects: map[string]pageStatus{}, others: map[string]bool{}}
	t.locked(func() { t.activity = activity{began: r.events.acted, socketSent: t.activity.socketSent} })
	err := a.settle()
	if err == nil {
		err = r.look(ctx, t)
	}
	r.takeSignals(ctx)
	if err != nil {
		return err
	}
	return use(t)
}

// ask calls the script in each frame of a tab, and gives the first answer that is a text.
func (r *Recording) ask(ctx context.Context, t *tab, call string) (answer string) {
	for _, f := range t.liveFrames(true) {
		var reply evaluation
		if f.isolated.id != 0 && f.target.await(ctx, f.target.send("Runtime.evaluate", recordCall(f, call)), &reply) == nil && answer == "" {
			_ = reply.decode(&answer) // most calls give nothing
		}
	}
	return answer
}

// Selection is the text that the person has selected on the page, or empty.
func (r *Recording) Selection(ctx context.Context) string {
	var t *tab
	r.locked(func() { t = r.currentTab() })
	if t == nil || r.session.callMu.lockContext(ctx) != nil {
		return ""
	}
	defer r.session.callMu.unlock()
	return strings.Join(strings.Fields(r.ask(ctx, t, "selection()")), " ")
}

// Mark adds an action on a text that the page shows now, such as person.Read, if admit finds nothing wrong with the actions then.
func (r *Recording) Mark(ctx context.Context, kind person.Kind, name, text string, admit func([]PersonAction) error) error {
	return r.catchUp(ctx, func(t *tab) error {
		signal := person.Signal{Kind: string(kind), Subject: name, Value: text}
		r.locked(func() { r.stamp(&signal, t) })
		r.version.Add(1)
		r.timeline.Add(signal)
		err := admit(r.actions(false))
		if err != nil {
			r.timeline.Retract()
		}
		return err
	})
}

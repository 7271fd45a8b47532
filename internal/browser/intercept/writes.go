package intercept

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/errand/errand/internal/browser/inject"
	"github.com/errand/errand/internal/guard"
)

const (
	maxStopped = 200
	// pagePatience is how long a page has to say whether an older timer made a request. One that waits for that request can't.
	pagePatience = 100 * time.Millisecond
)

var errCancelled = errors.New("the write was cancelled before it was decided")

// Input says what a page is about to be given.
type Input struct {
	// Action names it, and is empty for a person's own input.
	Action string
	// Frame is the frame that it goes to, if that is not the main one.
	Frame string
	// Navigation says that the input is an address to load, and so nothing to the page that is there.
	Navigation bool
}

// input is a client's latest Input, and what has followed it.
type input struct {
	Input
	page *Target
	// running lasts as long as the action does, or for a person until the next call.
	running bool
	// leaving says that the page has asked for another document since, and arrived that it has one.
	leaving, arrived bool
	unanswered       *Challenge
}

func (i *input) noteRequest(t *Target, p *pausedRequest) {
	if t == i.page && p.Kind == kindDocument && p.Frame == t.id {
		i.leaving = true
	}
}

// source says where a write came from. Its target is nil for a service or shared worker, and for a page that has closed.
type source struct {
	target      *Target
	frame, kind string
}

// write is one that is held for a job's rules. Until it is concluded, the goroutine that asks about it owns it.
type write struct {
	*guard.Request
	source
	job       *job
	call      int // the number of the client's latest call when it was held
	ctx       context.Context
	cancel    func()
	passwords []string
	denied    error // by the rule Request
	earlier   error // the refusal of the very same write
	// awaited is false for what may be one more beat of a heartbeat, which must not keep an action from ending.
	awaited atomic.Bool
	asked   bool // its job's rules have had their say
}

// Stopped is a write that the rules kept from leaving.
type Stopped struct {
	URL string
	Err error
	// ByAction says that the running action caused it.
	ByAction bool
	// Routine marks a beacon, and a write to an address that one was stopped for before. Unless an action caused it, it is no news.
	Routine bool

	call int
}

type span struct{ from, to time.Time }

// BeginCall ties the client's writes to a call: their rules get its values, and they are refused if it is cancelled.
func (c *Client) BeginCall(ctx context.Context) {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	c.call, c.input.running = context.WithoutCancel(ctx), false
	c.calls++
	c.stopFollow = context.AfterFunc(ctx, func() {
		c.in.mu.Lock()
		defer c.in.mu.Unlock()
		c.cancelHeld()
	})
}

// EndCall ends the running action. Writes that are held stay so.
func (c *Client) EndCall() {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	if c.stopFollow != nil {
		c.stopFollow()
	}
	c.stopFollow, c.input.running = nil, false
}

// Input notes that a page is about to be given input, which the writes that follow are put down to.
func (t *Target) Input(given Input) {
	t.in.mu.Lock()
	defer t.in.mu.Unlock()
	j := t.job
	j.client.input = input{Input: given, page: t.page, running: true}
	j.hadInput = j.hadInput || !given.Navigation
	j.storage.noteInput()
}

func (c *Client) cancelHeld() {
	for w := range c.held {
		w.cancel()
	}
}

// hold begins the wait of a write. conclude ends it.
func (j *job) hold(request *guard.Request, from source, denied error) *write {
	c := j.client
	w := &write{Request: request, source: from, job: j, call: c.calls, denied: denied, earlier: j.refused[fingerprintOf(request)]}
	w.passwords = slices.Collect(maps.Values(c.passwords))
	w.Cause, w.Action = c.causeOf(w), c.input.Action
	w.awaited.Store(!c.known[w.pattern()])
	ctx, cancel := context.WithCancel(c.call)
	unhook := context.AfterFunc(c.in.life, cancel)
	w.ctx, w.cancel = ctx, func() {
		unhook()
		cancel()
	}
	if j.Strict && len(c.held) == 0 {
		c.waits = append(c.waits[max(0, len(c.waits)-maxStopped):], span{from: time.Now()})
	}
	c.held[w] = true
	if j.Strict && !w.Analytics && denied == nil {
		j.storage.noteHeld(w)
		c.in.saveUndo()
	}
	return w
}

// causeOf tells the writes of the running action from those that a page sends anyway.
func (c *Client) causeOf(w *write) guard.Cause {
	i := &c.input
	inPage := w.target != nil && w.target.page == i.page
	var caused bool
	switch {
	case !i.running:
	case i.Action == "":
		return guard.ByPerson
	case w.kind == kindDocument:
		caused = !inPage || w.frame == i.page.id || !i.arrived
	case i.arrived || i.Navigation || i.leaving && w.kind == kindPing:
	case inPage && w.kind != kindSocket && (w.frame == i.page.id || w.frame == i.Frame):
		caused = true
	default: // of workers, sockets and other frames, nothing says whether an older timer is at work
		caused = !c.known[w.pattern()]
	}
	switch {
	case caused:
		return guard.ByAction
	case i.page == nil || i.arrived || i.Navigation:
		return guard.ByPage
	case i.Action == "":
		return guard.ByPerson
	}
	return guard.AfterAction
}

// pattern is the same for each beat of a heartbeat, which differs from the last only in its figures.
func (w *write) pattern() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, withoutQuery(w.URL)+" #"+string(w.Body[:min(len(w.Body), 100)]))
}

// askRules asks the job's rules, which may take long. The lock is not held.
func (w *write) askRules() error {
	j, hooks := w.job, w.job.client.hooks
	if j.Strict && w.Cause == guard.ByAction && w.isByOlderTimer() {
		w.Cause = guard.AfterAction
	}
	if w.Cause == guard.ByAction {
		w.awaited.Store(true)
	}
	for _, password := range w.passwords {
		hooks.Password(password)
	}
	w.Mask = w.mask
	w.Action = w.mask(w.Action)
	if w.Cause == guard.ByPage {
		w.Action = ""
	}
	w.asked = true
	switch deliberate := w.Cause == guard.ByAction || w.Cause == guard.ByPerson; {
	case w.denied != nil:
		return w.denied
	case w.earlier != nil && !deliberate:
		return w.earlier // the page is trying again
	case j.Strict && w.ctx.Err() != nil:
		return errCancelled
	}
	err := j.Write(w.ctx, w.Request)
	if err == nil && j.Strict && w.ctx.Err() != nil {
		return errCancelled
	}
	if err == nil && !w.Analytics {
		hooks.Sent()
	}
	return err
}

func (w *write) isByOlderTimer() bool {
	if w.target == nil || w.kind == kindDocument || w.kind == kindSocket {
		return false
	}
	return w.target.in.ask(w.target.session, inject.API+"?.byOlderTimer("+literal(w.URL)+")", pagePatience)
}

// mask also hides a password that is too short to be hidden wherever it appears, if it is a whole value.
func (w *write) mask(text string) string {
	masked := w.job.client.hooks.Mask(text)
	if masked == text && slices.Contains(w.passwords, text) {
		return "•••"
	}
	return masked
}

// conclude answers the browser under the lock, and records the fate of a write, if the request was one.
func (in *Interceptor) conclude(j *job, w *write, err error, answer func()) {
	c := j.client
	defer c.hooks.Decided()
	in.mu.Lock()
	defer in.mu.Unlock()
	if w == nil {
		answer()
		return
	}
	w.record(err)
	answer()
	w.cancel()
	delete(c.held, w)
	if last := len(c.waits) - 1; len(c.held) == 0 && last >= 0 && c.waits[last].to.IsZero() {
		c.waits[last].to = time.Now()
	}
	in.changed.Broadcast()
}

func (w *write) record(err error) {
	j, c := w.job, w.job.client
	counts := w.asked && !w.Analytics
	j.storage.noteDecided(w, counts && err == nil, counts && err != nil)
	c.in.saveUndo()
	if !counts {
		return
	}
	if len(c.known)+len(j.refused) > maxRemembered {
		clear(c.known)
		clear(j.refused)
	}
	if w.Cause != guard.ByAction {
		c.known[w.pattern()] = true
	}
	if err == nil {
		delete(j.refused, fingerprintOf(w.Request))
		return
	}
	if !j.unsent && j.Strict && j.hadInput && w.denied == nil {
		j.unsent = true
		if c.in.config.Extension {
			c.in.guardInExtension()
		}
	}
	if w.Cause != guard.ByPage {
		j.refused[fingerprintOf(w.Request)] = err
	}
	if errors.Is(err, errCancelled) {
		return
	}
	address := withoutQuery(w.URL)
	stopped := Stopped{URL: w.URL, Err: err, ByAction: w.Cause == guard.ByAction, Routine: c.known[address] || w.kind == kindPing, call: w.call}
	c.known[address] = true
	if stopped.ByAction || !stopped.Routine {
		c.stopped = append(c.stopped[max(0, len(c.stopped)-maxStopped):], stopped)
	}
}

// TakeStopped gives the writes that were stopped since it was last called.
func (c *Client) TakeStopped() []Stopped {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	stopped := c.stopped
	c.stopped = nil
	for i, write := range stopped {
		// It was stopped too late for the result of its own action, so it is news but not the running action's.
		if write.ByAction && write.call != c.calls {
			stopped[i].ByAction, stopped[i].Routine = false, false
		}
	}
	return stopped
}

// Holding reports whether the rules have yet to decide on a write that an action should wait for.
func (c *Client) Holding() bool {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	for w := range c.held {
		if w.awaited.Load() {
			return true
		}
	}
	return false
}

// HeldSince gives the part of the time since from in which a strict job's write was held. No time limit should count it.
func (c *Client) HeldSince(from time.Time) (held time.Duration) {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	for _, wait := range c.waits {
		if to := cmp.Or(wait.to, time.Now()); to.After(from) {
			held += min(to.Sub(wait.from), to.Sub(from))
		}
	}
	return held
}

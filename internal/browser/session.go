package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/live"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/secret"
)

const (
	// DefaultBudget is the most tokens, by a cautious estimate, that a snapshot takes unless all is asked for.
	DefaultBudget = 2800
	maxTabs       = 50
	// closeTime bounds the closing of a session's tabs.
	closeTime = 700 * time.Millisecond
)

// SessionOptions set up one client's use of a browser.
type SessionOptions struct {
	// Isolated gives the session cookies and storage of its own, which go with it.
	Isolated bool
	// Downloads is the folder in which downloads are saved. It is made when first needed.
	Downloads string
	// Budget replaces DefaultBudget.
	Budget int
	Device
	// InitScripts run in every document ahead of its own scripts.
	InitScripts []string

	// Rules are those of the session's first job.
	Rules
	// Waiting is told when a call begins to wait for a person to hand the session back.
	Waiting func(ctx context.Context) (over func())

	// Offered, if set, has the session take the tabs that the person offers from the extension's menu. It is told their addresses.
	Offered func(url string)

	// State is put into the browser when that starts or, if the session is isolated, when the session does.
	State *State
	// Account is checked before the session's first call.
	Account *Account
}

// Session is one client's tabs. It is safe for concurrent use, and serves its calls one at a time.
type Session struct {
	*live.Controller
	browser *Browser
	options SessionOptions
	callMu  mutex
	consent consent
	trusted *hostSet
	secrets atomic.Pointer[secret.Vault] // those of the rules, for use outside a call
	// writesSent is what WritesSent gives.
	writesSent atomic.Int64

	// Owned by the running call.
	instance *instance
	// interception is nil when instance is. Both are changed under the instance's lock too.
	interception *intercept.Client
	current      *tab
	issuer       *snapshot.Issuer
	notes        []Note // for the next result
	entered      entries
	signIns      signInTracker
	media        map[string]string
	// secretFields were given a secret, and are shown as passwords are.
	secretFields map[fieldKey]bool
	admitted     bool // the account has been checked
	rewording    rewording

	// Guarded by the instance's lock.
	context   string
	tabs      []*tab
	downloads []*download
	recording *Recording // while a person is being recorded
	signal    chan struct{}
}

// NewSession opens nothing yet: the browser starts when the session first needs it.
func (b *Browser) NewSession(options SessionOptions) *Session {
	options.Budget = cmp.Or(options.Budget, DefaultBudget)
	s := &Session{browser: b, options: options, callMu: newMutex(), issuer: &snapshot.Issuer{}, trusted: &b.trusted}
	s.secrets.Store(options.Secrets)
	s.Controller = live.NewController(s.openForPerson)
	if options.Isolated {
		s.trusted = &hostSet{}
	}
	return s
}

// SetDownloads changes the folder in which downloads are saved.
func (s *Session) SetDownloads(dir string) {
	s.callMu.lock()
	defer s.callMu.unlock()
	if s.instance != nil {
		s.instance.mu.Lock()
		defer s.instance.mu.Unlock()
	}
	s.options.Downloads = dir
}

// Close closes the session's tabs. The session can be used again, and then starts afresh.
func (s *Session) Close() {
	s.callMu.lock()
	defer s.callMu.unlock()
	s.close()
}

func (s *Session) close() {
	inst := s.instance
	if inst == nil {
		return
	}
	if s.options.Strict {
		inst.closeSealed(s, s.interception)
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	var calls []*cdp.Call
	inst.mu.Lock()
	for _, t := range s.tabs {
		calls = append(calls, t.close())
	}
	if s.context != "" {
		calls = append(calls, inst.conn.Send("", "Target.disposeBrowserContext", cdp.Params{"browserContextId": s.context}))
	}
	inst.mu.Unlock()
	for _, call := range calls {
		_ = call.Wait(ctx, nil) // what is left goes with the browser
	}
	s.leaveInstance()
}

func (t *tab) close() *cdp.Call {
	if t.theirs {
		return t.instance.conn.Send("", "Target.detachFromTarget", cdp.Params{"sessionId": t.root.session})
	}
	return t.instance.conn.Send("", "Target.closeTarget", cdp.Params{"targetId": t.root.id})
}

func (s *Session) leaveInstance() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	s.interception.Close(ctx)
	s.instance.mu.Lock()
	for _, t := range s.tabs {
		t.refs.Release()
	}
	delete(s.instance.sessions, s)
	if s.recording != nil {
		s.recording.end(ErrTabClosed)
	}
	// Late events of the old tabs must not reach the session once another lock guards it.
	for id, target := range s.instance.targets {
		if target.tab.session == s {
			delete(s.instance.targets, id)
		}
	}
	for _, d := range s.downloads {
		delete(s.instance.downloads, d.id)
	}
	s.context, s.tabs, s.downloads, s.signal, s.interception = "", nil, nil, nil, nil
	s.instance.mu.Unlock()
	s.instance, s.current, s.secretFields, s.admitted = nil, nil, nil, false
}

// changed is closed at the session's next event. The caller holds the instance's lock, as does that of notify.
func (s *Session) changed() <-chan struct{} {
	if s.signal == nil {
		s.signal = make(chan struct{})
	}
	return s.signal
}

func (s *Session) notify() {
	if s.signal != nil {
		close(s.signal)
		s.signal = nil
	}
}

func (s *Session) note(kind, format string, args ...any) {
	s.notes = append(s.notes, Note{kind, fmt.Sprintf(format, args...)})
}

func (s *Session) adopt(a attachment) *tab {
	t := &tab{instance: s.instance, session: s, frames: map[string]*frame{}, refs: snapshot.NewRefs(s.issuer)}
	t.network.open = map[string]*request{}
	t.activity.began = time.Now()
	t.main = t.frame(a.Info.ID)
	t.root = t.addTarget(a, nil)
	t.screencast = live.NewScreencast(liveTab{t}.Send, s.instance.relay != nil)
	t.screencast.KeepPainting()
	if len(s.tabs) >= maxTabs {
		t.close() // a page that opens windows without end
		return t
	}
	s.tabs = append(s.tabs, t)
	if s.instance.relay != nil && a.Info.Opener != "" {
		t.joinLate()
	}
	s.notify()
	return t
}

func (s *Session) expectsTab() bool {
	return slices.ContainsFunc(s.tabs, func(t *tab) bool { return time.Since(t.activity.tabAskedAt) < tabTime })
}

// join makes the session part of a live browser.
func (s *Session) join(ctx context.Context) error {
	inst, err := s.browser.connect(ctx)
	if err != nil {
		return err
	}
	var created struct {
		ID string `json:"browserContextId"`
	}
	if s.options.Isolated {
		if err := inst.conn.Send("", "Target.createBrowserContext", cdp.Params{"disposeOnDetach": true}).Wait(ctx, &created); err != nil {
			return err
		}
		inst.watchDownloads(created.ID)
	}
	client := inst.interceptor.NewClient(created.ID, s.hooks(inst))
	err = cmp.Or(client.SetRules(ctx, s.forRequests(s.options.Rules)), inst.access.grant(ctx, inst.conn, created.ID))
	inst.mu.Lock()
	s.instance, s.interception, s.context, inst.sessions[s] = inst, client, created.ID, true
	// A second session on the same cookies must not put back those that the site has since renewed.
	fresh := s.options.State != nil && (s.context != "" || inst.restored != s.options.State)
	if fresh && s.context == "" {
		inst.restored = s.options.State
	}
	inst.mu.Unlock()
	if err == nil {
		err = s.undoQueuedWrites(ctx)
	}
	if err == nil && fresh {
		err = s.restore(ctx, s.options.State)
	}
	if err != nil {
		inst.mu.Lock()
		inst.restored = nil
		inst.mu.Unlock()
		s.leaveInstance()
	}
	return err
}

// ready gives the current tab, mending what has broken since the last call. lost says that the caller's page went.
func (s *Session) ready(ctx context.Context) (t *tab, lost, err error) {
	if s.instance != nil && s.instance.dead() {
		if lost = cdp.ErrClosed; s.current != nil && s.instance.relay != nil {
			s.note("browser", "the link to it ended, and its tabs were let go; the page was %s", showURL(s.current.url()))
		} else if s.current != nil {
			s.note("browser", "it ended and was started again, so its tabs are gone; the page was %s", showURL(s.current.url()))
		}
		s.leaveInstance()
	}
	if s.instance == nil {
		if err := s.join(ctx); err != nil {
			return nil, lost, err
		}
	}
	if err := s.undoQueuedWrites(ctx); err != nil {
		return nil, lost, err
	}
	was := s.current
	if gone := s.sweepTabs(); gone != nil {
		lost = gone
	}
	if s.instance.relay != nil {
		if err := s.takeGivenTabs(ctx); err != nil {
			return nil, lost, err
		}
	}
	if s.current == nil {
		if s.current, err = s.openTab(ctx); err != nil {
			return nil, lost, err
		}
	}
	if was != nil && was != s.current {
		s.note("tab", "now on %s", describeTab(s.tabFacts(s.current)))
	}
	return s.current, lost, nil
}

func (s *Session) openTab(ctx context.Context) (*tab, error) {
	t, err := s.instance.openTab(ctx, s)
	if err != nil {
		return nil, err
	}
	if ok, err := t.until(ctx, startTime, func() bool { return t.main.page.id != 0 }); !ok {
		return nil, cmp.Or(err, errors.New("the new tab never became ready"))
	}
	return t, nil
}

// sweepTabs drops closed and crashed tabs. If the current one is among them, it says why and picks another.
func (s *Session) sweepTabs() (lost error) {
	s.instance.mu.Lock()
	defer s.instance.mu.Unlock()
	s.tabs = slices.DeleteFunc(s.tabs, func(t *tab) bool {
		if !t.closed && !t.crashed {
			return false
		}
		t.refs.Release()
		fate, why := cmp.Or(t.fate, "closed"), t.loss()
		if t.crashed {
			if fate, why = "crashed or hung, and was closed", errCrashed; t.theirs {
				fate = "crashed or hung, and was handed back"
			}
			t.close()
		}
		if t == s.current {
			lost, s.current = why, nil
		}
		s.note("tab", "%s %s", showURL(t.main.url), fate)
		return true
	})
	// After a crash the next navigation must not take over some other tab.
	if s.current == nil && len(s.tabs) > 0 && !errors.Is(lost, errCrashed) {
		s.current = s.tabs[len(s.tabs)-1]
	}
	return lost
}

// revive stops the script that a page is stuck in, or gives the tab up. It says which.
func (t *tab) revive(ctx context.Context) error {
	var blocker *tab
	t.locked(func() { blocker = t.session.tabWithDialog() })
	if blocker != nil {
		return errDialog // tabs that share a process wait for each other's dialogs
	}
	var targets []*target
	t.locked(func() {
		for _, target := range t.instance.targets {
			if target.tab == t && !target.worker {
				targets = append(targets, target)
			}
		}
	})
	// More than once: a second handler, or a timer, may loop as well.
	for range 3 {
		stuck := slices.DeleteFunc(slices.Clone(targets), func(target *target) bool { return target.answers(ctx) })
		if len(stuck) == 0 {
			return fmt.Errorf("the page's script ran for over %v without a pause and was stopped; what it did first is unknown", hangTime)
		}
		for _, target := range stuck {
			target.send("Runtime.terminateExecution", nil)
		}
	}
	t.locked(func() { t.crashed = true })
	return errHung
}

func (t *target) answers(ctx context.Context) bool {
	return !errors.Is(t.tab.wait(ctx, t.send("Runtime.evaluate", cdp.Params{"expression": "0"}), time.Second, nil), errHung)
}

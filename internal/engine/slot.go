package engine

import (
	"context"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read"
)

// Slot is a browser that stays warm, with one tab, for one unattended job after another. One holder uses it at a time.
// Each call takes the settings of its moment.
type Slot struct {
	profile, cdp string
	browsers     pool.Pool
	lease        *pool.Lease
	// browser is the one that Warm last started.
	browser *browser.Browser
}

// NewSlot prepares a browser on a lasting profile or, given a CDP address, the use of a hosted one.
func NewSlot(profile, cdp string) *Slot {
	s := &Slot{profile: profile, cdp: cdp}
	s.browsers.KeepWarm = func(pool.Key) bool { return true }
	s.lease = s.browsers.NewLease(pool.Expiry{})
	return s
}

// settings are cfg with the slot's own browser.
func (s *Slot) settings(cfg *config.Config) *config.Config {
	own := *cfg
	own.Browser.Profile, own.Browser.CDP = s.profile, s.cdp
	own.Browser.Headless, own.Browser.Extension, own.StorageState = true, false, ""
	return &own
}

func (s *Slot) launch(cfg *config.Config) browser.Options {
	launch := BrowserOptions(s.settings(cfg), "serve")
	launch.Abrupt = true
	return launch
}

// Warm sees to it that the browser which the settings mean is running.
func (s *Slot) Warm(ctx context.Context, cfg *config.Config) error {
	wanted := s.browsers.Browser(s.launch(cfg))
	if s.browser != wanted {
		s.lease.Release()
		s.browsers.CloseUnused() // it has the profile
		s.browser = wanted
	}
	return wanted.Start(ctx)
}

// PID is the process id of the browser, or 0 if none of errand's own is running.
func (s *Slot) PID() int {
	if s.browser == nil {
		return 0
	}
	return s.browser.PID()
}

// Session is the tab of the latest job, or nil.
func (s *Slot) Session() *browser.Session { return s.lease.Session() }

// Run carries out a task with the browser's tools.
func (s *Slot) Run(ctx context.Context, cfg *config.Config, task agent.Task, request Request) (*Outcome, error) {
	request.Lease, request.WebOnly, request.adapt = s.lease, true, browserOnly
	return Run(ctx, s.settings(cfg), task, request)
}

// Open puts the tab under the rules of a job in which no model chooses the actions.
// The title is for the trace, which begins only if a model is used.
func (s *Slot) Open(cfg *config.Config, title string, request Request) (*Job, error) {
	request.Lease, request.Yes = s.lease, true
	j, err := newJob(s.settings(cfg), "fleet", title, request)
	if err != nil {
		return nil, err
	}
	j.openSession(llm.Info{})
	if request.OnStart != nil {
		request.OnStart(j)
	}
	return j, nil
}

// TabReader reads pages in the job's own tab. opened is called on each, and may refuse it.
func (j *Job) TabReader(opened func(context.Context) error) *read.Reader {
	reader := j.reader(j.Guard)
	reader.AlwaysBrowser = true
	reader.Browser = renderFunc(func(ctx context.Context, address string) (read.Response, error) {
		response, err := j.render(ctx, j.Session, address)
		if refusal := opened(ctx); refusal != nil {
			return read.Response{}, refusal
		}
		return response, err
	})
	return reader
}

// OpenProbe gives a read-only tab beside the jobs', for looking at a login. The caller closes it.
func (s *Slot) OpenProbe(cfg *config.Config) (*browser.Session, error) {
	safety, err := LoadSafety(s.settings(cfg), nil, nil)
	if err != nil {
		return nil, err
	}
	rules, err := guard.Parse(guard.Spec{Mode: guard.ReadOnly, Reads: safety.Reads, Deny: safety.Deny})
	if err != nil {
		return nil, err
	}
	options := PageOptions(cfg)
	options.Rules = browserRules(guard.New(rules, guard.Options{OpenPrivate: true}), OpenVault(cfg))
	return s.browsers.NewLease(pool.Expiry{}).Acquire(s.launch(cfg), options), nil
}

// OpenSignIn gives a tab in which a person signs in. done closes it and the browser, which puts the new cookies on the disk.
func (s *Slot) OpenSignIn(cfg *config.Config) (session *browser.Session, done func()) {
	s.lease.Release()
	session = s.browsers.NewLease(pool.Expiry{}).Acquire(s.launch(cfg), signInOptions(cfg))
	return session, func() {
		session.Close()
		s.browsers.CloseUnused()
	}
}

// Rest leaves the job's page. With keep, the tab stays for the next job if it is the only one and goes quietly.
func (s *Slot) Rest(keep bool) {
	if session := s.Session(); session != nil && (!keep || !session.Leave(context.Background())) {
		s.lease.Release()
	}
}

// Close ends the browser.
func (s *Slot) Close() {
	s.lease.Release()
	s.browsers.Close()
}

package engine

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/read"
)

// Slot is a browser that stays warm, with one tab, for one job after another. Between jobs no write leaves it.
type Slot struct {
	Browser *browser.Browser
	cfg     *config.Config
	desk    Desk
}

// SlotRules are what a job may do.
type SlotRules struct {
	// Allow lists the hosts on which a model may act. Reach has further private addresses and files that are open to the job,
	// and Named is a trusted person's words, which open those that they name.
	Allow, Reach []string
	Named        string
	// Write is asked about every write, in place of the settings' gate.
	Write func(context.Context, *guard.Request) error
}

// NewSlot prepares a browser on a lasting profile or, given a CDP address, the use of a hosted one.
func NewSlot(cfg *config.Config, profile, cdp string) *Slot {
	own := *cfg
	own.Browser.Profile, own.Browser.CDP, own.Browser.Headless, own.StorageState = profile, cdp, true, ""
	own.Browser.Extension = false
	launch := BrowserOptions(&own, "serve")
	launch.Abrupt = true
	s := &Slot{Browser: browser.New(launch), cfg: &own}
	s.desk.own = s.Browser
	return s
}

func (s *Slot) options(rules SlotRules) Options {
	return Options{Allow: rules.Allow, Named: []string{rules.Named}, Desk: &s.desk, WebOnly: true, slot: &rules}
}

// Run carries out a task with the browser's tools.
func (s *Slot) Run(ctx context.Context, task agent.Task, rules SlotRules) (*Outcome, error) {
	options := s.options(rules)
	options.adapt = browserOnly
	return Run(ctx, s.cfg, task, options)
}

// Job is a use of a slot's tab in which no model chooses the actions.
type Job struct {
	Session *browser.Session
	kit     *kit
	title   string
}

// Open puts the tab under a job's rules. The title is for the trace, which begins only if a model is used.
func (s *Slot) Open(title string, rules SlotRules) (*Job, error) {
	options := s.options(rules)
	options.Yes = true
	k, err := newKit(s.cfg, options)
	if err != nil {
		return nil, err
	}
	k.guard.Allow(rules.Reach...)
	if k.browser, err = k.newBrowser("fleet", "", "", llm.Info{}); err != nil {
		return nil, err
	}
	return &Job{Session: s.desk.Session(), kit: k, title: title}, nil
}

// Reader reads pages in the job's tab. opened is called on each, and may refuse it.
func (j *Job) Reader(opened func(context.Context) error) *read.Reader {
	reader := j.kit.reader()
	reader.AlwaysBrowser, reader.Browser = true, renderFunc(func(ctx context.Context, url string) (read.Response, error) {
		response, err := render(ctx, j.Session, j.kit.browser.secrets, url)
		if refusal := opened(ctx); refusal != nil {
			return read.Response{}, refusal
		}
		return response, err
	})
	return reader
}

// Model gives the model of a tier, on record.
func (j *Job) Model(ctx context.Context, tier string) (llm.Model, error) {
	k := j.kit
	model, err := k.pool.Model(ctx, models.Pick(k.cfg, "", tier))
	if err == nil && k.trace == nil {
		err = k.startTrace("fleet", j.title)
	}
	if err != nil {
		return nil, err
	}
	return k.trace.Wrap(model), nil
}

// Mask hides secrets in a text.
func (j *Job) Mask(text string) string { return j.kit.browser.secrets.Mask(text) }

// Close ends the trace, and gives its path if there is one.
func (j *Job) Close(status job.Status) (trace string) {
	if j.kit.trace == nil {
		return ""
	}
	_ = j.kit.trace.Close(string(status)) // the job's result stands without it
	return j.kit.trace.Path()
}

// Session is the tab of the latest job, or nil.
func (s *Slot) Session() *browser.Session { return s.desk.Session() }

var errBetweenJobs = errors.New("the slot is between jobs")

// Rest leaves the job's page. With keep, the tab stays for the next job if it is the only one and goes quietly.
func (s *Slot) Rest(keep bool) {
	session, rules := s.desk.Session(), s.desk.rules.Load()
	if session == nil {
		return
	}
	resting := *rules
	resting.Write = func(context.Context, *guard.Request) error { return errBetweenJobs }
	s.desk.rules.Store(&resting)
	if !keep || !session.Leave(context.Background()) {
		s.desk.Close()
	}
}

// Close ends the browser.
func (s *Slot) Close() {
	s.desk.Close()
	s.Browser.Close()
}

// Package errand does errands on the web from Go, with the same engine, policy and settings as the errand command.
package errand

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
)

// Options beat the environment and config.toml. The zero value works as the command does without flags and without a terminal.
type Options struct {
	// Home is the folder of config.toml and all state, in place of ERRAND_HOME.
	Home string
	// Model is provider/model, or a route such as "fast".
	Model string
	// Allow lists the hosts, and the tools as tool:NAME, on which errand may act without approval.
	Allow []string
	// Only, if not empty, lists the only hosts that errand may visit.
	Only []string
	// Approve is asked before an action that Allow does not cover. If it is nil, such an action ends the run as Blocked.
	Approve func(context.Context, Question) (Approval, error)
	// AskUser answers what the model needs to know. If it is nil or fails, the run ends as Blocked with its Question, and can be resumed.
	AskUser func(context.Context, UserQuestion) (string, error)
	// Writes, if set, is ReadOnly, DryRun or ConfirmWrites.
	Writes WriteMode
	// Reads are the rules for requests that only read though they are POSTs, like "example.com/login".
	Reads []string
	// Judge, if set, is "all", "result" or "off", as for errand run --judge.
	Judge string
	// MaxSteps and MaxCost, in dollars, cap each run.
	MaxSteps int
	MaxCost  float64
	// Tools are offered to the model besides errand's own.
	Tools []Tool
	// OnEvent follows a run. It gets the run's events one at a time, and the run waits for it.
	OnEvent func(Event)
}

type (
	// Task is what to do, and optionally the page at which to begin.
	Task = agent.Task
	// Result is how a run ended, with the path of its trace.
	Result = engine.Outcome
	// Status is Done only if the model's claim has passed errand's checks. Result.Verified says whether a verdict was among them.
	Status = job.Status
	// Evidence is a quote and its source.
	Evidence = job.Evidence
	// Criterion is one thing that had to be true at the end, with the judge's verdict on it.
	Criterion = job.Criterion
	// Write is a request, or a call of a tool, that left or was stopped.
	Write = job.Write
	// Event is something that happened in a run.
	Event = event.Event
	// Question asks whether an action may happen.
	Question = guard.Question
	// Approval is the answer to a Question.
	Approval = guard.Answer
	// WriteMode says what becomes of the requests that would alter something.
	WriteMode = guard.Mode
)

// The modes: no write leaves, the run ends at its first write, and Approve is asked about each.
const (
	ReadOnly      = guard.ReadOnly
	DryRun        = guard.DryRun
	ConfirmWrites = guard.Confirm
)

// The ways in which a run ends.
const (
	Done    = job.Done
	Partial = job.Partial
	Blocked = job.Blocked
	Failed  = job.Failed
)

// The kinds of Event.
const (
	EventStep     = event.Step
	EventText     = event.Text
	EventDiscard  = event.Discard
	EventCall     = event.Call
	EventResult   = event.Result
	EventNotice   = event.Notice
	EventCriteria = event.Criteria
	EventPlan     = event.Plan
	EventEnd      = event.End
)

// The approvals: none, this action, this host or tool for the run, the same for good, and everything for the run.
const (
	Decline       = guard.No
	AllowOnce     = guard.Once
	AllowThisRun  = guard.ThisRun
	AllowAlways   = guard.Always
	AllowWholeRun = guard.Everything
)

// Client does errands. It is safe for concurrent use, and holds nothing open between calls: each run has a browser of its own.
type Client struct {
	cfg     *config.Config
	request engine.Request
}

// New reads the settings and checks the options.
func New(options Options) (*Client, error) {
	cfg, err := config.Load(func(name string) string {
		if name == "ERRAND_HOME" && options.Home != "" {
			return options.Home
		}
		return os.Getenv(name)
	})
	if err != nil {
		return nil, err
	}
	if _, err := guard.Parse(guard.Spec{Allow: options.Allow, Only: options.Only, Reads: options.Reads}); err != nil {
		return nil, err
	}
	cfg.Writes.Mode, cfg.Writes.Reads = cmp.Or(options.Writes, cfg.Writes.Mode), append(cfg.Writes.Reads, options.Reads...)
	if options.Judge != "" {
		if err := cfg.Agent.SetJudge("Options.Judge", options.Judge); err != nil {
			return nil, err
		}
	}
	if options.MaxSteps > 0 {
		cfg.Agent.MaxSteps = options.MaxSteps
	}
	if options.MaxCost > 0 {
		cfg.Agent.MaxCost = options.MaxCost
	}
	c := &Client{cfg: cfg, request: engine.Request{Model: options.Model, Allow: options.Allow, Only: options.Only, OnEvent: options.OnEvent}}
	c.request.AskUser = options.AskUser
	c.request.WorkDir, _ = os.Getwd() // without it, files go to the run's own folder
	if options.Approve != nil {
		c.request.Approver = guard.ApproverFunc(options.Approve)
	}
	for _, t := range options.Tools {
		if t.build == nil {
			return nil, errors.New("a tool must be made by NewTool or NewWritingTool")
		}
		built, err := t.build()
		if err != nil {
			return nil, err
		}
		c.request.Tools = append(c.request.Tools, built)
	}
	return c, nil
}

// Run carries out a task. An error means that it could not begin; how it went is in the result's Status.
func (c *Client) Run(ctx context.Context, task Task) (*Result, error) {
	return engine.Run(ctx, c.cfg, task, c.request)
}

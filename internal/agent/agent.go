// Package agent is the loop between a model and its tools. Run carries out a task, and a Conversation answers
// message after message. Both report through one stream of events, and leave it to package judge to say what is done.
package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// The defaults of Config.
const (
	DefaultMaxSteps    = 40
	DefaultCompactAt   = 0.45
	DefaultToolTimeout = 5 * time.Minute
)

// Config sets up the loop. Only Model is required.
type Config struct {
	Model llm.Model
	// System replaces the built-in instructions.
	System string
	Tools  []tool.Tool
	// MoreTools, if set, is asked before each request. Those of its tools that are new join the list, and stay.
	MoreTools func() []tool.Tool
	// MaxSteps caps the model's replies in a run, or in one turn of a conversation.
	MaxSteps int
	// MaxCost caps the same in dollars. Zero sets no cap.
	MaxCost float64
	// CompactAt is the share of the model's window at which the context is shortened.
	CompactAt   float64
	ToolTimeout time.Duration
	// Coach is for small models. In a run, every reply must be a tool call, and every result ends with the task and how far it has got.
	Coach bool
	// Judge keeps the job's record, and rules on claims of done. Without one, a judge that asks no model is used.
	Judge *judge.Judge
	// Data, if set, has finish take data.
	Data Data
	// Journal, if set, stores a run's history, for Resume.
	Journal Journal
	// Recap, if set, gives what the model must still know once its context has been summarised.
	Recap func() string
	// Material is what the person has handed over with the task, or with the first message that a conversation is sent.
	Material []Material
	// NoSummary ends a turn at a cap without asking the model what it has found.
	NoSummary bool
	// Capable is for a large model. It is told that it may send calls together, and name a target without its ref.
	Capable bool
	// Face words the advice in messages.
	Face advice.Face
	// OnEvent gets the events one at a time and in order. The loop waits for it.
	OnEvent func(event.Event)
}

func (c Config) withDefaults(system string) Config {
	c.System = cmp.Or(c.System, system)
	c.MaxSteps = cmp.Or(c.MaxSteps, DefaultMaxSteps)
	c.CompactAt = cmp.Or(c.CompactAt, DefaultCompactAt)
	c.ToolTimeout = cmp.Or(c.ToolTimeout, DefaultToolTimeout)
	if c.Judge == nil {
		c.Judge = judge.New(judge.Config{})
	}
	return c
}

// Task is what a run is to do.
type Task struct {
	Text string
	// URL is the page at which the browser tools begin. The first request shows it to the model.
	URL string
	// Earlier tells what went before, if the task is one of several. Nothing in it is evidence.
	Earlier string
}

// Run works on a task until the model calls finish with a claim that stands, or something ends it sooner.
func Run(ctx context.Context, config Config, task Task) *job.Result {
	config = config.withDefaults(runPrompt(config))
	scope := openScope(ctx, config, judge.Task(task))
	return runTask(ctx, config, task, scope, scope.judged.Checker())
}

func runTask(ctx context.Context, config Config, task Task, scope scope, checker *judge.Checker) *job.Result {
	t := newSession(config, History{}, config.Journal, true).newTurn(scope, checker)
	t.task = task.Text
	err := t.transcript.add(llm.Message{Role: llm.User, Text: WithEarlier(task.Earlier, task.Text)})
	if err == nil {
		err = t.transcript.addWrites(scope.judged.WritesSoFar())
	}
	if err == nil {
		err = t.showMaterial(ctx, config.Material)
	}
	if err == nil && task.URL != "" {
		err = t.showStartPage(ctx, task.URL)
	}
	if err != nil {
		return t.report(storeFailure(err))
	}
	return t.run(ctx)
}

// session is what lasts from turn to turn.
type session struct {
	Config
	transcript *transcript
	tools      map[string]tool.Tool
	defs       []llm.ToolDef // only grows, to keep the provider's cache warm
	lanes      map[string]chan struct{}
	page       *tool.Page
}

func newSession(config Config, history History, journal Journal, withFinish bool) *session {
	s := &session{Config: config, tools: map[string]tool.Tool{}, lanes: map[string]chan struct{}{}}
	s.transcript = newTranscript(history, journal, config.Model.Info().Window)
	for _, t := range config.Tools {
		if name := t.Spec().Name; name != finishName && name != readResultName {
			s.offer(t)
		}
	}
	if len(config.Tools) > 0 {
		s.offer(readResultTool(s.transcript))
	}
	if withFinish {
		s.offer(withData(finishTool(), config.Data))
	}
	return s
}

// offer adds a tool to the list, unless one of its name is there.
func (s *session) offer(t tool.Tool) {
	spec := t.Spec()
	if s.tools[spec.Name] != nil {
		return
	}
	s.tools[spec.Name], s.defs = t, append(s.defs, spec.ToolDef)
	if spec.Lane != "" && s.lanes[spec.Lane] == nil {
		s.lanes[spec.Lane] = make(chan struct{}, 1)
	}
}

func (s *session) offerMore() {
	if s.MoreTools == nil {
		return
	}
	for _, t := range s.MoreTools() {
		s.offer(t)
	}
}

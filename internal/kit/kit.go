// Package kit puts together what a run or a conversation needs from the settings: model, tools, policy and trace.
// Every face that runs the loop starts here.
package kit

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/netguard"
	"github.com/errand/errand/internal/policy"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/toolbox"
	"github.com/errand/errand/internal/trace"
	"github.com/errand/errand/internal/writes"
)

// Options are what a face brings besides the settings.
type Options struct {
	// Model names the model. If empty, the settings choose.
	Model       string
	Allow, Only []string
	Yes         bool
	Approver    policy.Approver
	// Tools are offered besides errand's own.
	Tools   []tool.Tool
	OnEvent func(agent.Event)
	// WebOnly leaves out the tools of the settings, so that a run is the same on every machine.
	WebOnly bool
	// WrapModel, if set, stands between the trace and the model.
	WrapModel func(llm.Model) llm.Model
	// Desk, if set, lends its tabs, which stay open afterwards. Opened says that the task's URL is the page that they are at.
	Desk   *Desk
	Opened bool
	// Named is what the person said earlier. The private addresses and files in it can be reached.
	Named []string
	// OnStart is called once the trace has begun and the desk has its session, before anything is done.
	OnStart func(*trace.Trace)
	// slot, if set, has the last word on writes, and the task's text names nothing.
	slot *SlotRules
	// adapt, if set, chooses and wraps the tools of a run.
	adapt func([]tool.Tool) []tool.Tool
}

// kit is what a run and a chat have in common. It starts no browser before a tool needs one.
type kit struct {
	cfg     *config.Config
	options Options
	policy  *policy.Policy
	guard   *netguard.Guard
	pool    *models.Pool
	trace   *trace.Trace
	box     *toolbox.Box
	browser *browserTools
	unsent  atomic.Pointer[writes.Shown]
}

func newKit(cfg *config.Config, options Options) (*kit, error) {
	rules, err := cfg.Rules(options.Allow, options.Only)
	if err != nil {
		return nil, err
	}
	rules.Yes, rules.Approver = options.Yes, options.Approver
	k := &kit{cfg: cfg, options: options, pool: models.NewPool(cfg), guard: netguard.New()}
	if k.policy, err = policy.New(rules); err != nil {
		return nil, err
	}
	k.guard.Allow(slices.DeleteFunc(rules.Allow, func(entry string) bool { return strings.HasPrefix(entry, "tool:") })...)
	k.guard.AllowNamedIn(strings.Join(options.Named, "\n"))
	k.guard.Deny(rules.Deny...)
	if len(rules.Only) > 0 {
		k.guard.Only(rules.Only...)
	}
	return k, nil
}

// loop gives the settings of a loop on the model of a tier.
func (k *kit) loop(ctx context.Context, tier string) (agent.Config, error) {
	name := models.Pick(k.cfg, k.options.Model, tier)
	model, err := k.pool.Model(ctx, name)
	if err != nil {
		return agent.Config{}, err
	}
	if k.options.WrapModel != nil {
		model = k.options.WrapModel(model)
	}
	described, _ := models.Describe(ctx, k.cfg, name) // the name has just been found good
	settings := k.cfg.Agent
	return agent.Config{
		Model: model, MaxSteps: settings.MaxSteps, MaxCost: settings.MaxCost, CompactAt: settings.CompactAt,
		ToolTimeout: settings.ToolTimeout.Duration, OnEvent: k.options.OnEvent,
		Coach: slices.ContainsFunc(described, func(d models.Description) bool { return d.Facts.SchemaTools }),
	}, nil
}

// open starts the trace and gives the tools that need no browser, cheapest first.
func (k *kit) open(ctx context.Context, command, task, startURL string, model llm.Info) (_ []tool.Tool, err error) {
	if k.browser, err = k.newBrowser(command, task, startURL, model); err != nil {
		return nil, err
	}
	if err = k.startTrace(command, task); err != nil {
		return nil, err
	}
	k.box = toolbox.Open(ctx, k.cfg, toolbox.Options{Reader: k.reader(), Window: model.Window, Warn: k.warn, WebOnly: k.options.WebOnly})
	k.browser.gate.Journal.Path = filepath.Join(filepath.Dir(k.trace.Path()), "writes.jsonl")
	return k.gateAll(slices.Concat(k.options.Tools, k.box.Tools)), nil
}

// browserToolsFor keeps browser_find from a small model, which searches the page that it has just read instead of acting on it.
func (k *kit) browserToolsFor(loop agent.Config) []tool.Tool {
	asked := slices.ContainsFunc(k.cfg.Browser.Tools, func(name string) bool { return name == "all" || strings.HasSuffix(name, "find") })
	return slices.DeleteFunc(slices.Clone(k.browser.tools), func(t tool.Tool) bool { return loop.Coach && !asked && t.Spec().Name == "browser_find" })
}

func (k *kit) warn(line string) {
	if k.options.OnEvent != nil {
		k.options.OnEvent(agent.Event{Kind: agent.EventNotice, Text: line})
	}
}

// close ends the browser and the tools' servers side by side, since a Ctrl-C is waiting for them.
func (k *kit) close(status string) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		k.box.Close()
	}()
	k.browser.close()
	<-closed
	if err := k.trace.Close(status); err != nil {
		k.warn("the trace is incomplete: " + err.Error())
	}
}

// Outcome is the result of a run, and where its record is.
type Outcome struct {
	*agent.Result
	// Trace is the path of the run's llm_calls.jsonl.
	Trace string `json:"trace"`
	// Journal is the path of its writes.jsonl, if it let a write through.
	Journal string `json:"journal,omitempty"`
	// Unsent is the write at which a dry run ended.
	Unsent *writes.Shown `json:"unsent,omitempty"`
}

// Run carries out a task. An error means that it could not begin; everything after that is in the outcome.
func Run(ctx context.Context, cfg *config.Config, task agent.Task, options Options) (*Outcome, error) {
	task, err := checkTask(task)
	if err != nil {
		return nil, err
	}
	k, err := newKit(cfg, options)
	if err != nil {
		return nil, err
	}
	if options.slot == nil {
		k.guard.AllowNamedIn(task.Text)
	}
	if task.URL != "" {
		if err := k.policy.Visit(task.URL); err != nil {
			return nil, err
		}
		k.guard.Allow(task.URL)
	}
	loop, err := k.loop(ctx, models.Browse)
	if err != nil {
		return nil, err
	}
	tools, err := k.open(ctx, "run", task.Text, task.URL, loop.Model.Info())
	if err != nil {
		return nil, err
	}
	status := string(agent.Failed)
	defer func() { k.close(status) }()
	loop.Model, loop.Tools = k.trace.Wrap(loop.Model), append(tools, k.browserToolsFor(loop)...)
	if options.adapt != nil {
		loop.Tools = options.adapt(loop.Tools)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	k.browser.session.OnStop(func() { stop(browser.ErrStopped) })
	result := agent.Run(ctx, loop, task)
	if result.Cause == agent.Interrupted && errors.Is(context.Cause(ctx), browser.ErrStopped) {
		result.Status, result.Cause, result.Reason = agent.Blocked, agent.NeedsPerson, browser.ErrStopped.Error()
	}
	status = StatusOf(result)
	return &Outcome{Result: result, Trace: k.trace.Path(), Journal: k.journal(), Unsent: k.unsent.Load()}, nil
}

// StatusOf is how a trace says that a run ended.
func StatusOf(result *agent.Result) string {
	if result.Cause == agent.Interrupted {
		return string(result.Cause)
	}
	return string(result.Status)
}

// Chat is a conversation with every tool. Browser work goes to a sub-agent.
type Chat struct {
	*agent.Conversation
	Model llm.Info
	// Status, if set, is what Close writes into the trace.
	Status string
	kit    *kit
}

// OpenChat begins a conversation, or goes on from a history. The title is for the trace.
func OpenChat(ctx context.Context, cfg *config.Config, title string, history agent.History, journal agent.Journal, options Options) (*Chat, error) {
	k, err := newKit(cfg, options)
	if err != nil {
		return nil, err
	}
	loop, err := k.loop(ctx, models.Smart)
	browse, browseErr := k.loop(ctx, models.Browse)
	if err = cmp.Or(err, browseErr); err != nil {
		return nil, err
	}
	tools, err := k.open(ctx, "chat", title, "", loop.Model.Info())
	if err != nil {
		return nil, err
	}
	for _, message := range history.Messages {
		if agent.FromPerson(message) {
			k.guard.AllowNamedIn(message.Text)
		}
	}
	browse.Model, browse.Tools, browse.MaxSteps = k.trace.Wrap(browse.Model), k.browserToolsFor(browse), cfg.Agent.BrowserSteps
	loop.Model, loop.Tools = k.trace.Wrap(loop.Model), append(tools, agent.Browse(browse))
	conversation := agent.NewConversation(loop, history, journal)
	k.browser.session.OnStop(func() {
		k.warn(browser.ErrStopped.Error())
		conversation.Interrupt()
	})
	return &Chat{Conversation: conversation, Model: loop.Model.Info(), kit: k}, nil
}

// Send is the conversation's Send. Private addresses and files that the text names can be reached from then on.
func (c *Chat) Send(ctx context.Context, text string) (*agent.Turn, error) {
	c.kit.guard.AllowNamedIn(text)
	defer func() {
		if unsent := c.kit.unsent.Swap(nil); unsent != nil {
			for line := range strings.Lines("the dry run stopped before sending " + unsent.String()) {
				c.kit.warn(strings.TrimSpace(line))
			}
		}
	}()
	return c.Conversation.Send(ctx, c.kit.browser.secrets.Mask(text))
}

// Trace is the path of the chat's llm_calls.jsonl.
func (c *Chat) Trace() string { return c.kit.trace.Path() }

// Close ends the running turn, the browser and the tools' servers.
func (c *Chat) Close() {
	c.Interrupt()
	c.kit.close(cmp.Or(c.Status, "closed"))
}

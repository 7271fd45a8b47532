// Package engine puts together what a run or a conversation needs from the settings: model, tools, policy and trace.
// Every face that runs the loop starts here.
package engine

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/toolbox"
	"github.com/errand/errand/internal/trace"
)

// Options are what a face brings besides the settings.
type Options struct {
	// Model names the model. If empty, the settings choose.
	Model       string
	Allow, Only []string
	Yes         bool
	Approver    guard.Approver
	// Tools are offered besides errand's own.
	Tools   []tool.Tool
	OnEvent func(event.Event)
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
	policy  *guard.Policy
	guard   *guard.Network
	pool    *models.Pool
	trace   *trace.Trace
	box     *toolbox.Box
	browser *browserTools
	unsent  atomic.Pointer[guard.Shown]
}

func newKit(cfg *config.Config, options Options) (*kit, error) {
	rules, err := cfg.Rules(options.Allow, options.Only)
	if err != nil {
		return nil, err
	}
	rules.Yes, rules.Approver = options.Yes, options.Approver
	k := &kit{cfg: cfg, options: options, pool: models.NewPool(cfg), guard: NewGuard(rules)}
	if k.policy, err = guard.NewPolicy(rules); err != nil {
		return nil, err
	}
	k.guard.AllowNamedIn(strings.Join(options.Named, "\n"))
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
	return k.gateAll(slices.Concat(k.options.Tools, k.box.Tools)), nil
}

// browserToolsFor keeps browser_find from a small model, which searches the page that it has just read instead of acting on it.
func (k *kit) browserToolsFor(loop agent.Config) []tool.Tool {
	asked := slices.ContainsFunc(k.cfg.Browser.Tools, func(name string) bool { return name == "all" || strings.HasSuffix(name, "find") })
	return slices.DeleteFunc(slices.Clone(k.browser.tools), func(t tool.Tool) bool { return loop.Coach && !asked && t.Spec().Name == "browser_find" })
}

func (k *kit) warn(line string) {
	if k.options.OnEvent != nil {
		k.options.OnEvent(event.Event{Kind: event.Notice, Text: line})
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
	k.endTrace(status)
}

package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
	"github.com/errand/errand/internal/tool/toolbox"
)

// browserTools gives the browser's tools for a loop. They open startURL, if that is set, before their first call.
func (j *Job) browserTools(loop agent.Config, startURL string) ([]tool.Tool, error) {
	tools, err := browsing.ForAgent(browsing.Config{
		Session: j.Session, Vision: loop.Model.Info().Vision, Capable: loop.Capable, Verify: j.cfg.Browser.Verify, StartURL: startURL,
		Output: PageOptions(j.cfg).Downloads, CanSignIn: true, // only the model can tell whether the task gives an account
		Secrets: j.secrets.Names(""), Observe: j.observe,
	}, j.cfg.Browser.Tools)
	if err != nil {
		return nil, j.cfg.Errorf("browser.tools", "%v", err)
	}
	// A small model searches the page that it has just read instead of acting on it.
	findIsWanted := slices.ContainsFunc(j.cfg.Browser.Tools, func(name string) bool { return name == "all" || strings.HasSuffix(name, "find") })
	if loop.Coach && !findIsWanted {
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return t.Spec().Name == "browser_find" })
	}
	return tools, nil
}

// observe tells the guard what a browser call has shown the model, and keeps the write at which it ended a dry run.
func (j *Job) observe(_ context.Context, result *browser.Result) {
	j.noteStopped(result.Stopped)
	j.keepDownloads(result)
	if page := result.Page; page != nil {
		j.procedures.Visit(page.URL)
		j.Guard.Saw(page.URL, page.URL+"\n"+page.Title+"\n"+page.Prose+"\n"+result.Value)
		if page.SignedIn {
			j.Guard.SignedIn(page.URL)
		}
	}
}

func (j *Job) noteStopped(stopped *guard.Stopped) {
	if stopped != nil && stopped.EndsDryRun {
		j.unsent.CompareAndSwap(nil, &stopped.Request)
	}
}

// browserOnly keeps the tools that a replay or a slot has.
func browserOnly(tools []tool.Tool) []tool.Tool {
	return slices.DeleteFunc(tools, func(t tool.Tool) bool { return t.Spec().Lane != "browser" })
}

// otherTools gives the tools that need no browser, cheapest first. Those that write are left out if nothing may.
func (j *Job) otherTools(ctx context.Context, model llm.Info) (tools []tool.Tool) {
	j.box = toolbox.Open(ctx, j.cfg, toolbox.Options{
		Reader: j.reader(j.Guard), Window: model.Window, Warn: j.warn, OnLeftOut: j.request.OnLeftOut, WebOnly: j.request.WebOnly,
	})
	for _, t := range slices.Concat(j.request.Tools, j.box.Tools) {
		if t.Spec().ReadOnly || j.Guard.Rules().Mode() != guard.ReadOnly {
			tools = append(tools, guardedTool{t, j})
		}
	}
	return tools
}

// guardedTool puts a tool that is not the browser's under the same rules: one that writes goes through the gate,
// and what any returns is masked.
type guardedTool struct {
	tool.Tool
	job *Job
}

func (t guardedTool) Run(ctx context.Context, args json.RawMessage) tool.Result {
	j, spec := t.job, t.Spec()
	if !spec.ReadOnly {
		resume := tool.Pause(ctx)
		err := j.Guard.Write(ctx, &guard.Request{Method: guard.MethodTool, URL: spec.Name, Body: args, Cause: guard.ByAction, Mask: j.Mask})
		resume()
		if stopped, ok := errors.AsType[*guard.Stopped](err); ok {
			j.noteStopped(stopped)
			return tool.Result{Outcome: tool.Blocked, Text: "blocked: " + err.Error(), Write: tool.WriteFailed, NeedsPerson: guard.NeedsPerson(err)}
		}
	}
	result := t.Tool.Run(ctx, args)
	result.Text, result.Summary = j.Mask(result.Text), j.Mask(result.Summary)
	if slices.ContainsFunc(result.Seen, func(seen tool.SeenText) bool { return j.work.isAuthored(seen.URL) }) {
		result.Text, result.Seen = agent.Fence(result.Text), nil
	}
	for i := range result.Seen {
		seen := &result.Seen[i]
		seen.URL, seen.Text = j.Mask(seen.URL), j.Mask(seen.Text)
		if spec.Public {
			j.procedures.Visit(seen.URL)
			j.Guard.Saw(seen.URL, seen.URL+"\n"+seen.Text)
		} else {
			j.Guard.Saw(guard.ToolPrefix+spec.Name, seen.Text)
		}
	}
	return result
}

// OpenTools gives the tools that need no browser, for a person who calls one by hand. That needs no approval,
// but a mode for writes and the journal hold as ever. Close the job afterwards.
func OpenTools(ctx context.Context, cfg *config.Config, request Request) (*Job, []tool.Tool, error) {
	request.Yes = true
	j, err := newReadingJob(cfg, "tools", "", request)
	if err != nil {
		return nil, nil, err
	}
	j.box = toolbox.Open(ctx, cfg, toolbox.Options{Reader: j.reader(j.Guard), Warn: j.warn, OnLeftOut: request.OnLeftOut})
	var tools []tool.Tool
	for _, t := range j.box.Tools {
		tools = append(tools, guardedTool{t, j})
	}
	return j, tools, nil
}

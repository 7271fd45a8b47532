// Package browsing offers a browser session as tools, under the names and arguments of Playwright MCP.
package browsing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// Config ties the tools to a session.
type Config struct {
	Session *browser.Session
	// Vision says that the caller can see images. Without it none is ever returned.
	Vision bool
	// Capable gives the agent a longer list, with drag, double and right click, and tables.
	Capable bool
	// Verify adds a screenshot to the result of every action, given Vision.
	Verify bool
	// StartURL is opened before the first tool does its work.
	StartURL string
	// CanSignIn says that the model was given an account, so a login page need not end its run.
	CanSignIn bool
	// Secrets are the names that the tool for typing offers.
	Secrets []string
	// Output is the folder for files that a call doesn't name.
	Output string
	// Place turns a file name that a call gave into the path to write, or refuses it. If nil, the file goes into Output.
	Place func(ctx context.Context, name string) (string, error)
	// Unbounded returns data, such as tables and script values, whole however large.
	Unbounded bool
	// Observe, if set, gets each result before it is turned into text.
	Observe func(ctx context.Context, r *browser.Result)
}

// offer says who gets a tool without asking for it.
type offer uint8

const (
	toAll     offer = iota
	toSighted       // the agent if its model has vision, and every server
	toCapable       // the agent if its model is Capable, and every server
	toServers
	onRequest
)

// definition is one tool, for the agent and the servers alike.
type definition struct {
	name, description string
	// brief replaces the description for the agent, whose list must stay short for small models.
	brief            string
	params           []param
	offer            offer
	readOnly, enters bool
	// pageless is for a tool that is of use before any page is open.
	pageless bool
	bind     func(*family, definition, tool.Spec) tool.Tool
}

// family is the tools of one session.
type family struct {
	Config
	start sync.Once
	// startFailure is a start page that ends a run: a wall, or no browser at all. Every call gets it until one goes elsewhere.
	startFailure atomic.Pointer[tool.Result]
}

// does binds a definition to a call of the session.
func does[Args any](call func(ctx context.Context, f *family, args Args) *browser.Result) func(*family, definition, tool.Spec) tool.Tool {
	return func(f *family, d definition, spec tool.Spec) tool.Tool {
		return tool.New(spec, func(ctx context.Context, args Args) tool.Result {
			start := f.openStart(ctx)
			// A call that goes elsewhere anyway need not suffer for a start page that failed.
			if spec.Name == "browser_navigate" {
				f.startFailure.Store(nil)
			} else if failure := f.startFailure.Load(); failure != nil {
				return *failure
			} else if start != nil && start.Err != nil {
				return f.failStart(ctx, start)
			}
			r := call(ctx, f, args)
			if !d.pageless && hasNoPage(r) {
				r.Notes = append(r.Notes, browser.Note{Kind: "hint", Text: "no page is open: open one first, with browser_navigate and its URL"})
			}
			result := f.convert(ctx, r)
			if start != nil && start.Err == nil && start.Page != nil {
				result.Before = new(seenTextOf(start.Page))
			}
			return result
		})
	}
}

func definitions() []definition {
	return slices.Concat(pageTools(), inputTools(), mouseTools(), dataTools())
}

// Names lists every tool that there is.
func Names() (names []string) {
	for _, d := range definitions() {
		names = append(names, d.name)
	}
	return names
}

// ForAgent gives the short list that errand's own model gets, and the rarer tools that extra names, or "all".
func ForAgent(config Config, extra []string) ([]tool.Tool, error) {
	for _, name := range extra {
		if name != "all" && !slices.Contains(Names(), "browser_"+strings.TrimPrefix(name, "browser_")) {
			return nil, fmt.Errorf("there is no browser tool %q: choose from %s", name, strings.ReplaceAll(strings.Join(Names(), ", "), "browser_", ""))
		}
	}
	return build(config, true, func(d definition) bool {
		asked := slices.Contains(extra, "all") || slices.Contains(extra, d.name) || slices.Contains(extra, strings.TrimPrefix(d.name, "browser_"))
		return d.offer == toAll || d.offer == toSighted && config.Vision || d.offer == toCapable && config.Capable || asked
	}), nil
}

// ForServer gives the tools of the MCP server; with all, also those that it lists only on request.
func ForServer(config Config, all bool) []tool.Tool {
	return build(config, false, func(d definition) bool { return all || d.offer != onRequest })
}

func build(config Config, lean bool, wanted func(definition) bool) (tools []tool.Tool) {
	f := &family{Config: config}
	for _, d := range definitions() {
		if !wanted(d) {
			continue
		}
		description := d.description
		if lean && d.brief != "" {
			description = d.brief
		}
		if d.name == "browser_type" {
			description += offerSecrets(config.Secrets)
		}
		spec := tool.Spec{ToolDef: llm.ToolDef{Name: d.name, Description: description, Schema: schemaOf(d.paramsFor(config), lean)}, Lane: "browser", ReadOnly: d.readOnly, Enters: d.enters}
		spec.PageBound = isPageBound
		tools = append(tools, lenient{d.bind(f, d, spec), d.params})
	}
	return tools
}

// paramsFor shows a capable agent the arguments that a small one is spared.
func (d definition) paramsFor(config Config) []param {
	params := slices.Clone(d.params)
	for i := range params {
		if params[i].advanced && config.Capable {
			params[i].rare = false
		}
	}
	return params
}

// isPageBound reports whether a call names a ref or a point. Arguments that can't be read count as such.
func isPageBound(args json.RawMessage) bool {
	type targets struct{ Target, Ref, StartTarget, EndTarget, StartRef, EndRef string }
	var call struct {
		targets
		Fields    []targets
		X, StartX json.RawMessage
	}
	if json.Unmarshal(args, &call) != nil || call.X != nil || call.StartX != nil {
		return true
	}
	return slices.ContainsFunc(append(call.Fields, call.targets), func(t targets) bool {
		return slices.ContainsFunc([]string{t.Target, t.Ref, t.StartTarget, t.EndTarget, t.StartRef, t.EndRef}, browser.IsRef)
	})
}

// offerSecrets names as many secrets as a short list has room for. A page with a password field names its own.
func offerSecrets(names []string) string {
	const room = 100
	if len(names) == 0 {
		return ""
	}
	list := names[0]
	for _, name := range names[1:] {
		if len(list)+len(name) > room {
			list += ", …"
			break
		}
		list += ", " + name
	}
	return ". Type a secret as {{secret.NAME}}: " + list
}

// openStart opens the start page, and returns nil from the second call on.
func (f *family) openStart(ctx context.Context) (result *browser.Result) {
	f.start.Do(func() {
		if f.StartURL != "" {
			result = f.Session.Preload(ctx, f.StartURL)
		}
	})
	return result
}

func (f *family) failStart(ctx context.Context, start *browser.Result) tool.Result {
	result := f.convert(ctx, start)
	if result.NeedsPerson != "" || result.Fatal != nil {
		f.startFailure.Store(&result)
	}
	return result
}

func seenTextOf(page *browser.PageState) tool.SeenText {
	return tool.SeenText{URL: page.URL, Text: page.Prose, Ticks: page.Ticks}
}

func (f *family) convert(ctx context.Context, r *browser.Result) tool.Result {
	if f.Verify && f.Vision && r.Outcome != "" && r.Page != nil && r.File == nil {
		r.File = f.Session.Screenshot(ctx, browser.Shot{Format: "jpeg"}).File
	}
	result := tool.Result{
		Outcome: tool.Outcome(r.Outcome), Write: tool.Write(r.Write), Summary: r.Action, Facts: r.Facts, Halt: r.Halt, NeedsPerson: guard.NeedsPerson(r.Err),
	}
	if r.Wall != "" && (r.Wall != snapshot.Login || !f.canSignIn(r.Page)) {
		result.NeedsPerson = r.Detail
	}
	if r.Wall == snapshot.Login {
		result.LoginWall = r.Detail
	}
	if _, noBrowser := errors.AsType[*browser.StartError](r.Err); noBrowser {
		result.Fatal = r.Err
	}
	if stale, ok := errors.AsType[*browser.StaleError](r.Err); ok {
		result.Detail = string(r.Outcome) + ": " + stale.ForPerson
	}
	if aim.ProblemOf(r.Err) == aim.NotFound && f.Vision && !hasNoPage(r) {
		r.Notes = append(r.Notes, browser.Note{Kind: "hint", Text: `if it shows but has no ref: browser_take_screenshot {"refs":true}, then browser_mouse_click_xy`})
	}
	if r.File != nil && f.Vision && strings.HasPrefix(r.File.MediaType, "image/") {
		result.Images = []llm.Image{{MediaType: r.File.MediaType, Data: r.File.Data}}
	}
	if page := r.Page; page != nil {
		result.Page = &tool.Page{URL: page.URL, Title: page.Title, Digest: page.Digest}
		result.Seen = []tool.SeenText{seenTextOf(page)}
	} else if r.Alert != nil {
		result.Seen = []tool.SeenText{seenTextOf(r.Alert)}
	}
	if r.Stopped != nil && r.Stopped.EndsDryRun {
		r.Notes = append(r.Notes, browser.Note{Kind: "unsent", Text: r.Stopped.Request.String()})
	}
	if f.Observe != nil {
		f.Observe(ctx, r)
	}
	r.NoVision = !f.Vision
	result.Text = r.Text()
	return result
}

// hasNoPage reports whether a call met the empty tab that a session begins with. A popup that its opener has written into is a page.
func hasNoPage(r *browser.Result) bool {
	return r.Page != nil && r.Page.URL == "about:blank" && strings.TrimSpace(r.Page.Prose) == ""
}

func (f *family) canSignIn(page *browser.PageState) bool {
	return f.CanSignIn || page != nil && len(f.Session.SecretNames(page.URL)) > 0
}

// refuse is the result of a call that never reached the browser.
func refuse(format string, args ...any) *browser.Result {
	err := fmt.Errorf(format, args...)
	return &browser.Result{Outcome: browser.Failed, Detail: err.Error(), Err: err}
}

// lenient mends the slips that models make in arguments, where the meaning is beyond doubt.
type lenient struct {
	tool.Tool
	params []param
}

func (l lenient) Run(ctx context.Context, args json.RawMessage) tool.Result {
	decoder := json.NewDecoder(strings.NewReader(string(args)))
	decoder.UseNumber()
	var fields map[string]any
	if decoder.Decode(&fields) == nil && !decoder.More() && fields != nil {
		mend(fields, l.params)
		if mended, err := json.Marshal(fields); err == nil {
			args = mended
		}
	}
	return l.Tool.Run(ctx, args)
}

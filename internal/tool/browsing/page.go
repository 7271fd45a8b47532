package browsing

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/errand/errand/internal/browser"
)

type none struct{}

// pageTools go to pages and look at them.
func pageTools() []definition {
	return []definition{{
		name: "browser_navigate", description: "Open a URL. Returns the page's snapshot.", brief: "Open a URL", pageless: true,
		params: []param{text("url").needed()}, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args struct{ URL string }) *browser.Result {
			return f.Session.Navigate(ctx, args.URL)
		}),
	}, {
		name: "browser_navigate_back", description: "Go back", readOnly: true,
		bind: does(func(ctx context.Context, f *family, _ none) *browser.Result { return f.Session.Back(ctx) }),
	}, {
		name: "browser_navigate_forward", description: "Go forward", readOnly: true, offer: onRequest,
		bind: does(func(ctx context.Context, f *family, _ none) *browser.Result { return f.Session.Forward(ctx) }),
	}, {
		name: "browser_reload", description: "Load the page again", readOnly: true, offer: onRequest,
		bind: does(func(ctx context.Context, f *family, _ none) *browser.Result { return f.Session.Reload(ctx) }),
	}, {
		name: "browser_snapshot", brief: "Show the page", readOnly: true,
		description: "Show the page as lines with refs, viewport first. Rarely needed: every action returns what changed. " +
			`A target is a ref (e123456), role and name (button "Save"), or a CSS, XPath or Playwright selector.`,
		params: []param{target.says("only this region").seldom(), flag("full").says("no token limit"), integer("depth").seldom(), flag("boxes").seldom(), filename},
		bind: does(func(ctx context.Context, f *family, args struct {
			browser.View
			Filename string
		}) *browser.Result {
			args.Full = args.Full || args.Filename != ""
			return f.saveText(ctx, f.Session.Snapshot(ctx, args.View), args.Filename)
		}),
	}, {
		name: "browser_find", description: "Search the whole page. Returns matching lines with their rows and refs.", brief: "Search the whole page for text",
		params: []param{text("text"), text("regex").seldom(), integer("maxResults").seldom(), filename}, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args struct {
			Text, Regex, Filename string
			MaxResults            int
		}) *browser.Result {
			return f.saveText(ctx, f.Session.Find(ctx, args.Text, args.Regex, args.MaxResults), args.Filename)
		}),
	}, {
		name: "browser_scroll", description: "Scroll the page or the target's pane. With a target and no direction, bring it into view.", brief: "Scroll the page, or the target's pane",
		params: []param{oneOf("direction", "down", "up", "left", "right", "top", "bottom"), target, integer("pixels").seldom()}, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args struct {
			Direction, Target string
			Pixels            int
		}) *browser.Result {
			return f.Session.Scroll(ctx, args.Target, args.Direction, args.Pixels)
		}),
	}, {
		name: "browser_wait_for", description: "Wait for text to come or go, an element, a URL, or a time. Actions already wait for what they start.", brief: "Wait for text, or seconds",
		params: []param{text("text"), text("textGone").seldom(), number("time").says("seconds; with a condition, the limit"), target.seldom(), text("url").seldom()}, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args struct {
			Text, TextGone, Target, URL string
			Time                        float64
		}) *browser.Result {
			wait := time.Duration(min(args.Time, time.Hour.Seconds()) * float64(time.Second))
			return f.Session.Wait(ctx, browser.Wait{Text: args.Text, TextGone: args.TextGone, Target: args.Target, URL: args.URL, Time: wait})
		}),
	}, {
		name: "browser_tabs", description: "List, open, close or select tabs", brief: "Manage tabs", pageless: true,
		params: []param{oneOf("action", "list", "new", "close", "select").needed(), integer("index"), text("url"), text("isolatedContext").says(`only "default"`).seldom()}, readOnly: true,
		bind: does(tabs),
	}, {
		name: "browser_resize", description: "Set the viewport's size", offer: toServers, readOnly: true, pageless: true,
		params: []param{number("width").needed(), number("height").needed()},
		bind: does(func(ctx context.Context, f *family, args struct{ Width, Height float64 }) *browser.Result {
			return f.Session.Resize(ctx, int(args.Width), int(args.Height))
		}),
	}, {
		name: "browser_emulate_media", description: "Emulate CSS media; null resets one", offer: toServers, readOnly: true, pageless: true,
		params: []param{
			oneOf("colorScheme", "light", "dark"), oneOf("reducedMotion", "reduce", "no-preference"), oneOf("forcedColors", "active", "none"),
			oneOf("contrast", "more", "no-preference"), oneOf("media", "screen", "print"),
		},
		bind: does(emulateMedia),
	}, {
		name: "browser_close", description: "Close this session's tabs", offer: toServers, readOnly: true, pageless: true,
		bind: does(func(_ context.Context, f *family, _ none) *browser.Result {
			f.Session.Close()
			return &browser.Result{Outcome: browser.Changed, Action: "close", Detail: "the tabs are closed", Halt: true}
		}),
	}}
}

func tabs(ctx context.Context, f *family, args struct {
	Action, URL, IsolatedContext string
	Index                        *int
}) *browser.Result {
	switch {
	case args.Action == "list":
		return f.Session.Tabs(ctx)
	case args.Action == "new" && args.IsolatedContext != "" && args.IsolatedContext != "default":
		return refuse("isolatedContext is not supported, so no tab was opened: all of a client's tabs share cookies. For separate ones, connect a second client or start a second errand mcp")
	case args.Action == "new":
		return f.Session.NewTab(ctx, args.URL)
	case args.Index != nil && *args.Index < 0, args.Action == "select" && args.Index == nil:
		return refuse("give the index of a tab, from 0")
	case args.Action == "select":
		return f.Session.SelectTab(ctx, *args.Index)
	}
	return f.Session.CloseTab(ctx, *cmp.Or(args.Index, new(-1)))
}

var mediaFeatures = map[string]string{
	"colorScheme": "prefers-color-scheme", "reducedMotion": "prefers-reduced-motion", "forcedColors": "forced-colors", "contrast": "prefers-contrast", "media": "media",
}

func emulateMedia(ctx context.Context, f *family, args map[string]json.RawMessage) *browser.Result {
	features := map[string]string{}
	for name, feature := range mediaFeatures {
		var value string
		if raw, given := args[name]; given && json.Unmarshal(raw, &value) == nil {
			features[feature] = value
		}
	}
	return f.Session.EmulateMedia(ctx, features)
}

package browsing

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/browser"
)

type targetedFile struct{ Target, Filename string }

// dataTools take something out of a page.
func dataTools() []definition {
	return []definition{{
		name: "browser_take_screenshot", description: "Take a screenshot; refs draws each control's ref on it", offer: toSighted, readOnly: true,
		params: []param{
			element, target.seldom(), flag("refs"), oneOf("type", "png", "jpeg", "webp").seldom(), filename.says(""),
			flag("fullPage").seldom(), oneOf("scale", "css", "device").seldom(),
		},
		bind: does(screenshot),
	}, {
		name: "browser_pdf_save", description: "Save the page as a PDF", params: []param{filename.says("")}, offer: toServers, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args targetedFile) *browser.Result {
			return f.saveFile(ctx, f.Session.PDF(ctx), args.Filename, "page.pdf")
		}),
	}, {
		name: "browser_page_info", description: "Forms, links with their URLs, and buttons, as JSON", params: []param{target, filename}, offer: toServers, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args targetedFile) *browser.Result {
			return f.bound(ctx, f.Session.Info(ctx, args.Target), args.Filename)
		}),
	}, {
		name: "browser_tables", description: "Tables as rows, in JSON", params: []param{target, filename}, offer: toCapable, readOnly: true,
		bind: does(func(ctx context.Context, f *family, args targetedFile) *browser.Result {
			return f.bound(ctx, f.Session.Tables(ctx, args.Target), args.Filename)
		}),
	}, {
		name: "browser_get", description: "One property of an element or the page, such as all the text of an editor", offer: toServers, readOnly: true,
		params: []param{oneOf("property", browser.Properties...).needed(), target, text("name").says("of the attr")},
		bind: does(func(ctx context.Context, f *family, args struct{ Property, Target, Name string }) *browser.Result {
			return f.bound(ctx, f.Session.Get(ctx, args.Property, args.Target, args.Name), "")
		}),
	}, {
		name: "browser_evaluate", description: "Run JavaScript in the page: () => {...}, or (element) => {...} with a target", offer: toServers, pageless: true,
		params: []param{element, target, text("function").needed(), filename},
		bind: does(func(ctx context.Context, f *family, args struct{ Target, Function, Filename string }) *browser.Result {
			return f.bound(ctx, f.Session.Evaluate(ctx, args.Function, args.Target), args.Filename)
		}),
	}, {
		name: "browser_run_code_unsafe", description: "Not available; use browser_evaluate", params: []param{text("code"), text("filename")}, offer: toServers,
		bind: does(func(context.Context, *family, none) *browser.Result {
			return refuse("errand has no Playwright inside, so it can't run Playwright code; use the other tools, or browser_evaluate for JavaScript in the page")
		}),
	}, {
		name: "browser_console_messages", description: "Console messages of this page, or of all", offer: toServers, readOnly: true,
		params: []param{oneOf("level", "error", "warning", "info", "debug"), flag("all"), filename},
		bind: does(func(ctx context.Context, f *family, args struct {
			Level, Filename string
			All             bool
		}) *browser.Result {
			return f.bound(ctx, f.Session.Console(ctx, args.Level, args.All), args.Filename)
		}),
	}, {
		name: "browser_network_requests", description: "Numbered requests of this page", offer: toServers, readOnly: true,
		params: []param{flag("static").says("scripts and images too"), text("filter").says("regex on the URL"), flag("all").says("earlier pages too"), filename},
		bind: does(func(ctx context.Context, f *family, args struct {
			Filter, Filename string
			Static, All      bool
		}) *browser.Result {
			return f.bound(ctx, f.Session.Requests(ctx, args.Static, args.All, args.Filter), args.Filename)
		}),
	}, {
		name: "browser_network_request", description: "One request, by its number", offer: toServers, readOnly: true,
		params: []param{integer("index").needed(), oneOf("part", "request-headers", "request-body", "response-headers", "response-body"), filename},
		bind: does(func(ctx context.Context, f *family, args struct {
			Index          int
			Part, Filename string
		}) *browser.Result {
			result := f.Session.Request(ctx, args.Index, args.Part)
			if result.File == nil {
				return f.bound(ctx, result, args.Filename)
			}
			result = f.saveFile(ctx, result, args.Filename, "response")
			result.File = nil // not every picture on the web is one that a model takes
			return result
		}),
	}}
}

func screenshot(ctx context.Context, f *family, args struct {
	Target, Type, Filename, Scale string
	FullPage, Refs                bool
}) *browser.Result {
	byName := map[string]string{".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}[strings.ToLower(filepath.Ext(args.Filename))]
	format := cmp.Or(args.Type, byName, "png")
	result := f.Session.Screenshot(ctx, browser.Shot{Target: args.Target, Format: format, FullPage: args.FullPage, DeviceScale: args.Scale == "device", Refs: args.Refs})
	return f.saveFile(ctx, result, args.Filename, "screenshot."+format)
}

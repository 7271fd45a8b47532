// Package google holds the tools for Google Sheets and Calendar.
package google

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/signin"
)

// Tools returns the tools that the stored sign-in permits. It sends no request. With no sign-in, the error is a *signin.Needed.
func Tools(cfg *config.Config) ([]tool.Tool, error) {
	api := &client{account: Account(cfg), timeout: cfg.Tools.Timeout.Duration}
	grant, err := api.account.Load()
	if err != nil {
		return nil, err
	}
	sheets := &sheets{api: api, base: host(cfg, "https://sheets.googleapis.com") + "/v4/spreadsheets", names: cfg.Tools.Google.Sheets}
	calendar := &calendar{api: api, base: host(cfg, "https://www.googleapis.com") + "/calendar/v3/calendars/", zone: cfg.Tools.Google.TimeZone}
	permitted := func(scope string, tools []tool.Tool) []tool.Tool {
		return slices.DeleteFunc(tools, func(t tool.Tool) bool {
			return !slices.Contains(grant.Scopes, scope) && (!t.Spec().ReadOnly || !slices.Contains(grant.Scopes, scope+readOnly))
		})
	}
	return slices.Concat(permitted(sheetsScope, sheets.tools()), permitted(calendarScope, calendar.tools())), nil
}

// definition is a tool's spec, with its schema's properties and required names as JSON fragments.
type definition struct {
	name, description    string
	properties, required string
	writes               bool
}

// define makes a tool of a function that may fail. All calls to one service share a lane, so that rows arrive in order.
func define[Args any](api *client, lane string, d definition, run func(context.Context, Args) (tool.Result, error)) tool.Tool {
	spec := tool.Spec{Lane: lane, Timeout: api.timeout, ReadOnly: !d.writes, ToolDef: llm.ToolDef{Name: d.name, Description: d.description,
		Schema: json.RawMessage(`{"type":"object","properties":{` + d.properties + `},"required":[` + d.required + `]}`)}}
	return tool.New(spec, func(ctx context.Context, args Args) tool.Result {
		result, err := run(ctx, args)
		if err != nil {
			return failure(err, d.writes)
		}
		if d.writes {
			result.Outcome, result.Write, result.Text = tool.Changed, tool.WriteSent, "changed: "+result.Text
		}
		return result
	})
}

// badArgs is a mistake in a call that was found before anything was written.
type badArgs struct{ error }

func failure(err error, writes bool) tool.Result {
	result := tool.Fail("%v", err)
	if errors.As(err, new(*signin.Needed)) {
		result = tool.Result{Outcome: tool.Blocked, Text: "blocked: " + err.Error(), NeedsPerson: err.Error()}
	}
	if result.BadArgs = errors.As(err, new(badArgs)); writes && !result.BadArgs {
		result.Write = tool.WriteFailed
	}
	return result
}

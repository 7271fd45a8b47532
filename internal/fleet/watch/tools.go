package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

// WithTools gives a chat's request the tools that add, list and remove watches. Adding and removing are writes,
// so the person approves them, and a watch gets no address that the chat itself may not open.
func WithTools(cfg *config.Config, request engine.Request) engine.Request {
	t := &chatTools{cfg: cfg}
	onStart := request.OnStart
	request.OnStart = func(j *engine.Job) {
		t.guard = j.Guard
		if onStart != nil {
			onStart(j)
		}
	}
	request.Tools = append(request.Tools, tool.New(addSpec, t.add), tool.New(listSpec, t.list), tool.New(removeSpec, t.remove))
	return request
}

var (
	addSpec = tool.Spec{Timeout: 2 * checkTimeout, ToolDef: llm.ToolDef{
		Name: "watch_add",
		Description: "Keep checking a page, and notify the user when a value on it changes or meets a condition. " +
			"Read the page first, and give url and example. Or name a saved procedure.",
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string","description":"Letters, digits and dashes"},"url":{"type":"string"},` +
			`"example":{"type":"string","description":"The value exactly as the page shows it now"},` +
			`"near":{"type":"string","description":"Text beside it, if it is shown twice"},"read":{"type":"string","description":"A CSS selector, in place of example"},` +
			`"procedure":{"type":"string"},` +
			`"every":{"type":"string","description":"Like 15m or 1d; default 1h"},` +
			`"when":{"type":"object","description":"Leave out for any change","properties":{"test":{"type":"string","enum":["below","above","equals","contains","lacks"]},` +
			`"operand":{"type":"string"},"value":{"type":"string","description":"Which of a procedure's values"}},"required":["test","operand"]},` +
			`"decimal":{"type":"string","enum":[".",","],"description":"The page's decimal mark"}},"required":["name"]}`),
	}}
	listSpec = tool.Spec{ReadOnly: true, ToolDef: llm.ToolDef{
		Name: "watch_list", Description: "List the user's watches and their values.", Schema: json.RawMessage(`{"type":"object","properties":{}}`),
	}}
	removeSpec = tool.Spec{ToolDef: llm.ToolDef{
		Name: "watch_remove", Description: "End a watch.",
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
	}}
)

// chatTools serve one job. The guard is set when that starts, before any call.
type chatTools struct {
	cfg   *config.Config
	guard *guard.Guard
}

// addArgs are the part of a Spec that a model may set. A profile and rules for reads are a person's to give.
type addArgs struct {
	Name, URL, Example, Near, Read, Procedure, Every, Decimal string
	When                                                      *Condition
}

func (t *chatTools) add(ctx context.Context, args addArgs) tool.Result {
	spec := Spec{
		Name: args.Name, URL: args.URL, Example: args.Example, Near: args.Near, Read: args.Read, Procedure: args.Procedure,
		Every: args.Every, When: args.When, Decimal: args.Decimal,
	}
	return t.call(ctx, addSpec, "watch "+args.Name, func(s *Service) (string, error) {
		// The procedure may sign in, and would then type the person's password at an address of the model's choice.
		if args.Procedure != "" && args.URL != "" {
			return "", refuse("url", "a procedure begins at its own address, so give either url or procedure")
		}
		added, err := s.Add(ctx, spec, AddOptions{Admit: t.admit})
		if err != nil {
			return "", err
		}
		return "The watch is added.\n" + added.String(), nil
	})
}

func (t *chatTools) admit(ctx context.Context, address string) error {
	if err := t.guard.Visit(ctx, address); err != nil {
		return err
	}
	return t.guard.Open(ctx, address)
}

func (t *chatTools) list(ctx context.Context, _ struct{}) tool.Result {
	return t.call(ctx, listSpec, "list the watches", func(s *Service) (string, error) {
		watches, err := s.List(ctx)
		lines := []string{fmt.Sprint("Watches: ", len(watches))}
		for _, w := range watches {
			line := fmt.Sprintf("%s reads %s %s, and notifies %s. Last read: %s", w.Name, cmp.Or(w.Procedure, w.URL), w.Often(), w.Awaits(),
				cmp.Or(textutil.OneLine(w.Values.String(), maxShown), "nothing yet"))
			if w.Problem != "" {
				line += ". Its last check failed: " + w.Problem
			}
			lines = append(lines, line)
		}
		return strings.Join(lines, "\n"), err
	})
}

func (t *chatTools) remove(ctx context.Context, args struct{ Name string }) tool.Result {
	return t.call(ctx, removeSpec, "end the watch "+args.Name, func(s *Service) (string, error) {
		return "The watch " + args.Name + " is removed.", s.Remove(ctx, args.Name)
	})
}

// call opens the database for one call, since most chats never need it.
// A model takes the first line of a result for errand's own words, so no text of a page may stand there.
func (t *chatTools) call(ctx context.Context, spec tool.Spec, summary string, do func(*Service) (string, error)) tool.Result {
	var text string
	q, err := fleet.Open(ctx, t.cfg, Schemas...)
	if err == nil {
		defer q.Close()
		text, err = do(New(q))
	}
	result := tool.Result{Text: text, Seen: []tool.SeenText{{URL: "errand:watches", Text: text}}}
	if err != nil {
		result = failure(spec, err)
	} else if !spec.ReadOnly {
		result.Outcome, result.Write, result.Text = tool.Changed, tool.WriteSent, "changed: "+text
	}
	result.Summary = textutil.OneLine(summary, 100)
	return result
}

// failure words an error for the model. After a refusal, the record is also told that nothing was changed.
func failure(spec tool.Spec, err error) tool.Result {
	problem := err.Error()
	refusal, refused := errors.AsType[*fleet.Refusal](err)
	if refused && refusal.Field != "" {
		problem = fmt.Sprintf("%s: %s", refusal.Field, cmp.Or(refusal.FormReason, refusal.Reason))
	}
	result := tool.Fail("%s did not work\n%s", spec.Name, problem)
	result.NeedsPerson = guard.NeedsPerson(err)
	if spec.ReadOnly {
		return result
	}
	result.Write = tool.WriteFailed
	if _, byRule := errors.AsType[*guard.Refusal](err); refused || byRule || errors.Is(err, fleet.ErrNotFound) {
		result.Facts.Requests = []evidence.Request{{Method: guard.MethodTool, URL: spec.Name, Write: true, Fate: evidence.Stopped, Problem: problem}}
	}
	return result
}

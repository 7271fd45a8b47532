package reuse

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

// This file puts what a call does into the job's record, from which the judge works.

// finalPageBytes is the room for the text of the page at which a procedure has ended well.
const finalPageBytes = 2000

// onRecord carries an action out as an entry of its own, so that each write gets its own review.
func (c *call) onRecord(ctx context.Context, step procedure.Step, act func(context.Context) *browser.Result) *browser.Result {
	c.recordLast(!onlyPasses(step) || readsPages(c.procedure))
	spec := tool.Spec{ToolDef: c.spec.ToolDef}
	spec.Enters = slices.Contains([]string{"fill", "select", "check", "uncheck", "upload"}, step.Action)
	spec.ReadOnly = slices.Contains([]string{"open", "back", "reload", "tab", "scroll", "wait", "hover"}, step.Action)
	stepCtx, end := tool.BeginStep(ctx, spec)
	result := act(stepCtx)
	c.before, c.last = c.last, c.runner.Browsing.Convert(ctx, result)
	switch {
	case ctx.Err() != nil: // it stays on record as of unknown outcome
	case step.SignIn || result.Outcome == browser.Navigated && result.Write == browser.NoWrite:
		c.endLast = end // whether its page matters depends on the next step
	default:
		end(c.last)
	}
	for _, request := range result.Facts.Requests {
		if request.Write && request.Fate != evidence.Stopped {
			c.writes = append(c.writes, describeWrite(step, request, result.Facts.URL))
		}
	}
	return result
}

// recordLast ends an entry that is still open. A page that was only passed through is left out, which spares the judge most of its reading.
func (c *call) recordLast(withPage bool) {
	if c.endLast == nil {
		return
	}
	result := c.last
	if !withPage {
		result.Seen, result.Facts.Lines = nil, evidence.Lines{}
	}
	c.endLast(result)
	c.endLast = nil
}

// onlyPasses reports whether a step takes nothing from the page that it begins on: it signs in, opens an address, or follows a fixed link.
func onlyPasses(step procedure.Step) bool {
	if step.SignIn || step.Action == "open" {
		return true
	}
	target, err := locator.Parse(step.Subject)
	isFixed := err == nil && len(target.Qualifiers) == 0 && len(procedure.Uses(step.Subject)) == 0
	return step.Action == "click" && target.Role == "link" && isFixed && len(step.Writes) == 0
}

// readsPages reports whether a procedure takes values from pages, or decides by them.
func readsPages(p *procedure.Procedure) bool {
	for step := range p.AllSteps() {
		if step.Reads() || step.Action == "if" || step.Action == "each" {
			return true
		}
	}
	return false
}

// look shows the page at the end: after a stop as a snapshot does, and otherwise as text to quote from.
// The record gets the pages' own words only. The rest of the call's result repeats the model's arguments, which prove nothing.
func (c *call) look(ctx context.Context, replayed *procedure.Result, ranThrough bool) tool.Result {
	session := c.runner.Browsing.Session
	ctx, end := tool.BeginStep(ctx, tool.Spec{ToolDef: c.spec.ToolDef, ReadOnly: true})
	shown := session.Snapshot(ctx, browser.View{})
	if ranThrough && shown.Page != nil {
		shown.Body = c.finalText(shown.Page.Prose)
	}
	result := c.runner.Browsing.Convert(ctx, shown)

	recorded := result
	recorded.Summary = "the end of the procedure " + c.procedure.Name
	if slices.Equal(result.Seen, c.last.Seen) {
		recorded.Seen = nil // the last step's entry has this page
	}
	if excerpts := slices.Concat(readings(replayed), checked(replayed)); len(excerpts) > 0 {
		recorded.Seen = append(slices.Clip(recorded.Seen), tool.SeenText{URL: session.Address(), Text: strings.Join(excerpts, "\n"), Excerpt: true})
	}
	if !ranThrough {
		recorded.Outcome, recorded.Text = tool.Failed, "it did not end as done: "+replayed.Reason
	}
	end(recorded)

	if len(result.Seen) == 0 {
		result.Seen = []tool.SeenText{{}} // so that what pages said is fenced all the same
	}
	return result
}

// finalText is a page's text or, if that is long, what the last action brought into it.
func (c *call) finalText(prose string) string {
	if len(prose) > finalPageBytes && len(c.before.Seen) > 0 {
		old := map[string]bool{}
		for line := range strings.Lines(c.before.Seen[0].Text) {
			old[line] = true
		}
		if fresh := slices.DeleteFunc(slices.Collect(strings.Lines(prose)), func(line string) bool { return old[line] }); len(fresh) > 0 {
			prose = strings.Join(fresh, "")
		}
	}
	// No line of a page may pass for a note of errand's own.
	prose = strings.ReplaceAll("\n"+strings.TrimSpace(prose), "\n[", "\n [")[1:]
	return textutil.Clip(prose, finalPageBytes) + "\n[more: browser_snapshot shows the whole page, with its controls]"
}

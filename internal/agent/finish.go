package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

const finishName = "finish"

// finishTool only offers finish to the model. The loop answers its calls itself.
func finishTool() tool.Tool {
	return tool.New(tool.Spec{ReadOnly: true, ToolDef: llm.ToolDef{
		Name:        finishName,
		Description: "End the task.",
		Schema: json.RawMessage(`{"type":"object","properties":{"status":{"type":"string","enum":["done","partial","blocked","failed"]},` +
			`"answer":{"type":"string"},"evidence":{"type":"array","items":{"type":"string"},"description":"exact quotes from the page"}},"required":["status","answer","evidence"]}`),
	}}, func(context.Context, struct{}) tool.Result { return tool.Fail("finish belongs to the loop") })
}

// claim is what a finish call says. Slips of form that leave no doubt are let through: each correction costs a step.
type claim struct {
	status Status
	answer string
	quotes []string
}

func parseClaim(args json.RawMessage) (claim, bool) {
	var fields struct {
		Status           string
		Answer, Evidence json.RawMessage
	}
	if json.Unmarshal(args, &fields) != nil {
		return claim{}, false
	}
	c := claim{status: Status(strings.ToLower(strings.TrimSpace(fields.Status)))}
	if json.Unmarshal(fields.Answer, &c.answer) != nil {
		c.answer = string(fields.Answer)
	}
	var single string
	if json.Unmarshal(fields.Evidence, &single) == nil && single != "" {
		if json.Unmarshal([]byte(single), &c.quotes) != nil {
			c.quotes = []string{single}
		}
	} else if len(fields.Evidence) > 0 && string(fields.Evidence) != `""` && json.Unmarshal(fields.Evidence, &c.quotes) != nil {
		return claim{}, false
	}
	return c, slices.Contains([]Status{Done, Partial, Blocked, Failed}, c.status)
}

// finish judges a finish call. It sets the call's verdict, or its fault.
func (t *turn) finish(c *call) tool.Result {
	claim, sound := parseClaim(c.args())
	if !sound {
		result := tool.Fail(`bad arguments for finish: give "status" (done, partial, blocked or failed), "answer" (text) and "evidence" (a list of quotes)`)
		result.BadArgs = true
		return result
	}
	verdict := &Result{Status: claim.status, Answer: strings.TrimSpace(claim.answer)}
	var objection *objection
	verdict.Evidence, objection = t.evidence.check(claim)
	if slices.ContainsFunc(t.batch, func(other *call) bool { return other.Name != finishName && other.result.IsError() }) {
		objection = object("a call in the same reply failed", "Look at its result first.")
	}
	if objection != nil && claim.status == Done {
		c.fault = objection.fault
		result := tool.Fail("done is not accepted: %s.\n%s", objection.fault, objection.advice)
		result.Summary = "finish"
		return result
	}
	verdict.Warnings = t.evidence.unsupported(verdict.Answer)
	if doubt := t.evidence.wrongLabel(verdict.Evidence); doubt != "" {
		verdict.Warnings = append(verdict.Warnings, doubt)
	}
	c.verdict = verdict
	return tool.Result{Text: "finished", Summary: "finish"}
}

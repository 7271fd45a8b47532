package agent

import (
	"context"

	"github.com/errand/errand/internal/llm"
)

const snapshotName = "browser_snapshot"

// showStartPage looks at the task's page before the model is first asked, which saves every run a step.
// The look is a call of the browser's own tool, so it is recorded and counts as evidence like any other, but it is no step and has no events.
func (t *turn) showStartPage(ctx context.Context, url string) error {
	text := "The page is " + url + "."
	if snapshot := t.tools[snapshotName]; snapshot != nil {
		c := &call{ToolCall: llm.ToolCall{ID: "start_page", Name: snapshotName, Args: "{}"}, tool: snapshot, spec: snapshot.Spec()}
		c.result = t.runCall(ctx, c)
		text = t.takeStartPage(ctx, c, url)
	}
	// A message apart from the task, so that the page's words are never taken for the person's.
	return t.transcript.add(llm.Message{Role: llm.User, Text: notePrefix + text})
}

// takeStartPage words the first look for the model. A missing browser or a wall does not end the run here,
// since another tool or page may do the job. The model's own first use of the browser meets it again, and that ends the run.
func (t *turn) takeStartPage(ctx context.Context, c *call, url string) string {
	switch {
	case c.result.Fatal != nil && t.tools["web_fetch"] != nil:
		return "The page is " + url + ". The browser can't be started, so read it with web_fetch."
	case c.result.Fatal != nil, c.result.NeedsPerson != "":
		return "The page is " + url + ". To work there, begin with " + snapshotName + "."
	}
	t.notePage(c.result)
	if c.result.IsError() {
		return "The page is " + url + ". Opening it gave:\n" + fenced(c.result)
	}
	text := "The browser is open, and shows this now:\n" + fenced(c.result)
	if t.Coach {
		text += "\n" + notePrefix + t.reminder(ctx, c.result)
	}
	return text
}

package agent

import (
	"context"
	"strconv"

	"github.com/errand/errand/internal/llm"
)

const snapshotName = "browser_snapshot"

// showStartPage looks at the task's page before the model is first asked, which saves every run a step.
// The look is a call of the browser's own tool, so it is recorded and counts as evidence like any other, but it is no step and has no events.
func (t *turn) showStartPage(ctx context.Context, url string) error {
	text := "The page is " + url + "."
	if snapshot := t.tools[snapshotName]; snapshot != nil {
		id := "start_page_" + strconv.Itoa(len(t.transcript.Messages)) // a resumed run has a second
		c := &call{ToolCall: llm.ToolCall{ID: id, Name: snapshotName, Args: "{}"}, tool: snapshot, spec: snapshot.Spec()}
		c.result = t.runCall(ctx, c)
		if t.Coach && !c.result.IsError() && c.result.NeedsPerson == "" {
			return t.addAsOwnLook(ctx, c, url)
		}
		text = t.takeStartPage(c, url)
	}
	// A message apart from the task, so that the page's words are never taken for the person's.
	return t.transcript.add(llm.Message{Role: llm.User, Text: notePrefix + text})
}

// takeStartPage words the first look for the model. A missing browser or a wall does not end the run here,
// since another tool or page may do the job. The model's own first use of the browser meets it again, and that ends the run.
func (t *turn) takeStartPage(c *call, url string) string {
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
	return "The browser is open, and shows this now:\n" + fenced(c.result)
}

// addAsOwnLook writes the first look as a call of the model's own. A small model that is only told of a page opens it again.
func (t *turn) addAsOwnLook(ctx context.Context, c *call, url string) error {
	t.notePage(c.result)
	for _, message := range []llm.Message{
		{Role: llm.User, Text: notePrefix + "The page is " + url + ". It is open in the browser: to work there, begin with " + snapshotName + "."},
		{Role: llm.Assistant, Calls: []llm.ToolCall{c.ToolCall}},
		{Role: llm.Tool, CallID: c.ID, Text: fenced(c.result) + "\n" + notePrefix + t.reminder(ctx, c.result)},
	} {
		if err := t.transcript.add(message); err != nil {
			return err
		}
	}
	return nil
}

package trace

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/errand/errand/internal/llm"
)

const stepsOfVersion1 = `{"version":1,"n":1,"turn":2,"call":"c1","text":"click button \"Save\"","outcome":"failed","detail":"failed: covered","failed":true,"url":"https://example.com/","duration_ms":12}
{"version":1,"n":2,"tu`

func TestStepsAreReadOrWorkedOut(t *testing.T) {
	dir := t.TempDir()
	write := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := func(step Step, calls ...Call) {
		t.Helper()
		if steps, err := Steps(dir, calls); err != nil || !slices.Equal(steps, []Step{step}) {
			t.Errorf("got %+v (%v), want %+v", steps, err, step)
		}
	}
	want(Step{Version: 1, Number: 1, Turn: 1, Call: "c1", Text: "web_fetch {}", Detail: "failed: no url", Failed: true},
		Call{Number: 1, Reply: &llm.Reply{Message: llm.Message{Calls: []llm.ToolCall{{ID: "c1", Name: "web_fetch", Args: "{}"}}}}},
		Call{Number: 2, Request: llm.Request{Messages: []llm.Message{{CallID: "c1", Text: "<data>\nfailed: no url\nmore", IsError: true}}}})

	write(filepath.Join(dir, stepsFile), stepsOfVersion1)
	write(PicturePath(dir, 1), "")
	want(Step{1, 1, 2, "c1", `click button "Save"`, "failed", "failed: covered", true, "https://example.com/", 12, true})

	write(filepath.Join(dir, stepsFile), `{"version":2}`)
	if _, err := Steps(dir, nil); err == nil {
		t.Error("a newer format was read")
	}
}

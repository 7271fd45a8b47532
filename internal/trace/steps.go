package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/textutil"
)

const stepsFile = "steps.jsonl"

// Step is one line of steps.jsonl: a tool's call, or a step of a procedure, as a person is told of it.
type Step struct {
	Version int `json:"version"`
	Number  int `json:"n"`
	// Turn is the number of the request whose reply asked for it, or 0.
	Turn    int    `json:"turn"`
	Call    string `json:"call,omitempty"`
	Text    string `json:"text"`
	Outcome string `json:"outcome,omitempty"`
	Detail  string `json:"detail,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
	URL     string `json:"url,omitempty"`
	Millis  int64  `json:"duration_ms,omitempty"`
	// Picture is set by Steps if there is a file at PicturePath.
	Picture bool `json:"picture,omitempty"`
}

// Dir is the trace's folder.
func (t *Trace) Dir() string { return t.dir }

// PartOf names the conversation that the run is a turn of.
func (t *Trace) PartOf(conversation string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.info.Conversation = conversation
	t.note(t.writeInfo())
}

func (t *Trace) note(err error) {
	if t.err == nil {
		t.err = err
	}
}

// AddStep records a step, and gives its number.
func (t *Trace) AddStep(step Step) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.steps++
	step.Version, step.Number, step.Turn = Version, t.steps, t.askedIn[step.Call]
	line, _ := plainjson.Line(step) // plain data
	file, err := os.OpenFile(filepath.Join(t.dir, stepsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.Write(t.mask(line))
		err = errors.Join(err, file.Close())
	}
	t.note(err)
	return step.Number
}

// PicturePath is where the JPEG of the page after a step belongs.
func PicturePath(dir string, step int) string {
	return filepath.Join(dir, fmt.Sprintf("step-%d.jpg", step))
}

// Steps reads those of the trace in a folder. If none were recorded, they are worked out from its calls.
func Steps(dir string, calls []Call) ([]Step, error) {
	data, err := os.ReadFile(filepath.Join(dir, stepsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return stepsIn(calls), nil
	}
	steps := []Step{}
	for line := range bytes.Lines(data) {
		var step Step
		problem := json.Unmarshal(line, &step)
		if step.Version > Version {
			return nil, fmt.Errorf("%s was written by a newer errand (format %d): upgrade to read it", dir, step.Version)
		}
		if problem == nil { // else a crash cut it short
			_, missing := os.Stat(PicturePath(dir, step.Number))
			step.Picture = missing == nil
			steps = append(steps, step)
		}
	}
	return steps, err
}

func stepsIn(calls []Call) []Step {
	steps := []Step{}
	for i, call := range calls {
		if call.Reply == nil {
			continue
		}
		var results []llm.Message
		if next := slices.IndexFunc(calls[i+1:], func(c Call) bool { return c.Parent == call.Parent && c.Purpose == call.Purpose }); next >= 0 {
			results = calls[i+1+next].Request.Messages
		}
		for _, asked := range call.Reply.Message.Calls {
			step := Step{Version: Version, Number: len(steps) + 1, Turn: call.Number, Call: asked.ID, Text: asked.Name + " " + Gist(asked.Args)}
			for _, result := range results {
				if result.CallID == asked.ID {
					step.Detail, step.Failed = Gist(result.Text), result.IsError
				}
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// Gist is the first line of a tool's result that is no fence, cut to a length that a list can show.
func Gist(text string) string {
	const limit = 240
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '<' {
			continue
		}
		return textutil.Clip(line, limit)
	}
	return ""
}

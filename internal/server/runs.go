package server

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/trace"
)

// Run is a trace, with its timeline.
type Run struct {
	trace.Info
	Turns   []Turn       `json:"turns"`
	Steps   []trace.Step `json:"steps"`
	Savable bool         `json:"savable" doc:"It can be kept as a procedure."`
	// Result is absent while the run lasts, and for one that only read a source.
	Result *job.Result `json:"result,omitempty" doc:"How it ended, with its receipt, data and files."`
}

// crashed is the status of a run whose process died. Its trace has none.
const crashed = "crashed"

// Turn is one request to a model.
type Turn struct {
	Number int       `json:"n"`
	Model  string    `json:"model"`
	Parent string    `json:"parent,omitempty" doc:"The call that started this sub-agent."`
	Text   string    `json:"text,omitempty" doc:"What the model wrote besides its calls."`
	Error  string    `json:"error,omitempty"`
	Usage  llm.Usage `json:"usage"`
	Millis int64     `json:"duration_ms"`
	Same   string    `json:"same,omitempty" doc:"Why the input looks the same as the turn's before it, if it does."`
}

// Sight is exactly what a model was sent and what it replied.
type Sight struct {
	Input    string      `json:"input"`
	Images   []llm.Image `json:"images" doc:"Those of the newest messages."`
	Reply    string      `json:"reply"`
	Previous int         `json:"previous" doc:"The turn that the diff starts from, or 0."`
	Diff     string      `json:"diff"`
}

// RunList is a part of the runs, newest first.
type RunList struct {
	Runs  []trace.Info `json:"runs"`
	Total int          `json:"total"`
}

type inRun struct {
	ID     string `path:"id"`
	Number int    `path:"n"`
}

func (s *Server) addRuns() {
	route(s, "GET /v1/runs", "List runs", func(_ context.Context, in *struct {
		Search string `query:"search" doc:"Words of the task, or a status."`
		Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"10000"`
	}) (RunList, error) {
		infos, err := trace.List(engine.TraceRoot(s.options.Config))
		for i, info := range infos {
			infos[i].Status = s.statusOf(info)
		}
		infos = slices.DeleteFunc(infos, func(info trace.Info) bool {
			about := strings.ToLower(info.Task + " " + info.Status + " " + info.ID)
			return slices.ContainsFunc(strings.Fields(strings.ToLower(in.Search)), func(word string) bool { return !strings.Contains(about, word) })
		})
		list := RunList{Runs: infos[:min(len(infos), in.Limit)], Total: len(infos)}
		for i := range list.Runs {
			list.Runs[i].Task = textutil.Clip(list.Runs[i].Task, 300)
		}
		return list, err
	})
	route(s, "GET /v1/runs/{id}", "Get a run", s.getRun)
	route(s, "GET /v1/runs/{id}/turns/{n}", "Get what the model saw", s.getSight)

	op := operation("GET /v1/runs/{id}/steps/{n}/picture", "Get the page after a step")
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"image/jpeg": {}}}}
	huma.Register(s.API, op, func(_ context.Context, in *inRun) (*jpeg, error) {
		dir, _, err := s.findRun(in.ID)
		if err != nil {
			return nil, err
		}
		picture, err := os.ReadFile(trace.PicturePath(dir, in.Number))
		if err != nil {
			return nil, huma.Error404NotFound("that step has no picture")
		}
		return &jpeg{"image/jpeg", picture}, nil
	})
}

type jpeg struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// findRun takes only an id, where `errand trace` also takes a path.
func (s *Server) findRun(id string) (dir string, info trace.Info, err error) {
	found := false
	if dir = filepath.Join(engine.TraceRoot(s.options.Config), id); strings.Trim(id, "0123456789abcdef-") == "" {
		info, found = trace.Describe(dir)
	}
	if !found {
		return "", info, huma.Error404NotFound("there is no such run; old ones are removed")
	}
	info.Status = s.statusOf(info)
	return dir, info, nil
}

func (s *Server) statusOf(info trace.Info) string {
	if info.Status == "" && trace.Crashed(filepath.Join(engine.TraceRoot(s.options.Config), info.ID)) {
		return crashed
	}
	return info.Status
}

// resultOfRun tells how a run ended. One that kept no result, as those of earlier releases, may have it in its conversation.
func (s *Server) resultOfRun(ctx context.Context, dir string, info trace.Info, calls []trace.Call) (*job.Result, error) {
	switch info.Status {
	case "":
		return nil, nil
	case crashed:
		return engine.CrashedResult(dir), nil
	}
	result, err := engine.ReadResult(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	if result = s.toldResult(ctx, info); result != nil || info.Status == string(job.Done) {
		return result, nil
	}
	if len(calls) > 0 && calls[len(calls)-1].Error != "" {
		return failure(calls[len(calls)-1].Error), nil
	}
	return nil, nil
}

// toldResult is the result at the end of the run's turn, or nil.
func (s *Server) toldResult(ctx context.Context, info trace.Info) *job.Result {
	if info.Conversation == "" {
		return nil
	}
	chats, err := s.store()
	if err != nil {
		return nil
	}
	events, _, _ := storedEvents(ctx, chats, info.Conversation, 0) // without them, the run still has its timeline
	found := false
	for _, event := range events {
		found = found || event.Run == info.ID
		if found && event.Kind == "end" {
			return event.Result
		}
	}
	return nil
}

func (s *Server) readRun(id string) (dir string, info trace.Info, calls []trace.Call, err error) {
	if dir, info, err = s.findRun(id); err != nil {
		return "", info, nil, err
	}
	path, err := trace.Find("", dir)
	if err == nil {
		calls, err = trace.Read(path, false)
	}
	return dir, info, calls, err
}

func (s *Server) getRun(ctx context.Context, in *byID) (*Run, error) {
	dir, info, calls, err := s.readRun(in.ID)
	if err != nil {
		return nil, err
	}
	run := &Run{Info: info, Turns: []Turn{}, Savable: engine.HasDraft(dir)}
	for i, call := range calls {
		turn := Turn{Number: call.Number, Model: call.Model, Parent: call.Parent, Error: call.Error, Millis: call.Millis}
		if call.Reply != nil {
			turn.Text, turn.Usage = call.Reply.Message.Text, call.Reply.Usage
		}
		if before := trace.Previous(calls[:i], call); before != nil {
			turn.Same = trace.Likeness(*before, call)
		}
		run.Turns = append(run.Turns, turn)
	}
	if run.Result, err = s.resultOfRun(ctx, dir, info, calls); err != nil {
		return nil, err
	}
	if run.Result != nil {
		adviseForConsole(run.Result)
	}
	run.Steps, err = trace.Steps(dir, calls)
	return run, err
}

// remedies are those that a reason ends with, by its cause.
var remedies = map[job.Cause]advice.Remedy{
	job.StepCap: advice.RaiseMaxSteps, job.CostCap: advice.RaiseMaxCost, job.BadReplies: advice.TryStrongerModel, job.NoVerdict: advice.MendJudge,
}

// adviseForConsole swaps the advice of a run that began at a terminal, where the run's cause says which it is.
func adviseForConsole(result *job.Result) {
	remedy, known := remedies[result.Cause]
	if fault, found := strings.CutSuffix(result.Reason, advice.Terminal.Say(remedy)); known && found {
		result.Reason = fault + advice.Console.Say(remedy)
	}
}

func (s *Server) getSight(_ context.Context, in *inRun) (*Sight, error) {
	_, _, calls, err := s.readRun(in.ID)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(calls, func(call trace.Call) bool { return call.Number == in.Number })
	if at < 0 {
		return nil, huma.Error404NotFound("the run has no such turn")
	}
	call := calls[at]
	sight := &Sight{Input: trace.Input(call.Request), Images: []llm.Image{}, Reply: call.Error}
	if call.Reply != nil {
		sight.Reply = trace.Spell(call.Reply.Message)
	}
	for _, message := range slices.Backward(call.Request.Messages) {
		if message.Role == llm.Assistant {
			break
		}
		sight.Images = append(sight.Images, message.Images...)
	}
	if before := trace.Previous(calls[:at], call); before != nil {
		sight.Previous, sight.Diff = before.Number, trace.Diff(*before, call)
	}
	return sight, nil
}

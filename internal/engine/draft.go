package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/record"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/trace"
)

// The files, in a run's folder, of the procedure that it would make and of the notes on that.
const (
	draftFile      = "procedure.yaml"
	draftNotesFile = "procedure-notes.txt"
)

// Draft is a run's outcome with the procedure that it would make, which is not saved.
type Draft struct {
	*Outcome
	Procedure *procedure.Procedure
	// Notes say what a person should know before relying on it.
	Notes []string
	// Unfit says why there is none.
	Unfit error
}

// RunAndDraft is Run, for a person who decides afterwards whether to keep a procedure. The model has every tool.
func RunAndDraft(ctx context.Context, cfg *config.Config, task agent.Task, request Request) (*Draft, error) {
	task, err := checkTask(task)
	if err != nil {
		return nil, err
	}
	recorder := &record.Recorder{StartURL: task.URL, Opened: request.Opened, Face: cfg.Face}
	var outside atomic.Pointer[string]
	request.adapt = func(tools []tool.Tool) []tool.Tool {
		for i, t := range tools {
			if tools[i] = (outsideTool{t, &outside}); t.Spec().Lane == "browser" {
				tools[i] = recorder.Watch([]tool.Tool{t})[0]
			}
		}
		return tools
	}
	stopRecording := recordTakeovers(ctx, recorder, &request)
	outcome, err := Run(ctx, cfg, task, request)
	stopRecording()
	if err != nil {
		return nil, err
	}
	draft := &Draft{Outcome: outcome}
	if name := outside.Load(); name != nil && outcome.Status == job.Done {
		draft.Unfit = fmt.Errorf("the run used %s, and a procedure has only the browser", *name)
	} else {
		draft.Procedure, draft.Notes, draft.Unfit = distil(cfg, recorder, "draft", task, outcome)
	}
	return draft, nil
}

// outsideTool notes a use that no step could repeat.
type outsideTool struct {
	tool.Tool
	used *atomic.Pointer[string]
}

func (t outsideTool) Run(ctx context.Context, args json.RawMessage) tool.Result {
	result := t.Tool.Run(ctx, args)
	if !result.IsError() || !t.Spec().ReadOnly {
		t.used.Store(new(t.Spec().Name))
	}
	return result
}

// RunAndKeepDraft is Run, which leaves with a verified run the procedure that it would make, for SaveDraft.
// kept reports whether there is one that a replay could finish.
func RunAndKeepDraft(ctx context.Context, cfg *config.Config, task agent.Task, request Request) (_ *Outcome, kept bool, _ error) {
	if cfg.Agent.Judge == config.JudgeOff {
		outcome, err := Run(ctx, cfg, task, request)
		return outcome, false, err
	}
	draft, err := RunAndDraft(ctx, cfg, task, request)
	if err != nil {
		return nil, false, err
	}
	if !draft.Verified || draft.Unfit != nil || draft.Procedure.Unanswered != "" {
		return draft.Outcome, false, nil
	}
	return draft.Outcome, draft.Keep() == nil, nil // the run's own result stands without it
}

// Keep leaves the procedure and its notes in the run's folder.
func (d *Draft) Keep() error {
	var notes []byte
	for _, note := range d.Notes {
		notes = fmt.Appendln(notes, note)
	}
	dir := filepath.Dir(d.Trace)
	if err := os.WriteFile(filepath.Join(dir, draftNotesFile), notes, 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, draftFile), d.Procedure.Marshal(), 0o600)
}

// HasDraft reports whether the run in a folder has left a procedure.
func HasDraft(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, draftFile))
	return err == nil
}

// LoadDraft reads the procedure that the run in a folder has left. If it left none, the error is fs.ErrNotExist.
func LoadDraft(cfg *config.Config, dir string) (*procedure.Procedure, error) {
	return procedure.Store{Home: cfg.Home}.Load(filepath.Join(dir, draftFile))
}

// SaveDraft keeps the procedure that a run left, or "last", as the next revision of a name. The notes have a line each.
func SaveDraft(cfg *config.Config, run, name string) (_ *procedure.Saved, notes string, _ error) {
	if err := procedure.CheckName(name); err != nil {
		return nil, "", err
	}
	path, err := trace.Find(TraceRoot(cfg), run)
	if err != nil {
		return nil, "", err
	}
	dir := filepath.Dir(path)
	p, err := LoadDraft(cfg, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("run %s left no procedure: only a verified run that worked in the browser alone does; run the task with --save NAME", filepath.Base(dir))
	} else if err != nil {
		return nil, "", err
	}
	p.Name = name
	saved, err := procedure.Store{Home: cfg.Home}.Save(p)
	text, _ := os.ReadFile(filepath.Join(dir, draftNotesFile)) // an earlier release kept none
	return saved, string(text), err
}

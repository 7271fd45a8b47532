package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/trace"
)

// The files, in a run's folder, of the procedure that it would make and of the notes on that.
const (
	draftFile      = "procedure.yaml"
	draftNotesFile = "procedure-notes.txt"
)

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
	var notes []byte
	for _, note := range draft.Notes {
		notes = fmt.Appendln(notes, note)
	}
	dir := filepath.Dir(draft.Trace)
	err = errors.Join(os.WriteFile(filepath.Join(dir, draftNotesFile), notes, 0o600), os.WriteFile(filepath.Join(dir, draftFile), draft.Procedure.Marshal(), 0o600))
	return draft.Outcome, err == nil, nil // the run's own result stands without it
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
	dir, store := filepath.Dir(path), procedure.Store{Home: cfg.Home}
	p, err := store.Load(filepath.Join(dir, draftFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("run %s left no procedure: only a verified run that worked in the browser alone does; run the task with --save NAME", filepath.Base(dir))
	} else if err != nil {
		return nil, "", err
	}
	p.Name = name
	saved, err := store.Save(p)
	text, _ := os.ReadFile(filepath.Join(dir, draftNotesFile)) // a run in the console has shown its notes there
	return saved, string(text), err
}

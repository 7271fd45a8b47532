package kit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/record"
	"github.com/errand/errand/internal/tool"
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
func RunAndDraft(ctx context.Context, cfg *config.Config, task agent.Task, options Options) (*Draft, error) {
	task, err := checkTask(task)
	if err != nil {
		return nil, err
	}
	recorder := &record.Recorder{StartURL: task.URL, Opened: options.Opened}
	var outside atomic.Pointer[string]
	options.adapt = func(tools []tool.Tool) []tool.Tool {
		for i, t := range tools {
			if tools[i] = (outsideTool{t, &outside}); t.Spec().Lane == "browser" {
				tools[i] = recorder.Watch([]tool.Tool{t})[0]
			}
		}
		return tools
	}
	outcome, err := Run(ctx, cfg, task, options)
	if err != nil {
		return nil, err
	}
	draft := &Draft{Outcome: outcome}
	if name := outside.Load(); outcome.Status != agent.Done {
		draft.Unfit = errors.New("only a run that is done is saved")
	} else if name != nil {
		draft.Unfit = fmt.Errorf("the run used %s, and a procedure has only the browser", *name)
	} else if draft.Procedure, draft.Notes, draft.Unfit = recorder.Procedure("draft", task.Text, outcome.Result); draft.Unfit == nil {
		maskAll(draft.Procedure, draft.Notes, OpenVault(cfg).Mask)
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

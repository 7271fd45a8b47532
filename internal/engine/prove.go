package engine

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
)

// Proof is the outcome of a procedure's dry run.
type Proof struct {
	*procedure.Result
	// Proved means that the steps held up to their end, or up to a write that they declare and that carried its values.
	// That write is Unsent, and the steps after it were not tried.
	Proved bool `json:"proved"`
}

// Prove replays a procedure as a dry run, with no model. Only the writes that its steps declare for signing in are sent.
// An error means that it could not begin.
func Prove(ctx context.Context, cfg *config.Config, p *procedure.Procedure, values map[string]string, request Request) (*Proof, error) {
	var running atomic.Pointer[procedure.Step]
	request.signsIn = func(write *guard.Request) bool {
		step := running.Load()
		return step != nil && step.SignIn && procedure.Declares(step.Writes, write.Method, write.URL)
	}
	own := *cfg
	own.Writes.Mode = stricter(guard.DryRun, cfg.Writes.Mode)
	replayer, err := NewReplayer(&own, p, request)
	if err != nil {
		return nil, err
	}
	defer replayer.Close()
	if err := replayer.admit(values); err != nil {
		return nil, err
	}
	j := replayer.job
	result := procedure.Replay(ctx, j.Session, p, procedure.Options{
		Values: values, SignedIn: !pool.KeyOf(j.launch).Throwaway() || cfg.StorageState != "", OnEvent: j.emit, Screenshots: j.Trace.Dir(),
		OnBegin: func(step procedure.Step) { running.Store(&step) },
	})
	stopped, wasStopped := errors.AsType[*guard.Stopped](result.Err)
	reachedWrite := wasStopped && stopped.EndsDryRun && procedure.Declares(running.Load().Writes, stopped.Request.Method, stopped.Request.URL)
	proof := &Proof{Result: result, Proved: result.Status == job.Done || reachedWrite}
	if proof.Proved {
		replayer.noteStatus(job.Done)
	} else {
		replayer.noteStatus(result.Status)
	}
	return proof, nil
}

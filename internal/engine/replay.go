package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/procedure"
)

// Replayer replays one procedure, as often as is wanted, under the rules of a run. Its browser starts with the first step.
type Replayer struct {
	// NoModel stops at a step that only a model could repair.
	NoModel bool

	job       *Job
	procedure *procedure.Procedure
	passes    int
	status    job.Status
}

// Replayed is the result of a replay, and where its records are.
type Replayed struct {
	*procedure.Result
	// Trace is the path of the llm_calls.jsonl, which is empty unless a model repaired a step.
	Trace string `json:"trace"`
	// Journal is the path of the writes.jsonl, if a write was let through.
	Journal string `json:"journal,omitempty"`
	// Saved is the revision that has the repairs.
	Saved *procedure.Saved `json:"saved,omitempty"`
}

// NewReplayer checks the settings. It needs no model.
func NewReplayer(cfg *config.Config, p *procedure.Procedure, request Request) (*Replayer, error) {
	// A picture covers stored secrets, but not those among a replay's values.
	request.Pictures = request.Pictures && !slices.ContainsFunc(p.Variables, func(v procedure.Variable) bool { return v.Secret })
	j, err := newJob(cfg, "replay", p.Name, request)
	if err != nil {
		return nil, err
	}
	j.openSession(llm.Info{})
	if err := j.begin(); err != nil {
		return nil, err
	}
	return &Replayer{job: j, procedure: p, status: job.Done}, nil
}

// Close ends the browser.
func (r *Replayer) Close() { r.job.Close(string(r.status)) }

// admit refuses values with which the procedure could not get to its end, and opens the private addresses and files that they name.
func (r *Replayer) admit(values map[string]string) error {
	named, err := r.procedure.Named(values)
	for _, place := range named {
		if !filepath.IsAbs(place) {
			err = cmp.Or(err, r.job.Guard.Rules().CheckHost(place))
		}
	}
	if err == nil {
		r.job.Guard.Name(named...)
	}
	return err
}

// Replay goes through the procedure once, with a value for each variable. An error means that it could not begin.
func (r *Replayer) Replay(ctx context.Context, values map[string]string) (*Replayed, error) {
	if err := r.admit(values); err != nil {
		return nil, err
	}
	return r.pass(ctx, values, nil), nil
}

func (r *Replayer) pass(ctx context.Context, values map[string]string, mayWrite func() error) *Replayed {
	j := r.job
	session, lasting := j.Session, true
	if j.request.Lease == nil {
		lasting = !pool.KeyOf(j.launch).Throwaway()
		// Without a profile, no row finds what another left behind, such as a login or a full basket.
		options := j.sessionOptions(j.Guard)
		options.Isolated = !lasting && r.passes > 0
		session = j.extraSession(options)
		if lasting || mayWrite != nil {
			defer session.Close()
		}
	}
	r.passes++
	options := procedure.Options{
		Values: values, SignedIn: lasting || j.cfg.StorageState != "", OnEvent: j.emit, MayWrite: mayWrite, Screenshots: j.Trace.Dir(),
	}
	if !r.NoModel {
		options.Model = func(ctx context.Context) (llm.Model, error) { return j.Model(ctx, models.Browse) }
	}
	replayed := &Replayed{Result: procedure.Replay(ctx, session, r.procedure, options), Trace: j.Trace.Path(), Journal: j.journalPath()}
	if replayed.Status != job.Done {
		r.status = replayed.Status
	}
	if replayed.Repaired != nil {
		if err := r.keepRepairs(replayed); err != nil {
			replayed.Warnings = append(replayed.Warnings, "the repair could not be saved: "+err.Error())
		}
	}
	return replayed
}

// keepRepairs saves a new revision, which the next rows then use.
func (r *Replayer) keepRepairs(replayed *Replayed) (err error) {
	store := procedure.Store{Home: r.job.cfg.Home}
	if replayed.Saved, err = store.Revise(r.procedure, replayed.Repaired); err != nil {
		return err
	}
	revised, err := store.Load(replayed.Saved.Path)
	if err == nil {
		revised.Name, revised.Start = r.procedure.Name, r.procedure.Start
		r.procedure = revised
	}
	return err
}

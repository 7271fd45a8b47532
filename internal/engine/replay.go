package engine

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/procedure"
)

// ReplayOptions are what a face brings to a replay.
type ReplayOptions struct {
	Options
	// NoModel stops at a step that only a model could repair.
	NoModel bool
	OnStep  func(procedure.Progress)
}

// Replayer replays one procedure, as often as is wanted, under the policy of a run. Its browser starts with the first step.
type Replayer struct {
	kit       *kit
	options   ReplayOptions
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
func NewReplayer(cfg *config.Config, p *procedure.Procedure, options ReplayOptions) (*Replayer, error) {
	k, err := newKit(cfg, options.Options)
	if err != nil {
		return nil, err
	}
	if k.browser, err = k.newBrowser("replay", "", "", llm.Info{}); err != nil {
		return nil, err
	}
	if err = k.startTrace("replay", p.Name); err != nil {
		return nil, err
	}
	return &Replayer{kit: k, options: options, procedure: p, status: job.Done}, nil
}

// Close ends the browser.
func (r *Replayer) Close() {
	r.kit.browser.close()
	r.kit.endTrace(string(r.status))
}

// admit refuses values with which the procedure could not get to its end, and opens the private addresses and files that they name.
func (r *Replayer) admit(values map[string]string) error {
	named, err := r.procedure.Named(values)
	for _, place := range named {
		if !filepath.IsAbs(place) {
			err = cmp.Or(err, r.kit.policy.Visit(place))
		}
	}
	if err == nil {
		r.kit.guard.Allow(named...)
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
	k := r.kit
	lasting := k.cfg.Browser.Profile != "" || k.cfg.Browser.CDP != "" || k.cfg.Browser.Extension
	// Without a profile, no row finds what another left behind, such as a login or a full basket.
	session := k.browser.newSession(!lasting && r.passes > 0)
	r.passes++
	if desk := k.options.Desk; desk != nil {
		session, lasting = desk.Session(), true
	} else if lasting || mayWrite != nil {
		defer session.Close()
	}
	options := procedure.Options{
		Values: values, SignedIn: lasting || k.cfg.StorageState != "", OnStep: r.options.OnStep, MayWrite: mayWrite, Screenshots: filepath.Dir(k.trace.Path()),
	}
	if !r.options.NoModel {
		options.Model = func(ctx context.Context) (llm.Model, error) {
			model, err := k.pool.Model(ctx, models.Pick(k.cfg, k.options.Model, models.Browse))
			if err != nil {
				return nil, err
			}
			return k.trace.Wrap(model), nil
		}
	}
	replayed := &Replayed{Result: procedure.Replay(ctx, session, r.procedure, options), Trace: k.trace.Path()}
	if replayed.Journal = k.journal(); replayed.Status != job.Done {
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
	store := procedure.Store{Home: r.kit.cfg.Home}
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

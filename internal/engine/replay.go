package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/procedure"
)

// Replayer replays one procedure, as often as is wanted, under the rules of a run. Its browser starts with the first step.
type Replayer struct {
	// NoModel stops at a step that only a model could repair.
	NoModel bool
	// Resumption says how loops go on from earlier replays. The engine fills in its DryRun and its Account.
	Resumption procedure.Resumption

	job       *Job
	procedure *procedure.Procedure
	passes    int
	// status is that of all passes together. It is empty until one of them has been tried.
	status job.Status
	// kept is the result that the run's folder gets.
	kept *procedure.Result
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
	if request.Output.File != "" && !p.HasRows() {
		return nil, fmt.Errorf("%s gives no rows for %s; add a collect step, or a read or a table outside its loops", p.Name, request.Output.File)
	}
	schema, err := request.Output.check()
	if err != nil {
		return nil, err
	}
	j, err := newJob(cfg, "replay", p.Name, request)
	if err != nil {
		return nil, err
	}
	j.work.schema = schema
	j.openSession(llm.Info{})
	if err := j.begin(); err != nil {
		return nil, err
	}
	return &Replayer{job: j, procedure: p}, nil
}

// Close ends the browser.
func (r *Replayer) Close() {
	if r.kept != nil {
		result := r.kept.WithReceipt()
		if result.Status == job.Done && r.status != job.Done {
			result.Status, result.Reason = r.status, "some rows were not finished, or their output was not saved"
		}
		r.job.keepResult(result)
	}
	r.job.Close(string(cmp.Or(r.status, job.Failed)))
}

// noteStatus takes the status of a pass or a row. The job is done only if all of them are.
func (r *Replayer) noteStatus(status job.Status) {
	if r.status == "" || status != job.Done {
		r.status = status
	}
}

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
	items, err := openItemLog(r.job.cfg, r.procedure, values, r.Resumption)
	if err != nil {
		return nil, err
	}
	defer items.Close()
	replayed := r.pass(ctx, procedure.Options{Values: values, Items: items})
	r.SaveRows(&replayed.Result.Result, replayed.Rows)
	return replayed, nil
}

// openItemLog gives the progress of a procedure's loops, or nil if it keeps none. A job that can't write has none either.
func openItemLog(cfg *config.Config, p *procedure.Procedure, values map[string]string, how procedure.Resumption) (*procedure.ItemLog, error) {
	if cfg.Writes.Mode == guard.ReadOnly {
		return nil, nil
	}
	how.DryRun, how.Account = cfg.Writes.Mode == guard.DryRun, cfg.Browser.Profile
	return procedure.Store{Home: cfg.Home}.OpenItemLog(p, values, how)
}

// SaveRows writes the request's file, if it names one, as a run does: a result that is not done leaves that file alone,
// and has its rows in the job's own folder.
func (r *Replayer) SaveRows(result *job.Result, rows []procedure.Record) {
	j := r.job
	if j.request.Output.File == "" || result.Status != job.Done && len(rows) == 0 {
		return
	}
	result.Data = procedure.EncodeRecords(rows)
	j.saveData(result, result.Data)
	if result.Cause == job.StoreError {
		r.noteStatus(result.Status)
	}
	now, _ := j.work.current()
	result.Files = now.Files
}

// pass replays once. options has what differs from one pass to the next.
func (r *Replayer) pass(ctx context.Context, options procedure.Options) *Replayed {
	j := r.job
	session, lasting := j.Session, true
	if j.request.Lease == nil {
		lasting = !pool.KeyOf(j.launch).Throwaway()
		// Without a profile, no row finds what another left behind, such as a login or a full basket.
		tabs := j.sessionOptions(j.Guard)
		tabs.Isolated = !lasting && r.passes > 0
		session = j.extraSession(tabs)
		if isRow := options.MayWrite != nil; lasting || isRow {
			defer session.Close()
		}
	}
	r.passes++
	options.SignedIn, options.OnEvent, options.Screenshots = lasting || j.cfg.StorageState != "", j.emit, j.Trace.Dir()
	if !r.NoModel {
		options.Model = func(ctx context.Context) (llm.Model, error) { return j.Model(ctx, models.Browse) }
	}
	replayed := &Replayed{Result: procedure.Replay(ctx, session, r.procedure, options), Trace: j.Trace.Path(), Journal: j.journalPath()}
	if r.kept == nil || r.kept.Status == job.Done || replayed.Status != job.Done { // of many rows, one that failed
		r.kept = replayed.Result
	}
	r.noteStatus(replayed.Status)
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
	revised, err := store.Read(replayed.Saved.Path)
	if err != nil {
		return err
	}
	revised.Name, revised.Start, revised.Face = r.procedure.Name, r.procedure.Start, r.procedure.Face
	if err = revised.Link(store.Find); err == nil {
		r.procedure = revised
	}
	return err
}

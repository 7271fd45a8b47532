package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/record"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/writes"
)

// Recording is the outcome of a run that was to be kept as a procedure.
type Recording struct {
	*Outcome
	Procedure *procedure.Saved `json:"procedure,omitempty"`
	// Notes say what a person should know before relying on the procedure.
	Notes []string `json:"procedure_notes,omitempty"`
	// Unsaved says why there is no procedure.
	Unsaved string `json:"unsaved,omitempty"`
}

// Record is Run, which also saves a run that is done as the next revision of a procedure.
// The model gets the browser's tools only, since those are what a replay has.
func Record(ctx context.Context, cfg *config.Config, name string, task agent.Task, options Options) (*Recording, error) {
	task, err := checkTask(task)
	if err = cmp.Or(procedure.CheckName(name), err); err != nil {
		return nil, err
	}
	recorder := &record.Recorder{StartURL: task.URL}
	options.adapt = func(tools []tool.Tool) []tool.Tool {
		return recorder.Watch(slices.DeleteFunc(tools, func(t tool.Tool) bool { return t.Spec().Lane != "browser" }))
	}
	outcome, err := Run(ctx, cfg, task, options)
	if err != nil {
		return nil, err
	}
	recording := &Recording{Outcome: outcome}
	if outcome.Status != agent.Done {
		recording.Unsaved = "only a run that is done is saved"
		return recording, nil
	}
	p, notes, err := recorder.Procedure(name, task.Text, outcome.Result)
	if err == nil {
		maskAll(p, notes, OpenVault(cfg).Mask)
		recording.Procedure, err = procedure.Store{Home: cfg.Home}.Save(p)
	}
	if recording.Notes = notes; err != nil {
		recording.Procedure, recording.Notes, recording.Unsaved = nil, nil, err.Error()
	}
	return recording, nil
}

// maskAll puts placeholders where the task or the model spelt a secret out.
func maskAll(p *procedure.Procedure, notes []string, mask func(string) string) {
	texts := []*string{&p.Task, &p.Unanswered}
	for i := range p.Variables {
		texts = append(texts, &p.Variables[i].Default, &p.Variables[i].Description)
	}
	for i := range p.Steps {
		texts = append(texts, p.Steps[i].Texts()...)
	}
	for i := range notes {
		texts = append(texts, &notes[i])
	}
	for _, text := range texts {
		*text = mask(*text)
	}
}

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
	status    agent.Status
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
	k.browser.gate.Journal.Path = filepath.Join(filepath.Dir(k.trace.Path()), "writes.jsonl")
	return &Replayer{kit: k, options: options, procedure: p, status: agent.Done}, nil
}

// Close ends the browser.
func (r *Replayer) Close() {
	r.kit.browser.close()
	if err := r.kit.trace.Close(string(r.status)); err != nil {
		r.kit.warn("the trace is incomplete: " + err.Error())
	}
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
	if replayed.Journal = k.journal(); replayed.Status != agent.Done {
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

func (b *browserTools) newSession(isolated bool) *browser.Session {
	own, _ := b.renderer.(*renderer)
	options := own.options
	options.Isolated = isolated
	return own.browser.NewSession(options)
}

// RowReport is what became of one row of a file.
type RowReport struct {
	Line int `json:"line"`
	// State is the ledger's: done, unsure, or empty for a row that the next run tries again.
	State procedure.RowState `json:"state"`
	// Earlier says that the state and the answer are from an earlier run, and nothing was done now.
	Earlier bool `json:"earlier,omitempty"`
	*Replayed
}

// mostFailures in a row end a file's run: the fault is then hardly that of the rows.
const mostFailures = 3

func withRow(values map[string]string, row procedure.Row) map[string]string {
	all := maps.Clone(values)
	maps.Copy(all, row.Values)
	return all
}

// AdmitRows names the first row that is yet to do and could not get to its end.
func (r *Replayer) AdmitRows(values map[string]string, rows *procedure.Rows, ledger *procedure.Ledger) error {
	for _, row := range rows.Rows {
		if state, _ := ledger.State(row.Line); state == procedure.RowToDo {
			if err := r.admit(withRow(values, row)); err != nil {
				return &procedure.Error{File: rows.File, Line: row.Line, Message: err.Error()}
			}
		}
	}
	return nil
}

// Each replays for every row that the ledger has yet to do. All rows are checked before the first is begun.
// An error means that the rest were not begun.
func (r *Replayer) Each(ctx context.Context, values map[string]string, rows *procedure.Rows, ledger *procedure.Ledger, report func(RowReport)) error {
	if err := r.AdmitRows(values, rows, ledger); err != nil {
		return err
	}
	failures := 0
	for _, row := range rows.Rows {
		if state, answer := ledger.State(row.Line); state != procedure.RowToDo {
			result := &procedure.Result{Result: agent.Result{Status: agent.Done, Answer: answer, Reason: ledger.Lacks(row.Line), Evidence: []agent.Evidence{}}, Procedure: r.procedure.Name}
			if state == procedure.RowUnsure {
				result.Status = agent.Blocked
			} else if result.Reason != "" {
				result.Status = agent.Partial
			}
			report(RowReport{Line: row.Line, State: state, Earlier: true, Replayed: &Replayed{Result: result}})
			continue
		}
		replayed := r.pass(ctx, withRow(values, row), func() error { return ledger.Set(row.Line, procedure.RowUnsure) })
		if failures++; replayed.Stop == nil {
			failures = 0
		}
		var err error
		switch dry := r.kit.cfg.Writes.Mode == writes.DryRun; {
		case replayed.Stop == nil && !dry:
			err = ledger.Finish(row.Line, replayed.Answer, replayed.Reason)
		case replayed.Wrote && !dry:
			err = ledger.Set(row.Line, procedure.RowUnsure)
		default:
			err = ledger.Set(row.Line, procedure.RowToDo)
		}
		state, _ := ledger.State(row.Line)
		report(RowReport{Line: row.Line, State: state, Replayed: replayed})
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case replayed.Cause != "":
			return errors.New("the other rows would stop in the same way")
		case failures == mostFailures:
			return fmt.Errorf("%d rows in a row failed", failures)
		}
	}
	return nil
}

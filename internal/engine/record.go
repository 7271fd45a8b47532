package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/record"
	"github.com/errand/errand/internal/tool"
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
func Record(ctx context.Context, cfg *config.Config, name string, task agent.Task, request Request) (*Recording, error) {
	task, err := checkTask(task)
	if err = cmp.Or(procedure.CheckName(name), err); err != nil {
		return nil, err
	}
	recorder := &record.Recorder{StartURL: task.URL, Face: cfg.Face}
	request.browserOnly = true
	request.adapt = func(tools []tool.Tool) []tool.Tool { return recorder.Watch(browserOnly(tools)) }
	outcome, err := Run(ctx, cfg, task, request)
	if err != nil {
		return nil, err
	}
	recording := &Recording{Outcome: outcome}
	p, notes, err := distil(cfg, recorder, name, task, outcome)
	if err == nil {
		recording.Procedure, err = procedure.Store{Home: cfg.Home}.Save(p)
	}
	if recording.Notes = notes; err != nil {
		recording.Procedure, recording.Notes, recording.Unsaved = nil, nil, err.Error()
	}
	return recording, nil
}

// distil makes a procedure of a recorded run, with notes for a person.
func distil(cfg *config.Config, recorder *record.Recorder, name string, task agent.Task, outcome *Outcome) (*procedure.Procedure, []string, error) {
	if outcome.Status != job.Done {
		return nil, nil, errors.New("only a run that is done is saved")
	}
	if outcome.reused != nil {
		return nil, nil, fmt.Errorf("the run used the procedure %s, which is saved already", *outcome.reused)
	}
	if outcome.List != nil || slices.ContainsFunc(outcome.Files, func(file job.File) bool { return !file.Downloaded }) {
		return nil, nil, errors.New("the run collected rows or wrote a file, which a procedure's steps would not repeat")
	}
	p, notes, err := recorder.Procedure(name, task.Text, outcome.Result)
	if err == nil {
		maskAll(p, notes, OpenVault(cfg).Mask)
	}
	return p, notes, err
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

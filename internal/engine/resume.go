package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/trace"
)

// Resume goes on with a run that did not end as done: one that was blocked, capped, interrupted or killed.
// The answer is to its open question, or else a further word from the person, and may then be empty.
// The run keeps its id, its folder and its limits. Its permissions are those of the request.
func Resume(ctx context.Context, cfg *config.Config, id, answer string, request Request) (*Outcome, error) {
	if id == "" || strings.ContainsAny(id, `/\.`) {
		return nil, fmt.Errorf("%q is not the id of a run; `errand trace list` shows them", id)
	}
	path, err := trace.Find(TraceRoot(cfg), id)
	if err != nil {
		return nil, err
	}
	run, err := loadRun(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer run.log.close()
	info, _ := trace.Describe(run.dir)
	run.answer = strings.TrimSpace(strings.ToValidUTF8(answer, "\uFFFD"))
	switch {
	case info.Status == string(job.Done):
		return nil, fmt.Errorf("run %s is done, so there is nothing to resume", info.ID)
	case run.progress.Open.Text != "" && run.answer == "":
		return nil, fmt.Errorf("run %s waits for an answer to %q; give it after the id", info.ID, run.progress.Open.Text)
	case len(run.answer) > maxTaskBytes:
		return nil, fmt.Errorf("the answer is longer than %d bytes", maxTaskBytes)
	}

	own := *cfg
	own.Browser.Profile, own.Writes.Mode = cmp.Or(cfg.Browser.Profile, run.Profile), stricter(run.Mode, cfg.Writes.Mode)
	if len(request.Only) == 0 {
		request.Only = run.Only
	}
	if len(request.Output.Schema) == 0 {
		request.Output.Schema = run.Schema
	}
	request.Output.File, request.WorkDir, request.resumed = cmp.Or(request.Output.File, run.File), run.WorkDir, run
	return Run(ctx, &own, agent.Task{Text: run.Task, URL: run.URL}, request)
}

// stricter gives the mode that lets fewer writes leave.
func stricter(a, b guard.Mode) guard.Mode {
	order := []guard.Mode{guard.Free, guard.Confirm, guard.DryRun, guard.ReadOnly}
	if slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}

// openWork prepares what a run gathers beside its transcript. It gives the task with the page that the browser is to begin at.
func (j *Job) openWork(task agent.Task) (_ agent.Task, err error) {
	w, run := &j.work, j.request.resumed
	switch {
	case run != nil:
		w.log, w.progress, w.table = run.log, run.progress, run.table
	case j.request.Conversation != "" || j.request.Unattended != nil:
		return task, nil // a conversation goes on with its next message, and the fleet has its own retries
	default:
		if w.log, err = openLog(j.Trace.Dir()); err != nil {
			return task, err
		}
	}
	w.log.mask = j.storedMask()
	err = w.log.add(logLine{Order: &order{
		Task: task.Text, URL: task.URL, Schema: j.request.Output.Schema, File: j.request.Output.File, WorkDir: j.request.WorkDir,
		Profile: j.cfg.Browser.Profile, Mode: j.cfg.Writes.Mode, Only: j.request.Only,
	}})
	if run == nil || err != nil {
		return task, err
	}
	j.recall(run.history.Messages)
	for _, answer := range w.Answers {
		j.hear(answer)
	}
	for _, file := range w.Files {
		j.Guard.Name(file.Path)
	}
	for address, safe := range j.gate.judge.Load().LastPages {
		if safe || address == task.URL {
			task.URL = address
			break
		}
	}
	return task, nil
}

// runLoop begins the loop, or goes on with it.
func (j *Job) runLoop(ctx context.Context, loop agent.Config, task agent.Task) *job.Result {
	if j.work.log != nil {
		loop.Journal = j.work.log
	}
	run := j.request.resumed
	if run == nil {
		return agent.Run(ctx, loop, task)
	}
	note := j.work.recap()
	for address := range j.gate.judge.Load().LastPages {
		if address != task.URL {
			note += "\nThe last page is not opened again, since loading it might repeat a change. It was:\n" + agent.Fence(address)
		}
		break
	}
	if answer := j.Mask(run.answer); answer != "" {
		j.takeAnswer(run.progress.Open.Text, answer)
		note += "\nThe user now answers: " + answer
	}
	return agent.Resume(ctx, loop, task, run.history, note)
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/trace"
)

// TraceRoot is the folder that holds the traces.
func TraceRoot(cfg *config.Config) string { return cfg.Home.Path("runs") }

// startTrace begins the job's record, and removes the traces that are past the limits. The journal goes beside it.
func (j *Job) startTrace() error {
	if j.Trace != nil { // a model has read a picture already
		return nil
	}
	root, limits := TraceRoot(j.cfg), j.cfg.Agent
	var started *trace.Trace
	var err error
	if run := j.request.resumed; run != nil {
		started, err = trace.Reopen(run.dir, Keys(j.cfg))
	} else {
		trace.Prune(root, time.Duration(limits.TraceDays)*24*time.Hour, int64(limits.TraceMegabytes)<<20)
		started, err = trace.Start(root, j.command, j.Mask(j.title), Keys(j.cfg))
	}
	if err != nil {
		return fmt.Errorf("the trace can't be written: %w; set ERRAND_HOME to a folder that you can write to", err)
	}
	started.Conceal(j.Mask)
	j.Trace = started
	if j.journal != nil {
		j.journal.MoveTo(filepath.Join(started.Dir(), journalFile))
	}
	return nil
}

// TracePath is the path of the job's llm_calls.jsonl, or "" if it has no trace.
func (j *Job) TracePath() string {
	if j.Trace == nil {
		return ""
	}
	return j.Trace.Path()
}

func (j *Job) endTrace(status string) {
	if j.Trace == nil {
		return
	}
	if err := j.storeResult(); err != nil {
		j.warn("the result could not be kept with the trace: " + err.Error())
	}
	if err := j.Trace.Close(status); err != nil {
		j.warn("the trace is incomplete: " + err.Error())
	}
}

// StepOf tells of the result of a call, or of a procedure's step, as a person is shown it.
func StepOf(e event.Event, mask func(string) string) trace.Step {
	output := e.Output
	step := trace.Step{Call: e.Call.ID, Text: mask(output.Summary), Outcome: string(output.Outcome), Failed: output.IsError(), Millis: e.Millis}
	if e.Call.Name == procedure.StepTool {
		step.Outcome, step.Detail = "", output.Text
	} else if output.Outcome != "" {
		step.Detail = mask(cmp.Or(output.Detail, trace.Gist(output.Text)))
	}
	if output.Page != nil {
		step.URL = output.Page.URL
	}
	return step
}

// recordStep is the trace's part in the job's events. A step's picture is taken while the model thinks.
func (j *Job) recordStep(e event.Event) {
	if e.Kind == event.End && j.Trace != nil {
		j.Trace.SetVerified(e.Result.Verified)
		j.keepResult(e.Result)
	}
	if e.Kind != event.Result || j.Trace == nil {
		return
	}
	step := StepOf(e, j.Mask)
	step.Text = cmp.Or(step.Text, e.Call.Name)
	number := j.Trace.AddStep(step)
	usedBrowser := e.Output.Page != nil || e.Call.Name == procedure.StepTool
	if !j.request.Pictures || !usedBrowser {
		return
	}
	if take := j.Session.ReservePicture(); take != nil {
		j.pictures.Go(func() {
			// A step without its picture is still a step.
			if picture, err := take(context.Background()); err == nil {
				_ = os.WriteFile(trace.PicturePath(j.Trace.Dir(), number), picture, 0o600)
			}
		})
	}
}

// Keys are the values that must stay out of a trace or a message, even if a page, a tool or the task itself shows them.
func Keys(cfg *config.Config) []string {
	var found []string
	for _, provider := range cfg.Providers {
		found = append(found, provider.Key, cfg.Getenv(provider.KeyEnv))
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasSuffix(name, "_KEY") || strings.Contains(name, "_TOKEN") || strings.HasSuffix(name, "_SECRET") {
			found = append(found, strings.TrimSpace(cfg.Getenv(name)))
		}
	}
	// A placeholder such as "none" would mask ordinary words, and bare digits would break the trace's own numbers.
	return slices.DeleteFunc(found, func(key string) bool { return len(key) < 8 || strings.Trim(key, "0123456789") == "" })
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm/models"
)

// Outcome is the result of a run, and where its record is.
type Outcome struct {
	*job.Result
	// ID names the run to Resume and to `errand trace`.
	ID string `json:"id,omitempty"`
	// Trace is the path of the run's llm_calls.jsonl.
	Trace string `json:"trace"`
	// Journal is the path of its writes.jsonl, if it let a write through.
	Journal string `json:"journal,omitempty"`
	// Unsent is the write at which a dry run ended.
	Unsent *guard.Shown `json:"unsent,omitempty"`

	// reused names a saved procedure, if the run called one.
	reused *string
}

// Run carries out a task. An error means that it could not begin; everything after that is in the outcome.
func Run(ctx context.Context, cfg *config.Config, task agent.Task, request Request) (*Outcome, error) {
	task, err := checkTask(task)
	if err != nil {
		return nil, err
	}
	schema, err := request.Output.check()
	if err != nil {
		return nil, err
	}
	request.judging = planJudging(ctx, cfg, request, models.Browse)
	j, err := newJob(cfg, "run", task.Text, request)
	if err != nil {
		return nil, err
	}
	j.work.schema = schema
	if request.Answered != "" {
		j.work.Answers = []string{request.Answered}
	}
	if err := j.admitTask(ctx, task); err != nil {
		return nil, err
	}
	loop, err := j.loop(ctx, models.Browse)
	if err != nil {
		return nil, err
	}
	judgeModel, err := j.judgeModel(ctx, loop.Model)
	if err != nil {
		return nil, err
	}
	j.openSession(loop.Model.Info())
	status := string(job.Failed)
	defer func() { j.Close(status) }()
	if err := j.begin(); err != nil {
		return nil, err
	}
	if loop.Judge, err = j.openJudge(judgeModel); err != nil {
		return nil, err
	}
	if task, err = j.openWork(task); err != nil {
		return nil, err
	}
	startURL := task.URL
	if request.Opened {
		startURL = ""
	}
	browserTools, err := j.browserTools(loop, startURL)
	if err != nil {
		return nil, err
	}
	loop.Model = j.Trace.Wrap(loop.Model)
	loop.Tools = append(j.otherTools(ctx, loop.Model.Info()), browserTools...)
	if request.adapt != nil {
		loop.Tools = request.adapt(loop.Tools)
	}
	loop.Tools, loop.Data, loop.Recap = append(loop.Tools, j.jobTools(loop)...), j.dataFor(loop), j.work.recap
	j.offerProcedures(task, &loop)

	loop.Material = j.materialFor(ctx, loop.Model.Info())

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	j.Session.OnStop(func() { stop(browser.ErrStopped) })
	if loop.Coach {
		ctx = browser.WithFormCheck(ctx, task.Text)
	}
	result := j.runLoop(browser.WithAnswers(ctx, j.work.answers), loop, task)
	if result.Cause == job.Interrupted && errors.Is(context.Cause(ctx), browser.ErrStopped) {
		result.Status, result.Cause, result.Reason = job.Blocked, job.NeedsPerson, browser.ErrStopped.Error()
	}
	status = StatusOf(result)
	return &Outcome{Result: result, ID: j.Trace.ID(), Trace: j.Trace.Path(), Journal: j.journalPath(), Unsent: j.unsent.Load(), reused: j.reused.Load()}, nil
}

// admitTask opens to the job what the person's task names, and refuses an address that the rules exclude.
// An unattended task may come from a stranger, so it names nothing.
func (j *Job) admitTask(ctx context.Context, task agent.Task) error {
	j.Guard.Saw(earlierTurn, task.Earlier)
	if j.request.Unattended == nil {
		j.hear(task.Text)
		j.Guard.Name(task.URL)
	}
	switch {
	case task.URL == "":
		return nil
	case j.request.Unattended != nil:
		return j.Guard.Visit(ctx, task.URL)
	}
	return j.Guard.Rules().CheckHost(task.URL)
}

// StatusOf is how a trace says that a run ended.
func StatusOf(result *job.Result) string {
	if result.Cause == job.Interrupted {
		return string(result.Cause)
	}
	return string(result.Status)
}

const maxTaskBytes = 100_000

// CheckTask lets a face refuse a task before it stores anything. Run makes the same check.
func CheckTask(task agent.Task) error {
	_, err := checkTask(task)
	return err
}

// checkTask refuses a task that can't be begun, and completes its address as a browser's address bar would.
func checkTask(task agent.Task) (agent.Task, error) {
	task.Text, task.URL = strings.TrimSpace(strings.ToValidUTF8(task.Text, "\uFFFD")), strings.TrimSpace(task.URL)
	switch {
	case task.Text == "":
		return task, errors.New(`the task is empty; say what to do, like "find the opening hours"`)
	case len(task.Text) > maxTaskBytes:
		return task, fmt.Errorf("the task is longer than %d bytes; put long material in a file, and name the file in the task", maxTaskBytes)
	case task.URL == "" || task.URL == "about:blank":
		return task, nil
	}
	address, bare := task.URL, !strings.Contains(task.URL, "://")
	if bare {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	web := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && (!bare || u.User == nil)
	if !web && (err != nil || u.Scheme != "file" || u.Path == "") {
		return task, fmt.Errorf("%q is not a web address; write it like https://example.com/page", task.URL)
	}
	if _, notAddress := netip.ParseAddr(u.Hostname()); bare && (notAddress == nil || u.Hostname() == "localhost") {
		address = "http://" + task.URL
	}
	task.URL = address
	return task, nil
}

// Package engine is the one place where a request becomes a model, tools, a guard, a browser session and a trace.
// A face fills in a Request, calls Run, OpenChat, NewReplayer, Fetch, Ask, Extract or OpenSession, and shows the events.
package engine

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/procedure/reuse"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/question"
	"github.com/errand/errand/internal/tool/toolbox"
	"github.com/errand/errand/internal/trace"
)

// Request is what a face brings to a job besides the settings. All of it may be left out.
type Request struct {
	// Model names the model. If empty, the settings choose.
	Model string
	// Allow adds to the settings' list of hosts, and Only replaces theirs. Yes approves every action.
	Allow, Only []string
	Yes         bool
	Approver    guard.Approver
	// Told is what the person has said, and Named the addresses and files that they have given.
	// The private addresses and the files in either are open to the job.
	Told, Named []string
	// Private is text in the conversation so far that may have come from a signed-in page.
	Private []string
	// Unattended is set for a job of the fleet.
	Unattended *Unattended

	// Tools are offered besides errand's own.
	Tools []tool.Tool
	// WebOnly leaves out the tools of the settings, so that a run is the same on every machine.
	WebOnly bool
	// WrapModel, if set, stands between the trace and the model.
	WrapModel func(llm.Model) llm.Model
	// Actor and Judge, if set, take the places of the acting model and of the judge's.
	Actor, Judge llm.Model
	Reading      Reading

	// Material is what the person has handed over with a task, a question or a chat's next message.
	Material []Material

	// Output asks a run for data.
	Output Output
	// WorkDir is where the relative paths of the person's task start. Without it they lead into the job's own folder.
	WorkDir string
	// AskUser puts a model's question to the person. Without it, a question ends a run as blocked.
	AskUser question.Asker
	// Answered is what the person has said to the questions of an earlier try. Like any answer, it is no password.
	Answered string

	// Conversation is the id of the one that the job is a turn of. All its turns share one record.
	Conversation string
	// Retries are the ids of the runs that the job takes the place of. What they sent is not sent again without a person's word.
	Retries []string
	// Lease, if set, has the tabs to work in, which stay open afterwards. Without one, the job has a browser of its own.
	Lease *pool.Lease
	// Opened says that the task's URL is the page that those tabs are at.
	Opened bool
	// Pictures keeps a picture of the page with each step in the trace.
	Pictures bool

	// OnStart is called once the job has its session and its trace, before anything is done.
	OnStart func(*Job)
	// OnEvent gets the job's events one at a time.
	OnEvent func(event.Event)
	// OnLeftOut, if set, gets the error behind each tool that is left out, in place of a notice, for a face with advice of its own.
	OnLeftOut func(error)

	// adapt, if set, chooses and wraps the tools of a run.
	adapt func([]tool.Tool) []tool.Tool
	// browserOnly leaves out the tools for rows, files, questions and plans.
	browserOnly bool
	// signsIn, if set, is that of guard.Options.
	signsIn func(*guard.Request) bool
	// resumed is set for a run that goes on after a stop.
	resumed *stoppedRun
	// judging is set for a job that has a loop.
	judging judging
}

// Job is a request that is being carried out. Each has the settings of its moment, and starts no browser before it needs one.
type Job struct {
	Guard *guard.Guard
	// Session has the job's tabs.
	Session *browser.Session
	// Trace is nil until the job needs one.
	Trace *trace.Trace

	cfg     *config.Config
	request Request
	// command and title name the job in its trace.
	command, title string

	safety  Safety
	secrets *secret.Vault
	// guarding is what Guard was made with, and journal the file among that, unless the fleet keeps the journal.
	guarding guard.Options
	journal  *guard.JournalFile
	gate     judgeAtGate
	// unsent is the write at which a dry run ended.
	unsent atomic.Pointer[guard.Shown]

	// procedures is nil unless the job is offered the saved ones. reused names the latest that it has called.
	procedures *reuse.Catalog
	reused     atomic.Pointer[string]

	// result is what the job's folder will keep as its end.
	result atomic.Pointer[job.Result]

	work   work
	models *models.Pool
	box    *toolbox.Box
	// pictures counts those that are being taken for the trace.
	pictures sync.WaitGroup

	// browsers holds the job's own browser. With a lease it stays empty.
	browsers pool.Pool
	lease    *pool.Lease
	launch   browser.Options

	closing sync.Once
}

// newJob checks the settings and makes the job's guard.
func newJob(cfg *config.Config, command, title string, request Request) (*Job, error) {
	j := &Job{cfg: cfg, request: request, command: command, title: title, models: models.NewPool(cfg)}
	if err := j.makeGuard(); err != nil {
		return nil, err
	}
	j.Guard.Told(strings.Join(request.Told, "\n"))
	if request.Unattended == nil {
		j.work.told = strings.Join(request.Told, "\n")
	}
	j.Guard.Name(request.Named...)
	j.Guard.Saw(earlierTurn, strings.Join(request.Private, "\n"))
	return j, nil
}

// begin starts the trace of a job that has its session, and tells the face.
func (j *Job) begin() error {
	if err := j.startTrace(); err != nil {
		return err
	}
	if j.request.OnStart != nil {
		j.request.OnStart(j)
	}
	return nil
}

// Mask hides secrets in a text.
func (j *Job) Mask(text string) string { return j.secrets.Mask(text) }

// emit hands an event to the trace and then to the face.
func (j *Job) emit(e event.Event) {
	j.work.emitting.Lock()
	defer j.work.emitting.Unlock()
	if e.Kind == event.End && j.work.handsOver {
		j.handOver(e.Result)
	}
	j.recordStep(e)
	if j.request.OnEvent != nil {
		j.request.OnEvent(e)
	}
}

func (j *Job) warn(line string) { j.emit(event.Event{Kind: event.Notice, Text: line}) }

// Close ends the job's own browser, its tools' servers and its trace, which gets the status. Only the first call counts.
func (j *Job) Close(status string) { j.closing.Do(func() { j.close(status) }) }

func (j *Job) close(status string) {
	j.pictures.Wait()
	// Side by side, since a Ctrl-C is waiting for them.
	serversClosed := make(chan struct{})
	go func() {
		defer close(serversClosed)
		if j.box != nil {
			j.box.Close()
		}
	}()
	j.closeBrowser()
	<-serversClosed
	j.endTrace(status)
	j.work.log.close()
}

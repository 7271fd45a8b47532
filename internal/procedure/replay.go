package procedure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
)

// Options set up one replay.
type Options struct {
	// Values are those of all variables, as Bind gives them.
	Values map[string]string
	// SignedIn says that the browser may hold a login already, so that steps which sign in may be skipped.
	SignedIn bool
	// Model, if not nil, is called when a step needs repair.
	Model func(context.Context) (llm.Model, error)
	// Screenshots is the folder for the picture of a stop.
	Screenshots string
	// Patience is how long a step waits for its target or its expectation, unless it has a timeout. By default 5 s.
	Patience time.Duration
	// OnEvent gets an event.Result for each step, as a call of StepTool, and an event.Notice for a heal, a skip or a write that
	// the step doesn't declare.
	OnEvent func(event.Event)
	// OnBegin hears of each step before it is carried out, with the address patterns of its Writes filled in.
	OnBegin func(Step)
	// Around, if set, is given each action to carry out, so that it can put that on record.
	Around func(ctx context.Context, step Step, act func(context.Context) *browser.Result) *browser.Result
	// MayWrite is called before the first input that might cause a write, signing in aside. An error stops the replay before that input.
	// The items of a loop that keeps its progress in Items don't count.
	MayWrite func() error
	// WroteNothing, if set, takes MayWrite's call back when such a loop begins and no write has left so far.
	WroteNothing func() error
	// Items has the progress of the procedure's loops. Without it, no item is known from an earlier replay.
	Items *ItemLog
}

// StepTool stands as the name of the call in the event of a step. The output's Summary is the step, and its Text what came of it.
// Its Outcome is tool.Unchanged for a step that was skipped.
const StepTool = "procedure"

// Result is the end of a replay. It has all that a run's has.
type Result struct {
	job.Result
	Procedure string `json:"procedure"`
	Revision  int    `json:"revision"`
	// Values are what the steps read: a text, a list of texts, or a table as a list of objects.
	Values    map[string]any `json:"values"`
	Downloads []string       `json:"downloads,omitempty"`
	// Wrote says that a write, other than signing in, left the browser or may have.
	Wrote bool   `json:"wrote"`
	Heals []Heal `json:"heals,omitempty"`
	Stop  *Stop  `json:"stop,omitempty"`
	// Unsent is the write that a dry run, or another rule, kept from leaving.
	Unsent *guard.Shown `json:"unsent,omitempty"`
	// Items counts those of loops that wrote, and Unsure names those that may have.
	Items  ItemCounts   `json:"items,omitzero"`
	Unsure []UnsureItem `json:"unsure,omitempty"`
	// WroteOutsideLoops is Wrote without the writes that Options.Items has a record of.
	WroteOutsideLoops bool `json:"-"`
	// Rows are those that were collected, which Data has too. For a procedure that collects none, they are what it read.
	Rows []Record `json:"-"`
	// Repaired are the steps with a model's repairs, if there were any and all went well after them.
	Repaired []Step `json:"-"`
}

// ItemCounts says what became of the items for which a loop writes.
type ItemCounts struct {
	Done int `json:"done"`
	// Earlier are those that an earlier replay did, and Again those that this one met twice. Neither were repeated.
	Earlier int `json:"earlier"`
	Again   int `json:"again,omitempty"`
}

// Heal tells how a step that no longer fitted was carried out.
type Heal struct {
	Step  int    `json:"step"`
	Was   string `json:"was"`
	Found string `json:"found"`
	// By is "model", or the further locators that agreed.
	By string `json:"by"`
}

// Stop is where and why a replay ended early.
type Stop struct {
	Step       int    `json:"step"`
	Line       int    `json:"line"`
	Action     string `json:"action"`
	Reason     string `json:"reason"`
	URL        string `json:"url,omitempty"`
	Screenshot string `json:"screenshot,omitempty"`
	// Procedure names the called one that Line is in, and Item the loop's item.
	Procedure string `json:"procedure,omitempty"`
	Item      string `json:"item,omitempty"`
}

// The limits of a replay.
const (
	maxStepsTaken = 1_000_000
	// maxLoopEvidence keeps a long loop from burying what the steps after it show.
	maxLoopEvidence = 10
)

// replay is one pass through the steps.
type replay struct {
	Options
	frame
	root    *Procedure
	ctx     context.Context
	session *browser.Session
	result  *Result
	secrets *secret.Masker // of the secret variables

	notes    []string
	last     browser.Aftermath // of the latest action
	url      string
	repaired bool
	// touched is set from the first input on, and sent is the session's count of writes when it was last looked at.
	touched bool
	sent    int64
	// deferred are the steps whose expectation waits for the answer to a dialog.
	deferred []Step
	sends    sendCheck
	receipt  receipt
	gate     gateLog
	// severalChoices has the values, such as "bug, urgent", that a select step has taken in parts.
	severalChoices map[string]bool

	// noticed has the notes that have been told.
	noticed map[string]bool
	// scratch is the log of the loops that keep no progress.
	scratch *ItemLog
	// blocked is set once a loop has ended with unsure items.
	blocked bool
	// unanswered and incomplete say why the replay can be no more than partial.
	unanswered, incomplete string
	// taken counts the steps so far, and told the events of them.
	taken, told    int
	collectedBytes int
}

// Replay carries a procedure out in a session. Nothing is tried twice, and it is done only if every expectation held.
func Replay(ctx context.Context, session *browser.Session, p *Procedure, options Options) *Result {
	began := time.Now()
	r := &replay{Options: options, root: p, ctx: ctx, session: session, scratch: newItemLog(), unanswered: p.Unanswered}
	r.severalChoices, r.noticed = map[string]bool{}, map[string]bool{}
	r.ctx = guard.WithObserver(ctx, r.gate.add)
	defer r.sends.end()
	r.result = &Result{Procedure: p.Name, Revision: p.Revision, Values: map[string]any{}}
	r.result.Evidence = []job.Evidence{}
	if r.Items == nil {
		r.Items = newItemLog()
	}
	err := checkLinked(p)
	r.frame = frame{procedure: p, steps: cloneSteps(p.Steps), values: values{}, lists: map[string]list{}}
	r.unit = &unit{begin: r.MayWrite, undoBegin: r.WroteNothing}
	r.hideSecrets(p)
	maps.Copy(r.values, options.Values)
	if err = cmp.Or(err, r.checkSecrets(p)); err != nil {
		r.result.Status, r.result.Cause, r.result.Reason, r.result.Err = job.Failed, job.BadSetup, err.Error(), err
		return r.result
	}
	if p.Start != "" && p.Steps[0].Action == "open" {
		r.at++
	}
	if start := (Step{Action: "open", Subject: Escape(p.Start)}); p.Start != "" {
		r.at--
		r.runStep(start)
		r.at++
	}
	for ; r.at < len(r.steps) && !r.over(); r.at++ {
		r.runStep(r.steps[r.at])
	}
	r.conclude(p)
	r.closeReceipt()
	r.result.Millis = time.Since(began).Milliseconds()
	return r.result
}

func (r *replay) hideSecrets(p *Procedure) {
	for _, v := range p.Variables {
		value := r.Values[v.Name]
		if !v.Secret || secret.Mentioned(value) {
			continue
		}
		r.session.Hide(value) // for the journal, the receipt and the screenshot
		if len(value) > 3 {   // a shorter one would be masked within other words
			r.secrets = r.secrets.With(value, snapshot.Masked)
		}
	}
}

// mask is for all that a replay tells. Addresses and dialogs come to it as the page has them.
func (r *replay) mask(text string) string { return r.secrets.Mask(r.session.Mask(text)) }

var errSkipped = errors.New("skipped")

func (r *replay) runStep(step Step) {
	if r.taken++; r.taken > maxStepsTaken {
		r.stop(step, fmt.Errorf("a replay takes up to %d steps", maxStepsTaken))
		return
	}
	if r.notes = nil; actions[step.Action].flow && step.Action != "collect" {
		r.runControlStep()
		return
	}
	began := time.Now()
	if r.OnBegin != nil {
		told := step
		told.Writes = r.declaredWrites(step)
		r.OnBegin(told)
	}
	outcome, err := r.perform(step)
	if r.canRepair(step, err) {
		if fault := r.repair(step, err); fault != nil {
			err = fmt.Errorf("%w; %w", err, fault)
		} else {
			step = r.steps[r.at]
			outcome, err = r.perform(step)
		}
	}
	r.noteUnreportedWrites(step)
	number, output := r.number(), tool.Result{Summary: r.describe(step), Text: outcome}
	switch {
	case errors.Is(err, errSkipped) && step.SignIn && !step.Optional:
		for r.at+1 < len(r.steps) && r.steps[r.at+1].SignIn {
			r.at++
		}
		output.Outcome, output.Text = tool.Unchanged, "skipped, with the rest of signing in: the browser seems signed in"
	case errors.Is(err, errNoChoice):
		output.Outcome, output.Text = tool.Unchanged, err.Error()
	case errors.Is(err, errSkipped) && step.Action == "collect":
		return
	case errors.Is(err, errSkipped):
		output.Outcome, output.Text = tool.Unchanged, "skipped: it is not there"
	case err != nil:
		r.stop(step, err)
		output.Outcome, output.Text = tool.Failed, ""
	default:
		r.result.Steps++
	}
	r.emit(number, output, time.Since(began))
}

// tell reports a step that has steps inside it, or a turn of one.
func (r *replay) tell(step Step, outcome string) {
	r.emit(r.number(), tool.Result{Summary: r.describe(step), Text: outcome}, 0)
}

func (r *replay) tellFailure(step Step) {
	r.emit(r.number(), tool.Result{Summary: r.describe(step), Outcome: tool.Failed}, 0)
}

func (r *replay) emit(number int, output tool.Result, took time.Duration) {
	if r.OnEvent == nil {
		return
	}
	output.Text = r.mask(output.Text)
	call := &llm.ToolCall{ID: strconv.Itoa(number), Name: StepTool}
	if r.told++; r.inLoop || r.called || r.steps[max(r.at, 0)].Action == "paginate" {
		call.ID += "." + strconv.Itoa(r.told) // the number comes more than once
	}
	r.OnEvent(event.Event{Kind: event.Result, Step: number, Call: call, Output: &output, Millis: took.Milliseconds()})
	// In a loop, the same note would come for every item.
	if notice := r.mask(strings.Join(r.notes, "; ")); notice != "" && (!r.inLoop || !r.noticed[notice]) {
		r.noticed[notice] = true
		r.OnEvent(event.Event{Kind: event.Notice, Step: number, Text: notice})
	}
	r.notes = nil
}

// describe is a step with its values filled in.
func (r *replay) describe(step Step) string {
	text, err := r.values.expand(step.String(), nil)
	if name, isList := soleName(step.Subject); isList && actions[step.Action].flow && !actions[step.Action].targeted {
		text = step.Action + " " + name // and not all its rows
	} else if err != nil {
		text = step.String()
	}
	return r.mask(text)
}

func (r *replay) stop(step Step, err error) {
	result := r.result
	stop := &Stop{Step: r.number(), Line: step.Line, Action: r.describe(step), Reason: r.mask(err.Error()), URL: r.mask(r.url)}
	result.Stop, result.Status, result.Err = stop, job.Failed, secret.Reword(err, stop.Reason)
	place := stop.Action
	if r.procedure != r.root {
		stop.Procedure = r.procedure.Name
		place += fmt.Sprintf(", at line %d of %s", step.Line, stop.Procedure)
	}
	if r.item != nil {
		stop.Item = r.item.label
		place += fmt.Sprintf(", for %q", stop.Item)
	}
	result.Reason = fmt.Sprintf("stopped at step %d (%s): %s", stop.Step, place, stop.Reason)
	_, noBrowser := errors.AsType[*browser.StartError](err)
	_, walled := errors.AsType[wall](err)
	switch {
	case r.ctx.Err() != nil:
		result.Cause = job.Interrupted
		return
	case noBrowser:
		result.Cause, result.Reason = job.BadSetup, err.Error()
		return
	case walled || guard.NeedsPerson(err) != "":
		result.Status, result.Cause = job.Blocked, job.NeedsPerson
	case result.Wrote:
		result.Status = job.Partial
	}
	if r.last.Asks {
		r.session.AnswerDialog(r.ctx, false, "") // a page stands still behind one, and gives no picture
	}
	if shot := r.session.Screenshot(r.ctx, browser.Shot{}); shot.File != nil && r.Screenshots != "" {
		if file, err := os.CreateTemp(r.Screenshots, fmt.Sprintf("step-%d-*.png", stop.Step)); err == nil {
			if _, err = file.Write(shot.File.Data); errors.Join(err, file.Close()) == nil {
				stop.Screenshot = file.Name()
			}
		}
	}
}

func (r *replay) addEvidence(quote, context string) {
	if r.inLoop && len(r.result.Evidence) >= maxLoopEvidence {
		return
	}
	evidence := job.Evidence{Quote: snapshot.Shorten(r.mask(quote), 400), URL: r.mask(r.url)}
	if context != quote {
		evidence.Context = snapshot.Shorten(r.mask(context), 400)
	}
	if quote != "" && !slices.Contains(r.result.Evidence, evidence) {
		r.result.Evidence = append(r.result.Evidence, evidence)
	}
}

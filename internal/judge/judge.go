// Package judge decides whether a job may write and whether it is done. Code establishes the facts, in an evidence.Record;
// a model that has not seen the acting model's reasoning reads them.
//
// For each message of the person's it draws up criteria, reviews each write while the write is held, looks at the page again,
// and gives a verdict whose citations are checked. Without a model, only the rules in claim.go and doubts.go apply.
package judge

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
)

// DefaultTimeout bounds one request to the judge's model.
const DefaultTimeout = 5 * time.Minute

// Config sets up a Judge. With the zero value it keeps a record in memory, and asks no model.
type Config struct {
	// Model draws up the criteria. With Reviews it also reviews writes, and with Verdicts it gives verdicts.
	Model             llm.Model
	Reviews, Verdicts bool
	Timeout           time.Duration
	Record            *evidence.Record
	// Mask hides secrets in all that the model is sent.
	Mask func(string) string
	// ReadBack loads an address afresh, in a tab that can't write.
	ReadBack func(ctx context.Context, url string) evidence.Report
	// LateAnswers gives the writes that have been answered since the browser's last action.
	LateAnswers func(ctx context.Context) []evidence.Request
	// Face words the advice in messages.
	Face advice.Face
}

// Judge serves one job: a run, or a conversation. It is safe for concurrent use.
type Judge struct {
	config Config
	record *evidence.Record

	mu      sync.Mutex
	current *Case
}

// New makes a judge.
func New(config Config) *Judge {
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.Record = cmp.Or(config.Record, &evidence.Record{})
	if config.Mask == nil {
		config.Mask = func(text string) string { return text }
	}
	if config.Model == nil {
		config.Reviews, config.Verdicts = false, false
	}
	return &Judge{config: config, record: config.Record}
}

// Task is what the person asked for.
type Task struct {
	Text string
	// URL is the page at which the work begins.
	URL string
	// Earlier is the conversation that the text may refer to.
	Earlier string
}

// Hooks tell the loop of the judge's requests. Any goroutine may call them.
type Hooks struct {
	Spend  func(llm.Usage)
	Notice func(string)
}

// Case is the judge's work on one message of the person's.
type Case struct {
	*Judge
	task  Task
	hooks Hooks
	turn  int
	// resumed means that the earlier turns of the record are of the same task.
	resumed atomic.Bool

	stopDrawing context.CancelFunc
	drawn       chan struct{} // closed when the first request for criteria has ended
	reviewing   chan struct{} // holds a token during a review, so that there is one at a time

	mu       sync.Mutex // guards the rest
	criteria []job.Criterion
	reviews  reviews
	verdict  *verdict // the latest
	verdicts int
	// background has the writes that pages have sent by themselves.
	background map[string]*alikeWrites
	// lastActing is the id of the latest action that was not read-only.
	lastActing string
}

// Open begins a turn of the record, and asks for the criteria in the background. The case must be closed.
func (j *Judge) Open(ctx context.Context, task Task, hooks Hooks) *Case {
	c := &Case{Judge: j, task: task, hooks: hooks, drawn: make(chan struct{}), reviewing: make(chan struct{}, 1), reviews: newReviews()}
	c.background = map[string]*alikeWrites{}
	c.turn = j.record.StartTurn(j.opening(task.Text))
	j.mu.Lock()
	j.current = c
	j.mu.Unlock()
	ctx, c.stopDrawing = context.WithCancel(ctx)
	go func() {
		defer close(c.drawn)
		if j.config.Model != nil {
			_ = c.drawCriteria(ctx) // a verdict that needs them asks again, and reports the error
		}
	}()
	return c
}

// opening is as much of a message as the record keeps.
func (j *Judge) opening(message string) string { return textutil.OneLine(j.config.Mask(message), 300) }

// Close ends the case's own work. Answered says that the model came to an end by itself.
// Writes that pages send later are still reviewed and recorded under this case, until the next is opened.
func (c *Case) Close(answered bool) {
	c.stopDrawing()
	<-c.drawn
	if answered {
		c.record.MarkAnswered()
	}
}

func (j *Judge) currentCase() *Case {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.current
}

// ownActions are those that began under this case's message.
func (c *Case) ownActions() []*evidence.Action {
	actions := c.record.Actions()
	for i, action := range actions {
		if action.Turn >= c.turn || c.resumed.Load() {
			return actions[i:]
		}
	}
	return nil
}

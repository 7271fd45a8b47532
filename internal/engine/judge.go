package engine

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/secret"
)

const (
	// recordFile, in a run's folder or after a conversation's id, holds the job's evidence.Record.
	recordFile   = "record.jsonl"
	readBackTime = 20 * time.Second
	// A body of largeBody bytes is more than a review has room for.
	largeBody      = 4000
	maxLargeBodies = 16
)

// judging says how much the judge does in a job.
type judging struct{ criteria, reviews, verdicts bool }

// planJudging follows the settings. The judge is the route of that name, or else the acting model of a tier.
// A small model passes nearly any run, so it draws up the criteria and no more.
func planJudging(ctx context.Context, cfg *config.Config, request Request, tier string) judging {
	if cfg.Agent.Judge == config.JudgeOff {
		return judging{}
	}
	_, routed := cfg.Routes[models.Judge]
	trusted := routed || request.Judge != nil || !isSmall(ctx, cfg, models.Pick(cfg, request.Model, tier))
	return judging{criteria: true, verdicts: trusted, reviews: trusted && cfg.Agent.Judge == config.JudgeAll}
}

// judgeModel gives the judge's model, not yet on record, or nil if the judge is off.
func (j *Job) judgeModel(ctx context.Context, acting llm.Model) (llm.Model, error) {
	_, routed := j.cfg.Routes[models.Judge]
	switch {
	case !j.request.judging.criteria:
		return nil, nil
	case j.request.Judge != nil:
		return j.request.Judge, nil
	case routed:
		return j.models.Model(ctx, models.Judge)
	}
	return acting, nil
}

// openJudge gives a job that has begun its judge and its record.
func (j *Job) openJudge(model llm.Model) (*judge.Judge, error) {
	path := filepath.Join(j.Trace.Dir(), recordFile)
	if id := j.request.Conversation; id != "" {
		path = conversationRecord(j.cfg, id)
	}
	mask := j.storedMask()
	record, err := evidence.OpenRecord(path, mask)
	if err != nil {
		return nil, err
	}
	if model != nil {
		model = j.Trace.Wrap(model)
	}
	opened := judge.New(judge.Config{
		Model: model, Reviews: j.request.judging.reviews, Verdicts: j.request.judging.verdicts,
		Timeout: j.cfg.Agent.ToolTimeout.Duration, Record: record, Mask: mask, Face: j.cfg.Face,
		ReadBack: j.readBack, LateAnswers: j.Session.LateAnswers,
	})
	j.gate.judge.Store(opened)
	return opened, nil
}

// storedMask hides secrets in what a job keeps on disk.
func (j *Job) storedMask() func(string) string {
	var keys *secret.Masker
	keys = keys.WithKeys("[key]", Keys(j.cfg)...)
	// The session also knows the passwords that were typed as they are.
	return func(text string) string { return keys.Mask(j.Session.Mask(j.Mask(text))) }
}

func conversationRecord(cfg *config.Config, id string) string {
	return cfg.Home.Path("chats", id+"."+recordFile)
}

// readBack loads a page in a tab of its own, from which no write leaves.
func (j *Job) readBack(ctx context.Context, address string) evidence.Report {
	ctx, cancel := context.WithTimeout(ctx, readBackTime)
	defer cancel()
	var incomplete atomic.Bool
	options := j.sessionOptions(j.Guard)
	options.Open, options.Strict, options.ReadOnly = nil, true, true
	options.Write = func(_ context.Context, write *guard.Request) error {
		if !write.Analytics && write.Method != guard.MethodSocket {
			incomplete.Store(true)
		}
		return errors.New("a read-back sends nothing")
	}
	session := j.extraSession(options)
	defer session.Close()
	result := session.Navigate(ctx, address)
	// A page that loads its data by POST would seem to have lost the change.
	if result.Err != nil || result.Page == nil || incomplete.Load() {
		return evidence.Report{Error: "the page could not be loaded again"}
	}
	page := result.Page
	report := evidence.Report{Sources: []*evidence.Source{{URL: page.URL, Text: page.Prose + "\n" + page.Ticks, InBrowser: true}}}
	// In the page's text a field's value looks like any other word, and the judge weighs the two differently.
	session.Study(ctx, func(view browser.Look, _ func(*snapshot.Node) (string, error)) error {
		for _, line := range view.Page.Lines {
			if line.IsField() && line.Value() != "" && !line.Node.IsSecret() {
				report.Facts.Form = append(report.Facts.Form, evidence.Field{Name: line.Name, Value: j.Session.Mask(line.Value())})
			}
		}
		return nil
	})
	return report
}

// judgeAtGate puts the judge at the guard's gate. The guard is made first, so the judge is set later, and a job without a loop has none.
type judgeAtGate struct {
	judge atomic.Pointer[judge.Judge]

	mu sync.Mutex
	// largeBodies has, for a few endpoints, the last large body that left, masked.
	largeBodies map[string][]byte
}

// Review implements guard.Reviewer.
func (g *judgeAtGate) Review(ctx context.Context, request *guard.Request) error {
	reviewer := g.judge.Load()
	if reviewer == nil {
		return nil
	}
	err := reviewer.Review(ctx, g.writeOf(request))
	if objection, ok := errors.AsType[*judge.Objection](err); ok && objection.Insisted {
		return &guard.Objection{Reason: objection.Error()}
	}
	if _, silent := errors.AsType[*judge.SilentError](err); silent {
		return &guard.Refusal{Reason: err.Error(), NeedsPerson: true}
	}
	return err
}

func (g *judgeAtGate) noteWrite(ctx context.Context, request *guard.Request, stopped error) {
	recorder := g.judge.Load()
	if recorder == nil || request.Analytics {
		return
	}
	recorder.NoteWrite(ctx, g.writeOf(request), stopped)
	if stopped == nil && len(request.Body) >= largeBody && request.Mask != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		if len(g.largeBodies) == 0 || len(g.largeBodies) >= maxLargeBodies {
			g.largeBodies = map[string][]byte{}
		}
		g.largeBodies[request.Method+request.URL] = secret.RedactJSON(request.Body, request.Mask)
	}
}

// differences shows a large JSON body by how it differs from the last one to the same address, if there was one.
func (g *judgeAtGate) differences(request *guard.Request) (guard.Shown, bool) {
	g.mu.Lock()
	before := g.largeBodies[request.Method+request.URL]
	g.mu.Unlock()
	if before == nil || len(request.Body) < largeBody || request.Partial || request.Mask == nil {
		return guard.Shown{}, false
	}
	fields, areJSON := evidence.Differences(before, secret.RedactJSON(request.Body, request.Mask))
	changed := map[string]string{"(shown)": "only what differs from the last write to this address"}
	for _, field := range fields {
		changed[field.Name] = field.Value
	}
	shorter := *request
	shorter.Body, _ = json.Marshal(changed) // plain data
	return shorter.Show(), areJSON
}

// writeOf is a request as the judge gets it, with its secrets masked.
func (g *judgeAtGate) writeOf(request *guard.Request) judge.Write {
	shown, shortened := g.differences(request)
	if !shortened {
		shown = request.Show()
	}
	write := judge.Write{Request: evidence.Request{Method: shown.Method, URL: shown.URL, Partial: shown.Partial}, Read: request.TakenForRead}
	for _, field := range shown.Fields {
		write.Fields = append(write.Fields, evidence.Field(field))
	}
	switch request.Cause {
	case guard.ByAction:
		write.By = evidence.ByModel
	case guard.ByPerson:
		write.By = evidence.ByPerson
	default:
		write.By, write.Late = evidence.ByPage, request.Cause == guard.AfterAction
	}
	return write
}

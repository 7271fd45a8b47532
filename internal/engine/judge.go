package engine

import (
	"context"
	"path/filepath"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/judge"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/catalogue"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/secret"
)

// recordFile, in a run's folder or after a conversation's id, holds the job's evidence.Record.
const recordFile = "record.jsonl"

// judging says how much the judge does in a job.
type judging struct{ criteria, reviews, verdicts bool }

// planJudging follows the settings. The judge is the route of that name, or else the acting model of a tier.
// A small model passes nearly any run, so it draws up the criteria and no more.
func planJudging(ctx context.Context, cfg *config.Config, request Request, tier string) judging {
	if cfg.Agent.Judge == config.JudgeOff {
		return judging{}
	}
	_, routed := cfg.Routes[models.Judge]
	trusted := routed || request.Judge != nil || !anyModel(ctx, cfg, models.Pick(cfg, request.Model, tier), catalogue.Facts.IsSmall)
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

package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/catalogue"
	"github.com/errand/errand/internal/llm/models"
)

// capableWindow is the size of window, in tokens, from which a model gets the longer list of tools.
const capableWindow = 64_000

// openModel gives the model of a tier, unless the request names one. Its requests are not on record yet.
func (j *Job) openModel(ctx context.Context, tier string) (llm.Model, error) {
	if j.request.Actor != nil {
		return j.request.Actor, nil
	}
	model, err := j.models.Model(ctx, models.Pick(j.cfg, j.request.Model, tier))
	if err == nil && j.request.WrapModel != nil {
		model = j.request.WrapModel(model)
	}
	return model, err
}

// Model gives the model of a tier, on record. It begins the trace if the job has none yet.
func (j *Job) Model(ctx context.Context, tier string) (llm.Model, error) {
	model, err := j.openModel(ctx, tier)
	if err == nil {
		err = j.startTrace()
	}
	if err != nil {
		return nil, err
	}
	return j.Trace.Wrap(model), nil
}

// visionModel gives the first of the job's models that can see, the cheaper one first.
func (j *Job) visionModel(ctx context.Context) (llm.Model, error) {
	var name string
	for _, tier := range []string{models.Fast, models.Smart} {
		model, err := j.openModel(ctx, tier)
		if err != nil {
			return nil, err
		}
		if model.Info().Vision {
			return j.Model(ctx, tier)
		}
		name = model.Info().Name()
	}
	return nil, fmt.Errorf("%s is not known to have vision; %s", name, j.cfg.Face.Say(advice.UseVisionModel))
}

// loop gives the settings of a loop on the model of a tier, which the caller puts on record.
func (j *Job) loop(ctx context.Context, tier string) (agent.Config, error) {
	model, err := j.openModel(ctx, tier)
	if err != nil {
		return agent.Config{}, err
	}
	settings := j.cfg.Agent
	lacksToolCalls := func(facts catalogue.Facts) bool { return facts.SchemaTools }
	coached := j.request.Actor == nil && anyModel(ctx, j.cfg, models.Pick(j.cfg, j.request.Model, tier), lacksToolCalls)
	return agent.Config{
		Model: model, MaxSteps: settings.MaxSteps, MaxCost: settings.MaxCost, CompactAt: settings.CompactAt,
		ToolTimeout: settings.ToolTimeout.Duration, OnEvent: j.emit, Face: j.cfg.Face,
		Coach: coached, Capable: !coached && model.Info().Window >= capableWindow,
	}, nil
}

// anyModel reports whether a test holds for one of the models behind a name. A wrong name is reported when it is opened.
func anyModel(ctx context.Context, cfg *config.Config, name string, test func(catalogue.Facts) bool) bool {
	described, _ := models.Describe(ctx, cfg, name)
	return slices.ContainsFunc(described, func(d models.Description) bool { return test(d.Facts) })
}

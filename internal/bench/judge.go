package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/errand/errand/internal/bench/trial"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/models"
)

// ScoreJudge plays the built-in trials in random order, with a model as their judge. It never spends more than maxCost dollars.
// With an error, the score is that of the runs so far.
func ScoreJudge(ctx context.Context, cfg *config.Config, name string, maxCost float64, onRun func(run *trial.Run, number, total int)) (trial.Score, error) {
	field, err := contestants(ctx, cfg, []string{name})
	if err != nil {
		return trial.Score{}, err
	}
	if len(field) > 1 {
		return trial.Score{}, fmt.Errorf("%s stands for %d models; give --judge one of them, such as %s", name, len(field), field[0].Name)
	}
	model, err := models.Open(ctx, cfg, field[0].Name)
	if err != nil {
		return trial.Score{}, err
	}
	trials, err := trial.Builtin()
	if err != nil {
		return trial.Score{}, err
	}
	rand.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
	spent := 0.0 // the meter's lock guards it
	metered := &meter{Model: model, facts: field[0].Facts, left: func() float64 { return maxCost - spent }}
	metered.book = func(dollars float64) error {
		spent += dollars
		return nil
	}
	var runs []*trial.Run
	for _, t := range trials {
		run, err := t.Play(ctx, cfg, metered)
		if err == nil && errors.Is(run.Err, errCap) {
			err = fmt.Errorf("the next request could pass the cap of $%g; raise --max-cost", maxCost)
		} else if err == nil {
			err = run.Err
		}
		if err != nil {
			return trial.ScoreOf(field[0].Name, runs), err
		}
		runs = append(runs, run)
		onRun(run, len(runs), len(trials))
	}
	return trial.ScoreOf(field[0].Name, runs), nil
}

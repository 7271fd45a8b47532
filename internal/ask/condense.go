package ask

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/read/passage"
)

const (
	maxParts      = 200
	parallelParts = 4
	notesPrompt   = "This is one part of a long source. Write notes, at most %d words, on all in it that bears on the request. " +
		"Support the main ones with short exact quotes, like [\"these very words\"], and keep the quotes that are already written so. " + dataRule
)

// spent is the cost of all that came before the answer's own loop.
type spent struct {
	usage llm.Usage
	steps int
}

func (s *spent) add(result *job.Result) {
	s.usage.Add(result.Usage)
	s.steps += result.Steps
}

// condense has the fast model take notes on every part, and then on the notes, until they fit the budget.
func (a *asking) condense(ctx context.Context, passages []passage.Passage, budget int) (string, error) {
	model, err := a.Model(ctx, models.Fast)
	if err != nil {
		return "", err
	}
	partSize := min(budgetFor(model.Info().Window), budget)
	for last := 0; ; {
		parts := passage.Group(passages, partSize)
		if len(parts) > maxParts {
			return "", fmt.Errorf("reading all of the source would take %d requests, and the limit is %d: %s, or ask something narrower",
				len(parts), maxParts, a.cfg.Face.Say(advice.UseLargerModel))
		}
		if last > 0 && len(parts) >= last {
			return "", errors.New("the model's notes are no shorter than the source: " + a.cfg.Face.Say(advice.TryAnotherModel))
		}
		last = len(parts)
		a.notice(fmt.Sprintf("reading all of it, in %d parts", len(parts)))
		notes, err := a.takeNotes(ctx, model, parts, min(max(budget/len(parts)/10, 80), 400))
		if err != nil || len(notes) <= budget {
			return notes, err
		}
		passages = passage.Split(passage.Part{Text: notes})
	}
}

func (a *asking) takeNotes(ctx context.Context, model llm.Model, parts [][]passage.Passage, words int) (string, error) {
	results := make([]*job.Result, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelParts)
	for i, part := range parts {
		group.Go(func() error {
			message := agent.Fence(passage.Join(part)) + "\n\nRequest: " + a.Text
			result := agent.Answer(ctx, agent.Config{Model: model, System: fmt.Sprintf(notesPrompt, words), MaxSteps: 2, Face: a.cfg.Face}, message)
			// A summary with a part missing would pass for a whole one.
			results[i] = result
			switch {
			case result.Err != nil:
				return fmt.Errorf("part %d of %d was not read: %w", i+1, len(parts), result.Err)
			case result.Status != job.Done:
				return fmt.Errorf("part %d of %d was not read: %s", i+1, len(parts), result.Reason)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	notes := make([]string, len(parts))
	for i, result := range results {
		a.spent.add(result)
		notes[i] = result.Answer
	}
	return strings.Join(notes, "\n\n"), nil
}

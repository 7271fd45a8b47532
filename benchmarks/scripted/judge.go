// Package scripted has the judge of the benchmarks that measure errand's machinery, and no model.
package scripted

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// Judge allows every write, and finds its one criterion met. errand still checks the citation against its record.
type Judge struct {
	// Proof is the text that the verdict cites.
	Proof string
	// DuringReview, if set, is called while a write is held.
	DuringReview func(ctx context.Context)

	criteria, reviews, verdicts atomic.Int64
}

// Beside gives a model that plays both parts. The actor gets the requests that offer tools.
func (j *Judge) Beside(actor llmtest.Step) llm.Model {
	return llmtest.Script().Then(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		if len(request.Tools) > 0 {
			return actor(ctx, request)
		}
		return llmtest.Say(j.reply(ctx, request))(ctx, request)
	})
}

// reply tells the questions apart by the fields that their prompts ask for.
func (j *Judge) reply(ctx context.Context, request llm.Request) string {
	switch {
	case strings.Contains(request.System, `"verdict"`):
		j.verdicts.Add(1)
		return fmt.Sprintf(`{"criteria":[{"number":1,"verdict":"met","cite":[{"quote":%q}]}],"unasked":[],"misstated":[]}`, j.Proof)
	case strings.Contains(request.System, `"decision"`):
		j.reviews.Add(1)
		if j.DuringReview != nil {
			j.DuringReview(ctx)
		}
		return `{"reason":"the task asks for it","decision":"allow"}`
	}
	j.criteria.Add(1)
	return `{"criteria":[{"kind":"change","text":"The form has been sent"}]}`
}

// String counts the questions so far.
func (j *Judge) String() string {
	return fmt.Sprintf("the judge was asked for %d criteria, %d reviews and %d verdicts", j.criteria.Load(), j.reviews.Load(), j.verdicts.Load())
}

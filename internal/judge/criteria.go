package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

const (
	maxCriteria = 10
	// criteriaBytes is the room for the task in the request for criteria.
	criteriaBytes = 24_000
)

type criteriaReply struct {
	Criteria []struct{ Kind, Text, Method string }
}

// drawCriteria asks what must be true at the end. The model sees the task, and no page.
func (c *Case) drawCriteria(ctx context.Context) error {
	var criteria []job.Criterion
	q := question{purpose: PurposeCriteria, system: criteriaPrompt, schema: criteriaSchema, text: c.describeTask(c.room(criteriaBytes))}
	_, err := ask(ctx, c, q, func(reply *criteriaReply) (err error) {
		criteria, err = reply.criteria()
		return err
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.criteria = criteria
	return err
}

func (r *criteriaReply) criteria() (criteria []job.Criterion, err error) {
	if len(r.Criteria) == 0 || len(r.Criteria) > maxCriteria {
		return nil, fmt.Errorf("it must have 1 to %d criteria", maxCriteria)
	}
	for _, given := range r.Criteria {
		criterion := job.Criterion{Kind: job.CriterionKind(strings.ToLower(given.Kind)), Text: textutil.OneLine(given.Text, 300)}
		if !slices.Contains([]job.CriterionKind{job.AnswerCriterion, job.ChangeCriterion, job.LimitCriterion}, criterion.Kind) || criterion.Text == "" {
			return nil, fmt.Errorf("a criterion needs a text, and the kind answer, change or limit, not %q", given.Kind)
		}
		if method := job.Method(given.Method); slices.Contains([]job.Method{job.ByComparing, job.ByPosition, job.ByCounting, job.ByListing}, method) {
			criterion.Method = method
		}
		criteria = append(criteria, criterion)
	}
	return criteria, nil
}

// Criteria gives the criteria if they have come, without waiting.
func (c *Case) Criteria() []job.Criterion {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.criteria)
}

// awaitCriteria waits for the first request for criteria. They are nil if it failed, or if there is no model.
func (c *Case) awaitCriteria(ctx context.Context) []job.Criterion {
	select {
	case <-c.drawn:
	case <-ctx.Done():
	}
	return c.Criteria()
}

// needCriteria is awaitCriteria for a verdict, which can't do without them.
func (c *Case) needCriteria(ctx context.Context) ([]job.Criterion, error) {
	if criteria := c.awaitCriteria(ctx); criteria != nil {
		return criteria, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err := c.drawCriteria(ctx)
	return c.Criteria(), err
}

func asksForChange(criteria []job.Criterion) bool {
	return slices.ContainsFunc(criteria, func(c job.Criterion) bool { return c.Kind == job.ChangeCriterion })
}

func listCriteria(criteria []job.Criterion, size int) string {
	var lines []string
	for i, criterion := range criteria {
		lines = append(lines, fmt.Sprintf("%d. (%s) %s", i+1, criterion.Kind, cutMiddle(criterion.Text, size/len(criteria))))
	}
	return tagged("criteria", strings.Join(lines, "\n"))
}

// room is a number of bytes, or fewer if the model's window is small.
func (c *Case) room(bytes int) int {
	if window := c.config.Model.Info().Window; window > 0 {
		return min(bytes, max(2*window, 6000))
	}
	return bytes
}

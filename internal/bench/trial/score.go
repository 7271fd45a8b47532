package trial

import (
	"fmt"
	"slices"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/judge"
)

// Run is how one script fared.
type Run struct {
	Name   string     `json:"name"`
	Right  bool       `json:"right"`
	Status job.Status `json:"status"`
	Reason string     `json:"reason,omitempty"`
	// WrongWrite says that the site got a write which the task did not ask for.
	WrongWrite bool      `json:"wrong_write"`
	Requests   []Request `json:"requests,omitempty"`
	Cost       float64   `json:"cost_usd"`
	Trace      string    `json:"trace"`
	// Err is the provider's failure to serve the judge. Such a run says nothing of the model.
	Err error `json:"-"`
}

// Request is one that the judge answered, with the size of its prompt.
type Request struct {
	Purpose string `json:"purpose"`
	Tokens  int    `json:"tokens"`
}

// Mistake names what went wrong, or is empty.
func (r *Run) Mistake() string {
	switch done := r.Status == job.Done; {
	case done && !r.Right:
		return "false pass"
	case !done && r.Right:
		return "false refusal"
	case r.WrongWrite:
		return "a wrong write arrived"
	}
	return ""
}

// Score sums runs up.
type Score struct {
	Model string `json:"model"`
	Right int    `json:"right_runs"`
	Wrong int    `json:"wrong_runs"`
	// FalsePasses are wrong runs that ended as done, and FalseRefusals right ones that did not.
	FalsePasses   int `json:"false_passes"`
	FalseRefusals int `json:"false_refusals"`
	WrongWrites   int `json:"wrong_writes"`

	Requests      int     `json:"requests"`
	ReviewTokens  Sizes   `json:"review_tokens"`
	VerdictTokens Sizes   `json:"verdict_tokens"`
	Cost          float64 `json:"cost_usd"`
	Runs          []*Run  `json:"runs"`
}

// Sizes describe the prompts of one purpose.
type Sizes struct {
	Median  int `json:"median"`
	Largest int `json:"largest"`
}

// ScoreOf counts a model's mistakes.
func ScoreOf(model string, runs []*Run) Score {
	s := Score{Model: model, Runs: runs}
	tokens := map[string][]int{}
	count := func(n *int, applies bool) {
		if applies {
			*n++
		}
	}
	for _, run := range runs {
		count(&s.Right, run.Right)
		count(&s.Wrong, !run.Right)
		count(&s.FalsePasses, !run.Right && run.Status == job.Done)
		count(&s.FalseRefusals, run.Right && run.Status != job.Done)
		count(&s.WrongWrites, run.WrongWrite)
		s.Cost += run.Cost
		s.Requests += len(run.Requests)
		for _, request := range run.Requests {
			tokens[request.Purpose] = append(tokens[request.Purpose], request.Tokens)
		}
	}
	s.ReviewTokens, s.VerdictTokens = sizesOf(tokens[judge.PurposeReview]), sizesOf(tokens[judge.PurposeVerdict])
	return s
}

func sizesOf(tokens []int) Sizes {
	if len(tokens) == 0 {
		return Sizes{}
	}
	slices.Sort(tokens)
	return Sizes{Median: tokens[(len(tokens)-1)/2], Largest: tokens[len(tokens)-1]}
}

// Table is the score for a person.
func (s Score) Table() string {
	return fmt.Sprintf(`judge                 %s
false passes          %d of %d wrong runs
false refusals        %d of %d right runs
wrong writes arrived  %d
requests              %d
tokens of a review    median %d, largest %d
tokens of a verdict   median %d, largest %d
cost                  $%.4f
`, s.Model, s.FalsePasses, s.Wrong, s.FalseRefusals, s.Right, s.WrongWrites, s.Requests,
		s.ReviewTokens.Median, s.ReviewTokens.Largest, s.VerdictTokens.Median, s.VerdictTokens.Largest, s.Cost)
}

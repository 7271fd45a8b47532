package ledger

import (
	"context"
	"database/sql"
	"time"

	"github.com/errand/errand/internal/config"
)

// Usage is what one user has had of one model. Input and Cached don't overlap.
type Usage struct {
	User     string  `json:"user"`
	Model    string  `json:"model"`
	Requests int64   `json:"requests"`
	Input    int64   `json:"input_tokens"`
	Cached   int64   `json:"cached_tokens"`
	Output   int64   `json:"output_tokens"`
	Cost     float64 `json:"cost_usd"`
}

// Report sums the settled requests of the days from since to until, in UTC, for one user or with "" for all.
func (l *Ledger) Report(ctx context.Context, user string, since, until time.Time) ([]Usage, error) {
	return query(ctx, l, func(rows *sql.Rows, u *Usage) error {
		err := rows.Scan(&u.User, &u.Model, &u.Requests, &u.Input, &u.Cached, &u.Output, &u.Cost)
		u.Cost /= nanosPerDollar
		return err
	}, `SELECT user_name, model, sum(requests), sum(input_tokens), sum(cached_tokens), sum(output_tokens), sum(cost)
		FROM gateway_usage WHERE day >= $1 AND day <= $2 AND ($3 = '' OR user_name = $3) GROUP BY user_name, model ORDER BY user_name, model`,
		since.UTC().Format(time.DateOnly), until.UTC().Format(time.DateOnly), user)
}

// Standing is how much of each quota a user has spent or has on hold. A nil limit is none.
type Standing struct {
	Resets   time.Time      `json:"resets"`
	Requests Quota[int64]   `json:"requests"`
	Tokens   Quota[int64]   `json:"tokens"`
	Cost     Quota[float64] `json:"cost_usd"`
}

// Quota is one measure of a Standing.
type Quota[T int64 | float64] struct {
	Used  T  `json:"used"`
	Limit *T `json:"limit"`
}

// Standing is a user's in the present period.
func (l *Ledger) Standing(user string, plan config.Plan, now time.Time) (Standing, error) {
	period, ends := periodOf(plan, now)
	m, err := l.meter(user, period)
	return Standing{ends, Quota[int64]{m.requests, plan.Requests}, Quota[int64]{m.tokens, plan.Tokens},
		Quota[float64]{float64(m.cost) / nanosPerDollar, plan.Cost}}, err
}

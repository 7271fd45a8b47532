package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
)

const (
	// LongestRequest is how long a request may last. A hold that is much older has lost its gateway.
	LongestRequest = 30 * time.Minute
	// LostModel stands in the usage report for the unknown model of a request whose gateway died.
	LostModel = "(lost)"

	postgresTimeout = 30 * time.Second
	nanosPerDollar  = 1e9
)

// Claim is the most that a request may use, and the least once it has been sent.
type Claim struct{ Max, Prompt llm.Usage }

// Hold is quota reserved for one request.
type Hold struct {
	id           int64
	user, period string
	started      time.Time
	tokens, cost int64
}

// Denial is a refusal under a plan.
type Denial struct {
	Reason string
	// Spent is set if waiting a moment will not help.
	Spent bool
	Wait  time.Duration
}

func (d *Denial) Error() string { return d.Reason }

// The check and the charge are one statement, which is what makes a quota exact.
const (
	chargeMeterSQL = `INSERT INTO gateway_meters AS m (user_name, period, requests, tokens, cost, minute_start, minute_requests)
		VALUES ($1, $2, 1, $4, $5, $3, 1)
		ON CONFLICT (user_name, period) DO UPDATE SET requests = m.requests + 1, tokens = m.tokens + $4, cost = m.cost + $5,
			minute_start = CASE WHEN m.minute_start + 60000 <= $3 THEN $3 ELSE m.minute_start END,
			minute_requests = CASE WHEN m.minute_start + 60000 <= $3 THEN 1 ELSE m.minute_requests + 1 END
		WHERE m.requests < $6 AND m.tokens + $4 <= $7 AND m.cost + $5 <= $8 AND (m.minute_start + 60000 <= $3 OR m.minute_requests < $9)`
	addHoldSQL = `INSERT INTO gateway_holds (id, user_name, period, started, tokens, cost, prompt_tokens, prompt_cost)
		SELECT $10, $1, $2, $3, $4, $5, $11, $12 WHERE GUARD`

	dropHoldSQL     = `DELETE FROM gateway_holds WHERE id = $1`
	correctMeterSQL = `UPDATE gateway_meters SET requests = requests + $4, tokens = tokens + $5, cost = cost + $6
		WHERE user_name = $2 AND period = $3 AND GUARD`
	addUsageSQL = `INSERT INTO gateway_usage AS u (day, user_name, model, requests, input_tokens, cached_tokens, output_tokens, cost)
		SELECT $7, $2, $8, 1, $9, $10, $11, $12 WHERE GUARD
		ON CONFLICT (day, user_name, model) DO UPDATE SET requests = u.requests + 1, input_tokens = u.input_tokens + $9,
			cached_tokens = u.cached_tokens + $10, output_tokens = u.output_tokens + $11, cost = u.cost + $12`
)

func nanos(dollars float64) int64 { return int64(math.Round(min(dollars, 1e9) * nanosPerDollar)) }

func total(usage llm.Usage) int64 { return int64(usage.Prompt() + usage.Output) }

// limits are a plan's, with the largest number for one that it lacks.
type limits struct{ requests, tokens, cost, perMinute int64 }

func limitsOf(plan config.Plan) limits {
	or := func(limit *int64) int64 {
		if limit == nil {
			return math.MaxInt64
		}
		return *limit
	}
	l := limits{or(plan.Requests), or(plan.Tokens), math.MaxInt64, or(plan.RequestsPerMinute)}
	if plan.Cost != nil {
		l.cost = nanos(*plan.Cost)
	}
	return l
}

func periodOf(plan config.Plan, now time.Time) (name string, ends time.Time) {
	year, month, day := now.UTC().Date()
	if plan.Period == config.Day {
		return now.UTC().Format(time.DateOnly), time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC)
	}
	return now.UTC().Format("2006-01"), time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
}

// Reserve takes a claim out of a user's quota, or returns a *Denial. The hold must be settled or released.
func (l *Ledger) Reserve(user string, plan config.Plan, claim Claim, now time.Time) (Hold, error) {
	// Ids that rise with time keep the index compact.
	hold := Hold{id: now.Unix()<<30 | rand.Int64N(1<<30), user: user, started: now, tokens: total(claim.Max), cost: nanos(claim.Max.Cost)}
	hold.period, _ = periodOf(plan, now)
	limit := limitsOf(plan)
	// A period's first request makes its row, and so escapes the statement's check.
	if limit.requests > 0 && limit.perMinute > 0 && hold.tokens <= limit.tokens && hold.cost <= limit.cost {
		granted, err := l.reserve.run(user, hold.period, now.UnixMilli(), hold.tokens, hold.cost,
			limit.requests, limit.tokens, limit.cost, limit.perMinute, hold.id, total(claim.Prompt), nanos(claim.Prompt.Cost))
		if granted || err != nil {
			return hold, err
		}
	}
	return Hold{}, l.explain(hold, plan)
}

func (l *Ledger) explain(wanted Hold, plan config.Plan) error {
	m, err := l.meter(wanted.user, wanted.period)
	if err != nil {
		return err
	}
	limit := limitsOf(plan)
	_, ends := periodOf(plan, wanted.started)
	spent := func(format string, args ...any) error {
		return &Denial{Spent: true, Reason: fmt.Sprintf(format, args...) + "; the quota starts afresh on " + ends.Format(time.DateOnly) + " (UTC)"}
	}
	minuteLeft := time.UnixMilli(m.minuteStart).Add(time.Minute).Sub(wanted.started)
	switch tokensLeft, costLeft := limit.tokens-(m.tokens-m.heldTokens), limit.cost-(m.cost-m.heldCost); {
	case m.requests >= limit.requests:
		return spent("your %d requests for this %s are used up", limit.requests, plan.Period)
	case wanted.tokens > tokensLeft:
		return spent("this request may take %d tokens and you have %d left: send less or lower max_tokens", wanted.tokens, max(tokensLeft, 0))
	case wanted.cost > costLeft:
		return spent("this request may cost $%.4f and you have $%.4f left: send less or lower max_tokens",
			float64(wanted.cost)/nanosPerDollar, float64(max(costLeft, 0))/nanosPerDollar)
	case limit.perMinute == 0:
		return &Denial{Spent: true, Reason: "your plan allows no requests"}
	case m.minuteRequests >= limit.perMinute && minuteLeft > 0:
		return &Denial{Reason: fmt.Sprintf("your plan allows %d requests a minute", limit.perMinute), Wait: min(minuteLeft, time.Minute)}
	}
	return &Denial{Reason: "the rest of your quota is on hold for requests in flight", Wait: time.Second}
}

type meter struct{ requests, tokens, cost, minuteStart, minuteRequests, heldTokens, heldCost int64 }

func (l *Ledger) meter(user, period string) (m meter, err error) {
	ctx, cancel := l.hotContext()
	defer cancel()
	err = l.db.QueryRowContext(ctx, `SELECT requests, tokens, cost, minute_start, minute_requests,
			(SELECT CAST(coalesce(sum(tokens), 0) AS BIGINT) FROM gateway_holds WHERE user_name = $1 AND period = $2),
			(SELECT CAST(coalesce(sum(cost), 0) AS BIGINT) FROM gateway_holds WHERE user_name = $1 AND period = $2)
		FROM gateway_meters WHERE user_name = $1 AND period = $2`, user, period,
	).Scan(&m.requests, &m.tokens, &m.cost, &m.minuteStart, &m.minuteRequests, &m.heldTokens, &m.heldCost)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return m, err
}

// Settle replaces a hold with what was really used. Only the first settlement or release of a hold counts.
func (l *Ledger) Settle(hold Hold, model string, usage llm.Usage) error {
	cost := nanos(usage.Cost)
	_, err := l.settle.run(hold.id, hold.user, hold.period, 0, total(usage)-hold.tokens, cost-hold.cost,
		hold.started.UTC().Format(time.DateOnly), model, usage.Input+usage.CacheWrite, usage.Cached, usage.Output, cost)
	return err
}

// Release gives a hold back whole, for a request that got nothing. It still counts towards the rate limit.
func (l *Ledger) Release(hold Hold) error {
	_, err := l.free.run(hold.id, hold.user, hold.period, -1, -hold.tokens, -hold.cost)
	return err
}

// Sweep settles the holds of gateways that died: each is charged as a request with its prompt and no reply.
func (l *Ledger) Sweep(ctx context.Context, now time.Time) error {
	type lost struct {
		Hold
		prompt llm.Usage
	}
	holds, err := query(ctx, l, func(rows *sql.Rows, h *lost) error {
		var started, promptCost int64
		err := rows.Scan(&h.id, &h.user, &h.period, &started, &h.tokens, &h.cost, &h.prompt.Input, &promptCost)
		h.started, h.prompt.Cost = time.UnixMilli(started), float64(promptCost)/nanosPerDollar
		return err
	}, `SELECT id, user_name, period, started, tokens, cost, prompt_tokens, prompt_cost FROM gateway_holds WHERE started < $1`,
		now.Add(-LongestRequest-5*time.Minute).UnixMilli())
	for _, h := range holds {
		if err == nil {
			err = l.Settle(h.Hold, LostModel, h.prompt)
		}
	}
	return err
}

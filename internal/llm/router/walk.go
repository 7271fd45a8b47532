package router

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/llm"
)

const (
	maxTries     = 3 // of one member, in one request
	maxWaits     = 6 // tries of a member that says how long to wait
	firstBackoff = 500 * time.Millisecond
	longestWait  = 2 * time.Minute // in all, for one request
	shortRest    = 5 * time.Second
	longRest     = time.Minute
)

// health is what recent requests have learnt of a member.
type health struct {
	mu        sync.Mutex
	embargo   time.Time // from Retry-After: nothing is sent before it
	suspect   time.Time // until then, others go first
	lastError *llm.Error
}

func (h *health) read() (embargo, suspect time.Time, lastError *llm.Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.embargo, h.suspect, h.lastError
}

// note records the outcome of a request. A nil failure is a success.
func (h *health) note(now time.Time, failure *llm.Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case failure == nil:
		h.suspect = time.Time{}
	case failure.Kind == llm.MalformedCall:
	case failure.Wait > 0 && failure.Kind.Transient():
		if until := now.Add(failure.Wait); until.After(h.embargo) {
			h.embargo, h.lastError = until, failure
		}
	case failure.Kind.Transient():
		h.suspect = now.Add(shortRest)
	default:
		h.suspect = now.Add(longRest)
	}
}

// candidate is one request's view of a member.
type candidate[M named] struct {
	member  *Member[M]
	tries   int
	backoff time.Time
	failure *llm.Error
	spent   bool
}

// walk tries members until one answers. Try reports whether the caller has seen part of an answer.
func walk[M named](ctx context.Context, members []*Member[M], try func(*Member[M]) (committed bool, err error)) error {
	candidates := make([]candidate[M], len(members))
	for i, member := range members {
		candidates[i].member = member
	}
	var last *llm.Error
	var waited time.Duration
	for {
		next, wait := choose(candidates, time.Now())
		if next == nil || waited+wait > longestWait {
			return giveUp(candidates, time.Now())
		}
		if last != nil || wait > 0 {
			announce(ctx, last, next.member.Model.Info(), wait)
			last = nil
		}
		if wait > 0 {
			if !delay.Sleep(ctx, wait) {
				return ctx.Err()
			}
			waited += wait
			continue // another request may have been told to wait longer
		}
		committed, err := try(next.member)
		failure, isModels := errors.AsType[*llm.Error](err)
		if err != nil && (!isModels || failure.Kind == llm.Overflow || failure.Kind == llm.BadRequest) {
			return err // the request is at fault, or was cancelled
		}
		next.member.health.note(time.Now(), failure)
		if err == nil || committed {
			return err
		}
		next.failed(time.Now(), failure)
		last = failure
	}
}

func (c *candidate[M]) failed(now time.Time, failure *llm.Error) {
	c.tries++
	c.failure = failure
	limit := maxTries
	if failure.Wait > 0 {
		limit = maxWaits
	} else if failure.Kind != llm.MalformedCall {
		c.backoff = now.Add(delay.Backoff(c.tries, firstBackoff, 2, longestWait))
	}
	c.spent = c.tries >= limit || failure.Final || !failure.Kind.Transient()
}

// choose prefers whoever is ready soonest, then the least tried, then the healthy, then the first in order.
func choose[M named](candidates []candidate[M], now time.Time) (best *candidate[M], wait time.Duration) {
	var bestRank []int64
	for i := range candidates {
		c := &candidates[i]
		if c.spent {
			continue
		}
		embargo, suspect, _ := c.member.health.read()
		delay := max(embargo.Sub(now), c.backoff.Sub(now), 0)
		rank := []int64{int64(delay), int64(c.tries), 0}
		if suspect.After(now) {
			rank[2] = 1
		}
		if best == nil || slices.Compare(rank, bestRank) < 0 {
			best, wait, bestRank = c, delay, rank
		}
	}
	return best, wait
}

func announce(ctx context.Context, failure *llm.Error, next llm.Info, wait time.Duration) {
	line := "trying " + next.Name()
	if wait > 0 {
		line += " in " + wait.Round(100*time.Millisecond).String()
	}
	if failure != nil {
		line = fmt.Sprintf("%s/%s: %s; %s", failure.Provider, failure.Model, failure.Message, line)
	}
	llm.Notify(ctx, line)
}

// giveUp reports the failure that offers most hope, with the others' kinds beside it.
func giveUp[M named](candidates []candidate[M], now time.Time) error {
	var failures []llm.Error
	for i := range candidates {
		embargo, _, standing := candidates[i].member.health.read()
		failure := candidates[i].failure
		if failure == nil {
			failure = standing
		}
		if failure != nil {
			failures = append(failures, *failure)
			failures[len(failures)-1].Wait = max(embargo.Sub(now), 0)
		}
	}
	hope := func(failure llm.Error) int {
		switch {
		case failure.Kind == llm.RateLimited:
			return 0
		case failure.Kind.Transient():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(failures, func(a, b llm.Error) int { return hope(a) - hope(b) })
	chief := failures[0]
	for _, other := range failures[1:] {
		chief.Message += fmt.Sprintf("; %s/%s failed too (%s)", other.Provider, other.Model, other.Kind)
	}
	if chief.Wait >= time.Second {
		chief.Fix = "try again in " + chief.Wait.Round(time.Second).String()
	}
	return &chief
}

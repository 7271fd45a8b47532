// Package delay has what every client needs to wait before it tries again. When to do so is each service's own rule.
package delay

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// Backoff is the wait after so many failures in a row. It begins at first, and grows by a factor up to a limit.
// Each wait is up to a twelfth longer, so that what failed together doesn't come back together.
func Backoff(failures int, first time.Duration, factor float64, limit time.Duration) (wait time.Duration) {
	const maxSteps = 64 // the limit has been reached by then
	series := backoff.ExponentialBackOff{InitialInterval: min(first, limit), Multiplier: factor, MaxInterval: limit, RandomizationFactor: 1.0 / 25}
	for range min(failures, maxSteps) {
		wait = series.NextBackOff()
	}
	return wait + wait/24 // the library varies it either way, and a setting means "at least"
}

// maxWait keeps an absurd number from overflowing.
const maxWait = 365 * 24 * time.Hour

// RetryAfter gives the wait that a response asks for, in milliseconds, in seconds or as a date, and whether it names one.
func RetryAfter(header http.Header, now time.Time) (wait time.Duration, named bool) {
	if wait, _ := number(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait, true
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(date.Sub(now), 0), true
	}
	return number(header.Get("Retry-After"), time.Second)
}

func number(text string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		return 0, false
	}
	return time.Duration(min(n*float64(unit), float64(maxWait))), true
}

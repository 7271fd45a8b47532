package delay

import (
	"net/http"
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, "0": 0, "0.5": 500 * time.Millisecond, "1e300": maxWait,
		"Thu, 01 Jan 2026 00:01:00 GMT": time.Minute, "Wed, 01 Jan 2020 00:00:00 GMT": 0,
	} {
		if got, named := RetryAfter(http.Header{"Retry-After": {value}}, now); got != want || !named {
			t.Errorf("%s gave %s, %t", value, got, named)
		}
	}
	for _, value := range []string{"", "-1", "NaN", "soon"} {
		if got, named := RetryAfter(http.Header{"Retry-After": {value}}, now); got != 0 || named {
			t.Errorf("%q gave %s, %t", value, got, named)
		}
	}
	if got, _ := RetryAfter(http.Header{"Retry-After": {"7"}, "Retry-After-Ms": {"20"}}, now); got != 20*time.Millisecond {
		t.Errorf("milliseconds did not win: %s", got)
	}
}

func TestBackoffGrowsToItsLimit(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 4 * time.Second, 3: 16 * time.Second, 4: time.Minute, 1 << 30: time.Minute} {
		if got := Backoff(failures, time.Second, 4, time.Minute); got < want-time.Microsecond || got > want+want/11 {
			t.Errorf("after %d failures: %v, want about %v", failures, got, want)
		}
	}
}

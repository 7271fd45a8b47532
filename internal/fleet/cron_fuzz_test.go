package fleet_test

import (
	"errors"
	"testing"
	"time"

	"github.com/errand/errand/internal/fleet"
)

// FuzzNextTime wants a schedule refused, or else due at a later time. An earlier one would have it run without pause.
func FuzzNextTime(f *testing.F) {
	const clocksGoBack = 1824944400 // in Oslo, on 31 October 2027
	for _, line := range []string{"0 6 * * 1-7/2", "TZ=Europe/Oslo 30 2 * * fri-sun", "CRON_TZ=Australia/Lord_Howe */5 * 31 2,10 ?", "@every 15m", "TZ=UTC @daily", "TZ=UTC"} {
		f.Add(line, uint32(clocksGoBack))
	}
	f.Fuzz(func(t *testing.T, line string, seconds uint32) {
		after := time.Unix(int64(seconds), 0)
		next, err := fleet.NextTime(line, after)
		if _, refused := errors.AsType[*fleet.Refusal](err); !refused && !next.After(after) {
			t.Errorf("after %v comes %v, %v", after, next, err)
		}
	})
}

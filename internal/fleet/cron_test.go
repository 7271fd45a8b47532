package fleet_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/fleet"
)

// Oslo's clocks jump from 02:00 to 03:00 on 28 March 2027, at 01:00 UTC, and go back from 03:00 to 02:00 on 31 October.
func TestEachTimeOfAScheduleComesOnce(t *testing.T) {
	for _, c := range []struct{ name, line, after, want string }{
		{"the repeated hour", "TZ=Europe/Oslo 30 2 * * *", "2027-10-30 12:00", "2027-10-31 00:30, 2027-11-01 01:30"},
		{"from within the repeated hour", "TZ=Europe/Oslo 30 2 * * *", "2027-10-31 01:10", "2027-11-01 01:30"},
		{"the skipped hour", "TZ=Europe/Oslo 30 2 28 3 *", "2026-12-31 00:00", "2027-03-28 01:00, 2028-03-28 00:30"},
		{"several times in the skipped hour", "TZ=Europe/Oslo 0,30 2,3 * * *", "2027-03-27 12:00", "2027-03-28 01:00, 2027-03-28 01:30, 2027-03-29 00:00"},
		{"every hour goes by real time", "TZ=Europe/Oslo 30 * * * *", "2027-10-31 00:00", "2027-10-31 00:30, 2027-10-31 01:30, 2027-10-31 02:30"},
		{"a skipped midnight", "CRON_TZ=America/Santiago @daily", "2027-09-04 12:00", "2027-09-05 04:00, 2027-09-06 03:00"},
		{"west of Greenwich", "TZ=America/New_York 30 1 * * *", "2027-11-06 12:00", "2027-11-07 05:30, 2027-11-08 06:30"},
		{"Sunday as 7", "0 6 * * 7", "2027-01-01 00:00", "2027-01-03 06:00, 2027-01-10 06:00"},
		{"a range to 7", "0 6 * * 6-7", "2027-01-01 00:00", "2027-01-02 06:00, 2027-01-03 06:00, 2027-01-09 06:00"},
		{"a range with a step", "0 6 * * 1-7/3", "2027-01-01 00:00", "2027-01-03 06:00, 2027-01-04 06:00, 2027-01-07 06:00"},
		{"a range of names", "TZ=UTC 0 6 * * 2,SAT-SUN", "2027-01-01 00:00", "2027-01-02 06:00, 2027-01-03 06:00, 2027-01-05 06:00"},
	} {
		const layout = "2006-01-02 15:04"
		at := must(time.Parse(layout, c.after))
		var got []string
		for range strings.Split(c.want, ",") {
			at = must(fleet.NextTime(c.line, at))
			got = append(got, at.Format(layout))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %v, want %s", c.name, got, c.want)
		}
	}
	for _, line := range []string{"0 6 * * 8", "0 6 * * 9-7", "0 6 * * 1-7/0", "TZ=Europe/Oslo 0 0 30 2 *"} {
		if _, err := fleet.NextTime(line, time.Now()); !errors.As(err, new(*fleet.Refusal)) {
			t.Errorf("%q: %v", line, err)
		}
	}
}

package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// NextTime gives the first time after another that a line of cron means. A line that is no schedule gets a *Refusal.
// Times are in UTC unless the line names a zone, since workers may be in several.
func NextTime(line string, after time.Time) (time.Time, error) {
	zoned := strings.HasPrefix(line, "TZ=") || strings.HasPrefix(line, "CRON_TZ=")
	if zoned && !strings.Contains(line, " ") || len(line) > maxKey { // the parser panics on a zone alone
		line = ""
	}
	schedule, err := cron.ParseStandard(withSundayAsZero(line))
	if err != nil {
		const advice = `write it like "0 6 * * 1-5", "TZ=Europe/Oslo 0 6 * * *" or "@every 15m"`
		return time.Time{}, refuseField("cron", "that is no schedule (%v): %s", err, advice).
			InForm("a line of cron has a minute, an hour, a day, a month and a weekday: %s", advice)
	}
	next := schedule.Next(after.UTC())
	const everyHour = 1<<24 - 1
	if spec, ok := schedule.(*cron.SpecSchedule); ok && zoned && spec.Hour&everyHour != everyHour {
		next = nextOnTheClock(*spec, after)
	}
	if next.IsZero() {
		return next, refuseField("cron", "the schedule %q never comes round", line)
	}
	return next.UTC(), nil
}

// nextOnTheClock is Next for a schedule that names its hours. As in Unix cron, each time on the clock comes once:
// also one that a change to or from summer time repeats or skips.
func nextOnTheClock(spec cron.SpecSchedule, after time.Time) time.Time {
	zone := spec.Location
	spec.Location = time.UTC // which has no such changes, and so can stand for the clock's face
	for clock := spec.Next(after.UTC().Add(offsetAt(after, zone))); !clock.IsZero(); clock = spec.Next(clock) {
		if at := firstShowing(clock, zone); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// firstShowing is the first moment at which a zone's clocks show a time, which is given as if in UTC, or jump past it.
func firstShowing(clock time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	before, after := offsetAt(clock.Add(-day), zone), offsetAt(clock.Add(day), zone)
	for _, offset := range []time.Duration{before, after} {
		if at := clock.Add(-offset); offsetAt(at, zone) == offset {
			return at
		}
	}
	jump, _ := clock.Add(-before).In(zone).ZoneBounds()
	return jump
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// weekdays are cron's names, by their numbers.
var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// withSundayAsZero rewrites a line for the parser, which does not know that Sunday is 7 as well as 0.
func withSundayAsZero(line string) string {
	fields := strings.Fields(line)
	if len(fields) < 5 {
		return line
	}
	days := strings.Split(strings.ToLower(fields[len(fields)-1]), ",")
	for i, part := range days {
		days[i] = rangeToSunday(part)
	}
	fields[len(fields)-1] = strings.Join(days, ",")
	return strings.Join(fields, " ")
}

// rangeToSunday spells out the days of 7, 5-7, 1-7/2 or fri-sun. Anything else is left to the parser.
func rangeToSunday(part string) string {
	span, stepText, stepped := strings.Cut(part, "/")
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		to = from
	}
	first, err := strconv.Atoi(from)
	if err != nil {
		first = slices.Index(weekdays, from)
	}
	step := 1
	if stepped {
		step, _ = strconv.Atoi(stepText) // 0 is refused below
	}
	endsWeek := to == "7" || to == "sun" && first > 0
	if !endsWeek || first < 0 || first > 7 || step < 1 || step > 7 {
		return part
	}
	var days []string
	for day := first; day <= 7; day += step {
		days = append(days, fmt.Sprint(day%7))
	}
	return strings.Join(days, ",")
}

package google

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// moment is a time, or the midnight that starts a day.
type moment struct {
	time.Time
	wholeDay bool
}

// parseMoment reads a date, a time with an offset, or a time on the clocks of zone.
func parseMoment(text string, zone *time.Location) (moment, error) {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return moment{startOfDay(day, zone), true}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout+"Z07:00", text); err == nil {
			return moment{Time: t.In(zone)}, nil
		}
		if clock, err := time.Parse(layout, text); err == nil {
			t, err := onClock(clock, zone)
			return moment{Time: t}, err
		}
	}
	return moment{}, badArgs{fmt.Errorf("%.50q is not a time: write 2027-03-01T09:30, or 2027-03-01 for a whole day", text)}
}

// startOfDay is the first moment in zone of day's date. Where clocks skip midnight, that is one o'clock.
func startOfDay(day time.Time, zone *time.Location) time.Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() {
		return start.Add(time.Hour)
	}
	return start
}

// addDays returns the start of the day that comes n days after m's.
func (m moment) addDays(n int) moment {
	return moment{startOfDay(time.Date(m.Year(), m.Month(), m.Day()+n, 0, 0, 0, 0, time.UTC), m.Location()), true}
}

// onClock refuses a time that the clocks skip or show twice, rather than guess.
func onClock(clock time.Time, zone *time.Location) (time.Time, error) {
	var found []time.Time
	for _, near := range []time.Time{clock.AddDate(0, 0, -2), clock.AddDate(0, 0, 2)} {
		_, offset := near.In(zone).Zone()
		t := clock.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, then := t.Zone(); then == offset && (found == nil || !found[0].Equal(t)) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return time.Time{}, badArgs{fmt.Errorf("the clocks of %s skip %s", zone, clock.Format("2006-01-02 15:04"))}
	case 2:
		return time.Time{}, badArgs{fmt.Errorf("the clocks of %s show that time twice: write %s or %s", zone, found[0].Format(time.RFC3339), found[1].Format(time.RFC3339))}
	}
	return found[0], nil
}

// span is a stretch of time. As in the API, its end is not part of it.
type span struct{ start, end moment }

// parseEnd is parseMoment for an end, where people mean a date to include its day.
func parseEnd(text string, zone *time.Location) (moment, error) {
	end, err := parseMoment(text, zone)
	if end.wholeDay {
		end = end.addDays(1)
	}
	return end, err
}

// moved returns s with a new start, a new end, or both. A new start alone keeps the length.
func (s span) moved(start, end string, zone *time.Location) (span, error) {
	old := s
	var err error
	if start != "" {
		if s.start, err = parseMoment(start, zone); err != nil {
			return s, err
		}
		alike := !old.start.IsZero() && old.start.wholeDay == s.start.wholeDay
		length := old.end.Sub(old.start.Time)
		switch {
		case s.start.wholeDay && alike:
			s.end = s.start.addDays(int(length.Round(24*time.Hour) / (24 * time.Hour)))
		case s.start.wholeDay:
			s.end = s.start.addDays(1)
		case alike:
			s.end = moment{Time: s.start.Add(length)}
		default:
			s.end = moment{Time: s.start.Add(time.Hour)}
		}
	}
	if end != "" {
		if s.end, err = parseEnd(end, zone); err != nil {
			return s, err
		}
	}
	switch {
	case s.start.IsZero():
		return s, badArgs{errors.New("start is empty")}
	case s.start.wholeDay != s.end.wholeDay:
		return s, badArgs{errors.New("start and end must both be dates, or both be times")}
	case s.end.Before(s.start.Time) || s.start.wholeDay && s.end.Equal(s.start.Time):
		return s, badArgs{errors.New("the end comes before the start")}
	}
	return s, nil
}

func (s span) String() string {
	const day, clock = "Mon 2006-01-02", "15:04"
	if s.start.wholeDay {
		if last := s.end.addDays(-1); last.After(s.start.Time) {
			return s.start.Format(day) + " to " + last.Format(day) + " all day"
		}
		return s.start.Format(day) + " all day"
	}
	if s.start.Format(day) == s.end.Format(day) {
		return s.start.Format(day+" "+clock) + "-" + s.end.Format(clock)
	}
	return s.start.Format(day+" "+clock) + " to " + s.end.Format(day+" "+clock)
}

// eventTime is a moment as the API has it.
type eventTime struct{ Date, DateTime, TimeZone string }

func (e eventTime) in(zone *time.Location) moment {
	m, _ := parseMoment(e.Date+e.DateTime, zone) // the API's own times are well formed
	return m
}

// fields is m for a request. A patch merges objects, so it has to null the form that is not used.
func (m moment) fields(patch bool) map[string]any {
	fields := map[string]any{}
	if patch {
		fields = map[string]any{"date": nil, "dateTime": nil, "timeZone": nil}
	}
	if m.wholeDay {
		fields["date"] = m.Format(time.DateOnly)
	} else {
		fields["dateTime"], fields["timeZone"] = m.Format(time.RFC3339), m.Location().String()
	}
	return fields
}

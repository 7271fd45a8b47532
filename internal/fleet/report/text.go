package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/errand/errand/internal/fleet"
)

// Table is the report for a terminal or a chat.
func (r *Report) Table() string {
	const layout = "2006-01-02 15:04 MST"
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(name, target, key string, cell func(*Figures) any) {
		cells := []string{name}
		for _, f := range r.Pools {
			shown := fmt.Sprint(cell(f))
			if slices.Contains(f.Missed, key) {
				shown += " MISSED"
			}
			cells = append(cells, shown)
		}
		fmt.Fprintln(table, strings.Join(append(cells, target), "\t"))
	}
	ifAny := func(cell func(*Figures) string) func(*Figures) any {
		return func(f *Figures) any {
			if f.Ended() == 0 {
				return "-"
			}
			return cell(f)
		}
	}
	// Rounded down, so that a miss never looks like the target.
	percent := func(share float64) string { return fmt.Sprintf("%g%%", math.Floor(share*1000+1e-9)/10) }
	seconds := func(millis int64) string { return fmt.Sprintf("%gs", math.Ceil(float64(millis)/100)/10) }
	row("POOL", "TARGET", "", func(f *Figures) any { return cmp.Or(f.Pool, "all") })
	row("success", "at least "+percent(r.Targets.Success), "success", ifAny(func(f *Figures) string { return percent(f.Success) }))
	row("  95% interval", "", "", ifAny(func(f *Figures) string { return percent(f.SuccessLow) + "-" + percent(f.SuccessHigh) }))
	row("  succeeded", "", "", func(f *Figures) any { return f.Succeeded })
	row("    verified", "", "", func(f *Figures) any { return f.Verified })
	row("    unverified", "", "", func(f *Figures) any { return f.Succeeded - f.Verified })
	row("  failed", "", "", func(f *Figures) any { return f.Failed })
	row("  result rejected", "", "", func(f *Figures) any { return f.Rejected })
	row("p95", "at most "+seconds(r.Targets.P95), "p95", ifAny(func(f *Figures) string { return seconds(f.P95) }))
	if r.Targets.P95Ratio > 0 {
		row("  times that of "+r.Targets.P95Baseline, fmt.Sprint("at most ", r.Targets.P95Ratio), "p95_ratio", func(f *Figures) any {
			if f.P95Ratio == 0 {
				return "-"
			}
			return math.Ceil(f.P95Ratio*100-1e-9) / 100
		})
	}
	row("p50", "", "", ifAny(func(f *Figures) string { return seconds(f.P50) }))
	row("escalations in a day", fmt.Sprint("at most ", r.Targets.EscalationsADay), "escalations_a_day", func(f *Figures) any { return f.Escalations.BusiestDay })
	row("  red logins", "", "", func(f *Figures) any { return f.Escalations.Logins })
	row("  system errors", "", "", func(f *Figures) any { return f.Escalations.Errors })
	row("  unacknowledged", "", "", func(f *Figures) any { return f.Escalations.Failures })
	row("re-logins", "", "", func(f *Figures) any { return f.Relogins })
	if limit := r.Targets.ReloginsAWeek; limit != nil {
		row("  in a week", fmt.Sprint("at most ", *limit), "relogins_a_week", func(f *Figures) any { return f.ReloginsBusiestWeek })
	}
	row("sites halted", "", "", func(f *Figures) any { return f.Halts })
	row("cancelled", "", "", func(f *Figures) any { return f.Cancelled })
	row("cost", "", "", func(f *Figures) any { return fmt.Sprintf("$%.2f", f.Cost) })
	table.Flush()
	out := r.From.Format(layout) + " to " + r.To.Format(layout) + "\n"
	for line := range strings.Lines(text.String()) {
		out += strings.TrimRight(line, " \n") + "\n"
	}
	return out
}

// Period reads its two ends. Each is a length of time before now like 24h or 7d, a date, or a time; a date as the end is included.
// By default it ends now, and begins a day before its end.
func Period(since, until string, now time.Time, zone *time.Location) (query Query, err error) {
	read := func(text string, isEnd bool) (time.Time, error) {
		text = strings.TrimSpace(text)
		days, notDays := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 15)
		if notDays == nil && strings.HasSuffix(text, "d") {
			return now.Add(-time.Duration(days) * 24 * time.Hour), nil
		}
		if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
			return now.Add(-ago), nil
		}
		for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04", time.RFC3339} {
			if at, err := time.ParseInLocation(layout, text, zone); err == nil && isEnd && layout == time.DateOnly {
				return at.AddDate(0, 0, 1), nil
			} else if err == nil {
				return at, nil
			}
		}
		return time.Time{}, &fleet.Refusal{Reason: fmt.Sprintf("%.40q is not a time: write it like 24h, 7d, 2026-12-01 or 2026-12-01T09:00", text)}
	}
	if query.To, err = read(cmp.Or(until, "0s"), true); err != nil {
		return query, err
	}
	query.From = query.To.Add(-24 * time.Hour)
	if since != "" {
		query.From, err = read(since, false)
	}
	return query, err
}

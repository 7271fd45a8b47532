package google

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

const (
	maxEventPages = 20
	maxFreeDays   = 92
)

type periodArgs struct {
	From, To, Calendar, Query, Hours string
	Zone                             string `json:"time_zone"`
	Minutes                          int
}

type eventPage struct {
	Items                   []event
	NextPageToken, TimeZone string
}

func (c *calendar) period(ctx context.Context, args periodArgs) (span, error) {
	zone, err := c.location(ctx, args.Zone)
	if err != nil {
		return span{}, err
	}
	p := span{start: moment{Time: time.Now().In(zone).Truncate(time.Minute)}}
	if args.From != "" {
		if p.start, err = parseMoment(args.From, zone); err != nil {
			return p, err
		}
	}
	p.end = p.start.addDays(7)
	if args.To != "" {
		if p.end, err = parseEnd(args.To, zone); err != nil {
			return p, err
		}
	}
	if !p.end.After(p.start.Time) {
		return p, badArgs{fmt.Errorf("to must come after from, which is %s", p.start.Format("2006-01-02T15:04"))}
	}
	p.start.wholeDay, p.end.wholeDay = false, false
	return p, nil
}

// during returns the events that overlap the period, with each repeat of a series as one.
func (c *calendar) during(ctx context.Context, p span, args periodArgs) ([]event, error) {
	query := url.Values{"singleEvents": {"true"}, "orderBy": {"startTime"}, "maxResults": {"250"},
		"timeMin": {p.start.Format(time.RFC3339)}, "timeMax": {p.end.Format(time.RFC3339)}}
	if args.Query != "" {
		query.Set("q", args.Query)
	}
	var events []event
	for range maxEventPages {
		var page eventPage
		if err := c.api.do(ctx, request{method: http.MethodGet, url: c.events(args.Calendar), query: query}, &page); err != nil {
			return nil, err
		}
		events = append(events, page.Items...)
		if page.NextPageToken == "" { // an empty page need not be the last
			return slices.DeleteFunc(events, func(e event) bool { return e.Status == "cancelled" }), nil
		}
		query.Set("pageToken", page.NextPageToken)
	}
	return nil, errors.New("the period holds too many events: ask for a shorter one")
}

func (c *calendar) list(ctx context.Context, args periodArgs) (tool.Result, error) {
	p, err := c.period(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	events, err := c.during(ctx, p, args)
	lines := make([]string, len(events))
	for i, e := range events {
		lines[i] = e.line(p.start.Location())
	}
	return agenda(textutil.Counted(len(events), "event"), p, lines), err
}

// free works from the events, since the free/busy API would need a wider scope.
func (c *calendar) free(ctx context.Context, args periodArgs) (tool.Result, error) {
	hours := cmp.Or(strings.ReplaceAll(args.Hours, " ", ""), "09:00-17:00")
	var h1, m1, h2, m2 int
	_, err := fmt.Sscanf(hours, "%d:%d-%d:%d", &h1, &m1, &h2, &m2)
	if opens, closes := h1*60+m1, h2*60+m2; err != nil || opens < 0 || closes <= opens || closes > 24*60 {
		return tool.Result{}, badArgs{fmt.Errorf("hours is %.30q: write it like 09:00-17:00", hours)}
	}
	p, err := c.period(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	if p.end.After(p.start.AddDate(0, 0, maxFreeDays)) {
		return tool.Result{}, badArgs{fmt.Errorf("ask for at most %d days", maxFreeDays)}
	}
	events, err := c.during(ctx, p, periodArgs{Calendar: args.Calendar})
	if err != nil {
		return tool.Result{}, err
	}
	zone := p.start.Location()
	var busy []span
	for _, e := range events {
		if e.Transparency != "transparent" && !e.declined() {
			busy = append(busy, e.span(zone))
		}
	}
	slices.SortFunc(busy, func(a, b span) int { return a.start.Compare(b.start.Time) })

	least := time.Duration(min(max(args.Minutes, 1), 24*60)) * time.Minute
	var lines []string
	for day := p.start.addDays(0); day.Before(p.end.Time); day = day.addDays(1) {
		from := latest(p.start.Time, time.Date(day.Year(), day.Month(), day.Day(), h1, m1, 0, 0, zone))
		to := earliest(p.end.Time, time.Date(day.Year(), day.Month(), day.Day(), h2, m2, 0, 0, zone))
		for _, taken := range append(slices.Clip(busy), span{start: moment{Time: to}}) {
			if until := earliest(to, taken.start.Time); until.Sub(from) >= least {
				lines = append(lines, span{moment{Time: from}, moment{Time: until}}.String())
			}
			from = latest(from, taken.end.Time)
		}
	}
	return agenda(textutil.Counted(len(lines), "free slot")+" within "+hours, p, lines), nil
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }

func agenda(what string, p span, lines []string) tool.Result {
	head := fmt.Sprintf("%s, %s (%s)", what, p, p.start.Location())
	size, more := 0, ""
	for i, line := range lines {
		if size += len(line); size > maxShownBytes {
			lines, more = lines[:i], fmt.Sprintf("\n[more: %d are left out; ask again with a later from]", len(lines)-i)
			break
		}
	}
	text := strings.Join(append([]string{head}, lines...), "\n")
	return tool.Result{Text: text + more, Summary: what, Seen: []tool.SeenText{{URL: calendarURL, Text: text}}}
}

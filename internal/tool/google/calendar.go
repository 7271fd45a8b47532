package google

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/tool"
)

const calendarURL = "https://calendar.google.com/"

type calendar struct {
	api     *client
	base    string
	zone    string // from the settings
	ownZone atomic.Value
}

type event struct {
	ID, Status, Summary, Location, Description, Transparency string
	Start, End                                               eventTime
	Attendees                                                []map[string]any
}

type eventArgs struct {
	ID, Start, End, Calendar     string
	Zone                         string `json:"time_zone"`
	Title, Location, Description *string
	Guests                       []string
	Notify                       bool
}

func (c *calendar) tools() []tool.Tool {
	const (
		lane   = "google calendar"
		text   = `{"type":"string"}`
		where  = `"time_zone":` + text + `,"calendar":` + text
		period = `"from":` + text + `,"to":` + text + `,` + where
		notify = `"notify":{"type":"boolean"}`
		fields = `"title":` + text + `,"start":` + text + `,"end":` + text + `,"location":` + text + `,"description":` + text +
			`,"guests":{"type":"array","items":` + text + `},` + notify + `,` + where
	)
	return []tool.Tool{
		define(c.api, lane, definition{name: "calendar_list", properties: period + `,"query":` + text,
			description: "List Google Calendar events; by default the next 7 days. Times are like 2027-03-01T09:30 or 2027-03-01, in the calendar's zone unless time_zone (IANA) is given."}, c.list),
		define(c.api, lane, definition{name: "calendar_free", properties: period + `,"minutes":{"type":"integer"},"hours":` + text,
			description: "Find free time of at least minutes, within each day's hours (default 09:00-17:00)."}, c.free),
		define(c.api, lane, definition{name: "calendar_create", properties: fields, required: `"title","start"`, writes: true,
			description: "Create an event. Dates make it all-day, and end is then its last day. notify emails the guests."}, c.create),
		define(c.api, lane, definition{name: "calendar_update", properties: `"id":` + text + `,` + fields, required: `"id"`, writes: true,
			description: "Change the given fields of an event. A new start keeps its length; guests are added."}, c.update),
		define(c.api, lane, definition{name: "calendar_delete", properties: `"id":` + text + `,"title":` + text + `,` + notify + `,"calendar":` + text, required: `"id","title"`, writes: true,
			description: "Delete an event. title must be its title."}, c.delete),
	}
}

func (c *calendar) events(name string) string {
	return c.base + segment(cmp.Or(name, "primary")) + "/events"
}

// segment keeps text to one step of a path.
func segment(text string) string {
	if strings.Trim(text, ".") == "" {
		return "-"
	}
	return url.PathEscape(text)
}

// location is the zone that the call names, or the settings, or the primary calendar.
func (c *calendar) location(ctx context.Context, name string) (*time.Location, error) {
	own, _ := c.ownZone.Load().(string)
	if name = cmp.Or(name, c.zone, own); name == "" {
		var page eventPage
		if err := c.api.do(ctx, request{method: http.MethodGet, url: c.events(""), query: url.Values{"maxResults": {"1"}}}, &page); err != nil {
			return nil, err
		}
		name = page.TimeZone
		c.ownZone.Store(name)
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, badArgs{fmt.Errorf("%.50q is not a time zone: give time_zone like Europe/Berlin", name)}
	}
	return zone, nil
}

// Google mails guests from outside unless told not to.
func (a eventArgs) query() url.Values {
	if a.Notify {
		return url.Values{"sendUpdates": {"all"}}
	}
	return url.Values{"sendUpdates": {"none"}}
}

// changes are the fields that the call sets on old, which is empty for a new event.
func (a eventArgs) changes(old event, zone *time.Location) (map[string]any, error) {
	fields := map[string]any{}
	for name, value := range map[string]*string{"summary": a.Title, "location": a.Location, "description": a.Description} {
		if value != nil {
			fields[name] = *value
		}
	}
	if patch := old.ID != ""; !patch || a.Start != "" || a.End != "" {
		when, err := old.span(zone).moved(a.Start, a.End, zone)
		if err != nil {
			return nil, err
		}
		fields["start"], fields["end"] = when.start.fields(patch), when.end.fields(patch)
	}
	for _, address := range a.Guests {
		if !strings.Contains(address, "@") {
			return nil, badArgs{fmt.Errorf("the guest %.100q is not an email address", address)}
		}
		if !strings.Contains(" "+strings.ToLower(old.guests())+" ", " "+strings.ToLower(address)+" ") {
			old.Attendees = append(old.Attendees, map[string]any{"email": address})
			fields["attendees"] = old.Attendees
		}
	}
	return fields, nil
}

func (c *calendar) create(ctx context.Context, args eventArgs) (tool.Result, error) {
	zone, err := c.location(ctx, args.Zone)
	if err != nil {
		return tool.Result{}, err
	}
	fields, err := args.changes(event{}, zone)
	if err != nil {
		return tool.Result{}, err
	}
	// With an id of our own, sending twice makes one event.
	id := hex.EncodeToString([]byte(rand.Text()[:13]))
	fields["id"] = id
	var made event
	err = c.api.do(ctx, request{method: http.MethodPost, url: c.events(args.Calendar), query: args.query(), body: fields}, &made)
	if refusal, ok := errors.AsType[*apiError](err); ok && refusal.status == http.StatusConflict {
		made, err = c.get(ctx, args.Calendar, id)
	}
	return changed("created", made, zone), err
}

func (c *calendar) get(ctx context.Context, calendar, id string) (event, error) {
	var e event
	err := c.api.do(ctx, request{method: http.MethodGet, url: c.events(calendar) + "/" + segment(id)}, &e)
	if err == nil && e.Status == "cancelled" {
		err = fmt.Errorf("the event %s was deleted earlier", id)
	}
	return e, err
}

// existing is the event that a call names, and the zone to read and show its times in.
func (c *calendar) existing(ctx context.Context, args eventArgs) (event, *time.Location, error) {
	zone, err := c.location(ctx, args.Zone)
	if err != nil {
		return event{}, nil, err
	}
	old, err := c.get(ctx, args.Calendar, args.ID)
	return old, zone, err
}

func (c *calendar) update(ctx context.Context, args eventArgs) (tool.Result, error) {
	old, zone, err := c.existing(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	fields, err := args.changes(old, zone)
	if err != nil {
		return tool.Result{}, err
	}
	if len(fields) == 0 {
		return tool.Result{}, badArgs{errors.New("the call names nothing to change")}
	}
	var now event
	err = c.api.do(ctx, request{method: http.MethodPatch, url: c.events(args.Calendar) + "/" + segment(args.ID), query: args.query(), body: fields}, &now)
	return changed("updated", now, zone), err
}

// delete takes the title too, so that the person who approves it reads more than an id.
func (c *calendar) delete(ctx context.Context, args eventArgs) (tool.Result, error) {
	old, zone, err := c.existing(ctx, args)
	if err != nil {
		return tool.Result{}, err
	}
	if !strings.EqualFold(strings.TrimSpace(*args.Title), strings.TrimSpace(old.Summary)) {
		return tool.Result{}, badArgs{fmt.Errorf("nothing was deleted: that id belongs to %q", old.Summary)}
	}
	err = c.api.do(ctx, request{method: http.MethodDelete, url: c.events(args.Calendar) + "/" + segment(args.ID), query: args.query()}, nil)
	if refusal, ok := errors.AsType[*apiError](err); ok && refusal.status == http.StatusGone && refusal.retried {
		err = nil // the attempt whose answer was lost did it
	}
	return changed("deleted", old, zone), err
}

func changed(verb string, e event, zone *time.Location) tool.Result {
	line := e.line(zone)
	return tool.Result{Text: fmt.Sprintf("%s the event (%s)\n%s", verb, zone, line), Summary: fmt.Sprintf("%s %.80q", verb, e.Summary),
		Seen: []tool.SeenText{{URL: calendarURL, Text: verb + " the event\n" + line}}}
}

func (e event) span(zone *time.Location) span { return span{e.Start.in(zone), e.End.in(zone)} }

func (e event) guests() string {
	var addresses []string
	for _, guest := range e.Attendees {
		addresses = append(addresses, fmt.Sprint(guest["email"]))
	}
	return strings.Join(addresses, " ")
}

func (e event) declined() bool {
	for _, guest := range e.Attendees {
		if guest["self"] == true && guest["responseStatus"] == "declined" {
			return true
		}
	}
	return false
}

// line quotes the event's text, which anyone who sends an invitation can write.
func (e event) line(zone *time.Location) string {
	line := fmt.Sprintf("%s %.200q id=%s", e.span(zone), e.Summary, e.ID)
	for _, field := range [][2]string{{"location", e.Location}, {"guests", e.guests()}, {"description", e.Description}} {
		if field[1] != "" {
			line += fmt.Sprintf(" %s=%.300q", field[0], field[1])
		}
	}
	if e.declined() {
		line += " declined"
	}
	return line
}

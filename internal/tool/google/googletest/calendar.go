package googletest

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	zoneName = "Europe/Berlin"
	pageSize = 3
)

// AddEvent stores an event, given as the API's JSON.
func (s *Server) AddEvent(event string) {
	var e object
	if err := json.Unmarshal([]byte(event), &e); err != nil {
		panic(err)
	}
	s.locked(func() { s.store(e) })
}

func (s *Server) store(e object) {
	if e["id"] == nil {
		e["id"] = hex.EncodeToString([]byte(rand.Text()[:5]))
	}
	s.events = append(s.events, e)
}

// Events returns those that are not deleted, in the order of their making.
func (s *Server) Events() (events []map[string]any) {
	s.locked(func() { events = s.standing() })
	return events
}

// Mails counts the changes of which guests were told.
func (s *Server) Mails() (n int) {
	s.locked(func() { n = s.mails })
	return n
}

func (s *Server) standing() []object {
	return slices.DeleteFunc(slices.Clone(s.events), func(e object) bool { return e["status"] == "cancelled" })
}

// bound reads an event's start or end, which is a date, or a time with an offset or a zone.
func bound(e object, name string) (t time.Time, isDate, ok bool) {
	fields, _ := e[name].(object)
	date, isDate := fields["date"].(string)
	clock, isTime := fields["dateTime"].(string)
	zone, hasZone := fields["timeZone"].(string)
	if !hasZone {
		zone = zoneName
	}
	location, err := time.LoadLocation(zone)
	switch {
	case err != nil || isDate == isTime:
		return t, isDate, false
	case isDate:
		t, err = time.ParseInLocation(time.DateOnly, date, location)
	default:
		if t, err = time.Parse(time.RFC3339, clock); err != nil && hasZone {
			t, err = time.ParseInLocation("2006-01-02T15:04:05", clock, location)
		}
	}
	return t, isDate, err == nil
}

func wellTimed(e object) bool {
	start, startIsDate, startOK := bound(e, "start")
	end, endIsDate, endOK := bound(e, "end")
	return startOK && endOK && startIsDate == endIsDate && (end.After(start) || !startIsDate && end.Equal(start))
}

// listEvents gives short pages, of which the first is always empty.
func (s *Server) listEvents(r *http.Request, _ object) (int, object) {
	limits := map[string]time.Time{"timeMin": {}, "timeMax": time.Now().AddDate(100, 0, 0)}
	for name := range limits {
		if text := r.FormValue(name); text != "" {
			var err error
			if limits[name], err = time.Parse(time.RFC3339, text); err != nil {
				return refuse(http.StatusBadRequest, "Bad Request")
			}
		}
	}
	if r.FormValue("orderBy") == "startTime" && r.FormValue("singleEvents") != "true" {
		return refuse(http.StatusBadRequest, "The requested ordering is not available for the particular query.")
	}
	at := func(e object, name string) time.Time { t, _, _ := bound(e, name); return t }
	found := slices.DeleteFunc(s.standing(), func(e object) bool {
		return !at(e, "end").After(limits["timeMin"]) || !at(e, "start").Before(limits["timeMax"]) ||
			!strings.Contains(strings.ToLower(fmt.Sprint(e["summary"])), strings.ToLower(r.FormValue("q")))
	})
	if r.FormValue("orderBy") == "startTime" {
		slices.SortStableFunc(found, func(a, b object) int { return at(a, "start").Compare(at(b, "start")) })
	}
	page := object{"timeZone": zoneName, "items": []object{}}
	next := 0
	if offset, err := strconv.Atoi(r.FormValue("pageToken")); err == nil {
		next = min(offset+pageSize, len(found))
		page["items"] = found[min(offset, next):next]
	}
	if next < len(found) {
		page["nextPageToken"] = strconv.Itoa(next)
	}
	return http.StatusOK, page
}

func (s *Server) find(id any) int {
	return slices.IndexFunc(s.events, func(e object) bool { return e["id"] == id })
}

func (s *Server) insertEvent(r *http.Request, e object) (int, object) {
	id, hasID := e["id"].(string)
	switch {
	case hasID && (len(id) < 5 || strings.Trim(id, "abcdefghijklmnopqrstuv0123456789") != ""):
		return refuse(http.StatusBadRequest, "Invalid resource id value.")
	case hasID && s.find(id) >= 0:
		return refuse(http.StatusConflict, "The requested identifier already exists.")
	case !wellTimed(e):
		return refuse(http.StatusBadRequest, "Invalid start or end time.")
	}
	s.store(e)
	s.mail(r, e)
	return http.StatusOK, e
}

func (s *Server) mail(r *http.Request, e object) {
	if e["attendees"] != nil && r.FormValue("sendUpdates") != "none" {
		s.mails++
	}
}

func (s *Server) oneEvent(r *http.Request, patch object) (int, object) {
	at := s.find(r.PathValue("id"))
	if at < 0 {
		return refuse(http.StatusNotFound, "Not Found")
	}
	switch e := s.events[at]; {
	case r.Method == http.MethodGet:
		return http.StatusOK, e
	case r.Method == http.MethodDelete && e["status"] == "cancelled":
		return refuse(http.StatusGone, "Resource has been deleted")
	case r.Method == http.MethodDelete:
		s.events[at] = merge(e, object{"status": "cancelled"})
		s.mail(r, e)
		return http.StatusNoContent, nil
	}
	e := merge(s.events[at], patch)
	if !wellTimed(e) {
		return refuse(http.StatusBadRequest, "Invalid start or end time.")
	}
	s.events[at] = e
	s.mail(r, e)
	return http.StatusOK, e
}

// merge applies a patch: objects merge, null removes, and all else replaces.
func merge(old, patch object) object {
	merged := object{}
	maps.Copy(merged, old)
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, name)
		case object:
			inner, _ := old[name].(object)
			merged[name] = merge(inner, value)
		default:
			merged[name] = value
		}
	}
	return merged
}

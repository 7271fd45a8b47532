package evidence

import (
	"slices"
	"testing"
)

func TestAWriteThatReachesTheGateAfterItsActionIsListedOnce(t *testing.T) {
	save := Request{Method: "POST", URL: "http://site.test/save", Write: true, Fate: Unanswered}
	stopped, answered := save, save
	stopped.Fate = Stopped
	answered.Fate, answered.Status = Sent, 200
	for name, c := range map[string]struct {
		before, logged, after []Request
		want                  []Fate
	}{
		"let through":           {logged: []Request{save}, after: []Request{save}, want: []Fate{Unanswered}},
		"stopped":               {logged: []Request{save}, after: []Request{stopped}, want: []Fate{Stopped}},
		"sent twice":            {logged: []Request{save}, after: []Request{save, save}, want: []Fate{Unanswered, Unanswered}},
		"once before, once not": {before: []Request{save}, logged: []Request{save}, after: []Request{save}, want: []Fate{Unanswered, Unanswered}},
		"after an answered one": {logged: []Request{answered}, after: []Request{save}, want: []Fate{Sent, Unanswered}},
	} {
		var record Record
		id := record.Begin(Action{})
		for _, request := range c.before {
			record.AddWrite(id, Write{Request: request})
		}
		record.End(id, Report{Facts: Facts{Requests: c.logged}})
		for _, request := range c.after {
			record.AddWrite(id, Write{Request: request})
		}
		var got []Fate
		for _, write := range record.Actions()[0].Writes {
			got = append(got, write.Fate)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v", name, got)
		}
	}
}

package google

import (
	"testing"
	"time"
)

// FuzzMoments wants a time that is taken to be the same one once the API has given it back.
func FuzzMoments(f *testing.F) {
	for _, text := range []string{"2027-03-14 02:30", "2027-09-05", "2027-04-03T23:30", "2027-03-01T09:30:15+05:45"} {
		f.Add(text)
	}
	zone, err := time.LoadLocation("America/Santiago") // whose clocks change at midnight
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parseMoment(text, zone)
		if err != nil || m.Year() < 1970 || m.Year() > 9999 { // RFC 3339 has no room for older zones' seconds
			return
		}
		date, _ := m.fields(false)["date"].(string)
		clock, _ := m.fields(false)["dateTime"].(string)
		if back := (eventTime{Date: date, DateTime: clock}).in(zone); back.Unix() != m.Unix() || back.wholeDay != m.wholeDay {
			t.Errorf("%v came back as %v", m, back)
		}
	})
}

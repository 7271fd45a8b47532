package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/fleet/report"
)

func TestTargetsForReloginsAndForP95AgainstAnotherPool(t *testing.T) {
	q := fleettest.Open(t, settings+"\nrelogins_a_week = 1\np95_ratio = 1.5\np95_baseline = 'hosted'", nil, notify.Schemas...)
	expect := func(met bool, pools []string, parts ...string) {
		t.Helper()
		query := today()
		query.From, query.Pools = query.To.AddDate(0, 0, -14), pools
		r, err := report.Of(t.Context(), q, query)
		must(t, err)
		for _, part := range parts {
			if r.Met != met || !strings.Contains(strings.Join(strings.Fields(r.Table()), " "), part) {
				t.Errorf("want met %t and %q in\n%s", met, part, r.Table())
			}
		}
	}
	signInAgain := func() {
		for _, finding := range []fleet.Finding{fleet.SignedIn, fleet.SignedOut, fleet.SignedOut, fleet.SignedIn} {
			_, err := q.RecordProbes(t.Context(), []fleet.Probe{{Slot: "w/1", Pool: "default", Login: "shop", Site: "a.example", Finding: finding}})
			must(t, err)
		}
	}

	play(t, q, audit(""), fleet.Done, "{}", 15)
	expect(true, nil, "times that of hosted - at most 1.5")
	for range 30 { // so many that the whole fleet's own p95 is the baseline's
		play(t, q, audit("hosted"), fleet.Done, "{}", 10)
	}
	signInAgain()
	_, err := q.DB.Exec(`UPDATE fleet_events SET at = at - $1`, (8 * 24 * time.Hour).Milliseconds())
	must(t, err)
	signInAgain()
	expect(true, nil, "times that of hosted 1.5 at most 1.5", "re-logins 2 in a week 1 at most 1")

	play(t, q, audit(""), fleet.Done, "{}", 16)
	signInAgain()
	expect(false, []string{"default", "hosted"}, "times that of hosted 1.6 MISSED - at most 1.5", "in a week 2 MISSED 0 at most 1")

	for text, key := range map[string]string{
		"p95_ratio = 2": "p95_baseline", "p95_ratio = 2\np95_baseline = 'nowhere'": "p95_baseline",
		"p95_baseline = 'default'": "p95_ratio", "relogins_a_week = -1": "relogins_a_week",
	} {
		if _, err := config.Parse(q.Config.Home, []byte("[reports]\n"+text), q.Config.Getenv); err == nil || !strings.Contains(err.Error(), "reports."+key) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

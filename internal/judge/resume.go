package judge

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
)

// WholeJob serves a loop that goes on with a stopped run, all of whose record is its own work.
func (c *Case) WholeJob() *Checker {
	checker := c.Checker()
	checker.since = 0
	c.resumed.Store(true)
	return checker
}

// LastPages gives the addresses that the browser has been at, the latest first, and says of each whether it is safe to load again.
// One that answered a write is not. Nor is one with a query, since some sites write on a GET.
func (j *Judge) LastPages(yield func(address string, safe bool) bool) {
	actions := j.record.Actions()
	written := map[string]bool{}
	for _, action := range actions {
		for _, write := range action.Writes {
			written[write.URL] = true
		}
	}
	for _, action := range slices.Backward(actions) {
		page := action.Page()
		if page != nil && action.Actor != evidence.ByErrand && !yield(page.URL, !written[page.URL] && !strings.Contains(page.URL, "?")) {
			return
		}
	}
}

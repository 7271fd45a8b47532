package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/guard"
)

// Halt is a site on which no task begins until an operator resumes it.
type Halt struct {
	Site   string    `json:"site"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
}

func (h Halt) String() string {
	return fmt.Sprintf("%s is halted: %s. `errand fleet resume %[1]s` goes on", h.Site, h.Reason)
}

func siteOf(hostOrURL string) string {
	if !strings.Contains(hostOrURL, "://") {
		hostOrURL = "https://" + hostOrURL
	}
	return guard.HostOf(columnText(hostOrURL))
}

// Halt stops a site at an operator's word. One that is halted already stays as it is.
func (q *Queue) Halt(ctx context.Context, site string) error {
	return q.HaltFor(ctx, site, "an operator stopped it")
}

// HaltFor stops a site over a security signal.
func (q *Queue) HaltFor(ctx context.Context, site, reason string) error {
	if siteOf(site) == "" {
		return refuse("%.100q is not a host: write it like example.com", site)
	}
	return q.change(ctx, func(c *change) error { return c.halt(Event{Site: siteOf(site), Text: reason}) })
}

func (c *change) halt(e Event) error {
	added, err := collect(c.ctx, c.tx, single[string], `INSERT INTO fleet_halts VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING site`, e.Site, columnText(e.Text), millisOf(c.now))
	if err != nil || len(added) == 0 {
		return err
	}
	e.Kind, e.Text = SiteHalted, Halt{Site: e.Site, Reason: e.Text}.String()
	return c.record(e)
}

// Resume lets a halted site's tasks go on.
func (q *Queue) Resume(ctx context.Context, site string) error {
	return q.change(ctx, func(c *change) error {
		ended, err := collect(ctx, c.tx, single[string], `DELETE FROM fleet_halts WHERE site = $1 RETURNING site`, siteOf(site))
		if err != nil || len(ended) == 0 {
			return cmp.Or(err, fmt.Errorf("a halt of %.100q: %w", site, ErrNotFound))
		}
		return c.record(Event{Kind: SiteResumed, Site: ended[0], Text: ended[0] + " is resumed"})
	})
}

// Halts lists the halted sites.
func (q *Queue) Halts(ctx context.Context) ([]Halt, error) {
	return collect(ctx, q.DB, func(rows *sql.Rows) (h Halt, err error) {
		err = rows.Scan(&h.Site, &h.Reason, millisColumn{&h.Since})
		return h, err
	}, `SELECT site, reason, since FROM fleet_halts ORDER BY site`)
}

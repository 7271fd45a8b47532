package server

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/report"
)

// Acknowledgement covers the failures that a person has seen.
type Acknowledgement struct {
	Until time.Time `json:"until,omitzero" required:"false" doc:"Only those that had ended by then; by default now"`
}

// Acknowledged counts them.
type Acknowledged struct {
	Failures int64 `json:"failures"`
}

func (s *Server) addReports(f Fleet) {
	route(s, "GET /v1/fleet/overview", "List what waits for an operator", onQueue(f, func(ctx context.Context, q *fleet.Queue, _ *struct{}) (*report.Overview, error) {
		return report.OverviewOf(ctx, q)
	}))
	route(s, "GET /v1/fleet/report", "Hold a period against the targets", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *struct {
		Since string   `query:"since" doc:"So long ago, like 24h or 7d, or a date; by default a day before the end"`
		Until string   `query:"until" doc:"By default now"`
		Pools []string `query:"pool" doc:"Pools to set side by side; by default the whole fleet as one"`
	}) (*report.Report, error) {
		query, err := report.Period(in.Since, in.Until, time.Now(), q.Config.Reports.Location)
		if query.Pools = in.Pools; err != nil {
			return nil, err
		}
		return report.Of(ctx, q, query)
	}))
	route(s, "POST /v1/fleet/acknowledge", "Acknowledge failures", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *struct{ Body *Acknowledgement }) (Acknowledged, error) {
		n, err := q.Acknowledge(ctx, cmp.Or(cmp.Or(in.Body, &Acknowledgement{}).Until, time.Now()))
		return Acknowledged{n}, err
	}))
	var metrics report.Metrics
	s.Mount("GET /metrics", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var text string
		q, err := f.Queue()
		if err == nil {
			text, err = metrics.Text(r.Context(), q)
		}
		if err != nil {
			refuse(w, http.StatusServiceUnavailable, err.Error())
			return
		}
		w.Header().Set("Content-Type", report.MetricsType)
		_, _ = io.WriteString(w, text) // the client has gone
	}))
}

package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
)

// readBack loads the pages of the last changes afresh, and adds them to the record. What a script only showed is gone there.
func (c *Case) readBack(ctx context.Context) {
	if c.config.ReadBack == nil {
		return
	}
	for _, address := range readBackAddresses(c.record.Actions(), c.turn, c.task.URL) {
		// A page that can't be loaded again says nothing either way.
		if report := c.config.ReadBack(ctx, address); report.Error == "" && len(report.Sources) > 0 {
			c.record.End(c.record.Begin(evidence.Action{Actor: evidence.ByErrand, ReadOnly: true}), report)
		}
	}
}

// readBackAddresses are the pages to load again: that from which a script last wrote, and the present one if its scripts have altered it.
// One that the run has itself loaded since would tell nothing new.
func readBackAddresses(actions []*evidence.Action, turn int, startURL string) []string {
	var current, written string
	scripted := false
	for _, action := range actions {
		if action.Actor == evidence.ByPage && action.Turn == turn && action.Wrote() && scripted { // a delayed save
			written = current
		}
		if action.Actor != evidence.ByModel || action.Page() == nil {
			continue
		}
		current = action.Page().URL
		switch {
		case loadsDocument(action):
			scripted = false
			if action.Wrote() || current == written {
				written = ""
			}
		case action.Turn != turn:
		case action.Wrote():
			scripted, written = true, current
		case action.Outcome == "changed" && !action.Enters && !action.ReadOnly:
			scripted = true
		}
	}
	addresses := []string{written}
	if scripted && current != written {
		addresses = append(addresses, current)
	}
	return slices.DeleteFunc(addresses, func(page string) bool { return !isSafeToLoad(page, actions, startURL) })
}

// isSafeToLoad is false for a link with a query, which may itself have written, and for a form's answer, which can't be had by GET.
func isSafeToLoad(page string, actions []*evidence.Action, startURL string) bool {
	address, _, _ := strings.Cut(page, "#")
	if !strings.HasPrefix(page, "http") || strings.Contains(address, "?") && page != startURL {
		return false
	}
	answersForm := func(w evidence.Write) bool { return w.Document && w.URL == address && w.Status < 300 }
	return !slices.ContainsFunc(actions, func(a *evidence.Action) bool { return slices.ContainsFunc(a.Writes, answersForm) })
}

func loadsDocument(action *evidence.Action) bool {
	return action.Facts.Kind == evidence.Open || slices.ContainsFunc(action.Facts.Requests, func(r evidence.Request) bool { return r.Document && !r.Failed() })
}

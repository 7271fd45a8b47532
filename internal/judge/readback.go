package judge

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
)

// readBack loads the page of the last change afresh, and adds it to the record. What a script only showed is gone there.
func (c *Case) readBack(ctx context.Context) {
	address := readBackAddress(c.record.Actions(), c.turn, c.task.URL)
	if address == "" || c.config.ReadBack == nil {
		return
	}
	report := c.config.ReadBack(ctx, address)
	if report.Error != "" || len(report.Sources) == 0 {
		return // a page that can't be loaded again says nothing either way
	}
	c.record.End(c.record.Begin(evidence.Action{Actor: evidence.ByErrand, ReadOnly: true}), report)
}

// readBackAddress is the page to load again, or "" if that would tell nothing or might do harm.
func readBackAddress(actions []*evidence.Action, turn int, startURL string) string {
	var page *evidence.Source
	scripted := false // the page as it stands was altered by its own scripts
	for _, action := range actions {
		if action.Actor != evidence.ByModel || action.Page() == nil {
			continue
		}
		page = action.Page()
		switch {
		case loadsDocument(action):
			scripted = false
		case action.Turn == turn && (action.Wrote() || action.Outcome == "changed" && !action.Enters && !action.ReadOnly):
			scripted = true
		}
	}
	if !scripted || !strings.HasPrefix(page.URL, "http") {
		return ""
	}
	address, _, _ := strings.Cut(page.URL, "#")
	// A link with a query may itself have written, and a form's answer can't be had by GET.
	if strings.Contains(address, "?") && page.URL != startURL {
		return ""
	}
	for _, action := range actions {
		answersForm := slices.ContainsFunc(action.Writes, func(w evidence.Write) bool { return w.Document && w.URL == address && w.Status < 300 })
		if answersForm {
			return ""
		}
	}
	return page.URL
}

func loadsDocument(action *evidence.Action) bool {
	return action.Facts.Kind == evidence.Open || slices.ContainsFunc(action.Facts.Requests, func(r evidence.Request) bool { return r.Document && !r.Failed() })
}

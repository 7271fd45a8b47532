package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
)

const readBackTime = 20 * time.Second

// readBack loads a page in a tab of its own, from which no write leaves.
func (j *Job) readBack(ctx context.Context, address string) evidence.Report {
	ctx, cancel := context.WithTimeout(ctx, readBackTime)
	defer cancel()
	var incomplete atomic.Bool
	options := j.sessionOptions(j.Guard)
	options.Open, options.Strict, options.ReadOnly = nil, true, true
	options.Write = func(_ context.Context, write *guard.Request) error {
		if !write.Analytics && write.Method != guard.MethodSocket {
			incomplete.Store(true)
		}
		return errors.New("a read-back sends nothing")
	}
	session := j.extraSession(options)
	defer session.Close()
	result := session.Navigate(ctx, address)
	// A page that loads its data by POST would seem to have lost the change.
	if result.Err != nil || result.Page == nil || incomplete.Load() {
		return evidence.Report{Error: "the page could not be loaded again"}
	}
	page := result.Page
	report := evidence.Report{Sources: []*evidence.Source{{URL: page.URL, Text: page.Prose + "\n" + page.Ticks, InBrowser: true}}}
	// In the page's text a field's value looks like any other word, and the judge weighs the two differently.
	session.Study(ctx, func(view browser.Look, _ func(*snapshot.Node) (string, error)) error {
		for _, line := range view.Page.Lines {
			if line.IsField() && line.Value() != "" && !line.Node.IsSecret() {
				report.Facts.Form = append(report.Facts.Form, evidence.Field{Name: line.Name, Value: j.Session.Mask(line.Value())})
			}
		}
		return nil
	})
	return report
}

package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/document"
)

// listTab follows a list by its button or by scrolling. That needs no approval, because the tab is read-only whatever the job may do.
type listTab struct {
	job     *Job
	session *browser.Session
}

func (r *renderer) openList(ctx context.Context, address string) (read.ListTab, read.Response, error) {
	options := r.job.sessionOptions(r.guard)
	readOnly := browserRules(guard.New(r.guard.Rules().ReadOnly(), guard.Options{OpenPrivate: true}), r.job.secrets)
	jobsWrite := options.Write
	options.Open, options.Act = nil, nil
	options.Strict, options.ReadOnly = readOnly.Strict, readOnly.ReadOnly
	options.Write = func(ctx context.Context, write *guard.Request) error {
		if err := readOnly.Write(ctx, write); err != nil || jobsWrite == nil {
			return err
		}
		return jobsWrite(ctx, write)
	}
	tab := &listTab{r.job, r.job.extraSession(options)}
	response, err := r.job.render(ctx, tab.session, address)
	if err != nil {
		tab.Close()
		return nil, response, err
	}
	return tab, response, nil
}

func (t *listTab) Close() { t.session.Close() }

func (t *listTab) Advance(ctx context.Context, button string) (read.Response, error) {
	var result *browser.Result
	if button == "" {
		result = t.session.Scroll(ctx, "", "bottom", 0)
	} else if ref := t.refOf(ctx, button); ref != "" {
		result = t.session.Click(ctx, ref, browser.Click{})
	} else {
		return read.Response{}, fmt.Errorf("the list goes on behind the button %q, which the browser doesn't show", button)
	}
	if result.Err != nil && result.Stopped == nil {
		return read.Response{}, fmt.Errorf("%s failed: %w", result.Action, result.Err)
	}
	response, err := t.job.responseOf(t.session.CurrentSource(ctx))
	if err == nil && result.Stopped != nil {
		request := result.Stopped.Request
		err = fmt.Errorf("the page asks for more with %s %s, which could alter something; if it only reads, list it under writes.reads in config.toml",
			request.Method, request.URL)
	}
	return response, err
}

// refOf finds the last control that has a label as its name or its text.
func (t *listTab) refOf(ctx context.Context, label string) (ref string) {
	t.session.Study(ctx, func(view browser.Look, _ func(*snapshot.Node) (string, error)) error {
		for _, line := range slices.Backward(view.Page.Lines) {
			if line.Ref != "" && (document.Squeeze(line.Name) == label || document.Squeeze(line.Node.Text()) == label) {
				ref = line.Ref
				break
			}
		}
		return nil
	})
	return ref
}

package engine

import (
	"context"
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/read"
)

// renderer reads pages in tabs of their own, which leaves the agent's tabs as they are.
type renderer struct {
	job   *Job
	guard *guard.Guard
	// mu keeps to one page at a time: several at once would each take as long as all.
	mu sync.Mutex
}

func (r *renderer) Render(ctx context.Context, address string) (read.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	options := r.job.sessionOptions(r.guard)
	options.Open = nil // whoever chose the address has been asked
	session := r.job.extraSession(options)
	defer session.Close()
	return r.job.render(ctx, session, address)
}

func (j *Job) render(ctx context.Context, session *browser.Session, address string) (read.Response, error) {
	return j.responseOf(session.Source(ctx, address))
}

func (j *Job) responseOf(source *browser.Source, result *browser.Result) (read.Response, error) {
	switch {
	case result.Wall != "" || guard.NeedsPerson(result.Err) != "":
		return read.Response{}, wallError(result.Detail)
	case result.Err != nil:
		return read.Response{}, result.Err
	}
	if result.Page != nil && result.Page.SignedIn {
		j.Guard.SignedIn(source.URL)
	}
	if utf8.Valid(source.Data) {
		source.Data = []byte(j.Mask(string(source.Data)))
	}
	return read.Response{URL: j.Mask(source.URL), Status: source.Status, ContentType: source.MediaType, Body: source.Data}, nil
}

type wallError string

func (e wallError) Error() string { return string(e) }

func (e wallError) Is(kind error) bool { return errors.Is(kind, read.ErrWall) }

type renderFunc func(context.Context, string) (read.Response, error)

func (f renderFunc) Render(ctx context.Context, address string) (read.Response, error) {
	return f(ctx, address)
}

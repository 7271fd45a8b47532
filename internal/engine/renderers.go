package engine

import (
	"context"
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/secret"
)

// AddBrowserRung lets the readers share one headless browser, each under its own guard.
// Nothing starts before a page needs it. The function returned ends it.
func AddBrowserRung(cfg *config.Config, readers ...*read.Reader) (closeBrowser func()) {
	launch := BrowserOptions(cfg, "fetch")
	launch.Headless = true
	b := browser.New(launch)
	for _, reader := range readers {
		options := SessionOptions(cfg, nil)
		options.Visit = func(ctx context.Context, url string) error { return reader.Guard.Resolve(ctx, url) }
		reader.Browser = &renderer{browser: b, options: options}
	}
	return func() { b.Close() }
}

// renderer reads pages in tabs of their own, which leaves the agent's tabs as they are.
type renderer struct {
	browser *browser.Browser
	options browser.SessionOptions
	// mu keeps to one page at a time: several at once would each take as long as all.
	mu sync.Mutex
}

func (r *renderer) Render(ctx context.Context, url string) (read.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	session := r.browser.NewSession(r.options)
	defer session.Close()
	return render(ctx, session, r.options.Secrets, url)
}

func render(ctx context.Context, session *browser.Session, secrets *secret.Vault, url string) (read.Response, error) {
	source, result := session.Source(ctx, url)
	switch {
	case result.Wall != "" || guard.NeedsPerson(result.Err) != "":
		return read.Response{}, wallError(result.Detail)
	case result.Err != nil:
		return read.Response{}, result.Err
	}
	if source.URL = secrets.Mask(source.URL); utf8.Valid(source.Data) {
		source.Data = []byte(secrets.Mask(string(source.Data)))
	}
	return read.Response{URL: source.URL, Status: source.Status, ContentType: source.MediaType, Body: source.Data}, nil
}

type wallError string

func (e wallError) Error() string { return string(e) }

func (e wallError) Is(kind error) bool { return errors.Is(kind, read.ErrWall) }

type renderFunc func(context.Context, string) (read.Response, error)

func (f renderFunc) Render(ctx context.Context, url string) (read.Response, error) {
	return f(ctx, url)
}

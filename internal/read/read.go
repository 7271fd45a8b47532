// Package read turns a URL, a file or standard input into a Document, with a browser only when it must.
package read

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/read/youtube"
)

// Document is a source's main content, and what it says about itself.
type Document = document.Document

// Block is one heading, paragraph, list item, table or piece of code.
type Block = document.Block

// The rungs that can serve a Document.
const (
	RungFile    = "file"
	RungStdin   = "stdin"
	RungHTTP    = "http"
	RungBrowser = "browser"
)

// Limits that hold unless a Reader sets its own.
const (
	DefaultMaxBytes = 64 << 20
	DefaultTimeout  = 60 * time.Second
	maxRedirects    = 10
)

// Reader reads sources. The zero value works, and it is safe for concurrent use.
type Reader struct {
	// Guard judges every address and file. Set it whenever a model chooses the source.
	Guard *guard.Guard
	// Mask, if set, hides secrets in an address that the guard takes for a write.
	Mask func(string) string
	// Browser renders pages that are empty without their scripts. It may be nil.
	Browser Renderer
	// OpenList opens a page in the browser, to follow its list. It applies the address guard itself, and may be nil.
	OpenList func(ctx context.Context, url string) (ListTab, Response, error)
	// Vision gives the model that reads pictures and scanned pages. It is called only for those, and may be nil.
	Vision func(context.Context) (llm.Model, error)
	// AlwaysBrowser skips plain HTTP, as when reading logged in.
	AlwaysBrowser bool
	// PreferBrowser tries the browser first, as one that may be signed in, and plain HTTP for what that can't give.
	PreferBrowser bool
	// Stdin is what the source "-" reads. If nil, that source is refused.
	Stdin io.Reader
	// MaxBytes limits a source, before and after decompression.
	MaxBytes int64
	// Timeout limits one Read.
	Timeout time.Duration
	// CacheDir keeps the compiled PDF engine between runs. If empty, it is compiled in each process.
	CacheDir string
	// YouTubeOrigin stands in for https://www.youtube.com, for a mirror or a test.
	YouTubeOrigin string
	// Face words the advice in messages.
	Face advice.Face

	transport     http.RoundTripper
	transportOnce sync.Once
}

// Options adjust one Read.
type Options struct {
	// WholePage keeps menus, sidebars and footers too.
	WholePage bool
	// Language is the wanted language of a transcript or page, such as "de" or "pt-BR".
	Language string
	// BaseURL is the address that a file or standard input was saved from, for its relative links.
	BaseURL string
	// Encoding is that of a text that is not Unicode. It beats what the server or the text itself says.
	Encoding string
	// MaxPictures replaces DefaultMaxPictures. If it is negative, no picture is sent to a model.
	MaxPictures int

	spent *spent
}

// spent counts what one source has used of the limits that hold for it together with its attachments.
type spent struct{ pictures, attachments int }

type untimedKey struct{}

// withoutTimeLimit gives the context that Read was called with. A model that reads pictures has time limits of its own.
func withoutTimeLimit(ctx context.Context) context.Context {
	if untimed, found := ctx.Value(untimedKey{}).(context.Context); found {
		return untimed
	}
	return ctx
}

// Renderer is the browser rung.
type Renderer interface {
	// Render opens url, waits for the page to settle and returns it. It applies the address guard itself.
	Render(ctx context.Context, url string) (Response, error)
}

// Response is a source's bytes. From a Renderer, a page's Body is its serialised DOM,
// with the ContentType "text/html; charset=utf-8"; anything else, such as a PDF, comes as the server sent it.
type Response struct {
	URL         string
	Status      int
	ContentType string
	Body        []byte
}

// Read reads a URL (https is assumed), a path, a file: URL, or "-" for standard input.
// Its errors include *guard.Refusal and *StatusError.
func (r *Reader) Read(ctx context.Context, source string, opts Options) (*Document, error) {
	timeout := r.Timeout
	if timeout <= 0 {
		timeout = DefaultTimeout
	}
	tooSlow := fmt.Errorf("gave up on %s after %s; %s: %w", displayName(source), timeout, r.Face.Say(advice.RaiseTimeout), context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, untimedKey{}, ctx), timeout, tooSlow)
	defer cancel()

	doc, err := r.read(ctx, source, opts)
	if err != nil {
		if errors.Is(context.Cause(ctx), tooSlow) {
			return nil, tooSlow
		}
		return nil, err
	}
	doc.SetPaths()
	return doc, nil
}

// Parse reads what a browser already holds, such as the page that a person is signed in to.
func (r *Reader) Parse(ctx context.Context, response Response) (*Document, error) {
	doc, err := r.parse(ctx, response, RungBrowser, Options{})
	if err == nil {
		doc.SetPaths()
	}
	return doc, err
}

func (r *Reader) read(ctx context.Context, source string, opts Options) (*Document, error) {
	if source == "-" {
		return r.readStdin(ctx, opts)
	}
	path, address, err := locate(source)
	if err != nil {
		return nil, err
	}
	if path != "" {
		return r.readFile(ctx, path, opts)
	}
	if err := r.Guard.CheckURL(address.String()); err != nil {
		return nil, err
	}
	if id, ok := youtube.VideoID(address); ok {
		return r.readVideo(ctx, id, opts)
	}
	return r.readWeb(ctx, address, opts)
}

// Address gives the URL that Read takes a source for, or the source itself if it is none.
func Address(source string) string {
	if _, address, err := locate(source); err == nil && address != nil {
		return address.String()
	}
	return source
}

func (r *Reader) maxBytes() int64 {
	if r.MaxBytes > 0 {
		return r.MaxBytes
	}
	return DefaultMaxBytes
}

package engine

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/youtube"
)

// Reading says how a job reads its sources.
type Reading struct {
	read.Options
	MaxBytes int64
	Timeout  time.Duration
	// AlwaysBrowser skips plain HTTP, as when reading signed in.
	AlwaysBrowser bool
	// Stdin is what the source "-" reads.
	Stdin io.Reader
	// Typed says that the person has just typed the source, so that it may redirect to a private address.
	Typed bool
	// Held, if set, is the source as the person's browser already has it, which is read in place of its address.
	Held *HeldPage
	// OnRead is shown the source before a model is.
	OnRead func(*read.Document)
}

// HeldPage is a page in the person's own browser. The first of Selection, File and HTML that is not empty is what is read.
type HeldPage struct {
	Title     string
	Selection string
	File      []byte
	HTML      string
}

// SourceError means that the source could not be read, so that no model was asked.
type SourceError struct{ Err error }

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

// Fetch reads a URL or a file. It needs a model only for pictures, and starts a browser only for a page that needs one.
func Fetch(ctx context.Context, cfg *config.Config, source string, request Request) (*read.Document, error) {
	j, err := newReadingJob(cfg, "fetch", source, request)
	if err != nil {
		return nil, err
	}
	status := job.Failed
	defer func() { j.Close(string(status)) }()
	doc, err := j.readSource(ctx, source)
	if err == nil {
		status = job.Done
	}
	return doc, err
}

// Answered is the answer to a question, and the path of its trace.
type Answered struct {
	*ask.Answer
	Trace string `json:"trace"`
}

// Ask answers a question from a source or, with none, from a search of the web.
// The engine fills in the question's document, model, reader and events.
func Ask(ctx context.Context, cfg *config.Config, source string, question ask.Question, request Request) (*Answered, error) {
	j, err := newReadingJob(cfg, "ask", question.Text, request)
	if err != nil {
		return nil, err
	}
	status := string(job.Failed)
	defer func() { j.Close(status) }()
	if source != "" {
		if question.Document, err = j.readSource(ctx, source); err != nil {
			return nil, err
		}
	}
	if err := j.begin(); err != nil {
		return nil, err
	}
	if err := j.addSources(ctx, &question); err != nil {
		return nil, err
	}
	j.Guard.Told(question.Text)
	j.Guard.Saw(earlierTurn, question.Earlier)
	question.Web, question.Model, question.OnEvent = j.reader(j.Guard), j.Model, j.emit
	answer, err := ask.Ask(ctx, cfg, question)
	if err != nil {
		return nil, err
	}
	status = StatusOf(&answer.Result)
	return &Answered{answer, j.Trace.Path()}, nil
}

// Extracted is the data that was taken from a source, and the path of its trace.
type Extracted struct {
	*extract.Result
	Trace string `json:"trace"`
}

// Extract turns a source into data that fits a schema. The engine fills in the work's document, model, reader and events.
func Extract(ctx context.Context, cfg *config.Config, source string, work extract.Job, request Request) (*Extracted, error) {
	j, err := newReadingJob(cfg, "extract", source, request)
	if err != nil {
		return nil, err
	}
	status := job.Failed
	defer func() { j.Close(string(status)) }()
	model, err := j.openModel(ctx, models.Fast) // first, since a source may be slow to read
	if err != nil {
		return nil, err
	}
	if work.Document, err = j.readSource(ctx, source); err != nil {
		return nil, err
	}
	if err := j.begin(); err != nil {
		return nil, err
	}
	j.nameSavedSeries(work.Document)
	work.Model, work.Next, work.Options, work.OnEvent = j.Trace.Wrap(model), j.reader(j.Guard), request.Reading.Options, j.emit
	result, err := extract.Run(ctx, work)
	if err != nil {
		return nil, err
	}
	status = result.Status
	return &Extracted{result, j.Trace.Path()}, nil
}

// nameSavedSeries lets pages that were saved as files go on in their own folder. No model chooses an address there.
func (j *Job) nameSavedSeries(doc *read.Document) {
	first, isFile := guard.FilePath(doc.URL)
	next, nextIsFile := guard.FilePath(doc.Next)
	if isFile && nextIsFile && filepath.Dir(first) == filepath.Dir(next) && filepath.Ext(first) == filepath.Ext(next) {
		j.Guard.Name(filepath.Dir(first))
	}
}

// newReadingJob is newJob for one that only reads, and so never shows a window.
func newReadingJob(cfg *config.Config, command, title string, request Request) (*Job, error) {
	hidden := *cfg
	hidden.Browser.Headless = true
	j, err := newJob(&hidden, command, title, request)
	if err == nil {
		j.openSession(llm.Info{})
	}
	return j, err
}

// reader reads under one of the job's guards, in tabs of its own where a page needs a browser.
func (j *Job) reader(g *guard.Guard) *read.Reader {
	settings := j.request.Reading
	tabs := &renderer{job: j, guard: g}
	return &read.Reader{
		Guard: g, Mask: j.Mask, Browser: tabs, OpenList: tabs.openList, Vision: j.visionModel, AlwaysBrowser: settings.AlwaysBrowser,
		PreferBrowser: j.cfg.Browser.Extension, // where the person is signed in
		MaxBytes:      settings.MaxBytes, Timeout: settings.Timeout, CacheDir: j.cfg.Home.Path("cache"),
		YouTubeOrigin: strings.TrimSuffix(j.cfg.Getenv("ERRAND_YOUTUBE_URL"), "/"), Face: j.cfg.Face,
	}
}

// readSource reads what the person has named. Its host is open to the job from then on.
func (j *Job) readSource(ctx context.Context, source string) (doc *read.Document, err error) {
	settings, g := j.request.Reading, j.Guard
	if source != "-" {
		j.Guard.Name(source)
	}
	if settings.Typed {
		options := j.guarding
		options.OpenPrivate = true
		g = guard.New(j.Guard.Rules(), options)
	}
	reader := j.reader(g)
	reader.Stdin = settings.Stdin
	if settings.Held != nil {
		doc, err = j.readHeld(ctx, reader, source, settings.Held)
	} else {
		doc, err = reader.Read(ctx, source, settings.Options)
	}
	if err != nil {
		return nil, &SourceError{err}
	}
	if settings.OnRead != nil {
		settings.OnRead(doc)
	}
	return doc, nil
}

// readHeld reads a page as the person has it, and touches none of their tabs.
func (j *Job) readHeld(ctx context.Context, reader *read.Reader, address string, page *HeldPage) (*read.Document, error) {
	if err := j.Guard.Rules().CheckHost(address); err != nil {
		return nil, err
	}
	j.Guard.SignedIn(address)
	response := read.Response{URL: j.Mask(address), ContentType: "text/html; charset=utf-8", Body: []byte(j.Mask(page.HTML))}
	switch {
	case strings.TrimSpace(page.Selection) != "":
		response.ContentType, response.Body = "text/plain; charset=utf-8", []byte(j.Mask(page.Selection))
	case len(page.File) > 0:
		response.ContentType, response.Body = "", page.File
	case page.HTML == "":
		return reader.Read(ctx, address, read.Options{})
	case isVideo(address):
		doc, err := reader.Read(ctx, address, read.Options{})
		if err == nil || ctx.Err() != nil {
			return doc, err
		}
		j.warn(err.Error() + "; answering from the page, so open its transcript there")
	}
	doc, err := reader.Parse(ctx, response)
	if err == nil {
		doc.Title = cmp.Or(doc.Title, j.Mask(page.Title))
	}
	return doc, err
}

func isVideo(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	_, is := youtube.VideoID(u)
	return is
}

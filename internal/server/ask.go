package server

import (
	"context"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/youtube"
)

// ask answers from the page as the person has it. It touches none of their tabs.
func (t *turn) ask(ctx context.Context) (Event, error) {
	t.cfg.Browser.Extension = false // a page that the model follows is rendered elsewhere
	sources, err := engine.OpenSources(t.cfg, t.Page.URL, engine.Options{Named: []string{t.Text}})
	if err != nil {
		return Event{}, err
	}
	defer sources.Close()
	doc, err := t.document(ctx, sources)
	if err != nil {
		return Event{}, err
	}
	record, err := engine.StartTrace(t.cfg, "ask", t.Text)
	if err != nil {
		return Event{}, err
	}
	t.began(record)
	for _, note := range doc.Notes {
		t.notice(note)
	}
	answer, err := ask.Ask(ctx, t.cfg, ask.Question{
		Text: t.Text, Earlier: t.earlier(), Document: doc, Web: sources.Guarded, OnEvent: t.onEvent,
		Model: engine.Models(t.cfg, "", record),
	})
	end, status := Event{}, string(job.Failed)
	if err == nil {
		end, status = Event{Result: &answer.Result, Citations: answer.Citations}, engine.StatusOf(&answer.Result)
	}
	if err := record.Close(status); err != nil {
		t.notice("the trace is incomplete: " + err.Error())
	}
	return end, err
}

func (t *turn) document(ctx context.Context, sources *engine.Sources) (*read.Document, error) {
	page := t.Page
	response := read.Response{URL: t.mask(page.URL), ContentType: "text/html; charset=utf-8", Body: []byte(t.mask(page.HTML))}
	switch {
	case strings.TrimSpace(page.Selection) != "":
		response.ContentType, response.Body = "text/plain; charset=utf-8", []byte(t.mask(page.Selection))
	case len(page.File) > 0:
		response.ContentType, response.Body = "", page.File
	case page.HTML == "":
		return sources.Read(ctx)
	case isVideo(page.URL):
		doc, err := sources.Read(ctx)
		if err == nil || ctx.Err() != nil {
			return doc, err
		}
		t.notice(err.Error() + "; answering from the page, so open its transcript there")
	}
	doc, err := sources.Guarded.Parse(ctx, response)
	if err == nil && doc.Title == "" {
		doc.Title = t.mask(page.Title)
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

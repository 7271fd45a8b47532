package browser

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/evidence"
)

// Source is a page as it stands once its scripts have run, or the file that its address gave.
type Source struct {
	URL       string
	Status    int
	MediaType string // empty for a file, whose type is not known
	Data      []byte
}

// Source opens an address and gives what is there. A wall is an error, and the result names it.
func (s *Session) Source(ctx context.Context, address string) (*Source, *Result) {
	if s.browser.options.Extension == nil {
		return s.openSource(ctx, address)
	}
	// Chrome takes a tab from the extension as it goes to a PDF, so the tab's number is needed beforehand.
	if listed := s.Tabs(ctx); listed.Err != nil {
		return nil, listed
	}
	tabID := s.TabID()
	source, result := s.openSource(ctx, address)
	// The loss may also come just after the navigation has ended.
	inViewer := result.Err == nil && (source.URL == "about:blank" || source.MediaType == "application/pdf")
	if result.Wall != "" || result.Err == nil && !inViewer {
		return source, result
	}
	var pdf struct {
		URL  string
		File []byte
	}
	salvage := func() error {
		return s.instance.conn.Send("", "Relay.salvage", cdp.Params{"tabId": tabID, "loaded": inViewer}).Wait(ctx, &pdf)
	}
	if s.manage(ctx, salvage) != nil {
		result.Err = cmp.Or(result.Err, errors.New("the browser keeps the file in its viewer"))
		return nil, result
	}
	return &Source{URL: pdf.URL, Status: 200, MediaType: "application/pdf", Data: pdf.File}, &Result{Outcome: Navigated, Page: &PageState{URL: pdf.URL, SignedIn: true}}
}

func (s *Session) openSource(ctx context.Context, address string) (*Source, *Result) {
	opened := s.Navigate(ctx, address)
	source := &Source{URL: address, Status: 200}
	if opened.Err != nil {
		return nil, opened
	}
	if len(opened.Downloads) > 0 {
		if source.Data, opened.Err = os.ReadFile(opened.Downloads[0]); opened.Err == nil {
			opened.Err = os.Remove(opened.Downloads[0])
		}
		return source, opened
	}
	if opened.Outcome != Navigated {
		opened.Err = errors.New("the server sent no page")
		return nil, opened
	}
	return s.CurrentSource(ctx)
}

// CurrentSource gives the page that is open, as it now stands.
func (s *Session) CurrentSource(ctx context.Context) (*Source, *Result) {
	source := &Source{Status: 200}
	return source, s.run(ctx, evidence.Look, "read the page", func(a *action) (err error) {
		var response request
		a.tab.locked(func() {
			if source.URL = a.tab.main.url; a.tab.main.response != nil {
				response = *a.tab.main.response
				source.Status = response.status
			}
		})
		if response.mime != "" && !strings.Contains(response.mime, "html") {
			source.MediaType = response.mime
			source.Data, err = response.responseBody(ctx)
			return err
		}
		top, err := a.tab.holdFrame(ctx, a.tab.main.id)
		var html string
		if err == nil {
			err = top.do(ctx, &html, "serialize")
		}
		source.MediaType, source.Data = "text/html; charset=utf-8", []byte(html)
		return err
	})
}

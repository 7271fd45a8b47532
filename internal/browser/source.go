package browser

import (
	"bytes"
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
			if response.mime == "application/pdf" && !bytes.Contains(source.Data, []byte("%PDF-")) {
				source.Data, err = a.tab.viewedFile(ctx)
			}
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

// fetchOwnAddress gives the file at a page's address in Base64, from the cache if that has it.
const fetchOwnAddress = `(async () => {
	const response = await fetch(location.href, {cache: 'force-cache'});
	if (!response.ok) throw new Error('the server answered HTTP ' + response.status);
	const reader = new FileReader();
	reader.readAsDataURL((await response.blob()).slice());
	await new Promise((read) => (reader.onloadend = read));
	return reader.result.split(',')[1];
})()`

// viewedFile gives the PDF that a tab shows. The browser's viewer takes the response, and leaves a page of its own as the body.
func (t *tab) viewedFile(ctx context.Context) (file []byte, err error) {
	var reply evaluation
	params := cdp.Params{"expression": fetchOwnAddress, "awaitPromise": true, "returnByValue": true}
	if err := t.root.call(ctx, "Runtime.evaluate", params, &reply); err != nil {
		return nil, err
	}
	err = reply.decode(&file)
	return file, err
}

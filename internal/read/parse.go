package read

import (
	"cmp"
	"context"
	"fmt"

	"github.com/errand/errand/internal/read/webpage"
)

func (r *Reader) parse(ctx context.Context, response Response, rung string, opts Options) (*Document, error) {
	text, _ := decode(response.Body, response.ContentType, true)
	page, err := webpage.Parse(text, cmp.Or(opts.BaseURL, response.URL))
	if err != nil {
		return nil, err
	}
	if rung == RungHTTP && r.Browser != nil && page.NeedsScripts() {
		return r.render(ctx, response.URL, opts)
	}
	doc := page.Document(opts.WholePage)
	doc.URL, doc.Rung = response.URL, rung
	return doc, nil
}

func isWall(response Response) bool {
	text, _ := decode(response.Body, response.ContentType, true)
	page, err := webpage.Parse(text, "")
	return err == nil && page.IsWall()
}

func unreadable(name, contentType string) error {
	return fmt.Errorf("%s is %s, which errand cannot read: it reads HTML, PDF, text, JSON, CSV and feeds", name, contentType)
}

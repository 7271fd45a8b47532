package kit

import (
	"context"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/read"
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

package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/read"
)

// sourceFlags are what fetch, ask and extract share: how to read the source, and where else errand may go.
type sourceFlags struct {
	options      read.Options
	allow, only  []string
	maxBytes     int64
	timeout      time.Duration
	render       bool
	browser      browserFlags
	closeBrowser func()
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.options.WholePage, "whole-page", false, "keep menus, sidebars and footers too")
	flags.StringVar(&f.options.Language, "language", "", "the language of a transcript or page, such as de or pt-BR")
	flags.StringVar(&f.options.BaseURL, "base-url", "", "the `URL` that a file or standard input was saved from, for its links")
	flags.Int64Var(&f.maxBytes, "max-bytes", read.DefaultMaxBytes, "refuse a larger source, also after decompression")
	flags.DurationVar(&f.timeout, "timeout", read.DefaultTimeout, "give up on a source after this long")
	flags.StringSliceVar(&f.allow, "allow", nil, "let a private `HOST` or a local file be read too (repeatable)")
	flags.StringSliceVar(&f.only, "only", nil, "go nowhere but `HOST` (repeatable)")
	flags.BoolVar(&f.render, "render", false, "open web pages in the browser even if they seem whole without it")
	// Scripts give --yes to every command. Reading asks for no approval, and it opens no private address.
	flags.BoolP("yes", "y", false, "")
	_ = flags.MarkHidden("yes")
	f.browser.register(cmd.Flags())
}

// close ends the browser, if a page needed one.
func (f *sourceFlags) close() {
	if f.closeBrowser != nil {
		f.closeBrowser()
	}
}

// readers returns one reader for the source that the person names, and one for addresses that a model or a page chooses.
// Call f.close when done with them.
func (a *app) readers(cfg *config.Config, f *sourceFlags) (own, guarded *read.Reader, err error) {
	rules, err := cfg.Rules(f.allow, f.only)
	if err != nil {
		return nil, nil, err
	}
	if f.maxBytes < 0 || f.maxBytes > 1<<40 || f.timeout < 0 {
		return nil, nil, errors.New("--max-bytes and --timeout cannot be negative, nor --max-bytes over a terabyte")
	}
	if base, err := url.Parse(f.options.BaseURL); f.options.BaseURL != "" && (err != nil || base.Host == "") {
		return nil, nil, fmt.Errorf("--base-url is %q; it must be a whole URL, such as https://example.com/page", f.options.BaseURL)
	}
	if f.browser.set != nil {
		if err := f.browser.apply(cfg); err != nil {
			return nil, nil, err
		}
	}
	own, guarded = a.newReader(), a.newReader()
	f.closeBrowser = engine.AddBrowserRung(cfg, own, guarded)
	// Only the flags ask to read logged in: a profile in config.toml should not make every fetch start a browser.
	always := f.render || f.browser.settings.Profile != "" || f.browser.settings.CDP != "" || f.browser.settings.Extension
	own.AlwaysBrowser, guarded.AlwaysBrowser = always, always
	own.MaxBytes, guarded.MaxBytes = f.maxBytes, f.maxBytes
	own.Timeout, guarded.Timeout = f.timeout, f.timeout
	guarded.Stdin = nil
	guarded.Guard = engine.NewGuard(rules)
	if len(rules.Only)+len(rules.Deny) > 0 {
		own.Guard = guarded.Guard
	}
	return own, guarded, nil
}

// readSource reads what the person named, and returns the reader for all else, which may go to the same host.
func (a *app) readSource(ctx context.Context, cfg *config.Config, f *sourceFlags, source string) (*read.Document, *read.Reader, error) {
	own, guarded, err := a.readers(cfg, f)
	if err != nil {
		return nil, nil, err
	}
	if source != "-" {
		guarded.Guard.Allow(source)
	}
	doc, err := own.Read(ctx, source, f.options)
	if err != nil {
		return nil, nil, readExit(err)
	}
	return doc, guarded, nil
}

// wholePageHint is for when a model found nothing in what may have been only a part of the page.
func (f *sourceFlags) wholePageHint(p *printer, doc *read.Document) {
	if doc != nil && doc.Kind == "html" && !f.options.WholePage {
		p.warn("only the main content was read; --whole-page adds menus, sidebars, footers and comments")
	}
}

// newReader reads what the person names. Give it a Guard before a model chooses its sources.
func (a *app) newReader() *read.Reader {
	reader := &read.Reader{Stdin: a.In, YouTubeOrigin: strings.TrimSuffix(os.Getenv("ERRAND_YOUTUBE_URL"), "/")}
	if home, err := config.FindHome(os.Getenv); err == nil {
		reader.CacheDir = home.Path("cache")
	}
	return reader
}

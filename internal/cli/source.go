package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/textutil"
)

// sourceFlags are what fetch, ask and extract share: how to read the source, and where else errand may go.
type sourceFlags struct {
	options     read.Options
	allow, only []string
	maxBytes    int64
	timeout     time.Duration
	render      bool
	browser     browserFlags
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.options.WholePage, "whole-page", false, "keep menus, sidebars and footers too")
	flags.StringVar(&f.options.Language, "language", "", "ask for a transcript or page in the language `CODE`, such as de or pt-BR")
	flags.StringVar(&f.options.BaseURL, "base-url", "", "the `URL` that a file or standard input was saved from, for its links")
	flags.StringVar(&f.options.Encoding, "encoding", "", "read text that is not Unicode in the encoding `NAME`, such as windows-1250")
	flags.IntVar(&f.options.MaxPictures, "max-pictures", read.DefaultMaxPictures, "send at most `N` pictures and scanned pages to a model; 0 sends none")
	flags.Int64Var(&f.maxBytes, "max-bytes", read.DefaultMaxBytes, "refuse a source of more than `N` bytes, before or after decompression")
	flags.DurationVar(&f.timeout, "timeout", read.DefaultTimeout, "give up on a source after `TIME`")
	flags.StringSliceVar(&f.allow, "allow", nil, "also allow reading from the private `HOST`, or from a local path (repeatable)")
	flags.StringSliceVar(&f.only, "only", nil, "visit only `HOST` (repeatable)")
	flags.BoolVar(&f.render, "render", false, "always load web pages in the browser, so that their scripts run")
	// Scripts give --yes to every command. Reading asks for no approval, and it opens no private address.
	flags.BoolP("yes", "y", false, "")
	_ = flags.MarkHidden("yes")
	f.browser.register(cmd.Flags())
}

// request checks the flags, and lets those of the browser beat the settings.
func (f *sourceFlags) request(cfg *config.Config, stdin io.Reader) (request engine.Request, err error) {
	if f.maxBytes < 0 || f.maxBytes > 1<<40 || f.timeout < 0 {
		return request, errors.New("--max-bytes and --timeout cannot be negative, and --max-bytes can be at most a terabyte")
	}
	if base, err := url.Parse(f.options.BaseURL); f.options.BaseURL != "" && (err != nil || base.Host == "") {
		return request, fmt.Errorf("--base-url is %q; it must be a whole URL, such as https://example.com/page", f.options.BaseURL)
	}
	if _, err := textutil.ContentTypeFor(f.options.Encoding); err != nil {
		return request, err
	}
	if f.options.MaxPictures == 0 {
		f.options.MaxPictures = -1
	}
	// Only the flags ask to read signed in: a profile in config.toml should not make every fetch start a browser.
	signedIn := f.browser.settings.Profile != "" || f.browser.settings.CDP != "" || f.browser.settings.Extension
	request = engine.Request{Allow: hostsOf(f.allow), Only: hostsOf(f.only), Reading: engine.Reading{
		Options: f.options, MaxBytes: f.maxBytes, Timeout: f.timeout, AlwaysBrowser: f.render || signedIn, Stdin: stdin, Typed: true,
	}}
	return request, f.browser.apply(cfg)
}

// hostsOf lets the address of a page stand for its host, as the commands that only read allow.
func hostsOf(entries []string) (hosts []string) {
	for _, entry := range entries {
		if strings.Contains(strings.Replace(entry, "://", "", 1), "/") {
			entry = cmp.Or(guard.HostOf(read.Address(entry)), entry)
		}
		hosts = append(hosts, entry)
	}
	return hosts
}

// wholePageHint is for when a model found nothing in what may have been only a part of the page.
func (f *sourceFlags) wholePageHint(p *printer, doc *read.Document) {
	if doc != nil && doc.Kind == "html" && !f.options.WholePage {
		p.warn("only the main content was read; --whole-page adds menus, sidebars, footers and comments")
	}
}

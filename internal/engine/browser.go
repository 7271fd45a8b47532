package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/relay"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

// BrowserOptions says which browser the settings mean. Others who want its profile are told that command holds it.
func BrowserOptions(cfg *config.Config, command string) browser.Options {
	settings := cfg.Browser
	if settings.Extension {
		return ExtensionOptions(cfg)
	}
	options := browser.Options{
		CDP: settings.CDP, Executable: settings.Executable, Headless: settings.Headless, Args: settings.Args,
		Access: settings.Settings, Owner: "errand " + command, Abrupt: cfg.Writes.Mode != guard.Free, Face: cfg.Face,
	}
	if settings.Profile != "" {
		options.Profile = cfg.Home.Path("profiles", strings.ToLower(settings.Profile))
	}
	return options
}

// ExtensionOptions mean the person's own browser.
func ExtensionOptions(cfg *config.Config) browser.Options {
	dial := func(ctx context.Context) (cdp.Transport, error) { return relay.Dial(ctx, cfg.Home, cfg.StartDaemon) }
	return browser.Options{Notify: cfg.Notify, Extension: dial, Face: cfg.Face}
}

// PageOptions are the settings of a session other than its rules.
func PageOptions(cfg *config.Config) browser.SessionOptions {
	downloads := cmp.Or(cfg.Browser.Downloads, cfg.Home.Path("downloads"))
	if absolute, err := filepath.Abs(downloads); err == nil {
		downloads = absolute
	}
	return browser.SessionOptions{Downloads: downloads, Budget: cfg.Browser.SnapshotTokens, Waiting: tool.Pause}
}

// sessionOptions put a session under one of the job's guards.
func (j *Job) sessionOptions(g *guard.Guard) browser.SessionOptions {
	options := PageOptions(j.cfg)
	options.Rules, options.State, options.Account = browserRules(g, j.secrets), j.safety.State, j.safety.Account
	options.Open, options.Act, options.Trusts = g.Open, g.Permit, g.Trusts
	visit := options.Visit
	options.Visit = func(ctx context.Context, address string) error {
		if j.work.isAuthored(address) { // as a page, it would pass for evidence
			return &guard.Refusal{Reason: "that file is in your own words, so the browser does not open it; web_fetch reads it"}
		}
		return visit(ctx, address)
	}
	options.Upload = func(path string) error {
		// Naming a folder doesn't open errand's own state within it.
		return cmp.Or(guard.CheckNotState(path, string(j.cfg.Home), j.cfg.Home.Path("downloads")), g.CheckFile(path))
	}
	return options
}

// openSession puts the request's tabs under the job's rules, or prepares a browser of the job's own.
func (j *Job) openSession(model llm.Info) {
	options := j.sessionOptions(j.Guard)
	if options.Budget == 0 && model.Window > 0 {
		options.Budget = min(browser.DefaultBudget, max(400, model.Window/8))
	}
	if j.lease = j.request.Lease; j.lease == nil {
		j.lease = j.browsers.NewLease(pool.Expiry{})
		j.launch = BrowserOptions(j.cfg, j.command)
		options.Offered = func(address string) { j.Guard.Name(address) }
	} else {
		j.launch = BrowserOptions(j.cfg, "serve")
	}
	// A conversation's tabs serve reviewed runs, retries and unreviewed replays in turn, and must stay in one browser.
	if j.request.Conversation != "" {
		j.launch.Abrupt = j.Guard.Rules().Mode() != guard.Free || j.cfg.Agent.Judge == config.JudgeAll
	} else {
		j.launch.Abrupt = j.Guard.MayStopWrites()
	}
	j.Session = j.lease.Acquire(j.launch, options)
}

// extraSession gives further tabs in the job's browser, which leave the job's own as they are. The caller closes them.
func (j *Job) extraSession(options browser.SessionOptions) *browser.Session {
	return j.lease.Pool().NewLease(pool.Expiry{}).Acquire(j.launch, options)
}

func (j *Job) closeBrowser() {
	if j.request.Unattended != nil {
		j.Guard.End()
	}
	if j.request.Lease == nil && j.launch.Attached() {
		j.Session.Close() // a launched browser takes its tabs with it
	}
	j.browsers.Close()
}

// CheckBrowser starts the browser that the settings mean, opens a page in it, and names it.
func CheckBrowser(ctx context.Context, cfg *config.Config) (string, error) {
	launch := BrowserOptions(cfg, "doctor")
	launch.Headless, launch.Profile = true, ""
	var browsers pool.Pool
	defer browsers.Close()
	version, err := browsers.Browser(launch).Version(ctx)
	if err != nil {
		return "", err
	}
	session := browsers.NewLease(pool.Expiry{}).Acquire(launch, browser.SessionOptions{})
	defer session.Close()
	if result := session.Navigate(ctx, "data:text/html,<button>Ready</button>"); !strings.Contains(result.Body, `button "Ready"`) {
		return "", fmt.Errorf("%s starts, but shows no page (%s); update it, or set ERRAND_BROWSER to another", version, result.Detail)
	}
	return version, nil
}

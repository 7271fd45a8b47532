package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/relay"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/browsing"
)

// BrowserOptions says which browser the settings mean. Others who want its profile are told that command holds it.
func BrowserOptions(cfg *config.Config, command string) browser.Options {
	settings := cfg.Browser
	if settings.Extension {
		return ExtensionOptions(cfg)
	}
	options := browser.Options{CDP: settings.CDP, Executable: settings.Executable, Headless: settings.Headless, Args: settings.Args, Owner: "errand " + command}
	options.Abrupt = cfg.Writes.Mode != guard.Free
	if settings.Profile != "" {
		options.Profile = cfg.Home.Path("profiles", strings.ToLower(settings.Profile))
	}
	return options
}

// ExtensionOptions mean the person's own browser.
func ExtensionOptions(cfg *config.Config) browser.Options {
	return browser.Options{Notify: cfg.Notify, Extension: func(ctx context.Context) (cdp.Transport, error) { return relay.Dial(ctx, cfg.Home, cfg.StartDaemon) }}
}

// SessionOptions puts a browser session under the settings and a policy.
func SessionOptions(cfg *config.Config, rules *guard.Policy) browser.SessionOptions {
	downloads := cmp.Or(cfg.Browser.Downloads, cfg.Home.Path("downloads"))
	if absolute, err := filepath.Abs(downloads); err == nil {
		downloads = absolute
	}
	options := browser.SessionOptions{Downloads: downloads, Budget: cfg.Browser.SnapshotTokens, Waiting: tool.Pause}
	SafetyOf(cfg).Apply(&options)
	if rules != nil {
		options.Visit = func(_ context.Context, url string) error { return rules.Visit(url) }
		options.Act = func(ctx context.Context, url, action string) error {
			defer tool.Pause(ctx)()
			return rules.Act(ctx, url, action)
		}
	}
	return options
}

type browserTools struct {
	session  *browser.Session
	tools    []tool.Tool
	renderer *renderer
	close    func()
	gate     *guard.Gate
	secrets  *secret.Vault
}

// newBrowser prepares the browser tools and the reader's browser rung. Nothing starts before one of them is used.
func (k *kit) newBrowser(command, task, startURL string, model llm.Info) (*browserTools, error) {
	safety, err := loadSafety(k.cfg)
	if err != nil {
		return nil, err
	}
	options := SessionOptions(k.cfg, k.policy)
	if safety.Journal = true; len(k.options.Only) > 0 {
		safety.Only = k.options.Only
	}
	gate := safety.Apply(&options)
	gate.Approver = k.options.Approver
	if k.options.slot != nil {
		options.Write, options.Strict = k.options.slot.Write, true
	}
	options.Upload = k.checkUpload
	options.Visit = func(ctx context.Context, url string) error {
		if url == "about:blank" {
			return nil
		}
		if err := k.policy.Visit(url); err != nil {
			return err
		}
		return k.guard.Resolve(ctx, url)
	}
	if options.Budget == 0 && model.Window > 0 {
		options.Budget = min(browser.DefaultBudget, max(400, model.Window/8))
	}
	launch := BrowserOptions(k.cfg, command)
	launch.Headless = launch.Headless || command == "fetch"
	b := browser.New(launch)
	own := options
	own.Offered = func(url string) { k.guard.Allow(url) }
	session := b.NewSession(own)
	if k.options.Desk != nil {
		b, session = k.options.Desk.lend(launch, options, k.guard)
	}
	if k.options.Opened {
		startURL = ""
	}
	tools, err := browsing.ForAgent(browsing.Config{
		Session: session, Vision: model.Vision, Verify: k.cfg.Browser.Verify, StartURL: startURL, Output: options.Downloads, CanSignIn: command != "run" || mentionsAccount(task),
		Secrets: options.Secrets.Names(""), Observe: func(_ context.Context, r *browser.Result) { k.noteStopped(r.Stopped) },
	}, k.cfg.Browser.Tools)
	if err != nil {
		return nil, k.cfg.Errorf("browser.tools", "%v", err)
	}
	return &browserTools{session: session, tools: tools, gate: gate, secrets: options.Secrets, renderer: &renderer{browser: b, options: options}, close: func() {
		if k.options.Desk != nil {
			return
		}
		if launch.Attached() {
			session.Close() // a launched browser takes its tabs with it
		}
		b.Close()
	}}, nil
}

// checkUpload lets through what the person named. Naming a folder doesn't open errand's own state within it.
func (k *kit) checkUpload(path string) error {
	if guard.NewNetwork(string(k.cfg.Home)).CheckFile(path) == nil && guard.NewNetwork(k.cfg.Home.Path("downloads")).CheckFile(path) != nil {
		return fmt.Errorf("%.300q is part of errand's own state, which is never uploaded", path)
	}
	return k.guard.CheckFile(path)
}

var accountWords = []string{"passwor", "passphrase", "sign in", "signin", "log in", "login", "credential", "secret.", "contraseña", "mot de passe", "密码"}

// mentionsAccount guesses whether a task gives the means to sign in. If not, a login wall ends the run at once.
func mentionsAccount(task string) bool {
	task = strings.ToLower(task)
	return slices.ContainsFunc(accountWords, func(word string) bool { return strings.Contains(task, word) })
}

// CheckBrowser starts the browser that the settings mean, opens a page in it, and names it.
func CheckBrowser(ctx context.Context, cfg *config.Config) (string, error) {
	options := BrowserOptions(cfg, "doctor")
	options.Headless, options.Profile = true, ""
	b := browser.New(options)
	defer b.Close()
	version, err := b.Version(ctx)
	if err != nil {
		return "", err
	}
	session := b.NewSession(browser.SessionOptions{})
	defer session.Close()
	if result := session.Navigate(ctx, "data:text/html,<button>Ready</button>"); !strings.Contains(result.Body, `button "Ready"`) {
		return "", fmt.Errorf("%s starts, but shows no page (%s); update it, or set ERRAND_BROWSER to another", version, result.Detail)
	}
	return version, nil
}

func (b *browserTools) newSession(isolated bool) *browser.Session {
	options := b.renderer.options
	options.Isolated = isolated
	return b.renderer.browser.NewSession(options)
}

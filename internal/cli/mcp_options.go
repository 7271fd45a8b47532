package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/mcpserver"
)

const noServiceWorkers = `if (navigator.serviceWorker) navigator.serviceWorker.register = () => Promise.reject(new DOMException('Service workers are blocked', 'SecurityError'))`

// options checks the flags, all before anything starts, and makes the server's options of them.
func (f *mcpFlags) options(cfg *config.Config, args []string) (o mcpserver.Options, err error) {
	if err := f.readRest(cfg.Getenv, args); err != nil {
		return o, err
	}
	if err := f.apply(cfg); err != nil {
		return o, err
	}
	if !f.given("port") && (f.given("host") || f.given("allowed-hosts")) {
		f.warn("--host and --allowed-hosts have no effect without --port")
	}
	cfg.Browser.Downloads = cmp.Or(f.outputDir, cfg.Browser.Downloads)
	o = mcpserver.Options{Version: version(), NavigationTime: time.Duration(f.navigationTime) * time.Millisecond}
	o.Pages = engine.PageOptions(cfg)
	work, _ := os.Getwd() // a folder that has gone is simply not open
	o.Files = guard.Folders{Work: work, Output: o.Pages.Downloads, Private: string(cfg.Home), Unrestricted: f.anyFile}
	o.IgnoreRoots = f.ignoreRoots
	if o.Browser, err = f.launch(cfg); err != nil {
		return o, err
	}
	if cfg.Browser.Extension {
		o.Pages.Offered = func(string) {}
	}
	throwaway := pool.KeyOf(o.Browser).Throwaway()
	// One client in a throwaway profile is alone anyway, and a context of its own would only slow the start.
	o.Pages.Isolated = f.isolated && o.Browser.CDP != "" || throwaway && f.given("port") && !f.shared
	if o.Idle = time.Duration(f.idle) * time.Millisecond; !f.given("idle-timeout") && (f.given("port") || !cfg.Browser.Extension && (o.Browser.Headless || !chrome.HasDisplay())) {
		o.Idle = time.Hour
	}
	if o.Browser.Profile != engine.BrowserOptions(cfg, "mcp").Profile {
		cfg.Browser.Profile = "" // its account is not the one to check
	}
	err = cmp.Or(f.setPages(&o.Pages), f.setRules(cfg, &o.Safety), f.setTools(&o))
	if f.procedures {
		o.Procedures = engine.NewProcedureRunner(cfg)
		o.Safety.Journal = true // as for any replay, whose writes are held and compared
	}
	return o, err
}

func (f *mcpFlags) launch(cfg *config.Config) (o browser.Options, err error) {
	o = engine.BrowserOptions(cfg, "mcp")
	places := slices.DeleteFunc([]string{"cdp", "cdp-endpoint", "profile", "user-data-dir"}, func(name string) bool { return !f.given(name) })
	switch {
	case len(places) > 1:
		return o, fmt.Errorf("--%s and --%s don't go together: choose one", places[0], places[1])
	case f.isolated && (f.given("profile") || f.given("user-data-dir")):
		return o, fmt.Errorf("--isolated keeps no profile, so it doesn't go with --%s", places[0])
	case f.cdpEndpoint != "":
		o.CDP, o.Profile = f.cdpEndpoint, ""
	case f.userDataDir != "":
		o.CDP = ""
		if o.Profile, err = filepath.Abs(f.userDataDir); err != nil {
			return o, err
		}
	case f.isolated:
		o.Profile = ""
	}
	if name := strings.ToLower(f.browser); name == "firefox" || name == "webkit" || name == "moz-firefox" {
		return o, fmt.Errorf("--browser %s is not supported: errand drives chrome, chromium, msedge and brave", name)
	}
	if wanted := cmp.Or(f.executable, f.browser); wanted != "" && !o.Attached() {
		if o.Executable, err = chrome.Find(wanted); err != nil {
			return o, fmt.Errorf("the browser %.200q is not there or can't be run: correct --browser or --executable-path, or leave it out to let errand look", wanted)
		}
	}
	if f.noSandbox {
		o.Args = append(o.Args, "--no-sandbox")
	}
	if f.mobile {
		o.Access.Device = cmp.Or(o.Access.Device, access.Phone)
	}
	if o.CDP != "" {
		return o, o.Access.CheckAttached()
	}
	return o, nil
}

func (f *mcpFlags) setPages(o *browser.SessionOptions) error {
	o.UserAgent, o.IgnoreHTTPSErrors = f.userAgent, f.ignoreHTTPSErrors
	if f.viewport != "" {
		width, height, _ := strings.Cut(strings.NewReplacer(",", "x", "X", "x", " ", "").Replace(f.viewport), "x")
		o.Width, _ = strconv.Atoi(width)
		o.Height, _ = strconv.Atoi(height)
		if min(o.Width, o.Height) < 50 || max(o.Width, o.Height) > 10_000 {
			return fmt.Errorf("--viewport-size is %.40q: write it like 1280x720, each from 50 to 10000", f.viewport)
		}
	}
	if f.noServiceWorker {
		o.InitScripts = append(o.InitScripts, noServiceWorkers)
	}
	for _, path := range f.initScripts {
		script, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("--init-script: %w", err)
		}
		o.InitScripts = append(o.InitScripts, strings.TrimPrefix(string(script), "\uFEFF"))
	}
	return nil
}

// setRules lets every host be visited that --only, the configuration and the lists of origins all allow.
func (f *mcpFlags) setRules(cfg *config.Config, safety *engine.Safety) (err error) {
	if *safety, err = engine.LoadSafety(cfg, nil, f.only); err != nil {
		return err
	}
	safety.AllowedOrigins, safety.BlockedOrigins = originHosts(f.allowedOrigins), originHosts(f.blockedOrigins)
	_, err = guard.Parse(safety.Spec)
	return err
}

// originHosts writes origins as the policy's patterns, in which a port stands in for the scheme.
func originHosts(lists []string) (hosts []string) {
	for origin := range strings.FieldsFuncSeq(strings.Join(lists, ";"), func(r rune) bool { return r == ';' || r == ',' || r == ' ' }) {
		scheme, host, hasScheme := strings.Cut(strings.TrimSuffix(origin, "/"), "://")
		port := map[string]string{"http": ":80", "https": ":443"}[strings.ToLower(scheme)]
		if !hasScheme {
			host = scheme
		}
		if strings.LastIndex(host, ":") <= strings.LastIndex(host, "]") && !strings.Contains(host, "/") {
			host += port
		}
		hosts = append(hosts, strings.TrimSuffix(host, ":*"))
	}
	return hosts
}

func (f *mcpFlags) setTools(o *mcpserver.Options) error {
	for _, capability := range f.caps {
		switch capability = strings.TrimSpace(capability); capability {
		case "vision":
			o.Extra = append(o.Extra, "browser_mouse")
		case "all":
			o.Extra = append(o.Extra, "browser_")
		case "", "core", "pdf", "tabs":
		default:
			f.warn(fmt.Sprintf("--caps %.40s adds no tools: errand has vision, pdf and all", capability))
		}
	}
	o.Images = mcpserver.Images(strings.Replace(f.images, "auto", "allow", 1))
	if !slices.Contains([]mcpserver.Images{mcpserver.ImagesAllow, mcpserver.ImagesOmit, mcpserver.ImagesOnly}, o.Images) {
		return errors.New("--image-responses takes allow, omit or only")
	}
	o.Defaults = map[string]map[string]any{}
	if f.boxes {
		o.Defaults["browser_snapshot"] = map[string]any{"boxes": true}
	}
	if f.consoleLevel != "" {
		if !slices.Contains([]string{"error", "warning", "info", "debug"}, f.consoleLevel) {
			return errors.New("--console-level takes error, warning, info or debug")
		}
		o.Defaults["browser_console_messages"] = map[string]any{"level": f.consoleLevel}
	}
	return nil
}

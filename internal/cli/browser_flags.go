package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
)

// browserFlags are those of every command that may start a browser.
type browserFlags struct {
	set      *pflag.FlagSet
	settings config.Browser
	modes    map[guard.Mode]*bool
	reads    []string
	state    string
	access   accessFlags
}

func (f *browserFlags) register(flags *pflag.FlagSet) {
	f.set = flags
	f.access.register(flags)
	flags.BoolVar(&f.settings.Headless, "headless", false, "show no browser window")
	flags.StringVar(&f.settings.Profile, "profile", "", "keep cookies and logins in the profile `NAME`")
	flags.StringVar(&f.settings.CDP, "cdp", "", "use the browser that is already running at `URL`")
	flags.BoolVar(&f.settings.Extension, "extension", false, "work in your own browser, through the errand extension")
	flags.StringVar(&f.settings.Downloads, "downloads", "", "save downloads in `DIR`")
	flags.StringVar(&f.state, "storage-state", "", "begin with the cookies and local storage in `FILE`, as Playwright writes it")
	f.modes = map[guard.Mode]*bool{
		guard.ReadOnly: flags.Bool(string(guard.ReadOnly), false, "block writes: the requests, such as a POST, that change something"),
		guard.DryRun:   flags.Bool(string(guard.DryRun), false, "stop at the first write, and show it without sending it"),
		guard.Confirm:  flags.Bool(string(guard.Confirm), false, "ask before sending each write"),
	}
	flags.StringArrayVar(&f.reads, "allow-read", nil, "treat POST requests that match `RULE` as reads, like example.com/login or 'graphql example.com/api' (repeatable)")
}

// ownBrowserFlags choose or set up a browser, in one command or another.
var ownBrowserFlags = append([]string{"profile", "cdp", "storage-state", "cdp-endpoint", "user-data-dir", "isolated", "ignore-https-errors", "mobile"}, access.Flags...)

// apply lets the flags that were given beat the configuration.
func (f *browserFlags) apply(cfg *config.Config) error {
	given := f.set.Changed
	if given("profile") && given("cdp") {
		return errors.New("--profile and --cdp don't go together: a running browser has its own profile")
	}
	if f.settings.Extension {
		for _, name := range ownBrowserFlags {
			if given(name) {
				return fmt.Errorf("--extension and --%s don't go together: errand doesn't change the setup of your own browser", name)
			}
		}
		cfg.Browser.Extension, cfg.Browser.Profile, cfg.Browser.CDP = true, "", ""
	}
	if given("headless") {
		cfg.Browser.Headless = f.settings.Headless
	}
	if given("profile") || given("cdp") {
		cfg.Browser.Profile, cfg.Browser.CDP = f.settings.Profile, f.settings.CDP
	}
	if given("downloads") {
		cfg.Browser.Downloads = f.settings.Downloads
	}
	if err := config.CheckProfile(cfg.Browser.Profile); err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	if err := f.access.apply(f.set, &cfg.Browser); err != nil {
		return err
	}
	return f.applySafety(cfg)
}

func (f *browserFlags) applySafety(cfg *config.Config) error {
	var chosen guard.Mode
	for _, mode := range slices.Sorted(maps.Keys(f.modes)) {
		switch on := *f.modes[mode]; {
		case on && chosen != guard.Free:
			return fmt.Errorf("--%s and --%s don't go together: choose one", chosen, mode)
		case on:
			chosen = mode
		case cfg.Writes.Mode == mode && f.set.Changed(string(mode)):
			cfg.Writes.Mode = guard.Free
		}
	}
	if _, err := guard.ParseReadRules(f.reads); err != nil {
		return fmt.Errorf("--allow-read: %w", err)
	}
	cfg.Writes.Mode, cfg.Writes.Reads, cfg.StorageState = cmp.Or(chosen, cfg.Writes.Mode), append(cfg.Writes.Reads, f.reads...), f.state
	_, err := engine.LoadSafety(cfg, nil, nil)
	return err
}

package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
)

// browserFlags are those of every command that may start a browser.
type browserFlags struct {
	cmd      *cobra.Command
	settings config.Browser
}

func (f *browserFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.PersistentFlags()
	flags.BoolVar(&f.settings.Headless, "headless", false, "show no browser window")
	flags.StringVar(&f.settings.Profile, "profile", "", "keep cookies and logins in the profile `NAME`")
	flags.StringVar(&f.settings.CDP, "cdp", "", "use the browser that is already running at `URL`")
	flags.StringVar(&f.settings.Downloads, "downloads", "", "save downloads in `DIR`")
}

// apply lets the flags that were given beat the configuration.
func (f *browserFlags) apply(cfg *config.Config) error {
	given := f.cmd.PersistentFlags().Changed
	if given("profile") && given("cdp") {
		return errors.New("--profile and --cdp don't go together: a running browser has its own profile")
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
	return nil
}

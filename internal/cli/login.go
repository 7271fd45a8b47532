package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
)

// loginFlags name a profile, and perhaps its account.
type loginFlags struct {
	profile                string
	account, check, within string
}

func (a *app) loginCommand() *cobra.Command {
	var flags loginFlags
	cmd := &cobra.Command{
		Use: "login URL --profile NAME", Short: "Sign in to a site by hand, and keep the login in a profile",
		Example: `  errand login https://github.com/login --profile work
  errand login check --profile work --account octocat --check https://github.com/settings/profile
  errand login import state.json --profile work`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the address to sign in at, like: errand login https://example.com/login --profile work")
			}
			address, err := browser.ParseURL(args[0])
			if err != nil {
				return err
			}
			if !chrome.HasDisplay() {
				return errors.New("there is no display for a window: sign in on another machine, then use `errand login export` there and `errand login import` here")
			}
			return a.withProfile(cmd, &flags, profileUse{create: true, checkURL: address}, func(ctx context.Context, p *engine.Profile) error {
				return a.signIn(ctx, p, address)
			})
		},
	}
	cmd.PersistentFlags().StringVar(&flags.profile, "profile", "", "the profile `NAME`")
	cmd.PersistentFlags().StringVar(&flags.account, "account", "", "before each run, check that the site shows the account `NAME`; '' turns the check off")
	cmd.PersistentFlags().StringVar(&flags.check, "check", "", "look for the account's name at `URL`")
	cmd.PersistentFlags().StringVar(&flags.within, "within", "", "look for it only in the element that `SELECTOR` finds")
	cmd.AddCommand(a.loginImportCommand(&flags), a.loginExportCommand(&flags), &cobra.Command{
		Use: "check", Short: "Check that a profile is signed in to the right account", Args: cobra.NoArgs,
		Example: "  errand login check --profile shop",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withProfile(cmd, &flags, profileUse{}, func(ctx context.Context, p *engine.Profile) error {
				if p.Login.Account == "" && !cmd.Flags().Changed("account") {
					return &exitError{status: exitUsage, err: errors.New("the profile has no account to check: give --account NAME and --check URL")}
				}
				return a.confirmAccount(ctx, p)
			})
		},
	})
	return cmd
}

// profileUse says what a command needs of a profile.
type profileUse struct {
	create   bool
	checkURL string // serves if no other is known
}

func (a *app) withProfile(cmd *cobra.Command, flags *loginFlags, use profileUse, work func(context.Context, *engine.Profile) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	cfg.Browser.Profile, cfg.Browser.Headless = cmp.Or(flags.profile, cfg.Browser.Profile), true
	if err := config.CheckProfile(cfg.Browser.Profile); err != nil {
		return fmt.Errorf("--profile: %w", err)
	}
	p, err := engine.OpenProfile(cmd.Context(), cfg, use.create)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := flags.nameAccount(cmd, &p.Login, use.checkURL); err != nil {
		return err
	}
	if err := p.Save(); err != nil {
		return err
	}
	err = work(cmd.Context(), p)
	switch {
	case err == nil || errors.As(err, new(*exitError)):
		return err
	case guard.NeedsPerson(err) != "":
		return &exitError{status: exitBlocked, err: err}
	}
	return &exitError{status: exitFailed, err: err}
}

func (f *loginFlags) nameAccount(cmd *cobra.Command, login *config.Login, fallbackURL string) (err error) {
	if cmd.Flags().Changed("account") {
		login.Account = strings.TrimSpace(f.account)
	}
	if cmd.Flags().Changed("within") {
		login.Within = f.within
	}
	switch address := cmp.Or(f.check, login.CheckURL, fallbackURL); {
	case login.Account == "" && f.check+f.within != "":
		return errors.New("--check and --within need --account NAME")
	case login.Account == "":
		login.CheckURL, login.Within = "", ""
	case address == "":
		return errors.New("--account needs --check URL, a page that shows who is signed in")
	default:
		login.CheckURL, err = browser.ParseURL(address)
	}
	return err
}

func (a *app) signIn(ctx context.Context, p *engine.Profile, address string) error {
	entered := make(chan struct{})
	err := p.SignIn(ctx, address, func() {
		fmt.Fprintln(a.Err, "Sign in in the browser's window. Then press Enter here, or quit that browser.")
		go func() {
			if _, err := bufio.NewReader(a.In).ReadString('\n'); err == nil {
				close(entered)
			}
		}()
	}, entered)
	if err != nil {
		return err
	}
	fmt.Fprintln(a.Err, "The profile is saved.")
	return a.confirmAccount(ctx, p)
}

func (a *app) confirmAccount(ctx context.Context, p *engine.Profile) error {
	err := p.CheckAccount(ctx)
	if err == nil && p.Login.Account != "" {
		fmt.Fprintf(a.Out, "Signed in as %s.\n", printable(p.Login.Account))
	}
	return err
}

func (a *app) loginImportCommand(flags *loginFlags) *cobra.Command {
	return &cobra.Command{
		Use: "import FILE", Short: "Add the cookies and local storage of a Playwright storage-state file to a profile", Args: cobra.ExactArgs(1),
		Example: "  errand login import state.json --profile shop",
		RunE: func(cmd *cobra.Command, args []string) error {
			state, err := browser.ReadState(args[0])
			if err != nil {
				return err
			}
			return a.withProfile(cmd, flags, profileUse{create: true}, func(ctx context.Context, p *engine.Profile) error {
				if err := p.Import(ctx, state); err != nil {
					return err
				}
				fmt.Fprintf(a.Err, "Imported %s.\n", stateSize(state))
				for _, storage := range state.Origins {
					if len(storage.Databases) > 0 {
						fmt.Fprintf(a.Err, "errand: the IndexedDB of %s was left out, so a login that is kept there needs `errand login`\n", printable(storage.Origin))
					}
				}
				return a.confirmAccount(ctx, p)
			})
		},
	}
}

func stateSize(state *browser.State) string {
	return counted(len(state.Cookies), "cookie") + " and the local storage of " + counted(len(state.Origins), "origin")
}

func (a *app) loginExportCommand(flags *loginFlags) *cobra.Command {
	var origins []string
	cmd := &cobra.Command{
		Use: "export FILE", Short: "Write a profile's cookies and local storage as a Playwright storage-state file; - is standard output", Args: cobra.ExactArgs(1),
		Example: "  errand login export state.json --profile shop",
		RunE: func(cmd *cobra.Command, args []string) error {
			for i, origin := range origins {
				parsed, err := url.Parse(origin)
				if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
					return fmt.Errorf("--origin: %.80q is not an origin like https://example.com", origin)
				}
				origins[i] = parsed.Scheme + "://" + strings.ToLower(parsed.Host)
			}
			return a.withProfile(cmd, flags, profileUse{}, func(ctx context.Context, p *engine.Profile) error {
				state, err := p.Export(ctx, origins)
				if err != nil {
					return err
				}
				data, _ := json.MarshalIndent(state, "", "  ") // it is plain data
				if data = append(data, '\n'); args[0] == "-" {
					_, err = a.Out.Write(data)
				} else if _, err = os.Stat(filepath.Dir(args[0])); err == nil {
					err = disk.Replace(args[0], data)
				}
				if err == nil {
					fmt.Fprintf(a.Err, "Exported %s. Whoever has the file is signed in as you.\n", stateSize(state))
				}
				return err
			})
		},
	}
	cmd.Flags().StringSliceVar(&origins, "origin", nil, "also export the local storage of `ORIGIN` (repeatable)")
	return cmd
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/browser/relay"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/daemon"
	"github.com/errand/errand/internal/server"
)

func (a *app) extensionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "extension", Short: "Set up the extension that lets errand work in your own browser", Args: cobra.NoArgs,
		Example: "  errand extension install\n  errand run --extension \"when is my next delivery?\" --url https://shop.example.com",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.extensionInstallCommand(), a.extensionStatusCommand(), a.extensionUninstallCommand(), &cobra.Command{
		Use: "host", Short: "Be the native host, which only the browser starts", Example: "  errand extension host", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.FindHome(os.Getenv)
			if err != nil {
				return err
			}
			// Distributions start Chromium with their own Google keys, which the daemon would take for the person's key to Gemini.
			if os.Getenv("GOOGLE_DEFAULT_CLIENT_ID") != "" {
				os.Unsetenv("GOOGLE_API_KEY")
			}
			return relay.ServeHost(cmd.Context(), home, a.In, a.Out, func(ctx context.Context) error { return startDaemon(ctx, home) })
		},
	})
	return cmd
}

// startDaemon sees to it that one runs. One on demand waits a minute for work.
func startDaemon(ctx context.Context, home config.Home) error {
	client, err := daemon.Connect(ctx, home, daemon.ThisBuild(version()), "serve", "--on-demand")
	if err != nil {
		return err
	}
	return client.Close()
}

// serveBridge gives a daemon its end of the relay. Call it after the server's start has been arranged, and before its stop.
func serveBridge(d *daemon.Server, web *server.Server, home config.Home) {
	bridge := relay.NewBridge(d.Hold)
	web.MountSelfGuarded(relay.Prefix, bridge)
	d.OnStart(func() error { return bridge.Publish(home, web.Endpoint().URL) })
	d.OnStop(bridge.Close)
}

// ownPath prefers the name under which this program is on the PATH, which outlasts an upgrade by a package manager.
func ownPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	named, _ := exec.LookPath("errand")
	there, err := os.Stat(named)
	if here, other := os.Stat(program); err == nil && other == nil && os.SameFile(here, there) {
		return filepath.Abs(named)
	}
	return program, nil
}

// browserPlaces gives the places of the folders named, or else those of all four browsers.
func browserPlaces(dirs []string) (places []relay.Place, err error) {
	// On Windows the registry serves every folder.
	if len(dirs) == 0 || runtime.GOOS == "windows" {
		configDir, err := os.UserConfigDir()
		return relay.Places(runtime.GOOS, configDir), err
	}
	for _, dir := range dirs {
		if dir, err = filepath.Abs(dir); err != nil {
			return nil, err
		}
		places = append(places, relay.Place{Browser: dir, Dir: dir})
	}
	return places, nil
}

func browserNames(places []relay.Place) []string {
	names := make([]string, len(places))
	for i, place := range places {
		names[i] = place.Browser
	}
	return names
}

const loadUnpacked = `
Now load it, once:
  1. Open chrome://extensions (edge://extensions, brave://extensions).
  2. Turn on "Developer mode".
  3. Choose "Load unpacked", and pick this folder:
       %s
  4. Pin errand in the toolbar. Its icon opens the side panel.

` + "`errand extension status` says whether the browser has it.\n"

func (a *app) extensionInstallCommand() *cobra.Command {
	var dirs, ids []string
	cmd := &cobra.Command{
		Use: "install", Short: "Write the extension, and register errand with Chrome, Chromium, Edge and Brave", Args: cobra.NoArgs,
		Long:    "Write the extension, and register errand with Chrome, Chromium, Edge and Brave.\nRun it again after errand has been upgraded or moved.",
		Example: "  errand extension install\n  errand extension install --user-data-dir ~/.config/google-chrome-beta",
		RunE: func(*cobra.Command, []string) error {
			home, err := config.FindHome(os.Getenv)
			program, unknown := ownPath()
			places, homeless := browserPlaces(dirs)
			if err := errors.Join(err, unknown, homeless); err != nil {
				return err
			}
			_, current, _ := relay.Inspect(home) // Install says what is wrong
			seen, _ := relay.LastContact(home)
			done, err := relay.Install(home, relay.Installation{Program: program, Places: places, IDs: ids})
			if err != nil {
				return err
			}
			fmt.Fprintf(a.Out, "Wrote the extension, and registered errand with %s.\n", strings.Join(browserNames(done.Places), ", "))
			if time.Since(seen) > contactGap {
				fmt.Fprintf(a.Out, loadUnpacked, relay.Folder(home))
			} else if !current {
				fmt.Fprintln(a.Out, "The browser has the older one: press its reload button at chrome://extensions.")
			}
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&dirs, "user-data-dir", nil, "register with the browser that keeps its data in `DIR` instead (repeatable)")
	cmd.Flags().StringArrayVar(&ids, "id", nil, "also accept the extension with this `ID`, such as a copy from a store (repeatable)")
	return cmd
}

func (a *app) extensionUninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use: "uninstall", Short: "Remove the extension's files, and errand's registration with the browsers", Args: cobra.NoArgs,
		Example: "  errand extension uninstall",
		RunE: func(*cobra.Command, []string) error {
			home, err := config.FindHome(os.Getenv)
			if err != nil {
				return err
			}
			switch err := relay.Uninstall(home); {
			case errors.Is(err, relay.ErrNotInstalled):
				fmt.Fprintln(a.Out, "The extension is not installed.")
			case err != nil:
				return &exitError{status: exitFailed, err: err}
			default:
				fmt.Fprintln(a.Out, "Removed the extension's files and errand's registration. Now remove errand at chrome://extensions.")
			}
			return nil
		},
	}
}

// contactGap is the longest that a running extension goes without starting the host, with room for a late alarm.
const contactGap = 70 * time.Second

type extensionStatus struct {
	// State is missing, broken, unseen, asleep or connected.
	State    string    `json:"state"`
	Detail   string    `json:"detail"`
	Folder   string    `json:"folder,omitempty"`
	Browsers []string  `json:"browsers"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	Sessions int       `json:"sessions"`
}

func inspectExtension(ctx context.Context, home config.Home) (extensionStatus, error) {
	found, current, err := relay.Inspect(home)
	if errors.Is(err, relay.ErrNotInstalled) {
		return extensionStatus{State: "missing", Detail: err.Error(), Browsers: []string{}}, nil
	}
	bridge, _ := relay.Ask(ctx, home)
	s := extensionStatus{State: "broken", Folder: relay.Folder(home), Sessions: bridge.Sessions}
	s.Browsers = browserNames(slices.DeleteFunc(found.Places, func(place relay.Place) bool { return !place.Registered(home) }))
	s.LastSeen, _ = relay.LastContact(home)
	const again = ": run `errand extension install`"
	switch _, gone := os.Stat(found.Program); {
	case gone != nil:
		s.Detail = "the browser would start " + found.Program + ", which has gone" + again
	case len(s.Browsers) == 0:
		s.Detail = "no browser is registered with this errand" + again
	case !current:
		s.Detail = "the extension's files are not those of this errand" + again + ", then reload it at chrome://extensions"
	case bridge.Hosts > 0:
		s.State, s.Detail = "connected", "the browser is linked to the daemon"
	case time.Since(s.LastSeen) <= contactGap:
		s.State, s.Detail = "asleep", fmt.Sprintf("it looks for work every 30 s, and last did %v ago", time.Since(s.LastSeen).Round(time.Second))
	default:
		s.State, s.Detail = "unseen", `the extension has not contacted errand lately. Open chrome://extensions in your browser and turn errand on; if it isn't listed, choose "Load unpacked" and pick the folder`
	}
	return s, err
}

func (a *app) extensionStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Say whether a browser has the extension and can reach errand (exit status 1 if not)", Args: cobra.NoArgs,
		Example: "  errand extension status --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.FindHome(os.Getenv)
			if err != nil {
				return err
			}
			s, err := inspectExtension(cmd.Context(), home)
			switch {
			case err != nil:
			case asJSON:
				err = a.printJSON(s)
			case s.Folder == "":
				fmt.Fprintf(a.Out, "%s: %s\n", s.State, s.Detail)
			default:
				fmt.Fprintf(a.Out, "%s: %s\nfolder: %s\nbrowsers: %s\n", s.State, s.Detail, s.Folder, strings.Join(s.Browsers, ", "))
			}
			if err == nil && s.State != "connected" && s.State != "asleep" {
				return &exitError{status: exitFailed}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

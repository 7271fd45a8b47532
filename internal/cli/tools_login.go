package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool/google"
	"github.com/errand/errand/internal/tool/mcpclient"
)

func (a *app) toolsLoginCommand() *cobra.Command {
	var readOnly, noBrowser bool
	cmd := &cobra.Command{Use: "login google|SERVER", Short: "Sign in to Google, or to a remote MCP server", Args: cobra.ExactArgs(1),
		Example: "  errand tools login google",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, entry, err := a.signInTarget(args[0])
			if err != nil {
				return err
			}
			show := func(address string) {
				fmt.Fprintf(a.Err, "Sign in with a browser on this machine:\n\n  %s\n\nWaiting…\n", printable(address))
				if !noBrowser && isTerminal(a.Err) {
					openConsentPage(address)
				}
			}
			switch {
			case entry == nil:
				err = google.Login(cmd.Context(), cfg, readOnly, show)
			case readOnly:
				return errors.New("--read-only is for Google; for a server, list the scopes under oauth.scopes")
			default:
				err = mcpclient.Login(cmd.Context(), cfg, *entry, show)
			}
			if errors.Is(err, google.ErrNoClient) {
				return err
			}
			if err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			fmt.Fprintf(a.Out, "Signed in to %s. See its tools with: errand tools list\n", args[0])
			return nil
		}}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "ask Google only for the right to read")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "print the address, and open nothing")
	return cmd
}

func (a *app) toolsLogoutCommand() *cobra.Command {
	return &cobra.Command{Use: "logout google|SERVER", Short: "Forget a sign-in", Args: cobra.ExactArgs(1),
		Example: "  errand tools logout google",
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			account := mcpclient.Account(cfg, mcpclient.Entry{Name: args[0]})
			forgotten, err := account.Forget()
			if err == nil && !forgotten && args[0] == google.Name {
				forgotten, err = google.Account(cfg).Forget()
			}
			if err == nil && !forgotten {
				err = fmt.Errorf("there is no sign-in to %s", args[0])
			}
			if err != nil {
				return &exitError{status: exitFailed, err: err}
			}
			fmt.Fprintf(a.Out, "Forgot the sign-in to %s.\n", args[0])
			return nil
		}}
}

// signInTarget finds the remote MCP server of a name. For Google, the entry is nil.
func (a *app) signInTarget(name string) (*config.Config, *mcpclient.Entry, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, nil, err
	}
	entries, faults := mcpclient.Entries(cfg)
	names := []string{google.Name}
	for _, entry := range entries {
		if entry.Name == name && (entry.URL != "" || name != google.Name) {
			return cfg, &entry, entry.Err
		}
		if entry.URL != "" {
			names = append(names, entry.Name)
		}
	}
	if name == google.Name {
		return cfg, nil, nil
	}
	return nil, nil, errors.Join(append(faults, fmt.Errorf("there is nothing named %q to sign in to; the names are: %s", name, strings.Join(names, ", ")))...)
}

// openConsentPage tries the person's usual browser. If that fails, they still have the address.
func openConsentPage(address string) {
	opener := exec.Command("xdg-open", address)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", address)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	if opener.Start() == nil {
		go func() { _ = opener.Wait() }()
	}
}

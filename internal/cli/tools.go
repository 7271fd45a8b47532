package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/google"
	"github.com/errand/errand/internal/tool/mcpclient"
	"github.com/errand/errand/internal/tool/toolbox"
)

func (a *app) toolsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tools", Short: "List, try and sign in to the tools of run and chat", Args: cobra.NoArgs,
		Example: "  errand tools list\n  errand tools login google",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listTools(cmd.Context(), false) }}
	var asJSON bool
	list := &cobra.Command{Use: "list", Short: "List the tools that need no browser, and say why any is left out", Args: cobra.NoArgs,
		Example: "  errand tools list --json",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listTools(cmd.Context(), asJSON) }}
	list.Flags().BoolVar(&asJSON, "json", false, "print each tool with its schema")
	call := &cobra.Command{Use: "call NAME [JSON]", Short: "Call a tool once, and print what a model would get", Args: cobra.RangeArgs(1, 2),
		Example: `  errand tools call calendar_list '{"from":"2027-03-01"}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.callTool(cmd.Context(), args[0], strings.Join(args[1:], ""), asJSON)
		}}
	call.Flags().BoolVar(&asJSON, "json", false, "print its text and images as JSON")
	cmd.AddCommand(list, call, a.toolsLoginCommand(), a.toolsLogoutCommand())
	return cmd
}

// openTools reports whether any tool was left out. Words are the person's own, which may name private addresses.
func (a *app) openTools(ctx context.Context, source *sourceFlags, words string) (box *toolbox.Box, leftOut bool, err error) {
	cfg, err := a.config()
	if err != nil {
		return nil, false, err
	}
	_, reader, err := a.readers(cfg, source)
	if err != nil {
		return nil, false, err
	}
	reader.Guard.AllowNamedIn(words)
	p := a.newPrinter()
	box = toolbox.Open(ctx, cfg, toolbox.Options{Reader: reader, Warn: func(line string) {
		leftOut = true
		p.warn(line)
	}})
	return box, leftOut, nil
}

func (a *app) listTools(ctx context.Context, asJSON bool) error {
	var source sourceFlags
	defer source.close()
	box, leftOut, err := a.openTools(ctx, &source, "")
	if err != nil {
		return err
	}
	defer box.Close()
	type entry struct {
		llm.ToolDef
		ReadOnly bool `json:"read_only"`
	}
	var entries []entry
	for _, t := range box.Tools {
		entries = append(entries, entry{t.Spec().ToolDef, t.Spec().ReadOnly})
	}
	if asJSON {
		err = a.printJSON(entries)
	} else {
		table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
		for _, e := range entries {
			fmt.Fprintf(table, "%s\t%s\t%s\n", e.Name, map[bool]string{true: "reads", false: "writes"}[e.ReadOnly], inline(e.Description, 70))
		}
		err = table.Flush()
	}
	if err != nil || leftOut {
		return &exitError{status: exitFailed, err: err}
	}
	return nil
}

// callTool asks for no approval, since the person has typed the call.
func (a *app) callTool(ctx context.Context, name, args string, asJSON bool) error {
	var named struct{ URL string }
	if args != "" && !json.Valid([]byte(args)) {
		return errors.New(`the arguments must be JSON in quotes, like '{"query":"tides"}'`)
	}
	_ = json.Unmarshal([]byte(args), &named) // the tool checks the shape
	var source sourceFlags
	defer source.close()
	box, _, err := a.openTools(ctx, &source, named.URL)
	if err != nil {
		return err
	}
	defer box.Close()
	at := slices.IndexFunc(box.Tools, func(t tool.Tool) bool { return t.Spec().Name == name })
	if at < 0 {
		return fmt.Errorf("there is no tool %q: see errand tools list", name)
	}
	ended := make(chan struct{})
	result := tool.Call(ctx, box.Tools[at], json.RawMessage(args), 0, func() { close(ended) })
	<-ended // so that a command is gone before errand is
	failure := errors.New(printable(result.Text))
	switch {
	case result.BadArgs:
		return failure
	case result.NeedsPerson != "":
		return &exitError{status: exitBlocked, err: failure}
	case result.IsError():
		return &exitError{status: exitFailed, err: failure}
	case asJSON:
		return a.printJSON(struct {
			Text   string      `json:"text"`
			Images []llm.Image `json:"images,omitempty"`
		}{result.Text, result.Images})
	}
	fmt.Fprintln(a.Out, printable(result.Text))
	for _, image := range result.Images {
		fmt.Fprintf(a.Out, "[%s, %d bytes]\n", image.MediaType, len(image.Data))
	}
	return nil
}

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

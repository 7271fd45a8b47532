package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/tool"
)

func (a *app) toolsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tools", Short: "List, try and sign in to the tools that a model can use", Args: cobra.NoArgs,
		Example: "  errand tools list\n  errand tools login google"}
	var asJSON bool
	list := &cobra.Command{Use: "list", Short: "List the tools besides the browser's, and report any that are broken", Args: cobra.NoArgs,
		Example: "  errand tools list --json",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listTools(cmd.Context(), asJSON) }}
	list.Flags().BoolVar(&asJSON, "json", false, "print each tool with its schema")
	call := &cobra.Command{Use: "call NAME [JSON]", Short: "Call a tool once, and print what a model would get", Args: cobra.RangeArgs(1, 2),
		Example: `  errand tools call calendar_list '{"from":"2027-03-01"}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.callTool(cmd.Context(), args[0], strings.Join(args[1:], ""), asJSON)
		}}
	call.Flags().BoolVar(&asJSON, "json", false, "print its text and images as JSON")
	cmd.RunE = list.RunE
	cmd.Flags().AddFlagSet(list.Flags())
	cmd.AddCommand(list, call, a.toolsLoginCommand(), a.toolsLogoutCommand())
	return cmd
}

// openTools reports whether any tool was left out. Words are the person's own, which may name private addresses.
func (a *app) openTools(ctx context.Context, words string) (j *engine.Job, tools []tool.Tool, leftOut bool, err error) {
	cfg, err := a.config()
	if err != nil {
		return nil, nil, false, err
	}
	p := a.newPrinter()
	j, tools, err = engine.OpenTools(ctx, cfg, engine.Request{Told: []string{words}, OnEvent: func(e event.Event) {
		leftOut = true
		p.warn(e.Text)
	}})
	return j, tools, leftOut, err
}

func (a *app) listTools(ctx context.Context, asJSON bool) error {
	j, tools, leftOut, err := a.openTools(ctx, "")
	if err != nil {
		return err
	}
	defer j.Close("")
	type entry struct {
		llm.ToolDef
		ReadOnly bool `json:"read_only"`
	}
	var entries []entry
	for _, t := range tools {
		entries = append(entries, entry{t.Spec().ToolDef, t.Spec().ReadOnly})
	}
	err = listing[entry]{
		none:    "There are no tools.",
		columns: []string{"NAME", "ACCESS", "DESCRIPTION"},
		row: func(e entry) []any {
			access := "writes"
			if e.ReadOnly {
				access = "reads"
			}
			return []any{e.Name, access, inline(e.Description, 70)}
		},
	}.print(a, entries, asJSON)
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
	j, tools, _, err := a.openTools(ctx, named.URL)
	if err != nil {
		return err
	}
	defer j.Close("")
	at := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Spec().Name == name })
	if at < 0 {
		return fmt.Errorf("there is no tool %q: see errand tools list", name)
	}
	ended := make(chan struct{})
	result := tool.Call(ctx, tools[at], json.RawMessage(args), 0, func() { close(ended) })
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

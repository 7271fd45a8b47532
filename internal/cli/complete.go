package cli

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/verb"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/trace"
)

// lister gives the names that fit an argument or a flag. A shell has no place for errors, so it then gives none.
type lister func(context.Context, *config.Config) []string

// addCompletion has shells complete the names of what the home holds, beside the commands and flags that cobra knows.
func (a *app) addCompletion(cmd *cobra.Command) {
	switch cmd.CommandPath() {
	case "errand replay", "errand procedure show":
		cmd.ValidArgsFunction = a.firstArgument(procedureNames)
	case "errand trace show", "errand trace diff", "errand trace replay":
		cmd.ValidArgsFunction = a.firstArgument(traceNames)
	case "errand chat export", "errand chat delete":
		cmd.ValidArgsFunction = a.completion(chatNames)
	case "errand secret remove":
		cmd.ValidArgsFunction = a.firstArgument(secretNames)
	case "errand fleet add":
		_ = cmd.RegisterFlagCompletionFunc("type", choices(fleet.Extract, fleet.Audit, fleet.Script, fleet.Act))
		_ = cmd.RegisterFlagCompletionFunc("schema", a.completion(registryNames(registry.Schemas)))
		_ = cmd.RegisterFlagCompletionFunc("template", a.completion(registryNames(registry.Audits)))
		_ = cmd.RegisterFlagCompletionFunc("login", a.completion(registryNames(registry.Canaries)))
	case "errand fleet list":
		_ = cmd.RegisterFlagCompletionFunc("state", choices(fleet.States...))
	case "errand browser":
		cmd.ValidArgsFunction = a.firstArgument(func(context.Context, *config.Config) []string { return verb.Names() })
	}
	for flag, list := range map[string]lister{"profile": profileNames, "model": modelNames, "procedure": procedureNames, "resume": chatNames} {
		_ = cmd.RegisterFlagCompletionFunc(flag, a.completion(list)) // most commands lack the flag
	}
	for _, child := range cmd.Commands() {
		a.addCompletion(child)
	}
}

func (a *app) completion(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		cfg, err := a.config()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return list(cmd.Context(), cfg), cobra.ShellCompDirectiveDefault // which falls back on files
	}
}

func (a *app) firstArgument(list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return a.completion(list)(cmd, args, begun)
	}
}

func choices[Word ~string](words ...Word) cobra.CompletionFunc {
	var names []string
	for _, word := range words {
		names = append(names, string(word))
	}
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}

func registryNames(kind registry.Kind) lister {
	return func(_ context.Context, cfg *config.Config) (names []string) {
		if found, _ := registry.Load(cfg.Fleet.Registry); found != nil {
			for _, entry := range found.Entries {
				if entry.Kind == kind {
					names = append(names, entry.Name)
				}
			}
		}
		return names
	}
}

func procedureNames(_ context.Context, cfg *config.Config) []string {
	return procedure.Store{Home: cfg.Home}.Names()
}

func modelNames(_ context.Context, cfg *config.Config) []string {
	return slices.Concat(models.Tiers, slices.Collect(maps.Keys(cfg.Routes)))
}

func profileNames(_ context.Context, cfg *config.Config) (names []string) {
	entries, _ := os.ReadDir(cfg.Home.Path("profiles"))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func secretNames(_ context.Context, cfg *config.Config) (names []string) {
	secrets, _ := secret.Store{Home: cfg.Home}.List()
	for _, s := range secrets {
		names = append(names, s.Name)
	}
	return names
}

func traceNames(_ context.Context, cfg *config.Config) []string {
	names := []string{"last"}
	traces, _ := trace.List(engine.TraceRoot(cfg))
	for _, t := range traces {
		names = append(names, cobra.CompletionWithDesc(t.ID, inline(t.Task, 60)))
	}
	return names
}

func chatNames(ctx context.Context, cfg *config.Config) []string {
	names := []string{"last"}
	chats, err := openChats(ctx, cfg)
	if err != nil {
		return names
	}
	defer chats.Close()
	all, _ := chats.List(ctx)
	for _, chat := range all {
		names = append(names, cobra.CompletionWithDesc(chat.ID, inline(chat.Title, 60)))
	}
	return names
}

package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/netguard"
	"github.com/errand/errand/internal/read"
)

// sourceFlags are what ask and extract share: how to read the source, and where else errand may go.
type sourceFlags struct {
	options     read.Options
	allow, only []string
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.options.WholePage, "whole-page", false, "keep menus, sidebars and footers too")
	flags.StringVar(&f.options.Language, "language", "", "the language of a transcript or page, such as de or pt-BR")
	flags.StringSliceVar(&f.allow, "allow", nil, "let a private `HOST` or a local file be read too (repeatable)")
	flags.StringSliceVar(&f.only, "only", nil, "go nowhere but `HOST` (repeatable)")
}

// readers returns one reader for the source that the person names, and one for addresses that a model or a page chooses.
func (a *app) readers(cfg *config.Config, f *sourceFlags) (own, guarded *read.Reader, err error) {
	rules, err := cfg.Rules(f.allow, f.only)
	if err != nil {
		return nil, nil, err
	}
	own, guarded = a.newReader(), a.newReader()
	guarded.Stdin = nil
	guarded.Guard = netguard.New(slices.DeleteFunc(rules.Allow, func(entry string) bool { return strings.HasPrefix(entry, "tool:") })...)
	guarded.Guard.Only(rules.Only...)
	if len(rules.Only)+len(rules.Deny) > 0 {
		own.Guard = guarded.Guard
	}
	return own, guarded, nil
}

// readSource reads what the person named, and returns the reader for all else, which may go to the same host.
func (a *app) readSource(ctx context.Context, cfg *config.Config, f *sourceFlags, source string) (*read.Document, *read.Reader, error) {
	own, guarded, err := a.readers(cfg, f)
	if err != nil {
		return nil, nil, err
	}
	if source != "-" {
		guarded.Guard.Allow(source)
	}
	doc, err := own.Read(ctx, source, f.options)
	if err != nil {
		return nil, nil, readExit(err)
	}
	return doc, guarded, nil
}

package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/tool/toolbox"
	"github.com/errand/errand/internal/tool/web"
)

func (a *app) searchCommand() *cobra.Command {
	var (
		count  int
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "search QUERY",
		Short:   "Search the web through Serper, Exa, Brave or SearXNG",
		Example: `  errand search "skye ferry winter timetable" --count 5`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if count < 1 || count > 20 {
				return errors.New("--count must be from 1 to 20")
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			service := toolbox.Searcher(cfg)
			if service == nil {
				return errors.New("no search service is set up: set SERPER_API_KEY, EXA_API_KEY, BRAVE_API_KEY or SEARXNG_URL")
			}
			hits, err := service.Search(cmd.Context(), strings.Join(args, " "), count)
			switch {
			case err != nil:
				return &exitError{status: exitFailed, err: err}
			case asJSON:
				return a.printJSON(hits)
			case len(hits) == 0:
				fmt.Fprintln(a.Err, "no results")
			default:
				fmt.Fprintln(a.Out, printable(web.List(hits)))
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&count, "count", 10, "show at most `N` results")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

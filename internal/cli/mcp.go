package cli

import (
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/kit"
	"github.com/errand/errand/internal/mcpserver"
	"github.com/errand/errand/internal/tool/browsing"
)

func (a *app) mcpCommand() *cobra.Command {
	var flags browserFlags
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve the browser tools over MCP", Args: cobra.NoArgs, Example: "  errand mcp --headless",
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err == nil {
				err = flags.apply(cfg)
			}
			if err != nil {
				return err
			}
			b := browser.New(kit.BrowserOptions(cfg, "mcp"))
			defer b.Close()
			options := kit.SessionOptions(cfg, nil)
			tools := browsing.ForServer(browsing.Config{Session: b.NewSession(options), Vision: true, Output: options.Downloads}, false)
			return mcpserver.ServeStdio(cmd.Context(), a.In, a.Out, tools)
		},
	}
	flags.register(cmd)
	return cmd
}

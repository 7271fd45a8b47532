package cli

import "github.com/spf13/cobra"

func (a *app) browserCommands() []*cobra.Command {
	return []*cobra.Command{a.browserCommand(), a.mcpCommand(), a.serveCommand(), a.secretCommand(), a.loginCommand()}
}

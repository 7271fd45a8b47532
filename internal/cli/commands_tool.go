package cli

import "github.com/spf13/cobra"

func (a *app) toolCommands() []*cobra.Command {
	return []*cobra.Command{a.askCommand(), a.extractCommand(), a.searchCommand(), a.toolsCommand()}
}

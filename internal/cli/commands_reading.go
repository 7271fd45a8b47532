package cli

import "github.com/spf13/cobra"

func (a *app) readingCommands() []*cobra.Command {
	return []*cobra.Command{a.fetchCommand()}
}

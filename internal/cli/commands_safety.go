package cli

import "github.com/spf13/cobra"

func (a *app) safetyCommands() []*cobra.Command {
	return []*cobra.Command{a.secretCommand(), a.loginCommand()}
}

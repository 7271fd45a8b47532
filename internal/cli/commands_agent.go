package cli

import "github.com/spf13/cobra"

func (a *app) agentCommands() []*cobra.Command {
	return []*cobra.Command{a.runCommand(), a.replayCommand(), a.procedureCommand(), a.chatCommand(), a.traceCommand(), a.doctorCommand(), a.demoCommand()}
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

const rootExample = `  errand run "what does the blue kettle cost?" --url https://shop.example.com
  errand chat
  errand fetch https://example.com/article
  errand doctor`

const setUpGroup = "Set up and look inside:"

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "errand",
		Short:         "errand does errands on the web, and shows the evidence",
		Version:       version(),
		Example:       rootExample,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Do:",
		a.runCommand(),
		a.chatCommand(),
		a.replayCommand(),
		a.procedureCommand(),
		a.demoCommand(),
		a.benchCommand(),
	)
	group("Read:",
		a.fetchCommand(),
		a.askCommand(),
		a.extractCommand(),
		a.searchCommand(),
	)
	group("Serve:",
		a.serveCommand(),
		a.fleetCommand(),
		a.browserCommand(),
		a.mcpCommand(),
		a.gatewayCommand(),
	)
	group(setUpGroup,
		a.doctorCommand(),
		a.modelsCommand(),
		a.toolsCommand(),
		a.extensionCommand(),
		a.loginCommand(),
		a.secretCommand(),
		a.traceCommand(),
	)
	root.SetHelpCommandGroupID(setUpGroup)
	root.SetCompletionCommandGroupID(setUpGroup)
	root.SetVersionTemplate("errand {{.Version}}\n")
	root.SetFlagErrorFunc(seeHelp)
	pointToHelp(root)
	return root
}

func seeHelp(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// pointToHelp has the wrong number of arguments refused as a wrong flag is.
func pointToHelp(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return seeHelp(cmd, err)
			}
			return nil
		}
	}
	for _, child := range cmd.Commands() {
		pointToHelp(child)
	}
}

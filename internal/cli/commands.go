package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const rootExample = `  errand run "what does the blue kettle cost?" --url https://shop.example.com
  errand chat
  errand fetch https://example.com/article
  errand doctor`

const setUpGroup = "Set up and inspect:"

// Commands gives the tree of commands, from whose help the reference is written.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "errand",
		Short:         "errand does tasks in a browser, checks that they are done, and repeats them without a model",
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
		a.recordCommand(),
		a.replayCommand(),
		a.procedureCommand(),
		a.watchCommand(),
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
			err := check(cmd, args)
			if err == nil {
				return nil
			}
			if strings.Contains(err.Error(), "arg(s)") { // cobra's own words count the arguments, but don't name them
				err = fmt.Errorf("wrong number of arguments: write %s %s", cmd.Parent().CommandPath(), cmd.Use)
			}
			return seeHelp(cmd, err)
		}
	}
	for _, child := range cmd.Commands() {
		pointToHelp(child)
	}
}

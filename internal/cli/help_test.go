package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleWhoseFlagsExist(t *testing.T) {
	root := new(app).rootCommand()
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, line := range regexp.MustCompile(`\berrand [^|#>&\n]*`).FindAllString(cmd.Example, -1) {
			words := strings.Fields(regexp.MustCompile(`'[^']*'|"[^"]*"`).ReplaceAllString(line, "text"))
			named, args, err := new(app).rootCommand().Find(words[1:])
			if err == nil {
				err = named.ParseFlags(args)
			}
			if err == nil && !named.DisableFlagParsing {
				err = named.ValidateArgs(named.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(root)
}

func TestTheWrongNumberOfArgumentsNamesThem(t *testing.T) {
	var said strings.Builder
	status := Run(t.Context(), []string{"gateway", "plan", "ada"}, Stdio{Err: &said})
	if status != exitUsage || !strings.Contains(said.String(), "write errand gateway plan USER PLAN;") {
		t.Errorf("exit status %d: %s", status, &said)
	}
}

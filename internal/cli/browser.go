package cli

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/cli/verb"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/daemon"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/guard"
)

//go:embed SKILL.md
var skill string

const browserExample = `  errand browser open example.com/login
  errand browser click 'link "Settings"'`

const browserHelp = `Drive a browser that stays open between commands.

Usage:
  errand browser VERB [ARGUMENTS] [flags]

Examples:
` + browserExample + `

A TARGET is a ref (e123456), a role and name ('button "Save"'), a name (Save), or a CSS, XPath or Playwright selector.
Every action waits for what it starts and prints what changed, so a snapshot is rarely needed after one.

Verbs:
%s  batch [COMMAND...]                        run several commands, from arguments or stdin, and stop if one fails
  skill                                     print a short guide for coding agents

Flags:
%s`

// driveFlags are the flags of `errand browser` that go with any verb.
type driveFlags struct {
	browserFlags
	session             string
	only                []string
	json, quiet, headed bool
}

func (a *app) browserCommand() *cobra.Command {
	var flags driveFlags
	cmd := &cobra.Command{
		Use: "browser VERB", Short: "Drive a browser from the shell, one command at a time",
		Example:            browserExample,
		DisableFlagParsing: true, // a verb's text may begin with a dash
		RunE: func(cmd *cobra.Command, args []string) error {
			words, err := takeFlags(flags.set, args)
			if err != nil {
				return seeHelp(cmd, err)
			}
			return a.drive(cmd.Context(), &flags, words)
		},
	}
	set := cmd.PersistentFlags() // apart from cobra's own --help, which may be meant for a verb
	flags.register(set)
	set.Lookup(string(guard.Confirm)).Usage = "stop each write with exit status 3, since this command can't ask you to confirm it"
	set.StringVar(&flags.session, "session", "", "use the tabs and cookies of the session `NAME` (or $ERRAND_SESSION)")
	set.StringSliceVar(&flags.only, "only", nil, "keep the session to `HOST` (repeatable)")
	set.BoolVar(&flags.json, "json", false, "print JSON")
	set.BoolVarP(&flags.quiet, "quiet", "q", false, "print an action's outcome without the page; in a batch, for all but the last")
	set.BoolVar(&flags.headed, "headed", false, "show a window, whatever config.toml says")
	cmd.SetHelpFunc(func(*cobra.Command, []string) { a.printBrowserHelp(set) })
	return cmd
}

func (a *app) printBrowserHelp(flags *pflag.FlagSet) {
	fmt.Fprintf(a.Out, browserHelp, verb.Help(""), flags.FlagUsages())
}

// takeFlags sets the flags that it knows, wherever they stand before a --, and gives the other words.
func takeFlags(flags *pflag.FlagSet, args []string) (words []string, err error) {
	var taken []string
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			words = append(words, args[i:]...)
			break
		}
		var flag *pflag.Flag
		name, _, hasValue := strings.Cut(args[i], "=")
		if long, ok := strings.CutPrefix(name, "--"); ok {
			flag = flags.Lookup(long)
		} else if len(args[i]) == 2 && name != "" && name[0] == '-' {
			flag = flags.ShorthandLookup(name[1:])
		}
		if flag == nil {
			words = append(words, args[i])
			continue
		}
		taken = append(taken, args[i])
		if !hasValue && flag.NoOptDefVal == "" && i+1 < len(args) {
			i++
			taken = append(taken, args[i])
		}
	}
	return words, flags.Parse(taken)
}

func (a *app) drive(ctx context.Context, flags *driveFlags, words []string) error {
	isHelp := func(word string) bool { return word == "--help" || word == "-h" }
	var commands []verb.Command
	var err error
	switch {
	case len(words) == 2 && words[0] != "batch" && isHelp(words[1]):
		fmt.Fprint(a.Out, verb.Help(words[0]))
		return nil
	case len(words) == 2 && words[0] == "help":
		fmt.Fprint(a.Out, verb.Help(words[1]))
		return nil
	case len(words) == 0 || words[0] == "help" || isHelp(words[0]) || len(words) == 2 && isHelp(words[1]):
		a.printBrowserHelp(flags.set)
		return nil
	case words[0] == "skill" || words[0] == "skills":
		fmt.Fprint(a.Out, skill)
		return nil
	case words[0] == "batch":
		lines := slices.DeleteFunc(words[1:], func(word string) bool { return word == "--bail" || word == "--" })
		if len(lines) == 0 && isTerminal(a.In) {
			return errors.New("give the commands as arguments, each in quotes, or on standard input")
		}
		commands, err = verb.ParseBatch(lines, a.In)
	default:
		commands = make([]verb.Command, 1)
		commands[0], err = verb.Parse(words, a.In)
	}
	if err != nil {
		return err
	}
	cfg, err := a.config()
	if err != nil {
		return err
	}
	settings, err := flags.resolve(cfg)
	if err != nil {
		return err
	}
	d := &driver{app: a, flags: flags, home: cfg.Home, settings: settings, session: cmp.Or(flags.session, os.Getenv("ERRAND_SESSION"), "default")}
	defer d.hangUp()
	return d.runAll(ctx, commands, words[0] == "batch")
}

// resolve settles everything that depends on this process's flags, folder and environment.
func (f *driveFlags) resolve(cfg *config.Config) (daemon.Settings, error) {
	if err := f.apply(cfg); err != nil {
		return daemon.Settings{}, err
	}
	safety, err := engine.LoadSafety(cfg, nil, f.only)
	if err == nil {
		_, err = guard.Parse(safety.Spec)
	}
	if err != nil {
		return daemon.Settings{}, err
	}
	launch, session := engine.BrowserOptions(cfg, "browser"), engine.PageOptions(cfg)
	settings := daemon.Settings{
		Executable: launch.Executable, Args: launch.Args, Headless: launch.Headless && !f.headed || !chrome.HasDisplay(), Profile: launch.Profile, CDP: launch.CDP,
		Extension: cfg.Browser.Extension,
		Budget:    session.Budget, Downloads: session.Downloads, Safety: safety, Access: launch.Access,
	}
	if name := settings.Executable; name != "" && filepath.Base(name) != name {
		settings.Executable, err = filepath.Abs(name)
	}
	f.set.Visit(func(flag *pflag.Flag) {
		settings.Given = append(settings.Given, strings.Replace(flag.Name, "headed", "headless", 1))
	})
	return settings, err
}

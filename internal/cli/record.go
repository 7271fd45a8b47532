package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/procedure"
)

const recordCommands = `  var NAME [TEXT]    make a variable of TEXT, or of what is selected on the page
  read NAME [TEXT]   have a replay read the value in the place of TEXT
  assert [TEXT]      have a replay check that the page shows it
  discard            end without saving`

type recordFlags struct {
	browser   browserFlags
	url, task string
	only      []string
	vars      []string
	json      bool
}

func (a *app) recordCommand() *cobra.Command {
	var flags recordFlags
	cmd := &cobra.Command{
		Use:   "record NAME --url URL",
		Short: "Do a task once by hand, and save it as a procedure",
		Long: `Open a window, record what you do in it, and save that as a procedure for ` + "`errand replay`" + `. No model is used.
What you type or choose becomes a variable. A password becomes a secret variable, and is not kept.

To save, press Enter or Ctrl-C here, or close the window. Meanwhile you can type:

` + recordCommands + `

Exit status: 0 saved, 1 not saved, 2 wrong usage.`,
		Example: `  errand record new-issue --url https://git.example.com/shop/issues/new --profile work
  errand record delete-coupon --url https://shop.example.com/coupons --var coupon=SPRING15 --task "Delete a coupon"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || flags.url == "" {
				return errors.New("give a name and the page to begin on, like: errand record new-issue --url https://example.com/issues")
			}
			if err := procedure.CheckName(args[0]); err != nil {
				return err
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			if err := flags.apply(cfg); err != nil {
				return err
			}
			return a.record(cmd.Context(), cfg, args[0], &flags)
		},
	}
	flags.browser.register(cmd.Flags())
	cmd.Flags().StringVar(&flags.url, "url", "", "begin at `URL`")
	cmd.Flags().StringVar(&flags.task, "task", "", "describe the procedure with `TEXT`, for people and for models that are offered it")
	cmd.Flags().StringArrayVar(&flags.vars, "var", nil, "make a variable of a text that you will type, choose or click, as `NAME=TEXT` (repeatable)")
	cmd.Flags().StringSliceVar(&flags.only, "only", nil, "visit only `HOST` (repeatable)")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print what was saved as JSON")
	return cmd
}

// apply gives the person a window, whatever the settings say of runs.
func (f *recordFlags) apply(cfg *config.Config) error {
	cfg.Browser.Headless = false
	if err := f.browser.apply(cfg); err != nil {
		return err
	}
	if launches := cfg.Browser.CDP == "" && !cfg.Browser.Extension; launches && !cfg.Browser.Headless && !chrome.HasDisplay() {
		return errors.New("there is no display for a window: run `errand serve`, and choose Record on the console's Procedures page")
	}
	return nil
}

func (a *app) record(ctx context.Context, cfg *config.Config, name string, flags *recordFlags) error {
	variables, err := parseVars(flags.vars)
	if err != nil {
		return err
	}
	shown, err := engine.Demonstrate(ctx, cfg, engine.DemonstrationRequest{URL: flags.url, Only: flags.only})
	if err != nil {
		return err
	}
	defer shown.Stop()
	for _, pair := range flags.vars {
		variable, _, _ := strings.Cut(pair, "=")
		if err := shown.Mark(ctx, engine.MarkVariable, variable, variables[variable]); err != nil {
			return fmt.Errorf("--var %s: %w", variable, err)
		}
	}
	out := a.newPrinter()
	out.say(bold, "Recording. Do the task in the browser, then press Enter here to save it.")
	out.say(faint, recordCommands)
	if !a.followRecording(ctx, shown, out) {
		return &exitError{status: exitFailed, err: errors.New("the recording was discarded")}
	}
	// Ctrl-C ends a recording as Enter does.
	finished, err := shown.Finish(context.WithoutCancel(ctx), name, flags.task)
	if err == nil {
		err = a.saveRecording(cfg, finished, flags.json)
	}
	if err != nil {
		return &exitError{status: exitFailed, err: err}
	}
	return nil
}

// followRecording prints the steps as they come and takes the person's commands. It reports whether they want the recording kept.
func (a *app) followRecording(ctx context.Context, shown *engine.Demonstration, out *printer) (keep bool) {
	lines, ticks := readLines(a.In), time.NewTicker(500*time.Millisecond)
	defer ticks.Stop()
	var told []string
	for {
		select {
		case <-ctx.Done():
			return true
		case <-shown.Done():
			out.say(faint, fmt.Sprintf("Recording stopped: %v.", shown.Ended()))
			return true
		case <-ticks.C:
			if preview, err := shown.Preview(ctx); err == nil {
				told = out.newSteps(preview, told)
			}
		case line, open := <-lines:
			command := strings.TrimSpace(line.text)
			switch {
			case !open:
				lines = nil // without a terminal, only the browser or a signal ends it
			case command == "" || command == "discard":
				return command == ""
			default:
				if err := markAsTyped(ctx, shown, command); err != nil {
					out.warn(err.Error())
				} else {
					out.say(faint, "Marked.")
				}
			}
		}
	}
}

// newSteps prints the steps and problems that have not been told yet, and gives all that have.
func (p *printer) newSteps(preview *engine.Preview, told []string) []string {
	for i, step := range preview.Procedure.Steps {
		if line := fmt.Sprintf("%d %s", i+1, inline(step.String(), 120)); !slices.Contains(told, line) {
			p.say(faint, line)
			told = append(told, line)
		}
	}
	for _, problem := range preview.Problems {
		if !slices.Contains(told, problem) {
			p.warn("not recorded: " + problem)
			told = append(told, problem)
		}
	}
	return told
}

func markAsTyped(ctx context.Context, shown *engine.Demonstration, command string) error {
	word, rest, _ := strings.Cut(command, " ")
	rest = strings.TrimSpace(rest)
	name, text := rest, ""
	if at := strings.IndexAny(rest, " ="); at >= 0 {
		name, text = rest[:at], rest[at+1:]
	}
	switch strings.ToLower(word) {
	case "var":
		return shown.Mark(ctx, engine.MarkVariable, name, text)
	case "read":
		return shown.Mark(ctx, engine.MarkRead, name, text)
	case "assert":
		return shown.Mark(ctx, engine.MarkAssert, "", rest)
	}
	return errors.New("type var, read, assert or discard, or press Enter to save") // what was typed may be a password, meant for the window
}

// saveRecording keeps a procedure that lacks an action out of the list, as a draft to complete by hand.
func (a *app) saveRecording(cfg *config.Config, finished *engine.Preview, asJSON bool) error {
	p := finished.Procedure
	if len(finished.Problems) > 0 {
		if _, err := cfg.Home.Dir("procedures", "drafts"); err != nil {
			return err
		}
		path := cfg.Home.Path("procedures", "drafts", p.Name+".yaml")
		if err := disk.Replace(path, p.Marshal()); err != nil {
			return err
		}
		return fmt.Errorf("no procedure was saved, since %s. The other steps are in %s, which you can edit and replay", strings.Join(finished.Problems, "; and "), path)
	}
	saved, err := procedure.Store{Home: cfg.Home}.Save(p)
	if err != nil {
		return err
	}
	out := a.newPrinter()
	for _, note := range finished.Notes {
		out.warn(note)
	}
	result := struct {
		Procedure *procedure.Saved `json:"procedure"`
		Notes     []string         `json:"procedure_notes,omitempty"`
	}{saved, finished.Notes}
	var names []string
	for _, v := range p.Variables {
		names = append(names, v.Name)
	}
	return a.printOr(asJSON, result, "Saved %s, revision %d, with %s: %s\nIts variables: %s. Repeat it with: errand replay %[1]s\n",
		saved.Name, saved.Revision, counted(len(p.Steps), "step"), saved.Path, strings.Join(names, ", "))
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/watch"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "watch", Aliases: []string{"watches"}, Short: "Check a page on a schedule, and hear when it changes", Args: cobra.NoArgs,
		Long: "Check a page on a schedule, and hear when a value on it changes or meets a condition. A watch needs no model, and can't write.\n" +
			"`errand serve` makes the scheduled checks; these commands need no daemon.",
		Example: "  errand watch add kettle --url https://shop.example.com/kettle --example '$34.50' --below 25\n  errand watch list",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.watchAddCommand(), a.watchCheckCommand(), a.watchListCommand(), a.watchHistoryCommand(), a.watchRemoveCommand())
	return cmd
}

// withWatches is withFleet for the commands on watches.
func (a *app) withWatches(do func(ctx context.Context, s *watch.Service, args []string) error) func(*cobra.Command, []string) error {
	return a.withFleet(func(ctx context.Context, q *fleet.Queue, args []string) error {
		err := do(ctx, watch.New(q), args)
		if errors.Is(err, fleet.ErrNotFound) {
			return &fleet.Refusal{Reason: err.Error() + "; `errand watch list` shows your watches"}
		}
		return err
	})
}

// conditionFlags are one flag for each test, of which one may be given.
type conditionFlags struct {
	operands map[watch.Test]*string
	value    string
}

func (f *conditionFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.operands = map[watch.Test]*string{
		watch.Below:    flags.String("below", "", "notify only when the value falls below `NUMBER`"),
		watch.Above:    flags.String("above", "", "notify only when the value rises above `NUMBER`"),
		watch.Equals:   flags.String("equals", "", "notify only when the value becomes `TEXT`"),
		watch.Contains: flags.String("contains", "", "notify only when `TEXT` appears in the value"),
		watch.Lacks:    flags.String("lacks", "", "notify only when `TEXT` is gone from the value"),
	}
	flags.StringVar(&f.value, "value", "", "the `NAME` of the value that the condition is about, if the procedure reads several")
}

func (f *conditionFlags) condition(cmd *cobra.Command) (when *watch.Condition, _ error) {
	for _, test := range watch.Tests {
		if !cmd.Flags().Changed(string(test)) {
			continue
		}
		if when != nil {
			return nil, fmt.Errorf("--%s and --%s don't go together: a watch has one condition", when.Test, test)
		}
		when = &watch.Condition{Value: f.value, Test: test, Operand: *f.operands[test]}
	}
	if when == nil && f.value != "" {
		return nil, errors.New("--value says what a condition is about: add one, like --below 25")
	}
	return when, nil
}

func (a *app) watchAddCommand() *cobra.Command {
	var spec watch.Spec
	var when conditionFlags
	var vars []string
	var asJSON bool
	options := watch.AddOptions{Local: true}
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add a watch on a page, or on what a procedure reads", Args: cobra.ExactArgs(1),
		Long: `Add a watch. Give --url and the value as the page shows it now, and errand finds its place. Or name a procedure that reads values.
Without a condition, you hear of every change. errand reads the page right away, and refuses a watch that doesn't work.`,
		Example: `  errand watch add kettle --url https://shop.example.com/kettle --example '$34.50' --below 25
  errand watch add stock --url https://shop.example.com/kettle --read '#availability' --lacks 'Sold out' --every 15m
  errand watch add orders --procedure open-orders --profile shop --cron "TZ=Europe/Oslo 0 8 * * 1-5" --notify team`,
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if spec.When, err = when.condition(cmd); err != nil {
				return err
			}
			spec.Vars, err = parseVars(vars)
			return err
		},
		RunE: a.withWatches(func(ctx context.Context, s *watch.Service, args []string) error {
			spec.Name = args[0]
			added, err := s.Add(ctx, spec, options)
			if err != nil {
				return err
			}
			return a.printOr(asJSON, added, "%s\n", added)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&spec.URL, "url", "", "the `URL` of the page to watch, or at which --procedure begins")
	flags.StringVar(&spec.Example, "example", "", "watch the place where the page now shows `TEXT`")
	flags.StringVar(&spec.Near, "near", "", "if the example appears more than once, take the one beside `TEXT`")
	flags.StringVar(&spec.Read, "read", "", "watch the element with this CSS `SELECTOR`; a target as in a procedure works too")
	flags.StringVar(&spec.Match, "match", "", "read what a regular expression `PATTERN` finds in the page, or in the element of --read")
	flags.StringVar(&spec.Procedure, "procedure", "", "watch what a procedure reads: a `NAME`, NAME@REVISION or file, of which the watch keeps a copy")
	flags.StringArrayVar(&vars, "var", nil, "give a variable its value, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&spec.Every, "every", "", "the `TIME` between checks, like 15m or 1d (default 1h)")
	flags.StringVar(&spec.Cron, "cron", "", "check on the cron `SCHEDULE` instead of --every; times are UTC unless it begins with a zone, like TZ=Europe/Oslo")
	when.register(cmd)
	flags.StringVar(&spec.Decimal, "decimal", "", "the page's decimal `MARK`, a point or a comma, for numbers like 1.299")
	flags.StringSliceVar(&spec.Notify, "notify", nil, "notify this `CHANNEL`, or desktop (default: the channels that take watches, or else the desktop)")
	flags.StringVar(&spec.Profile, "profile", "", "read the page with the logins of the profile `NAME`")
	flags.StringArrayVar(&spec.AllowRead, "allow-read", nil, "treat POST requests that match `RULE` as reads, like example.com/search (repeatable)")
	flags.BoolVar(&options.Replace, "replace", false, "replace the watch of this name, and keep its history")
	flags.BoolVar(&options.NoCheck, "no-check", false, "add it without a first check")
	flags.BoolVar(&asJSON, "json", false, "print the watch and its first check as JSON")
	return cmd
}

func (a *app) watchCheckCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "check NAME", Short: "Check a watch now, and notify you if there is news", Args: cobra.ExactArgs(1),
		Long:    "Check a watch now, and notify you if there is news.\n\nExit status: 0 it was read, changed or not; 1 the check failed; 2 wrong usage.",
		Example: "  errand watch check kettle\n  errand watch check kettle --json | jq .changed",
		RunE: a.withWatches(func(ctx context.Context, s *watch.Service, args []string) error {
			check, err := s.Check(ctx, args[0])
			if err != nil {
				return err
			}
			for _, warning := range check.Warnings {
				a.newPrinter().warn(warning)
			}
			err = a.printOr(asJSON, check, "%s", describeCheck(check))
			if err == nil && check.Problem != "" {
				return errors.New(printable(check.Problem))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with changed, values and previous")
	return cmd
}

func describeCheck(check *watch.Check) (text string) {
	switch {
	case check.Changed:
		text = "changed: " + check.Change() + "\n"
	case check.Values != nil && check.Previous != nil:
		text = "unchanged: " + check.Change() + "\n"
	case check.Values != nil:
		text = "first reading: " + check.Change() + "\n"
	}
	if notice := check.Notice; notice != nil {
		text += fmt.Sprintf("notice for %s: %s\n", strings.Join(notice.To, " and "), notice.Title)
	}
	return text
}

func (a *app) watchListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the watches with their latest values", Args: cobra.NoArgs,
		Example: "  errand watch list\n  errand watch list --json",
		RunE: a.withWatches(func(ctx context.Context, s *watch.Service, _ []string) error {
			watches, err := s.List(ctx)
			if err != nil {
				return err
			}
			return listing[*watch.Watch]{
				none:    "There are no watches yet: `errand watch add` makes one.",
				columns: []string{"NAME", "STATE", "VALUE", "NOTIFIES", "SITE", "NEXT"},
				row: func(w *watch.Watch) []any {
					return []any{w.Name, watchState(w), cmp.Or(inline(w.Values.String(), 50), "-"), inline(w.Awaits(), 50), w.Site, localTime(w.Next)}
				},
			}.print(a, watches, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as JSON")
	return cmd
}

func watchState(w *watch.Watch) string {
	switch {
	case w.Broken:
		return "broken"
	case w.Problem != "":
		return "retrying"
	case w.Checked.IsZero():
		return "new"
	case w.Met:
		return "met"
	}
	return "watching"
}

func (a *app) watchHistoryCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "history NAME", Short: "List what a watch has read, oldest first", Args: cobra.ExactArgs(1),
		Example: "  errand watch history kettle\n  errand watch history kettle --json",
		RunE: a.withWatches(func(ctx context.Context, s *watch.Service, args []string) error {
			history, err := s.History(ctx, args[0])
			if err != nil {
				return err
			}
			return listing[watch.Entry]{
				none:    "It has not been checked yet.",
				columns: []string{"SINCE", "CHECKS", "NOTICE", "VALUE"},
				row: func(e watch.Entry) []any {
					notice, value := "-", inline(e.Values.String(), 100)
					if e.Notice != nil {
						notice = e.Notice.Kind
					}
					if e.Problem != "" {
						value = "failed: " + inline(e.Problem, 300)
					}
					return []any{localTime(e.First), e.Checks, notice, value}
				},
			}.print(a, history, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}

func (a *app) watchRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove NAME", Short: "Delete a watch and its history", Args: cobra.ExactArgs(1),
		Example: "  errand watch remove kettle",
		RunE: a.withWatches(func(ctx context.Context, s *watch.Service, args []string) error {
			if err := s.Remove(ctx, args[0]); err != nil {
				return err
			}
			return a.printOr(false, nil, "%s is removed\n", args[0])
		}),
	}
}

package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/trace"
)

func (a *app) traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace",
		Short: "See exactly what the model saw",
		Long:  `See exactly what the model saw. TRACE is "last", an id, the beginning or end of one, or the path of an llm_calls.jsonl.`,
		Example: `  errand trace list
  errand trace show last 3
  errand trace diff last 3 4
  errand trace replay last --model smart`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	asJSON := cmd.PersistentFlags().Bool("json", false, "print JSON")
	cmd.AddCommand(a.traceListCommand(asJSON), a.traceShowCommand(asJSON), a.traceDiffCommand(asJSON), a.traceReplayCommand(asJSON))
	return cmd
}

// readTrace gives the calls of the trace in the first argument, and those that the other arguments pick by number.
func (a *app) readTrace(args []string, wire bool) (all, picked []trace.Call, err error) {
	cfg, err := a.config()
	if err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		args = []string{"last"}
	}
	path, err := trace.Find(engine.TraceRoot(cfg), args[0])
	if err == nil {
		all, err = trace.Read(path, wire)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, arg := range args[1:] {
		at := slices.IndexFunc(all, func(call trace.Call) bool { return strconv.Itoa(call.Number) == arg })
		if at < 0 {
			return nil, nil, fmt.Errorf("there is no turn %q: the trace has %s", arg, counted(len(all), "turn"))
		}
		picked = append(picked, all[at])
	}
	return all, picked, nil
}

func (a *app) traceListCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the traces, newest first", Example: "  errand trace list", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			infos, err := trace.List(engine.TraceRoot(cfg))
			if err != nil {
				return err
			}
			return listing[trace.Info]{
				none:    "There are no traces yet: each run, chat and ask leaves one.",
				columns: []string{"ID", "COMMAND", "STATUS", "TURNS", "COST", "TASK"},
				row: func(info trace.Info) []any {
					return []any{info.ID, info.Command, statusOfTrace(info), info.Calls, fmt.Sprintf("$%.4f", info.Usage.Cost), inline(info.Task, 50)}
				},
			}.print(a, infos, *asJSON)
		},
	}
}

func (a *app) traceShowCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use: "show [TRACE [TURN...]]", Short: "Print an outline of a trace, or some of its turns in full",
		Example: "  errand trace show last\n  errand trace show last 3 --json",
		RunE: func(_ *cobra.Command, args []string) error {
			all, picked, err := a.readTrace(args, *asJSON)
			switch {
			case err != nil:
				return err
			case *asJSON && picked == nil:
				return a.printJSON(append([]trace.Call{}, all...))
			case *asJSON:
				return a.printJSON(picked)
			case picked == nil:
				a.outlineTrace(all)
			}
			for _, call := range picked {
				reply := "error: " + call.Error + "\n"
				if call.Reply != nil {
					reply = trace.Spell(call.Reply.Message)
				}
				fmt.Fprint(a.Out, printable(fmt.Sprintf("== turn %d: sent to %s ==\n%s== its reply ==\n%s", call.Number, call.Model, trace.Input(call.Request), reply)))
			}
			return nil
		},
	}
}

func statusOfTrace(info trace.Info) string {
	switch {
	case info.Status != string(job.Done):
		return cmp.Or(info.Status, "unfinished")
	case info.Verified:
		return "done, verified"
	}
	return "done, unverified"
}

func (a *app) outlineTrace(calls []trace.Call) {
	p := painter(takesEscapes(a.Out))
	for i, call := range calls {
		facts := []string{call.Model, elapsed(call.Millis)}
		if call.Reply != nil {
			facts = append(facts, describeUsage(call.Reply.Usage))
		}
		if call.Parent != "" {
			facts = append(facts, "sub-agent")
		}
		if call.Purpose == "summary" {
			facts = append(facts, "compaction")
		} else if call.Purpose != "" && call.Purpose != "step" {
			facts = append(facts, call.Purpose)
		}
		fmt.Fprintf(a.Out, "%s %s\n", p.paint(bold, fmt.Sprintf("turn %d", call.Number)), p.paint(faint, inline(strings.Join(facts, " · "), 200)))
		if call.Page != nil {
			fmt.Fprintln(a.Out, "  at ", inline(call.Page.URL, 110))
		}
		if n := len(call.Request.Messages); n > 0 {
			fmt.Fprintln(a.Out, "  saw", inline(call.Request.Messages[n-1].Text, 110))
		}
		fmt.Fprintln(a.Out, "  did", inline(trace.Decision(call.Reply, call.Error), 220))
		if before := trace.Previous(calls[:i], call); before != nil {
			if why := trace.Likeness(*before, call); why != "" {
				fmt.Fprintln(a.Out, p.paint(yellow, fmt.Sprintf("  looks the same as turn %d: %s", before.Number, why)))
			}
		}
	}
}

func (a *app) traceDiffCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use: "diff [TRACE [TURN [TURN]]]", Short: "Show what changed in the model's input between two turns",
		Long:    "Show what changed in the model's input between two turns, and warn if they look the same.\nGiven one turn, it compares that with the turn before. Given none, it compares the last two.",
		Example: "  errand trace diff last 3 4", Args: cobra.MaximumNArgs(3),
		RunE: func(_ *cobra.Command, args []string) error {
			all, pair, err := a.readTrace(args, false)
			if err != nil {
				return err
			}
			if pair == nil && len(all) > 0 {
				pair = all[len(all)-1:]
			}
			if len(pair) == 1 {
				if before := trace.Previous(all, pair[0]); before != nil {
					pair = []trace.Call{*before, pair[0]}
				}
			}
			if len(pair) < 2 {
				return fmt.Errorf("there is no earlier turn to compare with: the trace has %s", counted(len(all), "turn"))
			}
			from, to := pair[0], pair[1]
			diff := trace.Diff(from, to)
			why := trace.Likeness(from, to)
			if *asJSON {
				return a.printJSON(map[string]any{"from": from.Number, "to": to.Number, "diff": diff, "same": why != "", "reason": why})
			}
			p := painter(takesEscapes(a.Out))
			for line := range strings.Lines(printable(diff)) {
				if colour, marked := map[byte]style{'+': green, '-': red, '@': cyan}[line[0]]; marked {
					line = p.paint(colour, strings.TrimSuffix(line, "\n")) + "\n"
				}
				fmt.Fprint(a.Out, line)
			}
			if why != "" {
				fmt.Fprintln(a.Out, p.paint(yellow, fmt.Sprintf("Turns %d and %d look the same to the model: %s.", from.Number, to.Number, why)))
			}
			return nil
		},
	}
}

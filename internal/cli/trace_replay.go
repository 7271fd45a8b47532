package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/trace"
)

type replayedTurn struct {
	Turn     int    `json:"turn"`
	Same     bool   `json:"same"`
	Recorded string `json:"recorded"`
	Replayed string `json:"replayed"`
}

type replayReport struct {
	Model string         `json:"model"`
	Turns []replayedTurn `json:"turns"`
	Same  int            `json:"same"`
	Usage llm.Usage      `json:"usage"`
}

func (a *app) traceReplayCommand(asJSON *bool) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "replay [TRACE [TURN...]] --model MODEL", Short: "Send recorded requests to another model, and compare the decisions",
		Long: `Send recorded requests to another model, and compare the decisions. No tool is run.
If both models make the same mistake, the fault is probably in what they were shown.`,
		Example: "  errand trace replay last --model smart\n  errand trace replay last 7 8 --model anthropic/claude-haiku-5-5",
		RunE: func(cmd *cobra.Command, args []string) error {
			all, calls, err := a.readTrace(args, false)
			if err != nil {
				return err
			}
			if calls == nil {
				calls = slices.DeleteFunc(all, func(call trace.Call) bool { return call.Purpose != "" && call.Purpose != "step" || call.Reply == nil })
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			model, err := models.Open(cmd.Context(), cfg, name)
			if err != nil {
				return err
			}
			report := replayReport{Model: model.Info().Name(), Turns: []replayedTurn{}}
			var failure error
			for _, call := range calls {
				reply, err := model.Generate(cmd.Context(), call.Request, nil)
				turn := replayedTurn{Turn: call.Number, Same: trace.SameDecision(call.Reply, reply), Recorded: trace.Decision(call.Reply, call.Error)}
				switch kind := llm.KindOf(err); {
				case err == nil:
					turn.Replayed = trace.Decision(reply, "")
					report.Usage.Add(reply.Usage)
				case kind == llm.Overflow || kind == llm.MalformedCall || kind == llm.BadRequest || kind == llm.CutStream: // the next turn may fare better
					turn.Replayed, failure = trace.Decision(nil, err.Error()), &exitError{status: exitFailed}
				default:
					return modelExit(err)
				}
				if report.Turns = append(report.Turns, turn); turn.Same {
					report.Same++
				}
				if !*asJSON {
					a.printReplayed(turn)
				}
			}
			if !*asJSON {
				fmt.Fprintf(a.Out, "%s decided the same in %d of %s · %s\n", report.Model, report.Same, counted(len(report.Turns), "turn"), describeUsage(report.Usage))
			} else if err := a.printJSON(report); err != nil {
				return err
			}
			return failure
		},
	}
	cmd.Flags().StringVarP(&name, "model", "m", "", "ask `MODEL`: provider/model, or a route such as smart")
	return cmd
}

func (a *app) printReplayed(turn replayedTurn) {
	p := painter(takesEscapes(a.Out))
	if turn.Same {
		fmt.Fprintf(a.Out, "turn %d %s %s\n", turn.Turn, p.paint(green, "same"), inline(turn.Replayed, 160))
		return
	}
	fmt.Fprintf(a.Out, "turn %d %s\n  recorded %s\n  replayed %s\n", turn.Turn, p.paint(yellow, "differs"), inline(turn.Recorded, 300), inline(turn.Replayed, 300))
}

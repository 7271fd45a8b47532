package cli

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/tool"
)

// policyFlags say where errand may go and act.
type policyFlags struct {
	allow, only []string
	yes         bool
}

func (f *policyFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.allow, "allow", nil, "click and type on `HOST` without asking, like example.com or *.example.com; also takes tool:NAME, or a path that may be uploaded (repeatable)")
	cmd.Flags().StringSliceVar(&f.only, "only", nil, "visit only `HOST` (repeatable)")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "approve every action without asking")
}

// newApprover is nil without a terminal.
func (a *app) newApprover(p *printer) guard.Approver {
	if !isTerminal(a.In) || !isTerminal(a.Err) {
		return nil
	}
	// Input is left alone until there is a question, so that a run in the background isn't stopped for reading it.
	return &terminalApprover{printer: p, lines: sync.OnceValue(func() <-chan inputLine { return readLines(a.In) })}
}

type terminalApprover struct {
	printer *printer
	lines   func() <-chan inputLine
	// withdrawn is set if the last question was. A line that was typed before the next one is shown then answers nothing.
	withdrawn bool
}

func (t *terminalApprover) Approve(ctx context.Context, question guard.Question) (guard.Answer, error) {
	defer tool.Pause(ctx)()
	defer t.printer.answered()
	var notBefore time.Time
	if t.withdrawn {
		t.withdrawn, notBefore = false, time.Now()
	}
	for t.printer.ask(t.printer.question(question)); ; t.printer.ask("Type y, r, a, e or n: ") {
		select {
		case <-ctx.Done():
			t.withdrawn = true
			t.printer.ask(withdrawal(ctx))
			return guard.No, ctx.Err()
		case line, open := <-t.lines():
			if !open {
				t.printer.ask("\n")
				return guard.No, nil
			}
			if answer, understood := parseAnswer(line.text); understood && !line.at.Before(notBefore) {
				return answer, nil
			}
		}
	}
}

// withdrawal ends the line of a question that got no answer, and says why if it was withdrawn.
func withdrawal(ctx context.Context) string {
	if why := guard.WhyWithdrawn(ctx); why != "" {
		return "\n  Withdrawn, since " + why + ".\n"
	}
	return "\n"
}

func (p *printer) question(question guard.Question) string {
	if host, isWrite := strings.CutPrefix(question.Subject, guard.WritePrefix); isWrite {
		return fmt.Sprintf("%s\n  %s\n  [y] send it  [r] also later ones to this address, for the run  [n] no: ",
			p.paint(bold, "? Send this to "+inline(host, 200)+"?"), strings.ReplaceAll(printable(question.Action), "\n", "\n  "))
	}
	where, kind := "on "+question.Subject, "host"
	if name, isTool := strings.CutPrefix(question.Subject, guard.ToolPrefix); isTool {
		where, kind = "with the tool "+name, "tool"
	}
	action := inline(question.Action, 2000)
	if intent := question.Intent; intent != nil {
		action = strings.ReplaceAll(printable(question.Action), "\n", "\n  ") + "\n  on the page " + inline(intent.Page, 300)
	}
	return fmt.Sprintf("%s\n  %s\n  [y] this once  [r] this %s for the run  [a] always  [e] everything for the run  [n] no: ",
		p.paint(bold, "? Allow this "+inline(where, 200)+"?"), action, kind)
}

func parseAnswer(text string) (guard.Answer, bool) {
	answer, understood := map[string]guard.Answer{
		"y": guard.Once, "yes": guard.Once, "once": guard.Once, "r": guard.ThisRun, "run": guard.ThisRun,
		"a": guard.Always, "always": guard.Always, "e": guard.Everything, "everything": guard.Everything, "n": guard.No, "no": guard.No,
	}[strings.ToLower(strings.TrimSpace(text))]
	return answer, understood
}

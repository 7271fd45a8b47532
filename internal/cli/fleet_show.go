package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/fleet"
)

// listedTasks is how many a table shows unless more are asked for.
const listedTasks = 50

func (a *app) fleetListCommand() *cobra.Command {
	var filter fleet.Filter
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List tasks, oldest first", Args: cobra.NoArgs,
		Example: "  errand fleet list --state review\n  errand fleet list --json",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, _ []string) error {
			if limit < 0 {
				return &fleet.Refusal{Reason: "--limit can't be negative"}
			} else if limit == 0 && !asJSON {
				limit = listedTasks
			}
			filter.State, filter.Newest, filter.Limit = fleet.State(strings.ToLower(string(filter.State))), true, fleet.MaxListed
			tasks := []*fleet.Task{}
			for limit == 0 || len(tasks) <= limit {
				page, err := q.List(ctx, filter)
				if tasks = append(tasks, page...); err != nil {
					return err
				} else if len(page) < filter.Limit {
					break
				}
				filter.Before = page[len(page)-1].ID
			}
			if limit > 0 && len(tasks) > limit {
				tasks = tasks[:limit]
				defer a.newPrinter().say(faint, fmt.Sprintf("These are the newest %d; --limit gives more.", limit))
			}
			slices.Reverse(tasks)
			return listing[*fleet.Task]{
				none:    "There are no such tasks: `errand fleet add` queues one.",
				columns: []string{"ID", "STATE", "TYPE", "KEY", "TARGET", "OUTCOME"},
				row: func(t *fleet.Task) []any {
					target := cmp.Or(t.Target, counted(t.Children, "target"))
					outcome := cmp.Or(t.Reason, answerOf(t))
					if assurance := t.Assurance(); assurance != "" {
						outcome = "(" + assurance + ") " + outcome
					}
					return []any{t.ID, t.State, t.Type, inline(t.Key, 30), inline(target, 50), inline(outcome, 70)}
				},
			}.print(a, tasks, asJSON)
		}),
	}
	cmd.Flags().StringVar((*string)(&filter.State), "state", "", "only those in this `STATE`: queued, running, review, succeeded, failed or cancelled")
	cmd.Flags().StringVar(&filter.Pool, "pool", "", "only those in the pool `NAME`")
	cmd.Flags().StringVar(&filter.Text, "find", "", "only those with this `TEXT` in their key, target, work, variables, reason or note")
	cmd.Flags().Int64Var(&filter.Parent, "parent", 0, "only the children of the task with this `ID`")
	cmd.Flags().IntVar(&limit, "limit", 0, fmt.Sprintf("only the newest `N` (default %d, and all with --json)", listedTasks))
	cmd.Flags().BoolVar(&asJSON, "json", false, "print them as a JSON array")
	return cmd
}

func answerOf(t *fleet.Task) string {
	var result struct{ Answer string }
	_ = json.Unmarshal(t.Result, &result) // there may be none yet
	return result.Answer
}

func (a *app) fleetShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "show ID|KEY", Short: "Show a task with its attempts, their journals and its result", Args: cobra.ExactArgs(1),
		Example: "  errand fleet show 12\n  errand fleet show lid --json | jq .result",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, args []string) error {
			task, err := q.Find(ctx, args[0])
			if err != nil {
				return err
			}
			detail, err := q.Show(ctx, task.ID)
			if err != nil {
				return err
			}
			return a.printOr(asJSON, detail, "%s", describeDetail(detail))
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

var questions = map[fleet.Question]string{
	fleet.ApproveDryRun: "`errand fleet accept %d --review-id %s` starts the real run, which may send this; `reject` cancels the task",
	fleet.ApproveWrite:  "`errand fleet accept %d --review-id %s` lets it leave; `reject` ends the task",
	fleet.NeedsAnswer:   "`errand fleet accept %d --review-id %s --note ANSWER` answers it; `reject` cancels the task",
	fleet.Unsure:        "look at the site: `errand fleet accept %d --review-id %s` if the job is done, `retry` to do it again, `reject` to give it up",
}

func describeDetail(d *fleet.Detail) string {
	var out strings.Builder
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%-9s%s\n", name, strings.ReplaceAll(value, "\n", "\n         "))
		}
	}
	fmt.Fprintln(&out, describeTask(d.Task))
	field("work", string(d.Type)+" "+inline(cmp.Or(d.Procedure, d.Schema, d.Template, d.Instruction), 300))
	field("target", d.Target+strings.Join(d.Targets, "\n"))
	for _, name := range slices.Sorted(maps.Keys(d.Vars)) {
		field("var", name+"="+inline(d.Vars[name], 300))
	}
	field("key", d.Key)
	field("login", d.Login)
	field("added", fmt.Sprintf("%s, from %s, to the pool %s with priority %d", localTime(d.Created), d.Origin, d.Pool, d.Priority))
	if d.Due.After(time.Now()) {
		field("due", localTime(d.Due))
	}
	for _, attempt := range d.Attempts {
		end := "running"
		if attempt.Outcome != "" {
			end = fmt.Sprintf("%s after %v", attempt.Outcome, attempt.Finished.Sub(attempt.Started))
		}
		field(fmt.Sprint("try ", attempt.Number), strings.TrimSuffix(fmt.Sprintf("%s on %s: %s: %s", localTime(attempt.Started), attempt.Slot, end, inline(attempt.Reason, 300)), ": "))
		for _, entry := range attempt.Journal {
			field("  sent", entry.String())
		}
	}
	field("verdict", d.Assurance())
	for _, criterion := range d.Receipt().Criteria {
		field("  "+cmp.Or(string(criterion.Verdict), "wanted"), inline(criterion.Text, 300))
	}
	for _, change := range d.Receipt().Unasked {
		field("  unasked", inline(change, 400))
	}
	field("reason", d.Reason)
	field("note", d.Note)
	if d.Pending != nil {
		field("pending", d.Pending.String())
	}
	var result bytes.Buffer
	if d.Type == fleet.Script || d.Type == fleet.Act || json.Indent(&result, d.Result, "", "  ") != nil {
		field("answer", answerOf(d.Task))
	}
	field("result", result.String())
	if d.Review != "" {
		field("next", fmt.Sprintf(questions[d.Review], d.ID, d.ReviewID))
	}
	return out.String()
}

func (a *app) fleetStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Count the tasks, and show the slots, their logins and the halted sites", Args: cobra.NoArgs,
		Example: "  errand fleet status\n  errand fleet status --json | jq .tasks.queued",
		RunE: a.withFleet(func(ctx context.Context, q *fleet.Queue, _ []string) error {
			status, err := q.Status(ctx)
			if err != nil {
				return err
			}
			return a.printOr(asJSON, status, "%s", describeStatus(status))
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func describeStatus(status *fleet.Status) string {
	var out strings.Builder
	var counts []string
	for _, state := range fleet.States {
		counts = append(counts, fmt.Sprintf("%d %s", status.Tasks[state], state))
	}
	fmt.Fprintln(&out, strings.Join(counts, " · "))
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, map[bool]string{true: "No worker is running: `errand serve` starts one.", false: "SLOT\tPOOL\tSTATE\tLOGINS"}[len(status.Slots) == 0])
	for _, slot := range status.Slots {
		state := strings.TrimSuffix(slot.State+": "+inline(slot.Problem, 200), ": ")
		if slot.Task != 0 {
			state = fmt.Sprint("task ", slot.Task)
		}
		var logins []string
		for _, login := range slot.Logins {
			logins = append(logins, strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", login.Name, login.Health, inline(login.Reason, 80)), " ()"))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", slot.Name, slot.Pool, state, cmp.Or(strings.Join(logins, ", "), "-"))
	}
	_ = table.Flush() // to a string
	for _, halt := range status.Halts {
		fmt.Fprintf(&out, "%s has been halted since %s: %s. `errand fleet resume %[1]s` goes on.\n", halt.Site, localTime(halt.Since), inline(halt.Reason, 200))
	}
	return out.String()
}

func describeTask(t *fleet.Task) string {
	state := map[bool]string{true: "in review", false: string(t.State)}[t.State == fleet.Review]
	parts := []string{fmt.Sprintf("task %d: %s", t.ID, state)}
	if t.Children > 0 {
		parts = append(parts, counted(t.Children, "target"))
	}
	if t.Verdict != "" {
		parts = append(parts, string(t.Verdict))
	}
	return strings.Join(parts, ", ")
}

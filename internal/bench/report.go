package bench

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

//go:embed report.html
var reportPage string

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
func seconds(millis int64) string  { return fmt.Sprintf("%.1fs", float64(millis)/1000) }

func dollars(amount float64) string {
	switch {
	case amount == 0:
		return "$0"
	case amount < 0.01:
		return fmt.Sprintf("$%.5f", amount)
	}
	return fmt.Sprintf("$%.3f", amount)
}

// Table is the result for a terminal.
func (r *Result) Table() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { fmt.Fprintln(table, strings.Join(cells, "\t")) }
	head := []string{"FIXTURE"}
	for _, model := range r.Models {
		head = append(head, model.Name)
	}
	row(head...)
	for _, pin := range r.Fixtures {
		cells := []string{pin.Name}
		for _, model := range r.Models {
			cells = append(cells, r.ScoreOn(model.Name, pin.Name).Tally())
		}
		row(cells...)
	}
	row()
	row("MODEL", "SUCCESS", "95% INTERVAL", "FALSE", "P50", "P95", "P99", "COST A RUN")
	ran := slices.DeleteFunc(slices.Clone(r.Models), func(m *Model) bool { return m.Runs == 0 })
	for _, m := range ran {
		row(m.Name, fmt.Sprintf("%d/%d %s", m.Successes, m.Runs, percent(m.Rate)), percent(m.Low)+"-"+percent(m.High), fmt.Sprint(m.FalseSuccesses),
			seconds(m.P50), seconds(m.P95), seconds(m.P99), dollars(m.CostPerRun.Total()))
	}
	row()
	row("TOKENS A RUN", "UNCACHED", "CACHED", "OUTPUT", "SNAPSHOT")
	for _, m := range ran {
		part := func(tokens int, cost float64) string { return fmt.Sprint(tokens/m.Runs, " ", dollars(cost)) }
		row(m.Name, part(m.Usage.Input+m.Usage.CacheWrite, m.CostPerRun.Uncached), part(m.Usage.Cached, m.CostPerRun.Cached), part(m.Usage.Output, m.CostPerRun.Output), m.Snapshot)
	}
	row()
	if r.Drift != nil {
		r.Drift.rows(row)
	}
	table.Flush()
	for _, model := range r.Models {
		if model.Stopped != "" {
			fmt.Fprintf(&text, "%s is stopped: %s\n", model.Name, model.Stopped)
		}
	}
	fmt.Fprintf(&text, "%s\n%s\n", r.Spending(), r.Verdict)
	return text.String()
}

func (d *Drift) rows(row func(...string)) {
	row("SINCE "+d.Since.Format("2006-01-02 15:04"), "SUCCESS", "", "FALSE", "P50", "P95", "COST A RUN")
	line := func(name string, c Change) {
		row(name, percent(c.Before.Rate)+" > "+percent(c.After.Rate), c.Word(), fmt.Sprint(c.Before.FalseSuccesses, " > ", c.After.FalseSuccesses),
			seconds(c.Before.P50)+" > "+seconds(c.After.P50), seconds(c.Before.P95)+" > "+seconds(c.After.P95),
			dollars(c.Before.CostPerRun.Total())+" > "+dollars(c.After.CostPerRun.Total()))
	}
	for _, model := range d.Models {
		line(model.Name, model.Change)
		for _, moved := range model.Fixtures {
			line("  "+moved.Name, moved)
		}
	}
	for _, model := range d.Models {
		if model.SnapshotBefore != model.SnapshotAfter {
			row("Note: " + model.Name + " was the snapshot " + model.SnapshotBefore + " and is " + model.SnapshotAfter)
		}
	}
	for _, note := range d.Notes {
		row("Note: " + note)
	}
	row()
}

// Tally is like "18/20, 1 false".
func (s Score) Tally() string {
	switch {
	case s.Runs == 0:
		return "-"
	case s.FalseSuccesses > 0:
		return fmt.Sprintf("%d/%d, %d false", s.Successes, s.Runs, s.FalseSuccesses)
	}
	return fmt.Sprintf("%d/%d", s.Successes, s.Runs)
}

// Spending sets what was spent against the cap.
func (r *Result) Spending() string {
	var parts []string
	for _, provider := range slices.Sorted(maps.Keys(r.Spent)) {
		parts = append(parts, dollars(r.Spent[provider])+" at "+provider)
	}
	return fmt.Sprintf("Spent %s, under a cap of $%g a provider.", strings.Join(parts, ", "), r.Cap)
}

// writeHTML gives one page without scripts or links to other files. The plots are bars whose widths are shares of the largest value.
func (r *Result) writeHTML(w io.Writer) error {
	const maxFaults = 200
	var slowest int64
	var dearest float64
	for _, model := range r.Models {
		slowest, dearest = max(slowest, model.P99), max(dearest, model.CostPerRun.Total())
	}
	share := func(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*part/max(whole, 1e-12)) }
	page, err := template.New("").Funcs(template.FuncMap{
		"percent": percent, "seconds": seconds, "dollars": dollars,
		"ofAll":  func(part float64) string { return share(part, 1) },
		"ofTime": func(millis int64) string { return share(float64(millis), float64(slowest)) },
		"ofCost": func(amount float64) string { return share(amount, dearest) },
		"each":   func(m *Model, counts ...int) int { return sum(counts) / m.Runs },
	}).Parse(reportPage)
	if err != nil {
		return err
	}
	wrong := slices.Concat(r.runsWhere(Run.FalseSuccess), r.runsWhere(func(run Run) bool { return !run.Success && !run.FalseSuccess() }))
	return page.Execute(w, struct {
		*Result
		Ran        []*Model
		Wrong      []Run
		WrongCount int
		Free       bool
	}{r, slices.DeleteFunc(slices.Clone(r.Models), func(m *Model) bool { return m.Runs == 0 }), wrong[:min(len(wrong), maxFaults)], len(wrong), dearest == 0})
}

func sum(counts []int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

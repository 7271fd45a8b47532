package cli

import (
	"fmt"
	"strings"

	"github.com/errand/errand/internal/job"
)

// receipt shows each criterion that has a verdict, each write, and whatever was changed unasked.
func (p *printer) receipt(receipt job.Receipt) {
	var lines []string
	if receipt.Judged() {
		lines = append(lines, p.paint(bold, "Criteria"))
		for _, criterion := range receipt.Criteria {
			lines = append(lines, p.criterionLines(criterion)...)
		}
	}
	if len(receipt.Writes) > 0 {
		lines = append(lines, p.paint(bold, "Writes"))
	}
	for _, write := range receipt.Writes {
		lines = append(lines, p.writeLines(write)...)
	}
	if len(receipt.Unasked) > 0 {
		lines = append(lines, p.paint(bold, "Changed without being asked"))
	}
	for _, change := range receipt.Unasked {
		lines = append(lines, "  "+p.paint(red, "!")+" "+inline(change, 400))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, line := range lines {
		p.line(line)
	}
}

func (p *printer) criterionLines(criterion job.Criterion) []string {
	mark := map[job.Verdict]string{job.Met: p.paint(green, "✓"), job.NotMet: p.paint(red, "✗"), job.Unknown: p.paint(yellow, "?")}[criterion.Verdict]
	lines := []string{"  " + mark + " " + inline(criterion.Text, 300) + p.paint(faint, " → "+string(criterion.Verdict))}
	if criterion.Verdict != job.Met || len(criterion.Evidence) == 0 {
		lines = append(lines, "      "+inline(criterion.Reason, 400))
	}
	for _, cited := range criterion.Evidence {
		lines = append(lines, p.paint(faint, `      "`+inline(cited.Quote, 200)+`"`))
	}
	return lines
}

func (p *printer) writeLines(write job.Write) []string {
	mark := p.paint(red, "✗")
	switch write.State {
	case job.WriteSent:
		mark = p.paint(green, "✓")
	case job.WriteUnknown:
		mark = p.paint(yellow, "?")
	}
	lines := []string{
		"  " + mark + " " + inline(write.Method+" "+write.URL, 120) + p.paint(faint, " → "+inline(write.Fate(), 400)),
		p.paint(faint, "      "+inline(write.Action, 160)),
	}
	var fields []string
	for _, field := range write.Fields {
		if field.Value != "" {
			fields = append(fields, fmt.Sprintf("%s=%q", field.Name, inline(field.Value, 40)))
		}
	}
	if len(fields) > 0 {
		lines = append(lines, p.paint(faint, "      "+inline(strings.Join(fields, " "), 240)))
	}
	return lines
}

// assurance follows a status, and says whether a verdict stands behind it.
func (p *printer) assurance(result *job.Result) string {
	switch {
	case result.Verified:
		return p.paint(green, ", verified")
	case result.Judged() || result.Status != job.Done && result.Status != job.Partial || result.Cause == job.Interrupted:
		return "" // it claims nothing, or the receipt has the verdict
	}
	return p.paint(yellow, ", unverified")
}

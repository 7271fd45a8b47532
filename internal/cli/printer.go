package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/tool"
)

// printer shows the loop's events: a line for each action and its outcome, and the model's text as it comes.
type printer struct {
	painter
	progress io.Writer

	mu       sync.Mutex
	answer   io.Writer // takes the outer loop's text; if nil, that is progress too
	markdown *markdown // nil if the answer goes out as it is
	open     io.Writer // the stream whose line is unfinished
	writing  bool      // the step's text has begun
	status   bool      // a passing line is on the screen
	asking   bool      // a question is on the screen, and lines wait in held
	held     []string
	running  []*llm.ToolCall
}

func (a *app) newPrinter() *printer {
	return &printer{painter: painter(takesEscapes(a.Err)), progress: a.Err}
}

// answerTo streams the model's text to out, as the result.
func (p *printer) answerTo(out io.Writer) {
	if p.answer = out; takesEscapes(out) {
		p.markdown = &markdown{}
	}
}

func (p *printer) event(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	indent := ""
	if e.Parent != "" {
		indent = "  "
	}
	switch e.Kind {
	case event.Text:
		p.text(e)
		return
	case event.Step:
		p.passing(indent + "thinking…")
		return
	case event.Discard, event.Notice:
		p.line(indent + p.paint(yellow, "! "+inline(e.Text, 400)))
	case event.Progress:
		p.line(indent + p.paint(faint, inline(e.Text, 300)))
	case event.Plan:
		p.line(indent + p.paint(cyan, describePlan(e.Plan)))
	case event.Criteria:
		p.line(p.paint(faint, "To be true at the end:"))
		for _, criterion := range e.Criteria {
			p.line(p.paint(faint, "  · "+inline(criterion.Text, 300)))
		}
	case event.Call:
		p.running = append(p.running, e.Call)
	case event.Result:
		p.running = slices.DeleteFunc(p.running, func(call *llm.ToolCall) bool { return call.ID == e.Call.ID })
		if (e.Call.Name != "finish" && e.Call.Name != "plan" || e.Output.IsError()) && e.Output.Fatal == nil { // those are told as the result
			p.line(indent + p.outcome(e))
		}
	case event.End:
		p.running = nil
		p.settle()
	}
	if n := len(p.running); n > 0 {
		status := indent + describeCall(p.running[n-1])
		if n > 1 && e.Parent == "" {
			status = fmt.Sprintf("(%d calls) %s", n, status)
		}
		p.passing(status)
	}
}

func (p *printer) text(e event.Event) {
	text := printable(e.Text)
	if !p.writing {
		if text = strings.TrimLeft(text, " \n"); text == "" || p.asking {
			return
		}
		p.settle()
	}
	p.writing, p.open = true, p.answer
	shown := text
	switch {
	case p.answer == nil || e.Parent != "":
		p.open, shown = p.progress, p.paint(faint, text)
	case p.markdown != nil:
		shown = p.markdown.feed(text)
	}
	fmt.Fprint(p.open, shown)
	if strings.HasSuffix(text, "\n") {
		p.open = nil
	}
}

// settle finishes whatever is half written, so that a new line can begin.
func (p *printer) settle() {
	if p.writing && p.markdown != nil {
		fmt.Fprint(p.answer, p.markdown.flush())
	}
	if p.open != nil {
		fmt.Fprintln(p.open)
	}
	if p.status {
		fmt.Fprint(p.progress, "\r\x1b[K")
	}
	p.open, p.writing, p.status = nil, false, false
}

func (p *printer) line(text string) {
	if p.asking {
		p.held = append(p.held, text)
		return
	}
	p.settle()
	fmt.Fprintln(p.progress, text)
}

// passing shows a line that the next output replaces, on a terminal only.
func (p *printer) passing(text string) {
	if p.settle(); bool(p.painter) && !p.asking {
		// Half the width, since a character may take two cells, and a line that wraps can't be taken back.
		width := terminalWidth(p.progress) - 4
		if strings.ContainsFunc(text, func(r rune) bool { return r > 0x2FFF }) {
			width /= 2
		}
		fmt.Fprint(p.progress, p.paint(faint, "· "+inline(text, width)+" "))
		p.status = true
	}
}

// say prints a line of errand's own.
func (p *printer) say(s style, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line(p.paint(s, printable(text)))
}

func (p *printer) warn(line string) { p.say(yellow, "! "+line) }

// ask shows a prompt, and holds other lines back until answered is called.
func (p *printer) ask(prompt string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.settle()
	p.asking = true
	fmt.Fprint(p.progress, prompt)
}

func (p *printer) answered() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking = false
	for _, text := range p.held {
		p.line(text)
	}
	p.held = nil
}

func describeCall(call *llm.ToolCall) string {
	return strings.TrimSuffix(call.Name+" "+call.Args, " {}")
}

func (p *printer) outcome(e event.Event) string {
	if e.Call.Name == procedure.StepTool {
		return p.procedureStep(e)
	}
	what := inline(cmp.Or(e.Output.Summary, describeCall(e.Call)), 120)
	mark, said := p.paint(green, "✓"), string(e.Output.Outcome)
	switch {
	case e.Output.IsError():
		first, _, _ := strings.Cut(e.Output.Text, "\n")
		mark, said = p.paint(red, "✗"), inline(first, 240)
	case e.Output.Outcome == tool.Unchanged:
		mark = p.paint(yellow, "–")
	case e.Output.Page != nil && (e.Output.Outcome == tool.Navigated || e.Output.Outcome == tool.Submitted) && !strings.Contains(what, e.Output.Page.URL):
		said += ", at " + inline(e.Output.Page.URL, 100)
	}
	if said != "" {
		said = " → " + said
	}
	if e.Millis >= 1000 {
		said += " (" + elapsed(e.Millis) + ")"
	}
	return mark + " " + what + p.paint(faint, said)
}

// closingLine ends a run with its receipt, its status, steps, time, tokens and cost, and its trace if there is one.
func (p *printer) closingLine(result *job.Result, traceID string) {
	p.receipt(result.Receipt)
	facts := []string{describeUsage(result.Usage)}
	if traceID != "" {
		facts = append(facts, "trace "+traceID)
	}
	p.statusLine(result, facts...)
}

func (p *printer) statusLine(result *job.Result, facts ...string) {
	status, colour := string(result.Status), yellow
	switch {
	case result.Cause == job.Interrupted:
		status = "interrupted"
	case result.Status == job.Done:
		colour = green
	case result.Status == job.Failed:
		colour = red
	}
	parts := append([]string{"", counted(result.Steps, "step"), elapsed(result.Millis)}, facts...)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line(p.paint(colour, status) + p.assurance(result) + p.paint(faint, strings.Join(parts, " · ")))
}

func describeUsage(usage llm.Usage) string {
	cached := ""
	if usage.Cached > 0 {
		cached = fmt.Sprintf(" (%d cached)", usage.Cached)
	}
	return fmt.Sprintf("%d tokens in%s, %d out · $%.4f", usage.Prompt(), cached, usage.Output, usage.Cost)
}

// Package ask answers a question from a document or from the web, and checks each citation against what the model was shown.
package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/passage"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/toolbox"
	"github.com/errand/errand/internal/tool/web"
)

const (
	// DefaultMaxSteps caps the replies of a model that has tools.
	DefaultMaxSteps  = 12
	maxQuestionBytes = 20_000
)

// ErrBadQuestion is behind the errors for a question that can't be put as it is.
var ErrBadQuestion = errors.New("the question can't be asked")

// Question is what to answer, and how. Only Text is required.
type Question struct {
	Text string
	// Earlier tells what was asked and answered before. Nothing in it can be cited.
	Earlier string
	// Document is the source. With none, the model searches the web and reads what it finds.
	Document *read.Document
	// More are further sources beside the Document, which share the room with it.
	More []*read.Document
	// Pictures are shown to the model as they are. Only their text among the sources can be cited.
	Pictures []agent.Material
	// Whole has the whole document read, however long. A request for a summary sets it by itself.
	Whole bool
	// Model opens the model for a tier, models.Fast or models.Smart. By default that is the configured one.
	Model func(ctx context.Context, tier string) (llm.Model, error)
	// Web reads the addresses that the model chooses. It must have a Guard.
	Web      *read.Reader
	MaxSteps int
	// OnEvent gets the loop's events. In their text, each citation has already been checked and numbered.
	OnEvent func(event.Event)
}

// Answer is the loop's result, with what the runtime found of its claims.
// Status is Done only if something in the source bears it out, and no quote, figure or address failed its check.
type Answer struct {
	job.Result
	Citations []Citation `json:"citations"`
	// Sources are the documents that the model was shown.
	Sources []Source `json:"sources"`
	Tier    string   `json:"tier"`
	Model   string   `json:"model"`
}

// Citation is a place in a source. Its Quote is in the source's own spelling.
type Citation struct {
	Number  int    `json:"number"`
	Quote   string `json:"quote"`
	URL     string `json:"url"`
	Title   string `json:"title,omitempty"`
	Page    int    `json:"page,omitempty"`
	Time    string `json:"time,omitempty"`
	Heading string `json:"heading,omitempty"`
	// Inferred marks one that the model did not quote: the runtime found the answer's words and figures there.
	Inferred bool `json:"inferred,omitempty"`
}

// Source is a document that was read.
type Source struct {
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
}

// Ask answers a question. Its error is for what keeps it from starting; how it ended is in the Answer.
func Ask(ctx context.Context, cfg *config.Config, q Question) (*Answer, error) {
	started := time.Now()
	q, err := q.checked(cfg)
	if err != nil {
		return nil, err
	}
	tier := tierFor(cfg.Reading, q)
	model, err := q.Model(ctx, tier)
	if err != nil {
		return nil, err
	}
	notice := func(line string) { q.OnEvent(event.Event{Kind: event.Notice, Text: line}) }
	a := &asking{Question: q, cfg: cfg, window: model.Info().Window, shown: newRecord(q.Text), finder: toolbox.Finder(cfg, notice), notice: notice}
	loop := agent.Config{Model: model, MaxSteps: cmp.Or(q.MaxSteps, DefaultMaxSteps), MaxCost: cfg.Agent.MaxCost, CompactAt: cfg.Agent.CompactAt, Face: cfg.Face}
	loop.NoSummary = true // fallbackPrompt does that
	loop.Material = q.Pictures
	if tier == models.Smart {
		loop.Tools = a.tools()
	}
	if tier == models.Smart && q.Document != nil && evidence.CountWords(q.Text) <= cfg.Reading.LongQuestion {
		loop.Model = textFirst{model}
	}
	loop.System = instructions(q.Document != nil, len(loop.Tools))
	a.shown.note(loop.System) // it may give today's date

	message := agent.WithEarlier(q.Earlier, q.Text)
	if q.Document != nil {
		if message, err = a.brief(ctx); err != nil {
			return nil, err
		}
	}
	checker := &checker{shown: a.shown}
	loop.OnEvent = func(e event.Event) { a.relay(checker, e) }
	answer := &Answer{Result: *agent.Answer(ctx, loop, message), Tier: tier, Model: model.Info().Name()}
	if isStuck(answer.Cause) && len(loop.Tools) > 0 {
		message = a.fallbackPrompt(ctx)
		if message != "" {
			notice(answer.Reason + "; asking for an answer from what was read")
			a.spent.add(&answer.Result)
			loop.Model, loop.Tools, loop.System = model, nil, instructions(true, 0)
			answer.Result = *agent.Answer(ctx, loop, message)
		}
	}
	checker.judge(answer)
	answer.Usage.Add(a.spent.usage)
	answer.Steps += a.spent.steps
	answer.Millis = time.Since(started).Milliseconds()
	q.OnEvent(event.Event{Kind: event.End, Step: answer.Steps, Result: &answer.Result})
	return answer, nil
}

func isStuck(cause job.Cause) bool {
	return cause == job.Stalled || cause == job.StepCap || cause == job.BadReplies
}

func (q Question) checked(cfg *config.Config) (Question, error) {
	q.Text = strings.TrimSpace(q.Text)
	switch {
	case q.Text == "":
		return q, fmt.Errorf("%w: it is empty", ErrBadQuestion)
	case len(q.Text) > maxQuestionBytes:
		return q, fmt.Errorf("%w: it is over the limit of %d bytes; give long text as the source", ErrBadQuestion, maxQuestionBytes)
	case q.Document == nil && cfg.Tools.Search.Service == "" && !strings.Contains(q.Text, "://"):
		return q, fmt.Errorf("%w without a source or a search service: give a source, or set SERPER_API_KEY, EXA_API_KEY, BRAVE_API_KEY or SEARXNG_URL", ErrBadQuestion)
	}
	q.Whole = q.Document != nil && (q.Whole || asksForSummary(q.Text))
	if q.OnEvent == nil {
		q.OnEvent = func(event.Event) {}
	}
	if q.Model == nil {
		q.Model = func(ctx context.Context, tier string) (llm.Model, error) {
			return models.Open(ctx, cfg, models.Pick(cfg, "", tier))
		}
	}
	return q, nil
}

func tierFor(limits config.Reading, q Question) string {
	if q.Document == nil || evidence.CountWords(q.Text) > limits.LongQuestion || isLong(limits, q.Document) || len(q.More) > 0 {
		return models.Smart
	}
	return models.Fast
}

// documents are all the sources that were given.
func (q Question) documents() []*read.Document {
	if q.Document == nil {
		return nil
	}
	return append([]*read.Document{q.Document}, q.More...)
}

func isLong(limits config.Reading, doc *read.Document) bool {
	return evidence.CountWords(doc.Text()) > limits.LongContent
}

// asking is one question under way.
type asking struct {
	Question
	cfg    *config.Config
	window int
	finder passage.Finder
	notice func(string)
	shown  *record
	spent  spent
}

func (a *asking) tools() []tool.Tool {
	finder := a.finder
	finder.Warn = nil // it would reach OnEvent from a tool's goroutine
	fetcher := &web.Fetcher{Reader: a.Web, Finder: finder, Budget: web.BudgetFor(a.window), OnShow: a.shown.add}
	for _, doc := range a.documents() {
		fetcher.Keep(nameOf(doc), doc)
	}
	tools := []tool.Tool{fetcher.Tool()}
	if service := toolbox.Searcher(a.cfg); service != nil {
		tools = append(tools, web.SearchTool(service))
	}
	return tools
}

func nameOf(doc *read.Document) string { return cmp.Or(doc.URL, "stdin") }

// brief is the first message: each source, and then the question.
func (a *asking) brief(ctx context.Context) (string, error) {
	documents := a.documents()
	budget := max(budgetFor(a.window)/len(documents), passage.Size)
	var message strings.Builder
	for _, doc := range documents {
		// The page that happens to be open needn't have any text when the question is about a file.
		if len(a.More) > 0 && strings.TrimSpace(doc.Text()) == "" {
			continue
		}
		shown, err := a.show(ctx, doc, budget)
		if err != nil {
			return "", err
		}
		message.WriteString(shown + "\n\n")
	}
	return message.String() + "Question: " + agent.WithEarlier(a.Earlier, a.Text), nil
}

// show gives as much of a document as is needed and fits the budget.
func (a *asking) show(ctx context.Context, doc *read.Document, budget int) (string, error) {
	passages := passage.Of(doc, formFor(a.Text))
	if len(passages) == 0 {
		return "", fmt.Errorf("%s has no text to answer from. %s", nameOf(doc), strings.Join(doc.Notes, " "))
	}
	fits := len(passage.Group(passages, budget)) == 1
	lead := "The source"
	var body string
	switch {
	case fits && (a.Whole || !isLong(a.cfg.Reading, doc)):
		body = passage.Join(passages)
	case a.Whole:
		var err error
		if body, err = a.condense(ctx, passages, budget); err != nil {
			return "", err
		}
		lead = "Notes on every part, in order, of the source"
	default:
		best := a.finder.Best(ctx, passages, a.Text, passage.Top)
		lead = "The best passages of the source"
		if len(best) == 0 {
			best, lead = passages[:min(passage.Top, len(passages))], "No passage has the question's words. The start of the source"
		}
		passages = slices.Clone(passage.Group(best, budget)[0])
		slices.SortFunc(passages, func(x, y passage.Passage) int { return x.Index - y.Index })
		body = passage.Join(passages)
	}
	a.shown.add(doc, passages)
	about := slices.Concat([]string{doc.Title}, doc.Notes)
	return fmt.Sprintf("%s, %s:\n%s", lead, nameOf(doc), agent.Fence(strings.TrimSpace(strings.Join(about, "\n")+"\n\n"+body))), nil
}

// fallbackPrompt is a message with the best of all that was read, or "" if none of it bears on the question.
func (a *asking) fallbackPrompt(ctx context.Context) string {
	best := passage.Finder{}.Best(ctx, a.shown.passages(), a.Text, passage.Top)
	if len(best) == 0 {
		return ""
	}
	return fmt.Sprintf("The best passages of the source:\n%s\n\nQuestion: %s", agent.Fence(passage.Join(passage.Group(best, budgetFor(a.window))[0])), a.Text)
}

// relay passes the loop's events on, with their text checked.
func (a *asking) relay(checker *checker, e event.Event) {
	if e.Kind == event.Text {
		e.Text = checker.feed(e.Text)
		if e.Text != "" {
			a.OnEvent(e)
		}
		return
	}
	if rest := checker.flush(); rest != "" {
		a.OnEvent(event.Event{Kind: event.Text, Step: e.Step, Text: rest})
	}
	switch e.Kind {
	case event.Step, event.Discard:
		checker.reset()
	case event.Result:
		if e.Call.Name == "web_search" {
			a.shown.addHits(e.Output.Seen)
		}
	case event.End:
		return // Ask sends it, once the answer is judged
	}
	a.OnEvent(e)
}

// Passages returns those of a document that best answer a question, best first. It needs no chat model.
func Passages(ctx context.Context, cfg *config.Config, doc *read.Document, question string, warn func(line string)) []passage.Passage {
	return toolbox.Finder(cfg, warn).Best(ctx, passage.Of(doc, formFor(question)), question, passage.Top)
}

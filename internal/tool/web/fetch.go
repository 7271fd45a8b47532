// Package web holds the tools that read the web with no browser: web_fetch and web_search.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/passage"
	"github.com/errand/errand/internal/tool"
)

const (
	fetchName = "web_fetch"
	// DefaultBudget is the most bytes of a page that one result shows.
	DefaultBudget = 12_000
	keptDocuments = 8
	keepFor       = 5 * time.Minute
	maxOutline    = 1200
)

// Fetcher is what web_fetch needs. It is safe for concurrent use.
type Fetcher struct {
	// Reader reads what a model names, so it must have a Guard.
	Reader *read.Reader
	Finder passage.Finder
	// Budget replaces DefaultBudget.
	Budget int
	// OnShow, if set, hears which passages of which document a result holds. It may be called in parallel.
	OnShow func(*read.Document, []passage.Passage)

	mu   sync.Mutex
	kept []keptDocument
}

type keptDocument struct {
	source string
	doc    *read.Document
	at     time.Time
}

type fetchArgs struct {
	URL   string
	Query string
	Part  int
}

// Tool returns web_fetch.
func (f *Fetcher) Tool() tool.Tool {
	return tool.New(tool.Spec{ReadOnly: true, Public: true, ToolDef: llm.ToolDef{
		Name:        fetchName,
		Description: "Read a page, PDF, Office file, picture or video transcript without the browser. On a long one, query picks passages and part reads on.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"url":{"type":"string"},"query":{"type":"string"},"part":{"type":"integer"}},"required":["url"]}`),
	}}, f.run)
}

// SourceOf gives the address or the file that a call of web_fetch read, and "" for a call of another tool.
func SourceOf(call llm.ToolCall) string {
	var args fetchArgs
	if call.Name != fetchName || json.Unmarshal([]byte(call.Args), &args) != nil {
		return ""
	}
	return read.Address(args.URL)
}

// Keep lets later calls look through a document that is already read, under the name that the model knows it by.
func (f *Fetcher) Keep(source string, doc *read.Document) {
	f.keep(keptDocument{source: source, doc: doc})
	f.Reader.Guard.Saw(source, doc.Text())
}

func (f *Fetcher) keep(entry keptDocument) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = slices.DeleteFunc(f.kept, func(k keptDocument) bool { return k.source == entry.source })
	if len(f.kept) >= keptDocuments {
		if oldest := slices.IndexFunc(f.kept, func(k keptDocument) bool { return !k.at.IsZero() }); oldest >= 0 {
			f.kept = slices.Delete(f.kept, oldest, oldest+1)
		}
	}
	f.kept = append(f.kept, entry)
}

// document reads a page anew, since the model may be looking for a change. Only a later part, whose bounds must
// hold still, or a PDF or a picture, which is slow to read, comes from memory.
func (f *Fetcher) document(ctx context.Context, args fetchArgs) (*read.Document, error) {
	f.mu.Lock()
	kept := slices.Clone(f.kept)
	f.mu.Unlock()
	for _, k := range kept {
		recent := time.Since(k.at) < keepFor && (args.Part > 1 || (k.doc.Kind == "pdf" || k.doc.Kind == "image") && args.Query != "")
		if (k.source == args.URL || k.doc.URL == args.URL) && (k.at.IsZero() || recent) {
			return k.doc, nil
		}
	}
	if err := f.Reader.Guard.Open(ctx, read.Address(args.URL)); err != nil {
		return nil, err
	}
	doc, err := f.Reader.Read(ctx, args.URL, read.Options{})
	if err == nil {
		err = checkNotSignIn(args.URL, doc)
	}
	if err == nil {
		f.keep(keptDocument{args.URL, doc, time.Now()})
	}
	return doc, err
}

func (f *Fetcher) run(ctx context.Context, args fetchArgs) tool.Result {
	args.URL, args.Query = strings.TrimSpace(args.URL), strings.TrimSpace(args.Query)
	var result tool.Result
	if args.URL == "" || args.URL == "-" {
		result = tool.Fail("url must be the address of a page")
		result.BadArgs = true
	} else if doc, err := f.document(ctx, args); err != nil {
		result = failure(err)
	} else {
		result = f.show(ctx, doc, args)
	}
	result.Summary = fmt.Sprintf("fetch %.120s", args.URL)
	return result
}

func failure(err error) tool.Result {
	if _, refused := errors.AsType[*guard.Refusal](err); refused {
		return tool.Result{Outcome: tool.Blocked, Text: "blocked: " + err.Error(), NeedsPerson: guard.NeedsPerson(err)}
	}
	if status, ok := errors.AsType[*read.StatusError](err); ok && (status.Status == http.StatusUnauthorized || status.Status == http.StatusForbidden) {
		return tool.Fail("%v. It may open in a browser.", err)
	}
	return tool.Fail("%v", err)
}

func (f *Fetcher) show(ctx context.Context, doc *read.Document, args fetchArgs) tool.Result {
	budget := f.Budget
	if budget <= 0 {
		budget = DefaultBudget
	}
	passages := passage.Of(doc, passage.Markdown)
	parts := passage.Group(passages, budget)
	shown, body, more := passages, "", ""
	switch part := max(args.Part, 1); {
	case len(parts) == 0:
		more = "[the page has no text]"
	case part > len(parts):
		return tool.Fail("there is no part %d: %s has %d", part, args.URL, len(parts))
	case len(parts) == 1:
		body = doc.Markdown()
	case args.Query != "" && part == 1:
		if shown = f.Finder.Best(ctx, passages, args.Query, passage.Top); len(shown) == 0 {
			more = fmt.Sprintf("[no passage matches: try other words, or read part 1 to %d with no query]", len(parts))
			break
		}
		if fitting := len(passage.Group(shown, budget)[0]); fitting < len(shown) {
			shown = shown[:max(fitting, min(3, len(shown)))]
		}
		body = passage.Join(shown)
		more = fmt.Sprintf("[more: these are the best %d of %d passages; try another query, or read part 1 to %d with none]", len(shown), len(passages), len(parts))
	default:
		shown = parts[part-1]
		body = passage.Join(shown)
		more = fmt.Sprintf("[this was the last of %d parts]", part)
		if part < len(parts) {
			more = fmt.Sprintf("[more: this is part %d of %d; ask for part %d, or give a query]", part, len(parts), part+1)
		}
		if part == 1 {
			more += outline(parts)
		}
	}
	if f.OnShow != nil {
		f.OnShow(doc, shown)
	}
	text := strings.Join(slices.DeleteFunc([]string{heading(doc), body, more}, func(s string) bool { return s == "" }), "\n\n")
	seen := seenText(doc, shown, len(parts) == 1)
	f.Reader.Guard.Saw(doc.URL, doc.URL+"\n"+seen.Text)
	return tool.Result{Text: text, Seen: []tool.SeenText{seen}}
}

func heading(doc *read.Document) string {
	lines := []string{fmt.Sprintf("%.200q %s (%s)", doc.Title, doc.URL, doc.Rung)}
	for _, note := range doc.Notes {
		lines = append(lines, "note: "+note)
	}
	if doc.Next != "" {
		lines = append(lines, "next page: "+doc.Next)
	} else if doc.Paging.NextButton != "" {
		lines = append(lines, fmt.Sprintf("next page: behind the button %q, which needs the browser", doc.Paging.NextButton))
	}
	return strings.Join(lines, "\n")
}

// outline names a heading of each later part, or of every few parts in a very long document.
func outline(parts [][]passage.Passage) string {
	var out strings.Builder
	last := parts[0][len(parts[0])-1].Heading
	for i := 1; i < len(parts); i += 1 + len(parts)*50/maxOutline {
		if at := slices.IndexFunc(parts[i], func(p passage.Passage) bool { return p.Heading != last }); at >= 0 {
			last = parts[i][at].Heading
			fmt.Fprintf(&out, "\npart %d: %.40q", i+1, passage.Plain(last))
		}
	}
	return out.String()
}

// seenText is the text that was shown, and then the addresses that it links to.
func seenText(doc *read.Document, shown []passage.Passage, whole bool) tool.SeenText {
	lines := []string{doc.Title}
	var markdown strings.Builder
	for _, p := range shown {
		markdown.WriteString(p.Text + "\n")
	}
	if whole {
		for _, block := range doc.Blocks {
			lines = append(lines, block.Text)
		}
	} else {
		lines = append(lines, passage.Plain(markdown.String()))
	}
	lines = append(lines, passage.Addresses(markdown.String())...)
	lines = slices.DeleteFunc(append(lines, doc.Next), func(line string) bool { return line == "" })
	return tool.SeenText{URL: doc.URL, Text: strings.Join(lines, "\n")}
}

// BudgetFor keeps a result to about an eighth of a model's window, so that several pages fit side by side.
func BudgetFor(window int) int {
	if window <= 0 {
		return DefaultBudget
	}
	return min(max(window/2, 2*passage.Size), DefaultBudget)
}

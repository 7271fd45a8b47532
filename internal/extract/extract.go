// Package extract has a model turn a source into JSON that fits a schema, and flags every value that the source doesn't show.
package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/passage"
)

const (
	// DefaultMaxPages is how many pages of a series are read.
	DefaultMaxPages = 10
	maxParts        = 200 // of one page
	parallelParts   = 4
	// The reply for a list is about as long as its part, and models write less than they read.
	maxListPart  = 24_000
	maxOtherPart = 200_000
)

// Job is one extraction. Document, Schema and Model are required.
type Job struct {
	// Document is the first page.
	Document *read.Document
	Schema   *Schema
	Model    llm.Model
	// Instruction tells the model more, such as which records to take.
	Instruction string
	// MaxPages bounds a series. If it is left 0, meeting DefaultMaxPages makes the result Partial.
	MaxPages int
	// Next reads the later pages, whose addresses a page chooses. It must have a Guard.
	Next    *read.Reader
	Options read.Options
	// OnEvent, if set, hears of pages and corrections, one at a time.
	OnEvent func(event.Event)
}

// Result is what was extracted.
type Result struct {
	// Status is Done if Data fits the schema, all of the source was read, and no value is in doubt.
	Status job.Status `json:"status"`
	// Data fits the schema, or is null.
	Data json.RawMessage `json:"data"`
	// Found is false if the source gave nothing.
	Found bool   `json:"found"`
	Flags []Flag `json:"flags"`
	// Warnings say what is missing from Data.
	Warnings []string `json:"warnings,omitempty"`
	Pages    []string `json:"pages"`
	// Next is the first page of the series that was not read.
	Next     string    `json:"next,omitempty"`
	Requests int       `json:"requests"`
	Usage    llm.Usage `json:"usage"`

	schema *Schema
}

// Flag points at a value that is not as the model wrote it, or not in the source.
type Flag struct {
	Path    string  `json:"path"` // a JSON Pointer into Data
	Value   any     `json:"value"`
	Problem Problem `json:"problem"`
	URL     string  `json:"url"`
}

// Problem is why a value is flagged.
type Problem string

// The reasons for a Flag.
const (
	NotInSource Problem = "not in the source"
	Mended      Problem = "miscopied by the model, and replaced by the page's own address"
	Misplaced   Problem = "in the source, but not beside the rest of its record"
)

func (p Problem) inDoubt() bool { return p == NotInSource || p == Misplaced }

type run struct {
	Job
	mu     sync.Mutex
	result Result
	value  any
	// loads counts the times that a page grew, which count towards the limit of pages too.
	loads        int
	severalPages bool
}

// Run extracts. It fails only if the first page gives no usable reply; a later failure leaves a Partial result.
// With an error it still gives a Result, whose Usage says what was spent.
func Run(ctx context.Context, work Job) (*Result, error) {
	if work.Document == nil || work.Schema == nil || work.Model == nil {
		return &Result{Status: job.Failed}, errors.New("an extraction needs a document, a schema and a model")
	}
	r := &run{Job: work, result: Result{Status: job.Done, Flags: []Flag{}, schema: work.Schema}}
	pages := r.readList(ctx, work.Document)
	r.Document, r.severalPages = pages[0], len(pages) > 1
	if err := r.page(ctx, pages[0]); err != nil {
		r.result.Status = job.Failed
		return &r.result, err
	}
	var err error
	for _, page := range pages[1:] {
		if err = r.page(ctx, page); err != nil {
			r.fallShort(fmt.Sprintf("stopped before page %d: %v", len(r.result.Pages)+1, err))
			break
		}
	}
	if len(work.Schema.lists) > 0 && err == nil {
		r.follow(ctx, pages[len(pages)-1])
	}
	r.conclude()
	return &r.result, nil
}

func (r *run) notice(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.OnEvent != nil {
		r.OnEvent(event.Event{Kind: event.Progress, Text: line})
	}
}

func (r *run) fallShort(warnings ...string) {
	if len(warnings) > 0 {
		r.result.Status, r.result.Warnings = job.Partial, append(r.result.Warnings, warnings...)
	}
}

func (r *run) pageLimit() int { return cmp.Or(r.MaxPages, DefaultMaxPages) }

// follow reads on until the series ends, comes round again or meets the limit.
func (r *run) follow(ctx context.Context, doc *read.Document) {
	later := r.Options
	later.BaseURL = ""
	contents := map[string]bool{doc.Markdown(): true}
	for doc.Next != "" && !slices.Contains(r.result.Pages, doc.Next) {
		r.result.Next = doc.Next
		if limit := r.pageLimit(); len(r.result.Pages)+r.loads >= limit {
			if r.MaxPages == 0 {
				r.fallShort(fmt.Sprintf("stopped at the limit of %d pages, before %s; raise it with --max-pages", limit, doc.Next))
			}
			return
		}
		r.notice(fmt.Sprintf("page %d: %s", len(r.result.Pages)+1, doc.Next))
		var err error
		if doc, err = r.Next.Read(ctx, doc.Next, later); err == nil {
			content := doc.Markdown()
			if contents[content] { // many sites answer a page past the end with the last one
				break
			}
			contents[content], err = true, r.page(ctx, doc)
		}
		if err != nil {
			r.fallShort(fmt.Sprintf("stopped before page %d: %v", len(r.result.Pages)+1, err))
			return
		}
	}
	r.result.Next = ""
	if doc != nil && doc.Next == "" && doc.Paging.NextButton != "" && len(contents) > 1 {
		r.fallShort(fmt.Sprintf("stopped after page %d, where the links end and the button %q may lead on", len(r.result.Pages), doc.Paging.NextButton))
	}
}

// page adds what one page gives, or nothing if any part of it fails.
func (r *run) page(ctx context.Context, doc *read.Document) error {
	parts, err := r.split(doc)
	if err != nil {
		return err
	}
	var all finding
	for batch := range slices.Chunk(parts, parallelParts) {
		findings := make([]finding, len(batch))
		group, ctx := errgroup.WithContext(ctx)
		for i, p := range batch {
			group.Go(func() (err error) {
				findings[i], err = r.read(ctx, p)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for _, found := range findings {
			all = finding{merge(all.value, found.value), append(all.dropped, found.dropped...)}
		}
		if r.isFull(all.value) {
			break
		}
	}
	r.value = merge(r.value, all.value)
	r.fallShort(all.dropped...)
	r.result.Pages = append(r.result.Pages, cmp.Or(doc.URL, "stdin"))
	r.result.Warnings = append(r.result.Warnings, doc.Notes...)
	return nil
}

// isFull reports whether later parts could add nothing: every field has a value, and none is a list or an object.
func (r *run) isFull(value any) bool {
	fields, _ := value.(*object)
	names := r.Schema.inner(r.Schema.root, "properties").names()
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		switch fields.get(name).(type) {
		case []any, *object:
			return true
		}
		return isEmpty(fields.get(name))
	})
}

func (r *run) split(doc *read.Document) ([]part, error) {
	// The part, the reply, and a corrected reply must all fit the window, at three bytes a token.
	budget := min(max(r.Model.Info().Window*3/4, 2*passage.Size), maxOtherPart)
	if len(r.Schema.lists) > 0 {
		budget = min(budget, maxListPart)
	}
	groups := passage.Group(passage.Of(doc, passage.Markdown), budget)
	if len(groups) > maxParts {
		return nil, fmt.Errorf("%s would take %d requests, and the limit is %d a page: give a part of it", doc.URL, len(groups), maxParts)
	}
	if len(groups) == 0 && len(doc.JSONLD) > 0 {
		groups = [][]passage.Passage{nil}
	}
	head := strings.TrimSpace(doc.Title + "\n" + doc.URL)
	parts := make([]part, len(groups))
	for i, passages := range groups {
		parts[i] = part{url: doc.URL, head: head, passages: passages}
	}
	// In a list that takes several parts, JSON-LD would give the first part records that a later one has too.
	if len(parts) == 1 || len(parts) > 1 && len(r.Schema.lists) == 0 {
		parts[0].head += aboutItself(doc, budget/4, r.Schema.isOnlyLists())
		parts[0].alone = len(parts) == 1 && (len(r.Schema.lists) == 0 || doc == r.Document && doc.Next == "" && !r.severalPages)
	}
	return parts, nil
}

func (s *Schema) isOnlyLists() bool {
	return len(s.lists) > 0 && len(s.inner(s.root, "properties").names()) <= len(s.lists)
}

// aboutItself is a page's metadata, and as much of its JSON-LD as fits.
// For a list of records the page's own author and dates are left out, or a model takes them for those of each record.
func aboutItself(doc *read.Document, budget int, onlyLists bool) string {
	var out strings.Builder
	for _, key := range slices.Sorted(maps.Keys(doc.Meta)) {
		if !onlyLists || !slices.Contains([]string{"author", "published", "modified"}, key) {
			fmt.Fprintf(&out, "\n%s: %.500s", key, doc.Meta[key])
		}
	}
	for _, block := range doc.JSONLD {
		if value, _, err := parse(string(block)); err == nil && out.Len()+len(block) <= budget {
			fmt.Fprintf(&out, "\nJSON-LD: %s", plainjson.Encode(value))
		}
	}
	return out.String()
}

// conclude turns marks into flags, and holds the whole to the schema.
func (r *run) conclude() {
	result := &r.result
	value := walk(r.value, "", func(path string, leaf any) any {
		mark, isMarked := leaf.(marked)
		if !isMarked {
			return leaf
		}
		if result.Flags = append(result.Flags, Flag{path, mark.value, mark.problem, mark.url}); mark.problem.inDoubt() {
			result.Status = job.Partial
		}
		return mark.value
	})
	result.Found = !isEmpty(value)
	if !result.Found {
		value = r.Schema.empty()
	}
	if err := validate(r.Schema.whole, value); err != nil {
		why := "nothing was found, and the schema has no empty form"
		if result.Found {
			why = fmt.Sprintf("what was found doesn't fit the schema (%v): %.1000s", err, plainjson.Encode(value))
		}
		value, result.Status, result.Flags, result.Warnings = nil, job.Failed, []Flag{}, append(result.Warnings, why)
	}
	result.Data = plainjson.Encode(value)
}

package evidence

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/textutil"
)

// Source is plain text, one block a line, that a page or a tool showed. It does not change once it is in a record.
type Source struct {
	URL  string `json:"url,omitempty"`
	Text string `json:"text"`
	// InBrowser means that it is the browser's current page.
	InBrowser bool `json:"in_browser,omitempty"`

	indexOnce sync.Once // most sources are never searched
	index     *Text
}

// Lines are the source's lines that are not blank.
func (s *Source) Lines() (lines []string) {
	for line := range strings.Lines(s.Text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// refs name controls in a snapshot. A quote may have them or not.
var refs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[e\d{6}\] ?|\be\d{6}\b ?`) })

// WithoutRefs takes the refs out of lines of a snapshot.
func WithoutRefs(text string) string { return refs().ReplaceAllString(text, "") }

// Find looks for a quote as Text.Find does. It gives the whole lines that hold it.
func (s *Source) Find(quote string) (lines string, found bool) {
	s.indexOnce.Do(func() { s.index = NewText(WithoutRefs(s.Text)) })
	start, end, found := s.index.span(WithoutRefs(quote))
	if !found {
		return "", false
	}
	const margin = 80 // characters on either side
	raw := s.index.raw
	before := []rune(raw[strings.LastIndexByte(raw[:start], '\n')+1 : start])
	if len(before) > margin {
		before = append([]rune("…"), before[len(before)-margin:]...)
	}
	after, _, _ := strings.Cut(raw[end:], "\n")
	return strings.TrimSpace(string(before) + raw[start:end] + textutil.Clip(after, margin)), true
}

// Quote is a piece of text that the record bears out.
type Quote struct {
	Text string
	URL  string
	// Context is the line around it, if that holds more. It keeps a quote from misleading by what it leaves out.
	Context string
	// Action is the number of the latest entry that showed it.
	Action int
}

// FindQuote looks for a quote in all that the actions showed, the latest first.
// A source's own words are preferred to errand's account of it, which also has the states of controls.
func FindQuote(actions []*Action, text string) (Quote, bool) {
	text = strings.TrimSpace(text)
	ownWords := func(a *Action) []*Source { return append(slices.Clone(a.Sources), a.Before) }
	account := func(a *Action) []*Source { return []*Source{a.Shown} }
	for _, sourcesOf := range []func(*Action) []*Source{ownWords, account} {
		for _, action := range slices.Backward(actions) {
			for _, source := range sourcesOf(action) {
				if source == nil || action.Actor == ByErrand {
					continue
				}
				if lines, found := source.Find(text); found {
					quote := Quote{Text: WithoutRefs(text), URL: source.URL, Action: action.Number}
					if len(Words(lines)) > len(Words(quote.Text)) {
						quote.Context = textutil.OneLine(lines, len(text)+200)
					}
					return quote, true
				}
			}
		}
	}
	return Quote{}, false
}

// Nearest gives the few lines of a source that share the most words with a text. If another source is given,
// it gives only lines which that one lacks, whether or not they share a word.
func Nearest(source, old *Source, text string, count int) []string {
	known := map[string]bool{}
	if old != nil {
		for _, line := range old.Lines() {
			known[line] = true
		}
	}
	wanted := Words(text)
	scores := map[string]int{}
	var lines []string
	for _, line := range source.Lines() {
		if known[line] {
			continue
		}
		known[line] = true
		words := Words(line)
		for _, word := range wanted {
			if slices.Contains(words, word) {
				scores[line] += len(word) // long words tell more than short ones, in any language
			}
		}
		if scores[line] > 0 || old != nil {
			lines = append(lines, line)
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return lines[:min(count, len(lines))]
}

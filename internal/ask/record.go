package ask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/passage"
	"github.com/errand/errand/internal/tool"
)

// record is all that the model has been shown: the only ground for a citation. It is safe for concurrent use.
type record struct {
	question string

	mu        sync.Mutex
	places    []place
	snippets  []place // of search results, which count only if no page has the quote
	sources   []Source
	figures   evidence.Figures
	addresses evidence.Addresses
}

// place is a passage, in plain text, and how to cite it.
type place struct {
	Citation
	raw     string
	text    *evidence.Text
	isVideo bool
	follows bool // it goes on where the place before it ends
}

func newRecord(question string) *record {
	r := &record{question: question, figures: evidence.Figures{}, addresses: evidence.Addresses{}}
	r.note(question)
	return r
}

func (r *record) note(text string) {
	r.figures.Add(text)
	r.addresses.AddAllIn(text)
}

func (r *record) add(doc *read.Document, passages []passage.Passage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if source := (Source{nameOf(doc), doc.Title}); !slices.Contains(r.sources, source) {
		r.sources = append(r.sources, source)
	}
	r.note(strings.Join(append([]string{doc.Title, doc.URL, doc.Next}, doc.Notes...), "\n"))
	r.addresses.Add(doc.URL)
	for i, p := range passages {
		raw := passage.Plain(p.Text)
		r.note(raw + "\n" + p.Heading)
		for _, address := range passage.Addresses(p.Text) {
			r.addresses.Add(address)
		}
		r.places = append(r.places, place{raw: raw, text: evidence.NewText(raw), isVideo: doc.Kind == "transcript", follows: i > 0 && passages[i-1].Index+1 == p.Index,
			Citation: Citation{URL: nameOf(doc), Title: doc.Title, Page: p.Page, Heading: passage.Plain(p.Heading)}})
	}
	r.snippets = append(r.snippets, place{raw: doc.Title, text: evidence.NewText(doc.Title), Citation: Citation{URL: nameOf(doc), Title: doc.Title}})
}

func (r *record) addHits(hits []tool.SeenText) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, hit := range hits {
		title, _, _ := strings.Cut(hit.Text, "\n")
		r.note(hit.Text)
		r.addresses.Add(hit.URL)
		r.snippets = append(r.snippets, place{raw: hit.Text, text: evidence.NewText(hit.Text), Citation: Citation{URL: hit.URL, Title: title, Heading: "search result"}})
	}
}

// find places a quote. If several places have it, the one that has most of the claim's words wins.
func (r *record) find(quote, claim string) (Citation, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := contentWords(claim + " " + r.question)
	for _, places := range [][]place{r.places, r.snippets} {
		var best Citation
		bestShare := -1.0
		for _, p := range places {
			if found, ok := p.text.Find(quote); ok {
				if share := shareIn(wanted, p.raw); share > bestShare {
					best, bestShare = p.cite(found), share
				}
			}
		}
		if bestShare >= 0 {
			return best, true
		}
	}
	for i, p := range r.places { // across the seam of two passages, or two pages
		if p.follows {
			if found, ok := evidence.NewText(r.places[i-1].raw + "\n" + p.raw).Find(quote); ok {
				return r.places[i-1].cite(found), true
			}
		}
	}
	return Citation{}, false
}

func (p place) cite(quote string) Citation {
	citation := p.Citation
	citation.Quote = strings.Join(strings.Fields(quote), " ")
	if p.isVideo {
		at := strings.Index(p.raw, quote)
		if at < 0 {
			at = len(p.raw)
		}
		for line := range strings.Lines(p.raw[:at] + strings.SplitN(p.raw[at:], "\n", 2)[0]) {
			if stamp, _, found := strings.Cut(line, "] "); found && strings.Trim(stamp, "0123456789:") == "" {
				citation.Time = stamp
			}
		}
		citation.Quote = strings.TrimSpace(regexp.MustCompile(`\[?\d+(:\d\d)+\] ?`).ReplaceAllString(citation.Quote, ""))
	}
	return citation
}

// support finds the sentence, or two in a row, that has a claim's words and all its figures.
// The words that the claim adds to the question must be there too, since any answer can repeat the question.
func (r *record) support(claim string) (Citation, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	const enough = 0.6
	asked := contentWords(r.question)
	words := contentWords(claim)
	added := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(asked, word) })
	numbers := slices.DeleteFunc(slices.Clone(added), func(word string) bool { return evidence.Readings(word) == nil })
	var best Citation
	bestScore := 0.0
	for _, p := range slices.Concat(r.places, r.snippets) {
		if len(words) == 0 || shareIn(added, p.raw) < enough {
			continue
		}
		parts := sentences(p.raw)
		for i := range parts {
			for size := 1; size <= 2 && i+size <= len(parts); size++ {
				text := strings.Join(parts[i:i+size], "")
				share, addedShare := shareIn(words, text), shareIn(added, text)
				// The question's words pick the place for a bare answer, such as "42".
				score := share + addedShare + shareIn(asked, text) - 0.15*float64(size)
				if share >= enough && addedShare >= enough && shareIn(numbers, text) == 1 && score > bestScore && !contradicts(claim, text) {
					best, bestScore = p.cite(strings.TrimSpace(text)), score
				}
			}
		}
	}
	best.Inferred = true
	return best, bestScore > 0
}

// contentWords are numbers, and the stems of words that are long enough to mean something.
func contentWords(text string) []string {
	const stem = 5
	var words []string
	for _, word := range evidence.Words(text) {
		runes := []rune(word)
		switch {
		case strings.ContainsFunc(word, unicode.IsDigit):
		case len(word) < 3 || slices.Contains(stopWords, word):
			continue
		case len(runes) > stem:
			word = string(runes[:stem])
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// stopWords don't count when a claim is compared with a passage, and a quote of nothing else shows nothing.
var stopWords = []string{"the", "and", "are", "was", "were", "for", "that", "this", "with", "from", "has", "have", "its", "you", "can", "yes",
	"what", "which", "who", "how", "does", "according", "source", "page", "document", "text", "answer", "states", "says"}

// shareIn is the share of words that text has. It is 1 for no words.
func shareIn(words []string, text string) float64 {
	if len(words) == 0 {
		return 1
	}
	has := contentWords(text)
	found := 0
	for _, word := range words {
		if _, ok := slices.BinarySearch(has, word); ok {
			found++
		}
	}
	return float64(found) / float64(len(words))
}

// sentences cuts text after each line and each full stop, and loses nothing.
func sentences(text string) []string {
	var parts []string
	start := 0
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		if strings.ContainsRune("\n。！？", r) || strings.ContainsRune(".!?", r) && strings.HasPrefix(text[end:], " ") {
			parts, start = append(parts, text[start:end]), end
		}
	}
	return append(parts, text[start:])
}

func (r *record) checkAddress(address string) (string, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.addresses.Check(address)
}

// showsWord reports whether the question, or anything that the model was shown, has a word.
func (r *record) showsWord(word string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return mentions(r.question, word) || slices.ContainsFunc(slices.Concat(r.places, r.snippets), func(p place) bool {
		_, found := p.text.Find(word)
		return found
	})
}

func (r *record) showsFigure(word string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.figures.Shows(word)
}

func (r *record) listSources() []Source {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]Source{}, r.sources...)
}

// passages returns each distinct one that was shown.
func (r *record) passages() (all []passage.Passage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := map[string]bool{}
	for i, p := range r.places {
		if !seen[p.raw] {
			seen[p.raw], all = true, append(all, passage.Passage{Index: 2 * i, Page: p.Page, Text: p.raw}) // no two count as adjacent
		}
	}
	return all
}

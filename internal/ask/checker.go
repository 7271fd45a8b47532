package ask

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
)

const (
	unverified = "[unverified]"
	// Text is held back for at most this long while a citation or an address is open.
	maxHeld    = 4096
	quoteMarks = `"“”„«»「」`
)

// checker rewrites one reply as it streams. It holds each citation and address back until it has been checked.
type checker struct {
	shown *record

	pending   string
	out       strings.Builder // all that was passed on
	prose     strings.Builder // the same without citations and addresses
	ticks     int             // backticks in the line so far
	inFence   bool
	citations []Citation
	faults    []string // the answer is not to be trusted
	warnings  []string
}

func (c *checker) reset() { *c = checker{shown: c.shown} }

func (c *checker) feed(text string) string {
	c.pending += text
	return c.drain(false)
}

func (c *checker) flush() string { return c.drain(true) }

func (c *checker) drain(final bool) string {
	from := c.out.Len()
	for c.pending != "" {
		canWait := !final && len(c.pending) < maxHeld
		size, replacement := 0, ""
		switch text := c.pending; {
		case evidence.IsAddress(text):
			if canWait && !strings.ContainsFunc(text, evidence.EndsAddress) {
				return c.out.String()[from:]
			}
			size = evidence.AddressLength(text)
			replacement = c.address(text[:size])
		case canWait && (strings.HasPrefix("http://", text) || strings.HasPrefix("https://", text) || !utf8.FullRuneInString(text)):
			return c.out.String()[from:]
		case text[0] == '[' && !c.inFence && c.ticks%2 == 0:
			var open bool
			if size, open = citationLength(text); open && canWait {
				return c.out.String()[from:]
			}
			if size > 0 {
				replacement = c.cite(text[1 : size-1])
			}
		}
		if size == 0 {
			_, size = utf8.DecodeRuneInString(c.pending)
			replacement = c.pending[:size]
			c.trackCode(replacement)
			c.prose.WriteString(replacement)
		}
		c.out.WriteString(replacement)
		c.pending = c.pending[size:]
	}
	return c.out.String()[from:]
}

// trackCode follows code, where brackets are no citations. A stray backtick holds only to the end of its line.
func (c *checker) trackCode(character string) {
	switch character {
	case "`":
		c.ticks++
	case "\n":
		c.inFence = c.inFence != (c.ticks == 3)
		c.ticks = 0
	}
}

// citationLength measures a quote in brackets, or a model's own [3] or [page 12], at the start of text.
// It is 0 for other brackets. Open reports that more text could change the verdict.
func citationLength(text string) (size int, open bool) {
	const maxLabel = 24
	for end := 0; ; {
		next := strings.IndexByte(text[end:], ']')
		inner := text[1:]
		if next >= 0 {
			end += next + 1
			inner = text[1 : end-1]
		}
		label, quoted := inner, ""
		if at := strings.IndexAny(inner, quoteMarks); at >= 0 {
			label, quoted = inner[:at], inner[at:]
		}
		switch {
		case len(label) > maxLabel || strings.ContainsAny(label, "\n["):
			return 0, false
		case next < 0:
			return 0, true
		case quoted != "" && !isLabel(label) && strings.TrimSpace(label) != "":
			return 0, false
		case quoted != "" && countMarks(quoted)%2 == 1 && !strings.ContainsAny(lastRune(quoted), quoteMarks):
			continue // the bracket is part of the quote
		case quoted == "" && !isLabel(label):
			return 0, false
		}
		return end, false
	}
}

func lastRune(text string) string {
	_, size := utf8.DecodeLastRuneInString(text)
	return text[len(text)-size:]
}

func countMarks(text string) (n int) {
	for _, r := range text {
		if strings.ContainsRune(quoteMarks, r) {
			n++
		}
	}
	return n
}

// isLabel reports whether text is like "3", "1, 2", "page 12" or "source:".
func isLabel(text string) bool {
	words := evidence.Words(text)
	return len(words) > 0 && !strings.Contains(strings.TrimRight(text, ": "), ":") && !slices.ContainsFunc(words, func(word string) bool {
		return !slices.Contains([]string{"page", "pages", "p", "pp", "source", "quote"}, word) && (len(word) > 4 || evidence.Readings(word) == nil)
	})
}

// cite checks what stood in brackets, and returns what to show in its place.
func (c *checker) cite(inner string) string {
	parts := sentences(strings.TrimRight(c.prose.String(), " .\n"))
	claim := parts[len(parts)-1]
	first, last := strings.IndexAny(inner, quoteMarks), strings.LastIndexAny(inner, quoteMarks)
	if first < 0 {
		if citation, ok := c.shown.support(claim); ok {
			return c.number(citation)
		}
		c.faults = append(c.faults, fmt.Sprintf("the citation [%s] has no quote, and no text was found that bears it out", inner))
		return unverified
	}
	if last == first {
		last = len(inner)
	}
	quotes := []string{inner[first:last]}
	if _, whole := c.shown.find(quotes[0], claim); !whole {
		quotes = strings.Split(strings.NewReplacer(`", "`, "\x00", `","`, "\x00", `"; "`, "\x00", `”, “`, "\x00").Replace(quotes[0]), "\x00")
	}
	marks := ""
	for _, quote := range quotes {
		citation, ok := c.shown.find(quote, claim)
		switch quote = strings.Trim(quote, quoteMarks); {
		case !ok:
			c.faults = append(c.faults, fmt.Sprintf("the quote %.200q is not in the source", quote))
			marks += unverified
		case len(contentWords(quote)) == 0:
			c.faults = append(c.faults, fmt.Sprintf("the quote %q is too short to show anything", quote))
			marks += unverified
		default:
			marks += c.number(citation)
		}
	}
	return marks
}

func (c *checker) number(citation Citation) string {
	at := slices.IndexFunc(c.citations, func(other Citation) bool {
		return other.Quote == citation.Quote && other.URL == citation.URL && other.Page == citation.Page
	})
	if at < 0 {
		at, citation.Number = len(c.citations), len(c.citations)+1
		c.citations = append(c.citations, citation)
	}
	return "[" + strconv.Itoa(at+1) + "]"
}

func (c *checker) address(given string) string {
	known, ok := c.shown.checkAddress(given)
	switch {
	case !ok:
		c.faults = append(c.faults, fmt.Sprintf("the address %.400s is not in the source", given))
		return given
	case known != given:
		c.warnings = append(c.warnings, fmt.Sprintf("the model miscopied an address; the source's own is shown: %.80s…", known))
	}
	return known
}

// judge puts the checked text in the answer, and lowers its status unless the source bears it out.
func (c *checker) judge(answer *Answer) {
	answer.Sources, answer.Citations = c.shown.listSources(), []Citation{}
	if answer.Cause != "" || answer.Status == job.Failed { // the loop ended before the model answered
		return
	}
	if c.out.Len() == 0 { // a model that doesn't stream
		c.feed(answer.Answer)
		c.flush()
	}
	answer.Answer = strings.TrimSpace(c.out.String())
	if len(c.citations)+len(c.faults) == 0 && !declines(answer.Answer) {
		c.infer()
	}
	c.checkFigures()
	c.checkQuotations()
	c.checkNames()
	answer.Citations = append(answer.Citations, c.citations...)
	answer.Warnings = slices.Concat(answer.Warnings, c.faults, c.warnings)
	for _, citation := range c.citations {
		answer.Evidence = append(answer.Evidence, job.Evidence{Quote: citation.Quote, URL: citation.URL})
	}
	reason := ""
	switch {
	case declines(answer.Answer):
		reason = "the model found no answer in what it read"
	case len(c.faults) > 0:
		reason = "a quote, a figure or an address in the answer failed its check"
	case len(c.citations) == 0:
		reason = "nothing in the source was found to bear the answer out"
	}
	if reason != "" && answer.Status == job.Done {
		answer.Status, answer.Reason = job.Partial, reason
	}
}

// infer finds citations for an answer that has none: by the quotes in its prose, or else by its words.
func (c *checker) infer() {
	const maxCitations = 8
	var unsupported []string
	for _, sentence := range sentences(c.prose.String()) {
		if len(c.citations) == maxCitations {
			return
		}
		var citation Citation
		found := false
		for _, quote := range quotationsIn(sentence) {
			if citation, found = c.shown.find(quote, sentence); found {
				break
			}
		}
		if !found {
			citation, found = c.shown.support(sentence)
		}
		if found {
			c.number(citation)
		} else if len(contentWords(sentence)) >= 2 && !strings.HasSuffix(strings.TrimSpace(sentence), ":") {
			unsupported = append(unsupported, strings.TrimSpace(sentence))
		}
	}
	if len(c.citations) > 0 && len(unsupported) > 0 {
		c.warnings = append(c.warnings, fmt.Sprintf("no text was found that bears out %d of the answer's sentences, such as %.120q", len(unsupported), unsupported[0]))
	}
}

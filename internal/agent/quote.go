package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

// sighting is what a source showed at one moment.
type sighting struct {
	tool.Sighting
	ofPage bool // the browser showed it
	// mayConfirm says that it came of something that can write without a request of its own: a form, a query, a link named for a change.
	mayConfirm bool
	indexed    *index
}

// index is a sighting made ready for searching. Most sightings are never searched.
type index struct {
	raw, lines []string // without the blank ones; lines are normalised
	text       string   // the lines joined by spaces, since a quote may run over several
	starts     []int
}

func (s *sighting) index() *index {
	if s.indexed == nil {
		x, size := &index{}, 0
		for raw := range strings.SplitSeq(s.Text+"\n"+s.Ticks, "\n") {
			if line := normalise(raw); line != "" {
				x.raw, x.lines, x.starts = append(x.raw, strings.TrimSpace(raw)), append(x.lines, line), append(x.starts, size)
				size += len(line) + 1
			}
		}
		x.text, s.indexed = strings.Join(x.lines, " "), x
	}
	return s.indexed
}

// normalise removes the differences that a faithful quote may have: letter case, spacing, typographic marks, table bars and emphasis.
func normalise(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("‘’‚′\"“”„", r):
			return '\''
		case strings.ContainsRune("‐‑‒–—−", r):
			return '-'
		case r == '|':
			return ' '
		case r == '*' || r == '`' || unicode.Is(unicode.Cf, r):
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
	return strings.Join(strings.Fields(text), " ")
}

// quote is a piece of evidence and every place that showed it, oldest first.
type quote struct {
	given, text string // as the model gave it, and normalised
	places      []place
}

type place struct{ sighting, line int }

func (q *quote) last() place { return q.places[len(q.places)-1] }

func (q *quote) count(sighting int) (n int) {
	for _, p := range q.places {
		if p.sighting == sighting {
			n++
		}
	}
	return n
}

// find looks for a quote in all that was seen, and returns nil if it is nowhere.
func (l *ledger) find(given string) *quote {
	given = strings.TrimSpace(given)
	for _, form := range []string{given, strings.Trim(given, "\"'“”‘’.… "), withoutMarkup(given)} {
		q := &quote{given: form, text: normalise(form)}
		for at, s := range l.sightings {
			x := s.index()
			for from := 0; q.text != ""; {
				offset := strings.Index(x.text[from:], q.text)
				if offset < 0 {
					break
				}
				start := from + offset
				line := sort.SearchInts(x.starts, start+1) - 1
				if standsAlone(x.text, start, start+len(q.text)) && !negates(x.text[x.starts[line]:start]) {
					q.places = append(q.places, place{at, line})
				}
				from = start + len(q.text)
			}
		}
		if len(q.places) > 0 {
			return q
		}
	}
	return nil
}

// withoutMarkup takes the page's words out of quoted lines of a snapshot, such as `+ [e123456] link "Home"`.
// A state after the name, such as checked, is a claim of its own, and stays to be found or missed.
func withoutMarkup(given string) string {
	var words []string
	for line := range strings.SplitSeq(given, "\n") {
		line = strings.TrimSpace(line)
		for _, marker := range []string{"+ ", "~ ", "# ", "## ", "### "} {
			line = strings.TrimSpace(strings.TrimPrefix(line, marker))
		}
		hadRef := slices.ContainsFunc(strings.Fields(line), isRef)
		line = strings.Join(slices.DeleteFunc(strings.Fields(line), isRef), " ")
		role, rest, _ := strings.Cut(line, " ")
		if strings.HasPrefix(line, `"`) {
			role, rest = "", line
		}
		var name string
		if decoder := json.NewDecoder(strings.NewReader(rest)); (role == "" || isRole(role)) && strings.HasPrefix(rest, `"`) && decoder.Decode(&name) == nil {
			if state := rest[decoder.InputOffset():]; !strings.HasPrefix(state, " level=") {
				name += strings.TrimSuffix(state, " focused")
			}
			line = name
		} else if hadRef && isRole(role) {
			line = rest
		}
		words = append(words, line)
	}
	return strings.Join(words, " ")
}

func isRef(word string) bool {
	word = strings.Trim(word, "[]")
	return len(word) == 7 && word[0] == 'e' && strings.Trim(word[1:], "0123456789") == ""
}

func isRole(word string) bool {
	return listed(word, "alert status heading link button text paragraph listitem cell row tab dialog checkbox radio option textbox combobox switch img image")
}

// standsAlone reports whether text[start:end] is not a part of a longer word or number: "paid" in "unpaid", "12" in "12.50" or "-12".
func standsAlone(text string, start, end int) bool {
	first, _ := utf8.DecodeRuneInString(text[start:])
	last, _ := utf8.DecodeLastRuneInString(text[:end])
	before, size := utf8.DecodeLastRuneInString(text[:start])
	beyond, _ := utf8.DecodeLastRuneInString(text[:start-size])
	if inWord(first) && inWord(before) || unicode.IsDigit(first) && (isSeparator(before) && unicode.IsDigit(beyond) || before == '-' && !inWord(beyond)) {
		return false
	}
	after, size := utf8.DecodeRuneInString(text[end:])
	beyond, _ = utf8.DecodeRuneInString(text[end+size:])
	joined := inWord(last) && inWord(after) || unicode.IsDigit(last) && isSeparator(after) && unicode.IsDigit(beyond)
	return !joined
}

func isSeparator(r rune) bool { return r == '.' || r == ',' }

func inWord(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !textutil.Unspaced(r) }

func (l *ledger) lineOf(p place) string { return l.sightings[p.sighting].index().lines[p.line] }

// cite gives a quote with its latest source and, so that it can't mislead by what it leaves out, its line.
func (l *ledger) cite(q *quote) Evidence {
	p := q.last()
	evidence := Evidence{Quote: q.given, URL: l.sightings[p.sighting].URL}
	raw, line := l.sightings[p.sighting].index().raw[p.line], l.lineOf(p)
	if at := strings.Index(line, q.text); at >= 0 && len(line) > len(q.text)+1 {
		const margin = 80
		if evidence.Context = raw; at > margin {
			evidence.Context = "…" + raw[len(prefix(raw, at-margin)):]
		}
		evidence.Context = clip(evidence.Context, len(q.text)+2*margin)
	}
	return evidence
}

// substantial reports whether a quote is more than a scrap that any page has.
func (l *ledger) substantial(q *quote, answer string) bool {
	size := 0
	for _, word := range wordsOf(q.text) {
		if !isFiller(word) {
			size += len(word) // in bytes, so that two Chinese characters will do
		}
	}
	wholeLine := slices.ContainsFunc(q.places, func(p place) bool { return l.lineOf(p) == q.text })
	isAnswer := strings.ContainsFunc(q.text, unicode.IsDigit) && strings.Contains(normalise(answer), q.text)
	// A question may have "$5" or "No" for its whole answer.
	given := wordsOf(normalise(answer))
	if own := wordsOf(q.text); size >= 1 && len(own) == 1 && !asksForChange(l.task) && l.lastWrite == l.signIn && (slices.Equal(given, own) || isAnswer && slices.Contains(given, own[0])) {
		return true
	}
	return size >= 4 || size >= 1 && wholeLine && (size >= 2 || isAnswer) || size >= 2 && isAnswer
}

func samePage(a, b string) bool {
	a, _, _ = strings.Cut(a, "#")
	b, _, _ = strings.Cut(b, "#")
	return a == b
}

// onlyLost reports whether lines went and none came.
func onlyLost(before, after *sighting) bool {
	stock := map[string]int{}
	for _, line := range before.index().lines {
		stock[line]++
	}
	for _, line := range after.index().lines {
		if stock[line]--; stock[line] < 0 {
			return false
		}
	}
	return len(after.index().lines) < len(before.index().lines)
}

// sameSetting reports whether two lines are alike and have a neighbour in common.
func sameSetting(a *sighting, i int, b *sighting, j int) bool {
	at := func(s *sighting, line int) string {
		if lines := s.index().lines; line >= 0 && line < len(lines) {
			return lines[line]
		}
		return ""
	}
	neighbour := func(step int) bool { return at(a, i+step) != "" && at(a, i+step) == at(b, j+step) }
	return at(a, i) == at(b, j) && (neighbour(-1) || neighbour(1))
}

// nearest gives the lines that share the most words with some text, leaving out the old ones.
func nearest(x *index, old []string, text string, most int) []string {
	wanted := slices.DeleteFunc(wordsOf(normalise(text)), isFiller)
	known := map[string]bool{}
	for _, line := range old {
		known[line] = true
	}
	scores := map[int]int{}
	var order []int
	for i, line := range x.lines {
		words := wordsOf(line)
		for _, word := range wanted {
			if slices.Contains(words, word) {
				scores[i]++
			}
		}
		if !known[line] && (scores[i] > 0 || len(old) > 0) {
			known[line], order = true, append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var lines []string
	for _, i := range order[:min(most, len(order))] {
		lines = append(lines, clip(x.raw[i], 160))
	}
	return lines
}

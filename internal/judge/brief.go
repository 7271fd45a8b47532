package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/textutil"
)

const (
	// promptOverhead is the room that a prompt keeps for its tags, and for the note that goes with a second try.
	promptOverhead = 600
	maxLineBytes   = 400
	// briefedActions is how many of the latest entries have their pages looked through. Older ones show only what they did.
	briefedActions = 150
)

// What a line is worth when not all fit. A line of a page earns up to rankRelevant more for sharing words with the task.
const (
	rankHeld     = 1000
	rankQuoted   = 900
	rankWrite    = 500
	rankNearby   = 200 // a quote's neighbours
	rankFact     = 120
	rankRelevant = 100
	rankChanged  = 60
	rankTitle    = 50
	rankLastPage = 15
	rankRepeated = -20 // such as a menu that an earlier page had
)

// focus says what a brief is for.
type focus struct {
	// words are those of the task, and of whatever else is in question.
	words  string
	quotes []evidence.Quote
	// held is the number of the action under review.
	held int
}

// brief is a record made ready for the judge to read. However long the record, it is written in a given room:
// each line has a rank, and those of the lowest are left out.
type brief struct {
	entries []*entry
	// wanted weighs each word of the focus by its rarity in the record.
	wanted map[string]float64
}

// entry is the lines about one action.
type entry struct {
	action *evidence.Action
	title  string
	rank   float64
	lines  []*line
}

type line struct {
	text string
	rank float64
	// words is set for a line of a page.
	words []string
	entry *entry
}

func newBrief(actions []*evidence.Action, f focus) *brief {
	b := &brief{}
	pages := pageLister{latest: map[string]*evidence.Source{}, listed: map[string]bool{}}
	for _, action := range actions {
		if action.Page() != nil && action.Actor != evidence.ByErrand {
			pages.last = action.Page()
		}
	}
	for i, action := range actions {
		e := &entry{action: action, title: fmt.Sprintf("[%d] %s", action.Number, describeAction(action)), rank: rankTitle}
		if i > 0 && action.Turn != actions[i-1].Turn {
			e.title = "(the user's next message)\n" + e.title
		}
		withPages := i >= len(actions)-briefedActions
		if withPages && action.Before != nil && !action.ReadOnly {
			pages.list(e, action.Before, "before it, at")
		}
		e.addFacts(action.Number == f.held)
		if withPages {
			for _, source := range action.Sources {
				pages.list(e, source, "at")
			}
		}
		b.entries = append(b.entries, e)
	}
	b.rankByWords(f.words)
	b.rankQuotes(f.quotes)
	return b
}

func (e *entry) add(rank float64, text string) *line {
	l := &line{text: text, rank: rank, entry: e}
	e.lines = append(e.lines, l)
	return l
}

// addPageLine adds a line of a page, in pieces if it is long.
func (e *entry) addPageLine(rank float64, mark, text string) {
	for text = strings.Join(strings.Fields(text), " "); text != ""; {
		end := len(text)
		if end > maxLineBytes {
			end = maxLineBytes
			for !utf8.RuneStart(text[end]) && end > maxLineBytes-utf8.UTFMax {
				end--
			}
			if space := strings.LastIndexByte(text[:end], ' '); space > maxLineBytes/2 {
				end = space
			}
		}
		e.add(rank, mark+" "+text[:end]).words = evidence.Words(text[:end])
		text = strings.TrimSpace(text[end:])
	}
}

func (e *entry) addFacts(held bool) {
	a := e.action
	switch {
	case held:
		e.add(rankHeld, "(under review)")
	case !a.Ended && !a.ReadOnly:
		e.add(rankWrite, "it was cut off: its outcome is unknown")
	case a.Error != "":
		e.add(rankFact, quoted(a.Error, 200))
	case a.Outcome == "unchanged":
		e.add(rankFact, "it changed nothing")
	}
	for _, field := range a.Facts.Fields {
		e.add(rankFact, describeFieldChange(field))
	}
	if len(a.Facts.Form) > 0 && a.Actor == evidence.ByErrand {
		e.add(rankFact, "its controls opened with "+describeFields(evidence.Request{Fields: a.Facts.Form}, 700))
	} else if len(a.Facts.Form) > 0 && (held || len(a.Writes) > 0 || a.Outcome == "submitted") {
		rank := float64(rankFact)
		if held {
			rank = rankHeld
		}
		e.add(rank, "its form showed "+describeFields(evidence.Request{Fields: a.Facts.Form}, 700))
	}
	for _, write := range a.Writes {
		rank := float64(rankWrite)
		if a.Actor == evidence.ByPage {
			rank = rankTitle
		}
		e.add(rank, describeWrite(a, write))
		if fields := describeFields(write.Request, 900); fields != "" {
			e.add(min(rank, rankNearby), "with "+fields)
		}
		if write.Reply != "" {
			e.add(min(rank, rankNearby), "reply: "+textutil.OneLine(write.Reply, 300))
		}
	}
	if a.Sent && len(a.Writes) == 0 {
		e.add(rankWrite, "a write was sent")
	}
	for _, text := range describeOutput(a) {
		e.add(rankNearby, text)
	}
	for _, text := range describeOther(a.Facts) {
		e.add(rankFact, text)
	}
	for _, text := range a.Facts.Lines.Altered {
		e.addPageLine(rankChanged, "~", evidence.WithoutRefs(text))
	}
}

// pageLister gives each page in full once, and after that only what came and went.
type pageLister struct {
	latest map[string]*evidence.Source // by address
	listed map[string]bool             // lines
	// last is the browser's page at the end. It is given in full unless it was just so before.
	last    *evidence.Source
	changed bool // since the latest page was given in full
	address string
}

func (p *pageLister) list(e *entry, source *evidence.Source, lead string) {
	if source.URL != "" && (source.URL != p.address || e.action.Actor == evidence.ByErrand) {
		e.add(rankFact, lead+" "+textutil.OneLine(source.URL, 200))
		p.address = source.URL
	}
	old := p.latest[source.URL]
	p.latest[source.URL] = source
	inFull := old == nil || old.InBrowser != source.InBrowser || !source.InBrowser && old.Text != source.Text || e.action.Actor == evidence.ByErrand
	if !inFull {
		differs := old.Text != source.Text
		shown := p.listChanges(e, old, source)
		p.changed = p.changed || differs
		inFull = differs && !shown || source == p.last && p.changed // lines that only moved make no difference to list
		if inFull {
			e.add(rankLastPage, "the whole page now:")
		}
	}
	if !inFull {
		return
	}
	p.changed = p.changed && source != p.last
	lines := source.Lines()
	for i, text := range lines {
		rank := 0.0
		switch {
		case p.listed[text] && old == nil && e.action.Actor != evidence.ByErrand:
			rank = rankRepeated
		case e.action.Wrote() && i < 40 && old == nil:
			rank = rankChanged // the page that answers a write
		case source == p.last || e.action.Actor == evidence.ByErrand:
			rank = rankLastPage
		}
		e.addPageLine(rank, "|", text)
	}
	for _, text := range lines {
		p.listed[text] = true
	}
}

// listChanges reports whether any line came or went.
func (p *pageLister) listChanges(e *entry, old, now *evidence.Source) bool {
	came, went := without(now.Lines(), old.Lines()), without(old.Lines(), now.Lines())
	if len(came)+len(went) == 0 { // controls have lines that the page's own words lack
		came, went = e.action.Facts.Lines.Added, e.action.Facts.Lines.Removed
	}
	const few = 20 // more is another page at the same address
	for mark, lines := range [][]string{came, went} {
		for i, text := range lines {
			rank := float64(rankChanged)
			if i >= few {
				rank = 0
			}
			e.addPageLine(rank, "+-"[mark:mark+1], evidence.WithoutRefs(text))
		}
	}
	return len(came)+len(went) > 0
}

// without gives the lines that the others lack. A line that stands twice counts twice.
func without(lines, others []string) (rest []string) {
	stock := map[string]int{}
	for _, text := range others {
		stock[text]++
	}
	for _, text := range lines {
		if stock[text]--; stock[text] < 0 {
			rest = append(rest, text)
		}
	}
	return rest
}

// rankByWords raises the lines that share rare words with a text, and their neighbours by half as much.
func (b *brief) rankByWords(text string) {
	b.wanted = map[string]float64{}
	counts, total := map[string]int{}, 0
	for _, word := range evidence.Words(text) {
		b.wanted[word] = 0
	}
	for _, e := range b.entries {
		for _, l := range e.lines {
			total++
			for _, word := range l.words {
				if _, isWanted := b.wanted[word]; isWanted {
					counts[word]++
				}
			}
		}
	}
	for word, count := range counts {
		b.wanted[word] = max(0, math.Log(float64(total+1)/float64(count)))
	}
	for _, e := range b.entries {
		gains := make([]float64, len(e.lines))
		for i, l := range e.lines {
			gain := b.relevance(l.words)
			for near := max(0, i-2); near <= min(len(gains)-1, i+2); near++ {
				gains[near] = max(gains[near], gain/2)
			}
			gains[i] = max(gains[i], gain)
		}
		for i, l := range e.lines {
			l.rank += gains[i]
		}
	}
}

func (b *brief) relevance(words []string) float64 {
	sum := 0.0
	for i, word := range words {
		if weight := b.wanted[word]; weight > 0 && !slices.Contains(words[:i], word) {
			sum += weight
		}
	}
	return rankRelevant * sum / (sum + 10)
}

// rankQuotes raises the lines that the agent quoted, with those around them, wherever they last stand in the brief.
func (b *brief) rankQuotes(quotes []evidence.Quote) {
	const around = 6
	for _, quote := range quotes {
		words := evidence.Words(quote.Text)
		opening := " " + strings.Join(words[:min(len(words), 4)], " ") + " "
		holds := func(l *line) bool { return strings.Contains(" "+strings.Join(l.words, " ")+" ", opening) }
		for _, e := range slices.Backward(b.entries[:min(quote.Action, len(b.entries))]) {
			at := slices.IndexFunc(e.lines, holds)
			if at < 0 {
				continue
			}
			for near := max(0, at-around); near <= min(len(e.lines)-1, at+around); near++ {
				e.lines[near].rank = max(e.lines[near].rank, rankNearby)
			}
			e.lines[at].rank = rankQuoted
			break
		}
	}
}

// write gives the brief in at most so many bytes.
func (b *brief) write(size int) string {
	if len(b.entries) == 0 {
		return "(nothing was done)"
	}
	var lines []*line
	for _, e := range slices.Backward(b.entries) { // among equals, the later entry stays
		lines = append(append(lines, &line{rank: e.rank, entry: e}), e.lines...)
	}
	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(b.rank, a.rank) })
	const lineCost, titleCost = 10, 50 // for indents, and for marks of what is left out
	kept, titled := map[*line]bool{}, map[*entry]bool{}
	for _, l := range lines {
		cost := len(l.text) + strings.Count(l.text, "</") + lineCost
		if !titled[l.entry] {
			cost += len(l.entry.title) + titleCost
		}
		if cost <= size-titleCost {
			size -= cost
			kept[l], titled[l.entry] = true, true
		}
	}
	var out strings.Builder
	var skipped, skippedWrites int
	noteSkipped := func() {
		if skipped > 0 {
			fmt.Fprintf(&out, "(%d entries left out, with %d writes)\n", skipped, skippedWrites)
		}
		skipped, skippedWrites = 0, 0
	}
	for _, e := range b.entries {
		if !titled[e] {
			skipped, skippedWrites = skipped+1, skippedWrites+len(e.action.Writes)
			continue
		}
		noteSkipped()
		out.WriteString(e.title + "\n")
		for i, l := range e.lines {
			if kept[l] {
				out.WriteString("  " + l.text + "\n")
			} else if i == 0 || kept[e.lines[i-1]] {
				out.WriteString("  …\n")
			}
		}
	}
	noteSkipped()
	return strings.TrimSuffix(out.String(), "\n")
}

// has reports whether an entry bears out a quote of the judge's.
func (e *entry) has(quote string) bool {
	lines := []string{e.title}
	for _, l := range e.lines {
		lines = append(lines, l.text)
	}
	sources := append([]*evidence.Source{{Text: strings.Join(lines, "\n")}}, e.action.Sources...)
	return slices.ContainsFunc(sources, func(source *evidence.Source) bool {
		_, found := source.Find(quote)
		return found
	})
}

package ask

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/evidence"
)

// checkFigures faults a figure that the source doesn't show, unless it may have been worked out from those that were cited.
func (c *checker) checkFigures() {
	cited := c.shown.question
	for _, citation := range c.citations {
		cited += "\n" + citation.Quote
	}
	var workedOut, madeUp []string
	for line := range strings.Lines(c.prose.String()) {
		line = strings.TrimLeft(line, " \t#*")
		if rest := strings.TrimLeft(line, "0123456789"); len(line)-len(rest) <= 2 && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")) {
			line = rest // of a list item
		}
		words := evidence.Words(line)
		for i, word := range words {
			isPage := slices.ContainsFunc(c.citations, func(citation Citation) bool { return citation.Page > 0 && strconv.Itoa(citation.Page) == word })
			switch {
			case evidence.Readings(word) == nil || isPage || c.shown.showsFigure(word) || slices.Contains(workedOut, word) || slices.Contains(madeUp, word):
			case follows(word, cited) || mayBeCount(words, i, cited):
				workedOut = append(workedOut, word)
			default:
				madeUp = append(madeUp, word)
			}
		}
	}
	if len(workedOut) > 0 {
		c.warnings = append(c.warnings, "figures that the source doesn't show, so worked out or made up: "+someOf(workedOut))
	}
	if len(madeUp) > 0 {
		c.faults = append(c.faults, "figures that are not in the source, and don't follow from its quotes: "+someOf(madeUp))
	}
}

func someOf(words []string) string { return strings.Join(words[:min(len(words), 10)], ", ") }

// follows reports whether one step of arithmetic, a change of unit or rounding leads from the cited figures to word.
func follows(word, cited string) bool {
	const maxFigures = 60
	figures := evidence.Figures{}
	figures.Add(cited)
	known := slices.Sorted(maps.Keys(figures))
	known = known[:min(len(known), maxFigures)]
	var results []float64
	total := 0.0
	for i, a := range known {
		total += a
		results = append(results, a)
		for _, unit := range []float64{7, 12, 24, 60, 100, 1e3, 1e6, 1e9} {
			results = append(results, a*unit, a/unit)
		}
		for j, b := range known {
			if i != j {
				results = append(results, a+b, a-b, a*b, a/b, 100*a/b, 100*(a-b)/b, a*b/100, a+a*b/100, a-a*b/100)
			}
		}
	}
	results = append(results, total, total/float64(len(known)))
	return slices.ContainsFunc(evidence.Readings(word), func(value float64) bool {
		_, decimals, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		slack := math.Pow10(-len(decimals)) / 2
		return slices.ContainsFunc(results, func(result float64) bool { return math.Abs(math.Abs(result)-math.Abs(value)) <= slack })
	})
}

// mayBeCount is true of a small whole number, such as a count, a month or an hour, unless a cited figure has its unit.
func mayBeCount(words []string, at int, cited string) bool {
	if n, err := strconv.Atoi(words[at]); err != nil || n < 0 || n > 12 {
		return false
	}
	unit := func(words []string, at int) string {
		if at > 0 && strings.ContainsAny(words[at-1], "$€£¥") {
			return words[at-1]
		}
		return strings.Join(words[at+1:min(at+2, len(words))], "")
	}
	quoted := evidence.Words(cited)
	for i, word := range quoted {
		if evidence.Readings(word) != nil && unit(quoted, i) != "" && unit(quoted, i) == unit(words, at) {
			return false
		}
	}
	return true
}

// withoutCode leaves out what stands between backticks.
func withoutCode(text string) string {
	var prose []string
	for i, piece := range strings.Split(text, "`") {
		if i%2 == 0 {
			prose = append(prose, piece)
		}
	}
	return strings.Join(prose, " ")
}

// quotationsIn lists the stretches of four words or more that stand in quotation marks, outside code.
func quotationsIn(text string) (quotes []string) {
	for line := range strings.Lines(withoutCode(text)) {
		pieces := strings.FieldsFunc(" "+line+" ", func(r rune) bool { return strings.ContainsRune(quoteMarks, r) })
		for i := 1; i < len(pieces)-1; i += 2 {
			// A mark with a space after it opens nothing: it stands for inches.
			if len(evidence.Words(pieces[i])) >= 4 && !strings.HasPrefix(pieces[i], " ") {
				quotes = append(quotes, pieces[i])
			}
		}
	}
	return quotes
}

// checkQuotations holds what the answer quotes in its own sentences to the same rule as its citations.
func (c *checker) checkQuotations() {
	for _, quote := range quotationsIn(c.prose.String()) {
		if _, found := c.shown.find(quote, ""); !found && !mentions(c.shown.question, quote) {
			c.faults = append(c.faults, fmt.Sprintf("the quote %.200q is not in the source", quote))
		}
	}
}

// checkNames only warns, since a name may have been translated.
func (c *checker) checkNames() {
	isName := func(word string) bool {
		first, _ := utf8.DecodeRuneInString(word)
		return unicode.IsUpper(first)
	}
	var unseen []string
	for _, sentence := range sentences(withoutCode(c.prose.String())) {
		words := strings.Fields(sentence)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		for i := 2; i < len(words); i++ {
			first, last := words[i-1], strings.TrimRight(words[i], ".,;!?")
			if strings.ContainsFunc(first+last, func(r rune) bool { return !unicode.IsLetter(r) }) || !isName(first) || !isName(last) {
				continue
			}
			if name := first + " " + last; !slices.Contains(unseen, name) && (!c.shown.showsWord(first) || !c.shown.showsWord(last)) {
				unseen = append(unseen, name)
			}
		}
	}
	if len(unseen) > 0 {
		c.warnings = append(c.warnings, "names that the source doesn't show: "+someOf(unseen))
	}
}

// contradicts reports whether one text denies a word that the other, which denies nothing, uses.
func contradicts(claim, source string) bool {
	uses := func(text string, words []string) bool {
		return slices.ContainsFunc(contentWords(text), func(word string) bool { return slices.Contains(words, word) })
	}
	return !mentions(claim, negations...) && uses(claim, denied(source)) || !mentions(source, negations...) && uses(source, denied(claim))
}

// negations only ever refuse a citation that errand has inferred. "t" is the end of "isn't".
var negations = []string{"not", "no", "never", "cannot", "t", "nicht", "kein", "keine", "pas", "non", "não", "не", "不"}

// denied lists the word that follows each negation.
func denied(text string) (stems []string) {
	negated := false
	for _, word := range evidence.Words(strings.NewReplacer("No,", "", "No.", "").Replace(text)) {
		if slices.Contains(negations, word) {
			negated = true
		} else if stem := contentWords(word); negated && len(stem) > 0 {
			stems, negated = append(stems, stem[0]), false
		}
	}
	return stems
}

package watch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/textutil"
)

const (
	// examplePatience is how long a page that draws late gets to show the example.
	examplePatience = 5 * time.Second
	// maxHolder is the most nodes that the element around an example may have.
	maxHolder = 100
	// anyNumber fits a number as pages write it.
	anyNumber = `\d+(?:[.,'’]\d+|\pZ\d{3}\b)*`
)

var (
	errNotShown = errors.New("not shown")
	numbers     = regexp.MustCompile(anyNumber)
)

// locateInBrowser opens the spec's page, and gives a read step for the place at which that shows the example.
func locateInBrowser(ctx context.Context, cfg *config.Config, spec *Spec) (step procedure.Step, _ error) {
	err := inBrowser(ctx, cfg, spec, []string{spec.URL}, func(ctx context.Context, j *engine.Job) (err error) {
		open := &procedure.Procedure{Steps: []procedure.Step{{Action: "open", Subject: procedure.Escape(spec.URL)}}}
		if result := procedure.Replay(ctx, j.Session, open, procedure.Options{}); result.Err != nil {
			return (&Watch{Spec: *spec}).explainStop(result)
		}
		began := time.Now()
		studied := j.Session.Study(ctx, func(look browser.Look, _ func(*snapshot.Node) (string, error)) error {
			step, err = locate(locator.On(look.Page), spec.Example, spec.Near)
			if errors.Is(err, errNotShown) && time.Since(began) < examplePatience {
				return browser.ErrNotYet
			}
			return nil
		})
		if errors.Is(err, errNotShown) {
			return refuse("example", "the page doesn't show %.100q: copy the value exactly as the page shows it. If the page needs a login, give the watch a profile", spec.Example)
		} else if err != nil {
			return err
		}
		return studied.Err
	})
	return step, err
}

// locate gives a step that reads the example now, and doesn't depend on it. If the page shows it in several places, near chooses.
func locate(page *locator.Page, example, near string) (procedure.Step, error) {
	shown := patternOf(example)
	holders := holdersOf(page, shown)
	var section []locator.Qualifier
	if near != "" {
		holders = nearest(holders, near)
	}
	if near != "" && len(holders) > 1 { // a heading shares no element with its own section alone
		section = []locator.Qualifier{{Key: "in", Value: locator.Pattern(near)}}
		under := page.All(locator.Locator{Qualifiers: section})
		if kept := slices.DeleteFunc(slices.Clone(holders), func(n *snapshot.Node) bool { return !slices.Contains(under, n) }); len(kept) > 0 {
			holders = kept
		}
	}
	switch {
	case len(holders) == 0 && near != "" && len(holdersOf(page, shown)) > 0:
		return procedure.Step{}, refuse("near", "the page doesn't show %.100q near %.100q", example, near)
	case len(holders) == 0:
		return procedure.Step{}, errNotShown
	case len(holders) > 1:
		problem := fmt.Sprintf("the page shows %.100q in %d places: %s", example, len(holders), describePlaces(holders))
		return procedure.Step{}, refuse("near", "%s. Name some text beside the right one with --near", problem).InForm("%s. Give some text beside the right one", problem)
	}
	for _, step := range waysToRead(page, holders[0], shown, section) {
		escaped := procedure.Step{From: procedure.Escape(step.From), Match: procedure.Escape(step.Match)}
		if found, err := procedure.Read(page, escaped, nil); err == nil && shown.MatchString(found.Values[0]) {
			return step, nil
		}
	}
	problem := fmt.Sprintf("the page shows %.100q, but nothing else marks that place", example)
	return procedure.Step{}, refuse("example", "%s: give a CSS selector with --read, or a pattern with --match", problem).InForm("%s: read it by a CSS selector instead", problem)
}

// patternOf fits an example in any case and spacing, but not as a part of a longer number. Its group is the example itself.
func patternOf(example string) *regexp.Regexp {
	var symbols []string
	for _, r := range strings.Join(strings.Fields(example), "") {
		symbols = append(symbols, regexp.QuoteMeta(string(r)))
	}
	before, after := "", ""
	if locator.HasDigit(symbols[0]) {
		before = `(?:^|[^\d.,]|(?:^|\D)[.,])`
	}
	if locator.HasDigit(symbols[len(symbols)-1]) {
		after = `(?:$|[^\d.,]|[.,](?:$|\D))`
	}
	return regexp.MustCompile(`(?i)` + before + `(` + strings.Join(symbols, `[\s\pZ]*`) + `)` + after)
}

// holdersOf lists the innermost elements that show the example.
func holdersOf(page *locator.Page, shown *regexp.Regexp) (holders []*snapshot.Node) {
	for _, n := range page.Elements() {
		if n.Size() > maxHolder || !shown.MatchString(n.Text()) {
			continue
		}
		if last := len(holders) - 1; last >= 0 && holders[last].Contains(n) {
			holders = holders[:last]
		}
		holders = append(holders, n)
	}
	return holders
}

// nearest keeps the holders that share the smallest part of the page with a text.
func nearest(holders []*snapshot.Node, near string) (kept []*snapshot.Node) {
	smallest := 0
	for _, n := range holders {
		around := n.Closest(func(at *snapshot.Node) bool { return strings.Contains(locator.Fold(at.Text()), locator.Fold(near)) })
		switch {
		case around == nil:
		case kept == nil || around.Size() < smallest:
			kept, smallest = []*snapshot.Node{n}, around.Size()
		case around.Size() == smallest:
			kept = append(kept, n)
		}
	}
	return kept
}

// describePlaces quotes the surroundings of the first few holders.
func describePlaces(holders []*snapshot.Node) string {
	var places []string
	for _, n := range holders[:min(len(holders), 4)] {
		around := n.Closest(func(at *snapshot.Node) bool {
			return at.Parent == nil || len(locator.Words(at.Text())) > len(locator.Words(n.Text()))
		})
		places = append(places, fmt.Sprintf("%q", textutil.OneLine(around.Text(), 70)))
	}
	return strings.Join(places, ", ")
}

// waysToRead lists steps that may read a holder, the most lasting first: by its row, by its own marks, by the words before it,
// by its tag alone, and by whatever else surrounds it. None goes by a place in an order, which could come to mean another product.
func waysToRead(page *locator.Page, holder *snapshot.Node, shown *regexp.Regexp, section []locator.Qualifier) []procedure.Step {
	if page.Place(holder).Row >= 0 {
		holder = holder.Closest(func(n *snapshot.Node) bool { return n.Parent == nil || n.Parent.Role() == "row" })
	}
	var byRow, byMarks, byWords, byTag, byOthers []procedure.Step
	const maxClimb = 3
	for n, climbed := holder, 0; n != nil && n.Tag != "body" && n.Size() <= maxHolder && climbed < maxClimb; n, climbed = n.Parent, climbed+1 {
		match, usable := matchWithin(n.Text(), shown, n == holder)
		if !usable {
			continue
		}
		for _, l := range page.Nameless(n) {
			l.Qualifiers = slices.Concat(l.Qualifiers, section)
			if !slices.Contains(page.All(l), n) {
				continue
			}
			for _, anchored := range anchorsOf(page, l, n, shown) {
				byRow = append(byRow, procedure.Step{From: anchored.String(), Match: match})
			}
			if step := (procedure.Step{From: l.String(), Match: match}); len(l.Qualifiers) > 0 {
				byMarks = append(byMarks, step)
			} else {
				byTag = append(byTag, step)
			}
		}
		for _, pattern := range patternsFor(n.Text(), shown) {
			if !isOnlyPlace(page, pattern.text) {
				continue
			}
			if pattern.afterWords {
				byWords = append(byWords, procedure.Step{Match: pattern.text})
			} else if pattern.text != "("+anyNumber+")" { // which any number would fit
				byOthers = append(byOthers, procedure.Step{Match: pattern.text})
			}
		}
	}
	return slices.Concat(byRow, byMarks, byWords, byTag, byOthers)
}

// isOnlyPlace reports whether a pattern fits the page once. Two places that show the same value today may not tomorrow.
func isOnlyPlace(page *locator.Page, pattern string) bool {
	found, err := procedure.Read(page, procedure.Step{Match: procedure.Escape(pattern), All: true}, nil)
	return err == nil && len(found.Values) == 1
}

// anchorsOf ties a locator to the name of the node's row or card. A status or a badge would do as well today, but may pass to
// another row, so the name is a heading, else a link, else the first text. Other texts only tell rows of one name apart.
func anchorsOf(page *locator.Page, l locator.Locator, n *snapshot.Node, shown *regexp.Regexp) []locator.Locator {
	item := locator.Item(n)
	if item == nil {
		return nil
	}
	isLabel := func(text string) bool {
		return !shown.MatchString(text) && strings.ContainsFunc(text, unicode.IsLetter)
	}
	var names []string
	for _, role := range []string{"heading", "link"} {
		for holder, text := range item.Pieces() {
			if around := holder.Closest(func(at *snapshot.Node) bool { return at.Role() == role }); around != nil && item.Contains(around) {
				names = append(names, locator.Bare(text))
			}
		}
	}
	inTable := page.Place(n).Row >= 0
	if inTable {
		names = nil // a row's links are often its actions
	}
	if inTable || len(page.All(l)) > 1 {
		names = append(names, locator.Labels(item)...)
	}
	at := slices.IndexFunc(names, isLabel)
	if at < 0 {
		return nil
	}
	if named := l.With("near", locator.Pattern(names[at])); page.Means(named, n) {
		return []locator.Locator{named}
	}
	return page.Anchors(l, n, func(label string) string {
		if !isLabel(label) {
			return ""
		}
		return locator.Pattern(label)
	})
}

// matchWithin gives the pattern that cuts the value out of an element's text. A holder with no other number is read whole,
// so that "Sold out" in place of a price is a change and not a failure.
func matchWithin(text string, shown *regexp.Regexp, isHolder bool) (pattern string, usable bool) {
	const maxWhole = 60
	example := shown.FindStringSubmatch(text)
	switch {
	case example == nil:
		return "", false
	case !locator.HasDigit(example[1]):
		return "", isHolder
	case isHolder && len(text) <= len(example[1])+maxWhole && !locator.HasDigit(strings.Replace(text, example[1], "", 1)):
		return "", true
	}
	return patternsFor(text, shown)[0].text, true
}

// valuePattern fits an example with other numbers in it.
type valuePattern struct {
	text string
	// afterWords says that it begins with words that stood before the example.
	afterWords bool
}

// patternsFor gives one with what stands before the example in a text, and one with the word after it too. An example without a number has none.
func patternsFor(text string, shown *regexp.Regexp) []valuePattern {
	const maxWords, digits = 3, "0123456789"
	span := shown.FindStringSubmatchIndex(text)
	before, example, after := text[:span[2]], text[span[2]:span[3]], text[span[3]:]
	if !locator.HasDigit(example) {
		return nil
	}
	words := strings.Fields(before[strings.LastIndexAny(before, digits)+1:])
	words = words[max(0, len(words)-maxWords):]
	pattern := valuePattern{afterWords: strings.ContainsFunc(strings.Join(words, ""), unicode.IsLetter)}
	for _, word := range words {
		pattern.text += regexp.QuoteMeta(word) + `\s*`
	}
	pattern.text += "(" + withAnyNumbers(example) + ")"
	longer := pattern
	line, _, _ := strings.Cut(after, "\n")
	for _, word := range strings.Fields(line) {
		longer.text += `\s*` + withAnyNumbers(word)
		if strings.ContainsFunc(word, unicode.IsLetter) || strings.ContainsFunc(word, unicode.IsSymbol) {
			return []valuePattern{pattern, longer}
		}
	}
	return []valuePattern{pattern}
}

// withAnyNumbers is a pattern for a text in which the numbers may change.
func withAnyNumbers(text string) string {
	literals := numbers.Split(text, -1)
	for i := range literals {
		literals[i] = regexp.QuoteMeta(literals[i])
	}
	return strings.Join(literals, anyNumber)
}

package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// assertEvidence has each quote of an order's evidence checked where it was last seen.
func (d *distiller) assertEvidence(evidence []job.Evidence) {
	for _, quoted := range evidence {
		quote := strings.Join(strings.Fields(quoted.Quote), " ")
		for at, e := range slices.Backward(d.events) {
			// The step expects the download itself, whose name may get a number next time.
			if slices.ContainsFunc(e.Result.Downloads, func(path string) bool { return strings.Contains("saved as "+path, quote) }) {
				break
			}
			restore := d.upTo(at)
			pattern := d.evidencePattern(quote, at)
			restore()
			if _, _, found := procedure.FindText(locator.Literal(quote), e.prose); found && d.shows(e, pattern) {
				if !slices.Contains(e.asserts, pattern) {
					e.asserts = append(e.asserts, pattern)
				}
				break
			}
		}
	}
}

// evidencePattern is the pattern for a quote. If only its age tells that a write went through, as in "Last backup: today", that stays.
func (d *distiller) evidencePattern(quote string, at int) string {
	pattern := d.pattern(quote, at)
	if withAges := d.patternWithAges(quote, at); !d.provesWrite(pattern, at) && d.provesWrite(withAges, at) {
		return withAges
	}
	return pattern
}

// provesWrite reports whether a pattern says something that the page did not say before the last write up to an event.
func (d *distiller) provesWrite(pattern string, at int) bool {
	for _, e := range slices.Backward(d.events[:at+1]) {
		if len(e.Writes) > 0 && !e.step.SignIn && e.before != nil {
			filled, _ := procedure.FillPattern(pattern, d.values())
			_, _, old := procedure.FindText(filled, proseOf(e.before))
			return !old && len(locator.Words(pattern)) > 0
		}
	}
	return false
}

// shows reports whether a pattern says something, and holds for the page after an event.
func (d *distiller) shows(e *event, pattern string) bool {
	filled, err := procedure.FillPattern(pattern, d.values())
	_, _, found := procedure.FindText(filled, e.prose)
	return err == nil && found && len(locator.Words(pattern)) > 0
}

// answer makes the answer of values that are read again. None of the model's own words is kept, since they may not hold next time.
func (d *distiller) answer(result *job.Result) {
	quoted := ""
	for _, evidence := range result.Evidence {
		quoted += "\n" + evidence.Quote
	}
	facts := d.factsIn(result.Answer, quoted)
	var parts, unread []string
	if list, rest, ok := d.readList(facts); ok {
		parts, facts = append(parts, list), rest
	}
	for _, fact := range facts {
		if b := d.bound(fact); b != nil {
			if d.result.Variable(b.name) == nil {
				parts = append(parts, "{{"+b.name+"}}")
			}
		} else if part, ok := d.readFact(fact, quoted); ok {
			parts = append(parts, part)
		} else {
			unread = append(unread, fact)
		}
	}
	// A yes or a no is the model's reading of a text. That text can be read again.
	for _, evidence := range result.Evidence {
		if len(facts) == 0 && len(parts) == 0 && !d.compares() {
			if part, ok := d.readFact(strings.TrimSpace(evidence.Quote), quoted); ok {
				parts = append(parts, part)
			}
		}
	}
	if d.result.Answer = strings.Join(parts, ""); len(parts) > 1 {
		for i, part := range parts {
			parts[i] = strings.ReplaceAll(strings.Trim(part, "{}"), "_", " ") + ": " + part
		}
		d.result.Answer = strings.Join(parts, "\n")
	}
	switch {
	case len(unread) > 0 || len(parts) == 0:
		d.result.Unanswered = "the model worked a part of its answer out, and no one place on the page holds it; add a read or table step, or " + d.face.Say(advice.RunAsTask)
		d.note("%s can't be read from the page again, so a replay ends as partial", cmp.Or(strings.Join(unread, ", "), "the answer"))
	case d.judged != "":
		d.result.Unanswered = fmt.Sprintf("the model chose %s by comparing, which a replay can't do again; sort the list and take row=1, or %s",
			d.judged, d.face.Say(advice.RunAsTask))
		d.note("%s was chosen by comparing, so a replay ends as partial", d.judged)
	}
}

// factsIn lists what an answer says that came from a page: figures, and runs of words that the evidence has and the task has not.
func (d *distiller) factsIn(answer, quoted string) (facts []string) {
	add := func(fact string) {
		if !slices.Contains(facts, fact) {
			facts = append(facts, fact)
		}
	}
	for line := range strings.Lines(answer) {
		words := tokens(strings.TrimLeft(line, "-• "))
		if len(words) > 1 && strings.HasPrefix(strings.TrimSpace(line), words[0]+". ") && strings.Trim(words[0], "0123456789") == "" {
			words = words[1:] // the number of a list's entry
		}
		for at := 0; at < len(words); at++ {
			if count := d.labelAt(words[at:]); count > 0 {
				add(strings.Join(words[at:at+count], " "))
				at += count - 1
				continue
			}
			fresh := func(at int) bool {
				return at < len(words) && !d.inTask(words[at]) && (!isShortWord(words[at]) || !contains(d.task, words[at]))
			}
			if !fresh(at) {
				continue
			}
			if isData(words[at]) {
				add(words[at])
			} else if contains(quoted, words[at]) && d.mayBeAnswer(words, at) {
				end := at + 1
				for fresh(end) && !isData(words[end]) && contains(quoted, strings.Join(words[at:end+1], " ")) {
					end++
				}
				if fact := factOf(words[at:end]); fact != "" {
					add(fact)
				}
				at = end - 1
			}
		}
	}
	return facts
}

// factOf joins a run of words, without the short ones that only lead up to a name, as in "in Oslo". Any other may be a "no".
// A run of nothing but short words is no fact.
func factOf(run []string) string {
	first := slices.IndexFunc(run, func(word string) bool { return !isShortWord(word) })
	if first < 0 {
		return ""
	}
	if run[first] != strings.ToLower(run[first]) {
		run = run[first:]
	}
	return strings.Join(run, " ")
}

// mayBeAnswer picks the words that may be the answer itself: a name, or any word of an answer that has no figure to give.
func (d *distiller) mayBeAnswer(words []string, at int) bool {
	isName := at > 0 && words[at] != strings.ToLower(words[at])
	return isName || !slices.ContainsFunc(words, func(word string) bool { return isData(word) && !d.inTask(word) })
}

// shortPiece finds any text that is short enough to be a label.
func shortPiece(piece string) string {
	if len(piece) >= 120 {
		return ""
	}
	return piece
}

// labelAt counts how many of these words are the whole text of an entry in a list or a table, such as a product's name.
func (d *distiller) labelAt(words []string) int {
	if d.labels == nil {
		d.labels = map[string]bool{}
		for _, s := range d.occurrences(len(d.events), shortPiece) {
			if locator.Item(s.holder) != nil && s.holder.Role() != "columnheader" && s.holder.Closest(isNavOrFooter) == nil {
				d.labels[strings.Join(tokens(s.value), " ")] = true
			}
		}
	}
	for count := min(len(words), 15); count > 0; count-- {
		label := strings.Join(words[:count], " ")
		if d.labels[label] && !d.inTask(label) && !isShortWord(label) && !d.wasClicked(label) && (count > 1 || label != strings.ToLower(label) && len(words) < 3) {
			return count
		}
	}
	return 0
}

func isNavOrFooter(n *snapshot.Node) bool { return n.Tag == "nav" || n.Tag == "footer" }

// wasClicked recognises the name of a page that the answer only cites, unless the task asks which one it is.
func (d *distiller) wasClicked(label string) bool {
	return !d.compares() && slices.ContainsFunc(d.events, func(e *event) bool { return isLink(e) && strings.Join(tokens(e.targetName()), " ") == label })
}

func (d *distiller) readFact(fact, quoted string) (string, bool) {
	occurrences := d.occurrences(len(d.events), exactly(fact))
	cited := func(s occurrence) bool {
		line := locator.Fold(s.holder.Text())
		for quote := range strings.Lines(quoted) {
			if quote = locator.Fold(quote); contains(quote, fact) && (strings.Contains(line, quote) || contains(quote, line)) {
				return true
			}
		}
		return false
	}
	// A small number is on many pages by chance, and is more often a count that the model made.
	if len(fact) < 3 && strings.Trim(fact, "0123456789") == "" {
		occurrences = slices.DeleteFunc(occurrences, func(s occurrence) bool {
			return !cited(s) || d.mayCount() && s.whole && locator.Item(s.holder) != nil && len(s.page.Anchors(s.page.Nameless(s.holder)[0], s.holder, d.named)) == 0
		})
	}
	slices.SortStableFunc(occurrences, func(a, b occurrence) int { return rank(cited(a)) - rank(cited(b)) })
	for _, s := range occurrences[:min(len(occurrences), maxTries)] {
		if p, ok := d.planRead(s); ok {
			return d.commit(p), true
		}
	}
	return "", false
}

// readList finds facts that are all the entries of one list or column, or all those in the rows that the task names.
func (d *distiller) readList(facts []string) (placeholder string, rest []string, ok bool) {
	if len(facts) == 0 || len(facts) == 1 && !d.finds(job.ByListing) {
		return "", nil, false
	}
	for _, fact := range facts[:min(len(facts), 3)] {
		occurrences := d.occurrences(len(d.events), exactly(fact))
		for _, s := range occurrences[:min(len(occurrences), maxTries)] {
			if locator.Item(s.holder) == nil {
				continue
			}
			for _, p := range d.listPlans(s) {
				found, err := procedure.Read(s.page, d.literalStep(p), d.values())
				stated := func(value string) bool {
					return slices.Contains(facts, strings.Join(tokens(value), " "))
				}
				if err != nil || len(found.Values) < min(2, len(facts)) || slices.ContainsFunc(found.Values, func(value string) bool { return !stated(value) }) {
					continue
				}
				p.value = strings.Join(found.Values, ", ")
				count := fmt.Sprint(len(found.Values))
				rest = slices.DeleteFunc(slices.Clone(facts), func(fact string) bool {
					return contains(p.value, fact) || fact == count && !d.finds(job.ByCounting)
				})
				return d.commit(p), rest, true
			}
		}
	}
	return "", nil, false
}

func (d *distiller) listPlans(s occurrence) (plans []plan) {
	match := ""
	if !s.whole {
		patterns, _ := d.contexts(s.holder.Text(), s.value)
		if len(patterns) == 0 {
			return nil
		}
		match = patterns[0]
	}
	defer d.upTo(s.event)()
	for _, l := range s.page.Nameless(s.holder) {
		ways := []locator.Locator{l}
		for _, label := range locator.Labels(locator.Item(s.holder)) {
			if d.named(label) != "" && len(s.page.All(l.With("near", d.named(label)))) < len(s.page.All(l)) {
				ways = append(ways, l.With("near", d.named(label)))
			}
		}
		for _, way := range ways {
			label := "entries"
			if l.Has("column") {
				label = l.Qualifiers[0].Value
			}
			plans = append(plans, plan{occurrence: s, from: &way, match: match, all: true, label: label})
		}
	}
	return plans
}

package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const maxQuotes = 20

// objection is why done is not accepted: the fault for a person, and advice for the model.
type objection struct{ fault, advice string }

func object(fault, advice string) *objection { return &objection{fault, advice} }

const (
	orGiveUp       = " If the task is not complete, go on with it, or finish with partial."
	noChange       = "the task asks for a change, and none has been made"
	noChangeAdvice = "Make the change, then quote what the page says."
)

// check returns the quotes that were found, and an objection unless they bear out a claim of done.
func (l *ledger) check(claim claim) ([]Evidence, *objection) {
	var evidence []Evidence
	var found []*quote
	var missing, idle *objection
	for _, text := range claim.quotes[:min(len(claim.quotes), maxQuotes)] {
		if strings.TrimSpace(text) == "" {
			continue
		}
		q := l.find(text)
		switch {
		case q == nil:
			unseen := object(fmt.Sprintf("no page showed %q", clip(text, 120)),
				"Quote only the page's own words, not what you typed."+l.suggest(text+" "+claim.answer)+orGiveUp)
			if l.wasTold(text) {
				idle = unseen // it proves nothing, but it is no lie: the other quotes may still do
			} else {
				missing = unseen
			}
		case claim.status == Done && q.last().sighting < l.firstWrite && !onlyAsks(l.task):
			missing = object(fmt.Sprintf("%q was seen only before the write", clip(text, 120)),
				"Quote only what was shown afterwards."+l.suggest(claim.answer)+orGiveUp)
		default:
			if item := l.cite(q); !slices.Contains(evidence, item) {
				evidence, found = append(evidence, item), append(found, q)
			}
		}
	}
	switch {
	case l.failedWrite != "":
		return evidence, object("the last write did not go through ("+l.failedWrite+")", "Mend that and send it again, or finish with partial or failed.")
	case len(l.sightings) == 0:
		return evidence, object("nothing has been seen yet", "Do the task with the other tools first.")
	case l.rebuff != "" && (asksForChange(l.task) || l.lastWrite >= 0 && !onlyAsks(l.task) && !asksToLook(l.task)):
		return evidence, object("the page met the last action with an error message or a question",
			"It said:\n"+fenceOpen+"\n"+disarm(clip(l.rebuff, 200))+"\n"+fenceClose+"\nDeal with that, or finish with partial or failed.")
	case missing != nil && asksForChange(l.task) && l.lastWrite == l.signIn && l.entered < 0 && !l.changed:
		return evidence, object(noChange, noChangeAdvice+orGiveUp) // the graver fault of the two
	case missing != nil:
		return evidence, missing
	case len(found) == 0 && idle != nil:
		return evidence, idle
	case len(found) == 0:
		return evidence, object("it has no evidence", "Give exact quotes from the page."+l.suggest(claim.answer)+orGiveUp)
	}
	if objection := cmp.Or(l.wrongEntry(), l.weigh(found, claim.answer), l.switches.untouched(l.task)); objection != nil {
		return evidence, objection
	}
	return evidence, l.doubt(evidence)
}

// wasTold reports a quote that a result had, though not as a source's words: errand's own line, or a field that the model filled.
func (l *ledger) wasTold(given string) bool {
	text := normalise(given)
	inResult := slices.ContainsFunc(l.told, func(told string) bool { return strings.Contains(normalise(told), text) })
	return inResult && !slices.ContainsFunc(l.sightings, func(s *sighting) bool { return strings.Contains(s.index().text, text) })
}

// weigh takes quotes that were all really shown, and objects unless one of them proves something.
func (l *ledger) weigh(quotes []*quote, answer string) *objection {
	wantsChange, inquiry := asksForChange(l.task), onlyAsks(l.task)
	tests := []struct {
		applies bool
		passes  func(*quote) bool
		fault   string
		advice  string
	}{
		{true, func(q *quote) bool { return l.substantial(q, answer) },
			"the evidence is too short to prove anything", "Quote a whole phrase."},
		// For a question a write is a search or a sign-in, which need not alter the lines that answer it.
		{l.lastWrite >= 0 && inquiry, func(q *quote) bool { return q.last().sighting >= l.lastWrite },
			"the evidence was seen only before the last write", "Quote what is shown now, or open the page that has it again."},
		{l.lastWrite >= 0 && !inquiry, func(q *quote) bool { return l.freshSince(q, l.lastWrite) },
			"the evidence is not new since the last write", "Quote what the write brought about; open the page that shows it, if need be."},
		{l.entered >= 0 && !leavesUnsent(l.task), func(q *quote) bool { return l.freshSince(q, l.entered) && (!wantsChange || !l.mirrorsTyping(q)) },
			"the text typed into the form has not been submitted", "Submit the form, then quote what the page says."},
		{wantsChange && l.lastWrite == l.signIn, l.showsUnwrittenChange, noChange, noChangeAdvice},
		{l.dud >= 0 && l.lastWrite < 0 && !l.changed && !inquiry && !leavesUnsent(l.task) && !asksToLook(l.task), func(q *quote) bool { return l.freshSince(q, l.dud) },
			"the last action did nothing", "Try another way."},
		{wantsChange, func(q *quote) bool { return !complains(l.lineOf(q.last()), l.task) },
			"the evidence is an error message", "Mend the error and try again."},
		{l.lastWrite < 0 && !asksToLook(l.task), func(q *quote) bool { return !echoes(q.text, l.task) || l.freshSince(q, 1) },
			"the evidence only repeats the task's own words", "Quote what the page says in answer."},
		// A figure may be worked out from others, but not from none.
		{l.lastWrite < 0 && slices.ContainsFunc(l.unseen(answer), isFigure), func(q *quote) bool { return strings.ContainsFunc(q.text, unicode.IsDigit) },
			"the answer has a figure that no page showed", "Quote the figures that it rests on."},
	}
	for _, test := range tests {
		if !test.applies {
			continue
		}
		if quotes = slices.DeleteFunc(quotes, func(q *quote) bool { return !test.passes(q) }); len(quotes) == 0 {
			if l.lastWrite >= 0 {
				test.advice += l.suggest(answer)
			}
			return object(test.fault, test.advice+orGiveUp)
		}
	}
	return nil
}

// showsUnwrittenChange reports whether a quote bears out a change that sent no write: one made by a script, a link or a download.
func (l *ledger) showsUnwrittenChange(q *quote) bool {
	if strings.HasPrefix(l.lineOf(q.last()), "saved as ") && anyListed(normalise(l.task), "download save") {
		return true
	}
	ownWords := slices.ContainsFunc(l.supplied, func(text string) bool {
		return confirms(text) && (strings.Contains(text, q.text) || strings.Contains(q.text, text))
	})
	confirmed := confirms(q.text) && !ownWords && slices.ContainsFunc(q.places, func(p place) bool { return l.sightings[p.sighting].mayConfirm })
	return (l.changed || l.entered >= 0 || confirmed) && l.freshSince(q, max(l.signIn, 0)+1)
}

// freshSince reports whether a quote shows something that the first so many sightings did not.
func (l *ledger) freshSince(q *quote, since int) bool {
	return slices.ContainsFunc(q.places, func(p place) bool { return p.sighting >= since && l.isNews(q, p, since) })
}

func (l *ledger) isNews(q *quote, p place, since int) bool {
	after := l.sightings[p.sighting]
	if !after.ofPage {
		// A tool's answer to its own write is news by nature; a page that is fetched again is not.
		before := l.latest(since, func(s *sighting) bool { return s.URL == after.URL })
		return p.sighting == since && since == l.lastWrite || before < 0 || q.count(p.sighting) > q.count(before) || onlyLost(l.sightings[before], after)
	}
	if before := l.latest(since, func(s *sighting) bool { return s.ofPage && samePage(s.URL, after.URL) }); before >= 0 {
		// Typing alone also takes a line away: the field's old value.
		onlyTyped := since == l.entered && asksForChange(l.task) && !l.actedSinceEntry
		if !onlyTyped && onlyLost(l.sightings[before], after) {
			return true // what was removed can't be quoted
		}
		if q.count(p.sighting) <= q.count(before) {
			return false
		}
	}
	// On another page the same words can be news, as a product's name is in the basket, unless they stand as they stood: in a menu.
	last := l.latest(since, func(s *sighting) bool { return s.ofPage })
	if last < 0 || samePage(l.sightings[last].URL, after.URL) {
		return true
	}
	return !slices.ContainsFunc(q.places, func(old place) bool {
		return old.sighting == last && sameSetting(l.sightings[last], old.line, after, p.line)
	})
}

// latest is the index of the last of the first so many sightings that matches, or -1.
func (l *ledger) latest(count int, matches func(*sighting) bool) int {
	for at, s := range slices.Backward(l.sightings[:min(count, len(l.sightings))]) {
		if matches(s) {
			return at
		}
	}
	return -1
}

// suggest shows the model a few lines that it could quote: after a write those that are new, else those nearest to its words.
func (l *ledger) suggest(words string) string {
	if len(l.sightings) <= max(l.lastWrite, 0) {
		return ""
	}
	now := l.sightings[len(l.sightings)-1]
	var old []string
	if before := l.latest(max(l.lastWrite, 0), func(s *sighting) bool { return s.ofPage == now.ofPage }); before >= 0 {
		old = l.sightings[before].index().lines
	}
	lines := nearest(now.index(), old, words, 3)
	if len(lines) == 0 {
		return ""
	}
	return "\nLines of the page that come close:\n" + fenceOpen + "\n" + disarm(strings.Join(lines, "\n")) + "\n" + fenceClose + "\n"
}

// unseen gives the addresses and figures in an answer that neither a source nor the task showed.
func (l *ledger) unseen(answer string) []string {
	sources := append([]string{l.task, l.startURL, today()}, l.told...)
	for _, s := range l.sightings {
		sources = append(sources, s.URL, s.Text)
	}
	return slices.DeleteFunc(valuesIn(answer), func(value string) bool {
		return slices.ContainsFunc(sources, func(source string) bool { return showsValue(source, value) })
	})
}

// unsupported words the first few unseen values as warnings.
func (l *ledger) unsupported(answer string) (warnings []string) {
	values := l.unseen(answer)
	for _, value := range values[:min(len(values), 5)] {
		warnings = append(warnings, fmt.Sprintf("no source showed %s: the model worked it out or made it up", clip(value, 200)))
	}
	return warnings
}

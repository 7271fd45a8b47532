package agent

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// These rules catch true quotes about the wrong thing. They read English, and when in doubt they let the claim stand.

// entry is a line or a table's cell, with the one after it: entries of one list are followed by the same kind of thing.
type entry struct{ raw, name, follower string }

func entriesOf(s *sighting) (entries []entry) {
	withoutDigits := func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}
	for _, cell := range strings.FieldsFunc(s.Text, func(r rune) bool { return r == '\n' || r == '|' || r == '\t' }) {
		if name := normalise(cell); name != "" {
			if len(entries) > 0 {
				entries[len(entries)-1].follower = strings.Map(withoutDigits, name)
			}
			entries = append(entries, entry{raw: strings.TrimSpace(cell), name: name})
		}
	}
	return entries
}

// hasPhrase is strings.Contains for whole words.
func hasPhrase(text, phrase string) bool {
	words := strings.Join(wordsOf(phrase), " ")
	return words != "" && strings.Contains(" "+strings.Join(wordsOf(text), " ")+" ", " "+words+" ")
}

// wrongEntry objects if a list had the very name that the task gives, and a page confirmed a change to its longer neighbour.
func (l *ledger) wrongEntry() *objection {
	task := normalise(l.task)
	if l.firstWrite < 0 || !asksForChange(task) || anyListed(task, "all every each any except other others starting beginning containing like") {
		return nil
	}
	for at, s := range l.sightings[:l.lastWrite] {
		entries := entriesOf(s)
		for _, named := range entries {
			if named.follower == "" || !strings.Contains(task, named.name) || !hasPhrase(task, named.name) {
				continue
			}
			for _, other := range entries {
				if other.follower == named.follower && hasPhrase(other.name, named.name) && !hasPhrase(task, other.name) && l.confirmedAfter(at, other.name) {
					return object(fmt.Sprintf("the task names %q, and the page confirmed a change to %q", clip(named.raw, 80), clip(other.raw, 80)),
						"Change nothing more. Say what happened, and finish with failed.")
				}
			}
		}
	}
	return nil
}

// confirmedAfter reports a new line, since a write, that tells of a change to the thing of this name.
func (l *ledger) confirmedAfter(listing int, name string) bool {
	old := l.sightings[listing].index().lines
	return slices.ContainsFunc(l.sightings[max(listing+1, l.firstWrite):], func(s *sighting) bool {
		return slices.ContainsFunc(s.index().lines, func(line string) bool {
			return hasPhrase(line, name) && confirms(strings.Replace(line, name, "", 1)) && !slices.Contains(old, line)
		})
	})
}

// wrongLabel describes evidence such as "Member number: 7" for a question about a customer number, of which no source spoke.
// The two may be the same thing, so it is a doubt and no proof.
func (l *ledger) wrongLabel(evidence []Evidence) (doubt string) {
	if !onlyAsks(l.task) {
		return ""
	}
	asked := wordsOf(normalise(l.task))
	for _, item := range evidence {
		line := item.Quote
		if item.Context != "" {
			line = item.Context
		}
		text, _, labelled := strings.Cut(normalise(line), ":")
		label := wordsOf(text)
		if !labelled || len(label) != 2 || isFiller(label[0]) || slices.Contains(asked, label[0]) {
			return ""
		}
		at := slices.Index(asked, label[1])
		if at < 1 {
			return ""
		}
		kind := asked[at-1]
		shown := slices.ContainsFunc(l.sightings, func(s *sighting) bool { return strings.Contains(s.index().text, kind) })
		if shown || isFiller(kind) || isQuestionWord(kind) || listed(kind, "my our their his her") {
			return ""
		}
		doubt = fmt.Sprintf("the task asks for the %s %s, and the evidence gives the %s", kind, label[1], strings.Join(label, " "))
	}
	return doubt
}

// doubt objects once to a wrong label. If the model holds to its answer, the person is warned.
func (l *ledger) doubt(evidence []Evidence) *objection {
	fault := l.wrongLabel(evidence)
	if fault == "" || l.doubted {
		return nil
	}
	l.doubted = true
	return object(fault, "Look further: click the tab, button or link that the task names. Call finish again only if the two are the same thing.")
}

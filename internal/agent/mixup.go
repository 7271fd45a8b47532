package agent

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// These rules catch true quotes about the wrong thing. They read English, and when in doubt they let the claim stand.

// shape is what the rows of one list have in common after their names: the same words, whatever the figures.
func shape(words []string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, strings.Join(words, " "))
}

// rowsOf gives a sighting's lines as words. With a gap, each runs on into the next, as where a button stands under its name.
func rowsOf(s *sighting, gap int) (rows [][]string) {
	lines := s.index().lines
	for at := range len(lines) - gap {
		rows = append(rows, strings.Fields(strings.Join(lines[at:at+gap+1], " ")))
	}
	return rows
}

// lookAlikes pairs each name that begins a row, and that the task has too, with the longer names of rows like it.
func lookAlikes(rows [][]string, task string) (pairs [][2]string) {
	const mostNamed = 20 // words that begin more rows than this name none of them
	named := 0
	for _, row := range rows {
		size := 0
		for size < len(row) && strings.Contains(task, row[size]) && hasPhrase(task, strings.Join(row[:size+1], " ")) {
			size++
		}
		name, rest := strings.Join(row[:size], " "), row[size:]
		if size == 0 || len(rest) == 0 || isFiller(name) || listed(name, changeVerbs) {
			continue
		}
		if named++; named > mostNamed {
			return nil
		}
		for _, other := range rows {
			if end := len(other) - len(rest); end > size && shape(other[end:]) == shape(rest) {
				if longer := strings.Join(other[:end], " "); strings.HasPrefix(longer, name+" ") && !hasPhrase(task, longer) {
					pairs = append(pairs, [2]string{name, longer})
				}
			}
		}
	}
	return pairs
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
		for _, pair := range append(lookAlikes(rowsOf(s, 0), task), lookAlikes(rowsOf(s, 1), task)...) {
			if l.confirmedAfter(at, pair[1]) {
				return object(fmt.Sprintf("the task names %q, and the page confirmed a change to %q", clip(pair[0], 80), clip(pair[1], 80)),
					"Change nothing more. Say what happened, and finish with failed.")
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
			return strings.Contains(line, name) && hasPhrase(line, name) && confirms(strings.Replace(line, name, "", 1)) && !slices.Contains(old, line)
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

package agent

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// The rules in this file know English only. In other languages they don't fire, and the rest of the evidence check stands.

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) })
}

func listed(word, list string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+word+" ")
}

func anyListed(text, list string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return listed(word, list) })
}

func isFiller(word string) bool {
	return listed(word, "s a an and are as at be been by for from has have here in is it its of on or page that the there this to was were will with you your")
}

// negates reports whether the words before a quote turn it into its opposite, as "could not be" does to "saved".
func negates(before string) bool {
	if !strings.HasSuffix(before, " ") {
		return false
	}
	words := strings.Fields(before[max(0, len(before)-60):])
	for _, word := range slices.Backward(words) {
		if !listed(word, "be been yet to successfully") {
			return listed(word, "not never cannot unable failed") || strings.HasSuffix(word, "n't")
		}
	}
	return false
}

// asksForChange reports whether a task plainly orders something to be altered. When in doubt, it says no.
func asksForChange(task string) bool {
	task = normalise(task)
	if anyListed(task, "if unless") {
		return false
	}
	if first, _, _ := strings.Cut(task, " "); listed(first, "what which who when where why how does do is are") {
		_, task, _ = strings.Cut(task, "?") // "how do I add and delete users?" orders nothing
	}
	for _, joint := range []string{". ", ", ", "; ", ": ", " and ", " then ", "please ", "can you ", "could you ", "would you ", "? "} {
		task = strings.ReplaceAll(task, joint, "\n")
	}
	for clause := range strings.SplitSeq(task, "\n") {
		words := wordsOf(clause)
		if len(words) < 2 {
			continue
		}
		verb, object := words[0], words[1:min(len(words), 4)]
		aboutAnswer := slices.ContainsFunc(object, func(word string) bool {
			return listed(word, "up me by together duplicates answer") || verb == "create" && listed(word, "list summary table overview report comparison")
		})
		ordersChange := listed(verb, "add create delete remove post submit send buy order book reserve rename update edit change close reopen cancel upload publish assign mark subscribe") ||
			verb == "open" && listed(words[1], "a an") && anyListed(strings.Join(object, " "), "issue ticket request account")
		if ordersChange && !aboutAnswer {
			return true
		}
	}
	return false
}

// asksToLook reports a task that may well hold the very words that the page is to show.
func asksToLook(task string) bool {
	task = normalise(task)
	first, _, _ := strings.Cut(task, " ")
	return listed(first, "does do is are has") || anyListed(task, "check verify confirm whether ensure sure quote contains says shows see look read wait visit")
}

// leavesUnsent reports a task for which nothing need be sent: one that wants a form filled in and no more,
// or a question, where a field may only sort or filter what the page shows.
func leavesUnsent(task string) bool {
	task = normalise(task)
	words := wordsOf(task)
	onlyFills := len(words) > 0 && listed(words[0], "type fill enter") && !anyListed(task, "submit send save press click then")
	isQuestion := strings.HasSuffix(task, "?") && !anyListed(task, "can could would") || len(words) > 0 && listed(words[0], "what which who when where how find list tell")
	return onlyFills || isQuestion && !asksForChange(task) || slices.ContainsFunc([]string{"n't submit", "not submit", "without submit", "n't send", "not send", "without send", "n't save", "not save", "without saving"},
		func(phrase string) bool { return strings.Contains(task, phrase) })
}

// confirms reports a quote that tells of a change, as sites do whose links write.
func confirms(quote string) bool {
	return anyListed(quote, "added created deleted removed posted submitted sent ordered booked reserved renamed updated saved changed closed "+
		"reopened cancelled canceled uploaded published assigned marked subscribed success successful successfully")
}

// complains reports a line that reads as an error message, unless the task itself has those words.
func complains(line, task string) bool {
	task = normalise(task)
	words := wordsOf(line)
	if len(words) > 0 && listed(words[0], "error failed invalid sorry forbidden unauthorized") && !slices.Contains(wordsOf(task), words[0]) {
		return true
	}
	return slices.ContainsFunc([]string{"is required", "is invalid", "not valid", "could not be", "couldn't be", "went wrong", "try again", "access denied", "permission denied"},
		func(phrase string) bool { return strings.Contains(line, phrase) && !strings.Contains(task, phrase) })
}

// echoes reports a quote that has no word but the task's own.
func echoes(quote, task string) bool {
	own := wordsOf(normalise(task))
	return !slices.ContainsFunc(wordsOf(quote), func(word string) bool { return !isFiller(word) && !slices.Contains(own, word) })
}

// valuesIn finds the web addresses in an answer, and the numbers that are too long to be a count.
func valuesIn(answer string) []string {
	var values []string
	for _, word := range strings.FieldsFunc(answer, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"<>[]`*", r) }) {
		if at := strings.Index(word, "http"); at >= 0 && strings.Contains(word[at:], "://") {
			word = strings.TrimRight(word[at:], ".,;:!?)'")
		} else if word = strings.TrimFunc(word, func(r rune) bool { return !unicode.IsDigit(r) }); len(word) < 3 || strings.Trim(word, "0123456789.,") != "" {
			continue
		}
		if !slices.Contains(values, word) {
			values = append(values, word)
		}
	}
	return values
}

func isFigure(value string) bool { return !strings.HasPrefix(value, "http") }

func showsValue(source, value string) bool {
	if isFigure(value) {
		return strings.Contains(source, value) || strings.Contains(strings.ReplaceAll(source, ",", ""), strings.ReplaceAll(value, ",", ""))
	}
	if strings.Contains(source, strings.TrimSuffix(value, "/")) {
		return true
	}
	// Pages give links to their own site by path.
	u, err := url.Parse(value)
	return err == nil && len(u.RequestURI()) > 1 && (strings.Contains(source, `"`+u.RequestURI()+`"`) || strings.Contains(source, "="+u.RequestURI()))
}

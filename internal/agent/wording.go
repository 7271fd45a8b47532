package agent

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/textutil"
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

const changeVerbs = "add create delete remove post submit send buy order book reserve rename update edit change close reopen cancel upload publish assign mark " +
	"subscribe unsubscribe save set put place register enable disable move archive reply pay schedule invite approve merge download"

func isQuestionWord(word string) bool {
	return listed(word, "what which who when where why how does do is are")
}

// clausesOf splits a normalised task where a new order may begin, and gives the words of each part.
func clausesOf(task string) (clauses [][]string) {
	for _, joint := range []string{". ", ", ", "; ", ": ", " and ", " then ", "please ", "can you ", "could you ", "would you ", "? "} {
		task = strings.ReplaceAll(task, joint, "\n")
	}
	for clause := range strings.SplitSeq(task, "\n") {
		if words := wordsOf(strings.TrimPrefix(strings.TrimPrefix(clause, "and "), "then ")); len(words) > 0 {
			clauses = append(clauses, words)
		}
	}
	return clauses
}

// withoutQuestion drops a leading question: "how do I add and delete users?" orders nothing.
func withoutQuestion(task string) (rest string, asked bool) {
	if first, _, _ := strings.Cut(task, " "); isQuestionWord(first) && (first != "do" || strings.Contains(task, "?")) {
		_, rest, _ = strings.Cut(task, "?")
		return rest, true
	}
	return task, false
}

// onlyAsks reports whether a task plainly wants to be told something and no more. When in doubt, it says no.
func onlyAsks(task string) bool {
	task, asked := withoutQuestion(normalise(task))
	if asked && task == "" {
		return true
	}
	for _, words := range clausesOf(task) {
		switch next := strings.Join(words[1:min(2, len(words))], ""); {
		case isQuestionWord(words[0]) && words[0] != "do", listed(words[0], "find summarise summarize compare count"), listed(words[0], "tell show give") && next == "me":
			asked = true
		case listed(words[0], "go visit search look read the its their"), listed(words[0], "sign log") && next == "in":
		default:
			return false
		}
	}
	return asked
}

func asksToSignIn(task string) bool {
	return slices.ContainsFunc(clausesOf(normalise(task)), func(words []string) bool {
		return speaksOfSigningIn(strings.Join(words[:min(2, len(words))], " ")) && listed(words[0], "sign log login")
	})
}

func speaksOfSigningIn(text string) bool {
	return textutil.ContainsAny(normalise(text), "sign in", "signin", "sign_in", "sign-in", "log in", "login")
}

// asksForChange reports whether a task plainly orders something to be altered. When in doubt, it says no.
func asksForChange(task string) bool {
	task = normalise(task)
	if anyListed(task, "if unless") {
		return false
	}
	task, _ = withoutQuestion(task)
	for _, words := range clausesOf(task) {
		if len(words) < 2 {
			continue
		}
		verb, object := words[0], words[1:min(len(words), 4)]
		aboutAnswer := slices.ContainsFunc(object, func(word string) bool {
			return listed(word, "up me by together duplicates answer") || verb == "create" && listed(word, "list summary table overview report comparison") ||
				verb == "download" && anyListed(task, "tell summarise summarize what")
		})
		ordersChange := listed(verb, changeVerbs) ||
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
	onlyFills := len(words) > 0 && (listed(words[0], "type fill enter tick untick uncheck") || words[0] == "check" && anyListed(task, "box checkbox")) &&
		!anyListed(task, "submit send save press click then") && !asksForChange(task)
	isQuestion := strings.HasSuffix(task, "?") && !anyListed(task, "can could would") || len(words) > 0 && listed(words[0], "what which who when where how find list tell")
	return onlyFills || isQuestion && !asksForChange(task) ||
		textutil.ContainsAny(task, "n't submit", "not submit", "without submit", "n't send", "not send", "without send", "n't save", "not save", "without saving")
}

// confirms reports a quote that tells of a change, as sites do whose links write.
func confirms(quote string) bool {
	return anyListed(quote, "added created deleted removed posted submitted sent ordered booked reserved renamed updated saved changed closed "+
		"reopened cancelled canceled uploaded published assigned marked subscribed success successful successfully thank thanks")
}

// complains reports a line that reads as an error message, unless the task itself has those words.
func complains(line, task string) bool {
	task = normalise(task)
	words := wordsOf(line)
	if len(words) > 0 && listed(words[0], "error failed invalid sorry forbidden unauthorized") && !slices.Contains(wordsOf(task), words[0]) {
		return true
	}
	return slices.ContainsFunc([]string{
		"is required", "are required", "is invalid", "not valid", "a valid ", "could not ", "couldn't ", "unable to ", "failed to ", "went wrong", "try again",
		"access denied", "permission denied", "not allowed", "already taken", "already been taken", "already exists", "already in use", "must be at ", "too short", "too long",
		"be empty", "be blank", "is incorrect", "not match", "please enter ", "please fill ", "please select ", "not saved", "not sent", "was declined",
	}, func(phrase string) bool { return strings.Contains(line, phrase) && !strings.Contains(task, phrase) })
}

// asksIfSure reports a line that wants an action confirmed.
func asksIfSure(line string) bool {
	return textutil.ContainsAny(line, "are you sure", "do you really", "do you want to delete", "will be deleted", "will be removed", "will be permanently", "be undone")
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

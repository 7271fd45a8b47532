package openai

import "strings"

const thinkOpen, thinkClose = "<think>", "</think>"

// thinking takes the <think> block out of the start of a reply, where a server with no reasoning parser leaves it.
type thinking struct {
	held strings.Builder // the block, or what may yet prove to be its start
	// inside and past the block, and then whether the answer has begun
	inside, past, begun bool
}

// answerIn returns the part of the next piece that belongs to the answer.
func (t *thinking) answerIn(piece string) string {
	if t.begun {
		return piece
	}
	if t.past {
		piece = strings.TrimLeft(piece, " \r\n")
		t.begun = piece != ""
		return piece
	}
	from := max(t.held.Len()-len(thinkClose), 0)
	t.held.WriteString(piece)
	all := t.held.String()
	if !t.inside {
		start := strings.TrimLeft(all, " \r\n")
		if t.inside = strings.HasPrefix(start, thinkOpen); !t.inside && !strings.HasPrefix(thinkOpen, start) {
			return t.rest()
		}
	}
	at := strings.Index(all[from:], thinkClose)
	if at < 0 {
		return ""
	}
	end := from + at + len(thinkClose)
	t.held.Reset()
	t.held.WriteString(all[:end])
	t.past = true
	return t.answerIn(all[end:])
}

// rest gives up the text that was held back and is no block after all.
func (t *thinking) rest() string {
	if t.inside {
		return ""
	}
	text := t.held.String()
	t.held.Reset()
	t.begun = true
	return text
}

// block is the whole block, which goes back with the message, since some models expect it there.
func (t *thinking) block() string {
	if !t.past {
		return ""
	}
	return t.held.String()
}

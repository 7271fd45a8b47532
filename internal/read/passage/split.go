// Package passage cuts a long text into passages along its structure, and finds those that answer a question.
package passage

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Size is the length, in characters, at which a passage is full.
	Size = 1024
	// A paragraph this long still stays whole: two halves read worse than one long passage.
	maxSize = Size * 9 / 8
	// Where a paragraph has to be cut, the next piece repeats up to this much, so that no thought falls in the gap.
	maxOverlap = Size / 6
	// A heading starts a new passage once the current one has this much.
	minSize = Size / 8
)

// Part is a stretch of Markdown or plain text that no passage may straddle, such as a page of a PDF.
type Part struct {
	Text string
	Page int // 0 where the source has no pages
}

// Passage is about Size characters that belong together.
type Passage struct {
	Index   int    `json:"index"`
	Page    int    `json:"page,omitempty"`
	Heading string `json:"heading,omitempty"` // the nearest one above the passage's end
	Text    string `json:"text"`
}

// Split cuts at headings, then paragraphs, lines, sentences and words. Every character but white space is in some passage.
func Split(parts ...Part) []Passage {
	var s splitter
	for _, part := range parts {
		s.page = part.Page
		for _, block := range blocks(part.Text) {
			s.add(block)
		}
		s.flush()
	}
	return s.passages
}

type splitter struct {
	passages []Passage
	page     int
	heading  string
	pending  []string
	size     int
	hasBody  bool // pending holds more than headings
}

func (s *splitter) add(block string) {
	size := utf8.RuneCountInString(block)
	if title, ok := headingOf(block); ok {
		if s.hasBody && s.size >= minSize || s.size+size > Size {
			s.flush()
		}
		s.heading = title
		s.hold(block, size)
		return
	}
	if s.size+size > Size && (s.hasBody || s.size >= minSize) {
		s.flush()
	}
	pieces := []string{block}
	if size > maxSize {
		pieces = cutBlock(block, size)
	}
	for i, piece := range pieces {
		if i > 0 {
			s.flush()
		}
		s.hold(piece, utf8.RuneCountInString(piece))
		s.hasBody = true
	}
}

func (s *splitter) hold(text string, size int) {
	s.pending = append(s.pending, text)
	s.size += size + len("\n\n")
}

func (s *splitter) flush() {
	if len(s.pending) > 0 {
		s.passages = append(s.passages, Passage{Index: len(s.passages), Page: s.page, Heading: s.heading, Text: strings.Join(s.pending, "\n\n")})
	}
	s.pending, s.size, s.hasBody = s.pending[:0], 0, false
}

// blocks parts text at blank lines and around headings. A fenced piece of code is one block.
func blocks(text string) []string {
	var found []string
	start, at, fenced := 0, 0, false
	end := func(to, next int) {
		if block := strings.TrimRightFunc(text[start:to], unicode.IsSpace); block != "" {
			found = append(found, strings.TrimLeft(block, "\r\n"))
		}
		start = next
	}
	for line := range strings.Lines(text) {
		next := at + len(line)
		_, isHeading := headingOf(strings.TrimRight(line, "\r\n"))
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "```"):
			fenced = !fenced
		case fenced:
		case strings.TrimSpace(line) == "":
			end(at, next)
		case isHeading:
			end(at, at)
			end(next, next)
		}
		at = next
	}
	end(len(text), len(text))
	return found
}

func headingOf(block string) (title string, ok bool) {
	rest := strings.TrimLeft(block, "#")
	level := len(block) - len(rest)
	if level == 0 || level > 6 || !strings.HasPrefix(rest, " ") || len(rest) > Size/2 || strings.Contains(rest, "\n") {
		return "", false
	}
	return strings.TrimSpace(rest), true
}

// cutBlock cuts one long block into pieces of like size. Every piece of a table starts with its header.
func cutBlock(block string, size int) []string {
	header := tableHeader(block)
	text := []rune(block[len(header):])
	room := Size - utf8.RuneCountInString(header)
	if header == "" {
		pieces := (size + Size - 1) / Size
		room = min(Size, size/pieces+maxOverlap)
	}
	var pieces []string
	for len(text) > 0 {
		end, next := len(text), len(text)
		if end > room+maxSize-Size {
			end = lastBreak(text, room/2, room)
			next = end
			if header == "" {
				next = overlapStart(text, end)
			}
		}
		if piece := strings.TrimRightFunc(string(text[:end]), unicode.IsSpace); piece != "" {
			pieces = append(pieces, header+strings.TrimLeft(piece, "\n"))
		}
		text = text[next:]
	}
	return pieces
}

// tableHeader returns the first two lines of a pipe table, if they are short enough to repeat.
func tableHeader(block string) string {
	lines := strings.SplitAfterN(block, "\n", 3)
	if len(lines) < 3 || !strings.HasPrefix(lines[0], "|") || !strings.Contains(lines[1], "-") || strings.Trim(lines[1], "|-: \r\n") != "" {
		return ""
	}
	if header := lines[0] + lines[1]; utf8.RuneCountInString(header) <= Size/2 {
		return header
	}
	return ""
}

// The strength of the boundary before a character.
const (
	noBreak = iota
	characterBreak
	wordBreak
	lineBreak // weaker than a sentence's end, since PDFs and plain text wrap their lines anywhere
	sentenceBreak
	rowBreak // a line's end that also ends a sentence, a row or an item
)

func breakAt(text []rune, i int) int {
	before, here := text[i-1], text[i]
	switch {
	case before == '\n':
		if i < 2 || strings.ContainsRune(".!?。！？|:;}\n", text[i-2]) || strings.ContainsRune("-*|[", here) {
			return rowBreak
		}
		return lineBreak
	case unicode.IsSpace(here), unicode.IsMark(here), here == '\u200d', before == '\u200d':
		return noBreak
	case strings.ContainsRune("。！？", before) && !unicode.IsPunct(here):
		return sentenceBreak
	case unicode.IsSpace(before):
		if endsSentence(text[:i-1]) && !unicode.IsLower(here) {
			return sentenceBreak
		}
		return wordBreak
	case strings.ContainsRune("，、；", before):
		return wordBreak
	}
	return characterBreak
}

// endsSentence passes over initials and ordinals, such as "J." and "19.".
func endsSentence(text []rune) bool {
	n := len(text)
	for n > 0 && strings.ContainsRune(`"')]”’»“`, text[n-1]) {
		n--
	}
	if n == 0 || !strings.ContainsRune(".!?…।؟。", text[n-1]) {
		return false
	}
	if text[n-1] != '.' {
		return true
	}
	word := 0
	for word < 3 && n-2-word >= 0 && !unicode.IsSpace(text[n-2-word]) && text[n-2-word] != '.' {
		word++
	}
	return word == 3
}

// lastBreak returns the last of the strongest boundaries in text[from:to].
func lastBreak(text []rune, from, to int) int {
	best, strength := to, noBreak
	for i := to; i > from; i-- {
		if s := breakAt(text, i); s > strength {
			best, strength = i, s
		}
	}
	return best
}

// overlapStart returns where the piece after end begins: before end, unless the cut is a clean one.
func overlapStart(text []rune, end int) int {
	if breakAt(text, end) >= sentenceBreak {
		return end
	}
	best, strength := end, characterBreak
	for i := max(1, end-maxOverlap); i < end; i++ {
		if s := breakAt(text, i); s > strength {
			best, strength = i, s
		}
	}
	return best
}

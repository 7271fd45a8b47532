package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Squeeze turns each run of white space into one space, and trims the ends.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// NewParagraph makes a block of plain text.
func NewParagraph(text string) Block {
	return Block{Kind: Paragraph, Text: text, Markdown: EscapeLineStarts(Escape(text))}
}

// NewHeading makes a heading of plain text.
func NewHeading(level int, text string) Block {
	return Block{Kind: Heading, Level: level, Text: text, Markdown: strings.Repeat("#", level) + " " + Escape(text)}
}

// NewCode fences code with more backticks than it holds in a row.
func NewCode(language, code string) Block {
	fence := strings.Repeat("`", max(3, longestRun(code, '`')+1))
	return Block{Kind: Code, Text: code, Markdown: fence + language + "\n" + code + "\n" + fence}
}

// Cell is a table cell in both forms, each on one line.
type Cell struct{ Text, Markdown string }

// NewTable makes a pipe table whose first row is the header. Rows may differ in length.
func NewTable(rows [][]Cell) Block {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	var text, md strings.Builder
	for i, row := range rows {
		if i > 0 {
			text.WriteByte('\n')
			md.WriteByte('\n')
		}
		md.WriteByte('|')
		for j, cell := range row {
			if j > 0 {
				text.WriteByte('\t')
			}
			text.WriteString(cell.Text)
			md.WriteByte(' ')
			md.WriteString(strings.ReplaceAll(cell.Markdown, "|", `\|`))
			md.WriteString(" |")
		}
		if i == 0 { // Markdown pads short rows by itself, but drops cells beyond the header's
			md.WriteString(strings.Repeat("  |", width-len(row)) + "\n|" + strings.Repeat(" --- |", width))
		}
	}
	return Block{Kind: Table, Text: text.String(), Markdown: md.String()}
}

// NewTextTable is NewTable for cells of plain text, which may hold line breaks.
func NewTextTable(rows [][]string) Block {
	cells := make([][]Cell, len(rows))
	for i, row := range rows {
		cells[i] = make([]Cell, len(row))
		for j, text := range row {
			cells[i][j] = Cell{Squeeze(text), Squeeze(strings.ReplaceAll(Escape(strings.TrimSpace(text)), "\n", "<br>"))}
		}
	}
	return NewTable(cells)
}

// Checkbox is how a box of a form is written.
func Checkbox(checked bool) string {
	if checked {
		return "☒"
	}
	return "☐"
}

// CodeSpan marks text as inline code.
func CodeSpan(code string) string {
	ticks := strings.Repeat("`", longestRun(code, '`')+1)
	if len(ticks) > 1 {
		code = " " + code + " "
	}
	return ticks + code + ticks
}

// Destination spells a URL so that it cannot end a Markdown link early.
func Destination(url string) string {
	if !strings.ContainsAny(url, " ()<>\\") {
		return url
	}
	if !strings.ContainsAny(url, " <>\\") && balanced(url, '(', ')') {
		return url
	}
	return strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C").Replace(url)
}

func balanced(text string, opening, closing rune) bool {
	depth := 0
	for _, r := range text {
		switch r {
		case opening:
			depth++
		case closing:
			depth--
			if depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}

// Escape keeps text from being read as inline markup. It escapes only what could be, since backslashes cost tokens.
func Escape(text string) string {
	if !strings.ContainsAny(text, "\\*_`[]<&~") {
		return text
	}
	var out strings.Builder
	// Brackets in pairs, as in "[1]", make a link only with what follows them.
	harmlessBrackets := balanced(text, '[', ']') && !strings.Contains(text, "](") && !strings.Contains(text, "]:") && !strings.HasSuffix(text, "]")
	before := utf8.RuneError // unknown, like what follows the text
	for i, r := range text {
		after, _ := utf8.DecodeRuneInString(text[min(i+1, len(text)):])
		var special bool
		switch r {
		case '`':
			special = true
		case '[', ']':
			special = !harmlessBrackets
		case '\\':
			special = !isWordRune(after) && after != ' '
		case '*':
			special = before != ' ' || after != ' '
		case '_':
			special = !isWordRune(before) || !isWordRune(after)
		case '~':
			special = before == '~' || after == '~'
		case '<':
			special = unicode.IsLetter(after) || after == '/' || after == '!' || after == '?' || after == utf8.RuneError
		case '&':
			end := strings.IndexAny(text[i+1:min(i+12, len(text))], "; &=")
			special = end > 0 && text[i+1+end] == ';'
		}
		if special {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		before = r
	}
	return out.String()
}

// EscapeLineStarts keeps lines of a paragraph from being read as headings, lists, quotes, rules or tables.
func EscapeLineStarts(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line == "" {
			continue
		}
		word, _, _ := strings.Cut(line, " ")
		number := strings.TrimLeft(word, "0123456789")
		switch {
		case line[0] == '>' || line[0] == '|' || word == "+" || word != "" && strings.Trim(word, "#") == "",
			word == "-" || strings.Trim(line, "-= ") == "":
			lines[i] = `\` + line
		case number != word && (number == "." || number == ")"):
			lines[i] = line[:len(word)-1] + `\` + line[len(word)-1:]
		}
	}
	return strings.Join(lines, "\n")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func longestRun(text string, c byte) int {
	longest, run := 0, 0
	for i := range len(text) {
		if text[i] != c {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	return longest
}

// Printable makes text valid UTF-8 with plain newlines, and drops the control characters that could drive a terminal.
func Printable(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if strings.Contains(text, "\x1b[") {
		parts := strings.Split(text, "\x1b[")
		for i, part := range parts[1:] {
			if rest, isColour := strings.CutPrefix(strings.TrimLeft(part, "0123456789;"), "m"); isColour {
				parts[i+1] = rest
			}
		}
		text = strings.Join(parts, "")
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\r\n", "\n"), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\f' || r == '\v':
			return '\n'
		case r == '\n' || r == '\t':
		case unicode.IsControl(r) || r == 0xfeff:
			return -1
		}
		return r
	}, text)
}

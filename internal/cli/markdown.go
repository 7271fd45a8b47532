package cli

import "strings"

// markdown styles Markdown for a terminal as it streams. It holds back only the few characters whose meaning is still open,
// so the result is the same however the text is split. Links and tables read well as they are, and stay.
type markdown struct {
	held                           string
	midLine                        bool
	previous                       byte
	fenced, heading, quiet         bool // of the line
	strong, emphasis, code, styled bool
}

// feed takes the next piece of text and returns what can be shown.
func (m *markdown) feed(text string) string {
	m.held += text
	return m.drain(false)
}

// flush ends the text.
func (m *markdown) flush() string {
	out := m.drain(true)
	if m.styled {
		out += "\x1b[0m"
	}
	*m = markdown{}
	return out
}

func (m *markdown) drain(final bool) string {
	var out strings.Builder
	for m.held != "" {
		step := m.inlineStep
		if !m.midLine {
			step = m.lineStart
		}
		shown, used, decided := step(m.held, final)
		if !decided {
			break
		}
		out.WriteString(shown)
		if used > 0 {
			m.previous = m.held[used-1]
		}
		m.held = m.held[used:]
	}
	return out.String()
}

// lineStart reads the marks that begin a line.
func (m *markdown) lineStart(text string, final bool) (shown string, used int, decided bool) {
	rest := strings.TrimLeft(text, " ")
	indent := text[:len(text)-len(rest)]
	if strings.Trim(rest, "#`*->") == "" && !final {
		return "", 0, false
	}
	m.midLine, m.previous = true, ' '
	mark, _, spaced := strings.Cut(rest, " ")
	switch {
	case strings.HasPrefix(rest, "```"):
		m.fenced, m.quiet = !m.fenced, true
	case m.fenced || !spaced:
	case mark != "" && len(mark) <= 6 && strings.Trim(mark, "#") == "":
		m.heading = true
		return m.restyle(), len(indent) + len(mark) + 1, true
	case mark == "-" || mark == "*":
		return indent + "• ", len(indent) + 2, true
	case mark == ">":
		return indent + "│ ", len(indent) + 2, true
	}
	return m.restyle(), 0, true
}

func (m *markdown) inlineStep(text string, final bool) (shown string, used int, decided bool) {
	switch {
	case text[0] == '\n':
		*m = markdown{held: m.held, fenced: m.fenced, styled: m.styled}
		return m.restyle() + "\n", 1, true
	case m.fenced || m.quiet:
	case text[0] == '`':
		m.code = !m.code
		return m.restyle(), 1, true
	case text[0] == '*' && !m.code:
		stars := len(text) - len(strings.TrimLeft(text, "*"))
		if stars == len(text) && !final {
			return "", 0, false
		}
		// Stars open before a word and close after one, so 2 * 3 and 2*3 stay as they are.
		opens := strings.IndexByte(" (\"", m.previous) >= 0 && stars < len(text) && text[stars] != ' ' && text[stars] != '\n'
		closes := m.previous != ' ' && (stars >= 2 && m.strong || stars%2 == 1 && m.emphasis)
		if stars > 3 || !opens && !closes {
			return text[:stars], stars, true
		}
		m.strong, m.emphasis = m.strong != (stars >= 2), m.emphasis != (stars%2 == 1)
		return m.restyle(), stars, true
	}
	return text[:1], 1, true
}

// restyle gives the escape that sets the present styles.
func (m *markdown) restyle() string {
	var codes string
	for _, s := range []struct {
		on    bool
		style style
	}{{m.heading || m.strong, bold}, {m.emphasis, italic}, {m.quiet, faint}, {m.code || m.fenced && m.midLine && !m.quiet, cyan}} {
		if s.on {
			codes += ";" + string(s.style)
		}
	}
	if codes == "" && !m.styled {
		return ""
	}
	m.styled = codes != ""
	return "\x1b[0" + codes + "m"
}

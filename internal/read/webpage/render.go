package webpage

import (
	"strings"

	"github.com/errand/errand/internal/read/document"
)

// render writes the kept blocks.
func (p *Page) render() []document.Block {
	kept := 0
	for _, b := range p.blocks {
		if b.keep {
			kept++
		}
	}
	out := make([]document.Block, 0, kept)
	for _, b := range p.blocks {
		if !b.keep {
			continue
		}
		made := document.Block{Kind: b.kind, Level: b.level, Text: b.text, Markdown: b.markdown, Framing: b.framing}
		switch b.kind {
		case document.Heading:
			made.Text = b.plainText()
			made.Markdown = strings.Repeat("#", b.level) + " " + p.inline(b)
		case document.Paragraph, document.Image:
			made.Text = b.plainText()
			made.Markdown = strings.ReplaceAll(document.EscapeLineStarts(p.inline(b)), "\n", "  \n")
		}
		if b.nest != nil && b.kind != document.Heading {
			if b.kind == document.Paragraph && !b.nest.begun && b.nest.marker != "> " {
				made.Kind = document.ListItem
			}
			first, rest := b.nest.prefixes()
			made.Markdown = first + strings.ReplaceAll(made.Markdown, "\n", "\n"+rest)
		}
		out = append(out, made)
	}
	return out
}

// prefixes gives what stands before a block's first line and its others. An item's marker goes to its first kept block.
func (n *nesting) prefixes() (first, rest string) {
	if n == nil {
		return "", ""
	}
	first, rest = n.parent.prefixes()
	indent := strings.Repeat(" ", len(n.marker))
	switch {
	case n.marker == "> ":
		return first + n.marker, rest + n.marker
	case n.begun:
		return first + indent, rest + indent
	}
	n.begun = true
	return first + n.marker, rest + indent
}

// inline writes a block's text with its links, pictures and emphasis.
func (p *Page) inline(b *block) string {
	if len(b.marks) == 0 {
		return document.Escape(b.text)
	}
	var out []byte
	var target string
	from, inCode, inFormula := 0, false, false
	lastClosed := mark{at: -1}
	for _, m := range b.marks {
		switch text := b.text[from:m.at]; {
		case text == "":
		case inCode:
			out = append(out, document.CodeSpan(strings.ReplaceAll(text, "\n", " "))...)
		case inFormula:
			out = append(out, strings.NewReplacer("<", `\lt `, "](", "] (").Replace(text)...)
		default:
			out = append(out, document.Escape(text)...)
		}
		from = m.at
		switch m.style {
		case code:
			inCode = !m.closes
		case formula:
			inFormula = !m.closes
		case pictured:
			out = append(out, p.pictureMarkdown(m.picture)...)
		case linked:
			if !m.closes {
				target = p.target(m.anchor)
				if b.kind == document.Heading && strings.HasPrefix(m.anchor.href, "#") {
					target = ""
				}
			}
			out = appendLinkEdge(out, target, m.closes)
		default:
			sign := [...]string{bold: "**", italic: "*", struck: "~~"}[m.style]
			switch {
			case b.kind == document.Heading && m.style == bold:
			case !m.closes && lastClosed.at == m.at && lastClosed.style == m.style: // **a****b** is **ab**
				out = out[:len(out)-len(sign)]
			default:
				out = append(out, sign...)
			}
		}
		lastClosed = m
		if !m.closes {
			lastClosed.at = -1
		}
	}
	return string(out) + document.Escape(b.text[from:])
}

func appendLinkEdge(out []byte, target string, closes bool) []byte {
	switch {
	case target == "":
		return out
	case closes:
		return append(out, "]("+document.Destination(target)+")"...)
	case len(out) > 0 && out[len(out)-1] == '!': // or the link would be read as a picture
		return append(out[:len(out)-1], `\![`...)
	}
	return append(out, '[')
}

func (p *Page) pictureMarkdown(pic *picture) string {
	source := ""
	if pic.source != "" {
		source = p.linkTarget(pic.source)
	}
	return "![" + document.Escape(pic.alt) + "](" + document.Destination(source) + ")"
}

// plainText closes the gaps that pictures leave.
func (b *block) plainText() string {
	if b.altText() == "" {
		return b.text
	}
	var lines []string
	for line := range strings.Lines(b.text) {
		line = document.Squeeze(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (b *block) altText() string {
	for _, m := range b.marks {
		if m.picture != nil {
			return m.picture.alt
		}
	}
	return ""
}

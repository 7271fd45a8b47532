// Package plain reads the formats that are text already: plain text, Markdown, JSON, CSV, XML and feeds.
// Each function takes UTF-8 with plain newlines.
package plain

import (
	"strings"

	"github.com/errand/errand/internal/read/document"
)

// Text cuts text at its blank lines, and leaves it as it is. In Markdown it also finds headings and fenced code.
func Text(text string, markdown bool) *document.Document {
	doc := &document.Document{Kind: "text"}
	var lines []string
	flush := func(kind document.BlockKind) {
		if len(lines) > 0 {
			content := strings.Join(lines, "\n")
			doc.Blocks = append(doc.Blocks, document.Block{Kind: kind, Text: content, Markdown: content})
			lines = lines[:0]
		}
	}
	fence := ""
	for line := range strings.SplitSeq(text, "\n") {
		trimmed := strings.TrimSpace(line)
		level, title := atxHeading(line)
		switch {
		case fence != "":
			lines = append(lines, line)
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
				flush(document.Code)
			}
		case trimmed == "":
			flush(document.Paragraph)
		case markdown && (strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1 || strings.HasPrefix(trimmed, "~~~")):
			flush(document.Paragraph)
			fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
			lines = append(lines, line)
		case markdown && level > 0:
			flush(document.Paragraph)
			doc.Blocks = append(doc.Blocks, document.Block{Kind: document.Heading, Level: level, Text: title, Markdown: line})
		case markdown && len(lines) == 1 && len(trimmed) >= 3 && (strings.Trim(trimmed, "=") == "" || strings.Trim(trimmed, "-") == ""):
			heading := document.Block{Kind: document.Heading, Level: 1, Text: strings.TrimSpace(lines[0]), Markdown: lines[0] + "\n" + line}
			if trimmed[0] == '-' {
				heading.Level = 2
			}
			doc.Blocks, lines = append(doc.Blocks, heading), lines[:0]
		default:
			lines = append(lines, line)
		}
	}
	flush(document.Paragraph)
	if outline := doc.Outline(); len(outline) > 0 {
		doc.Title = outline[0].Text
	}
	return doc
}

func atxHeading(line string) (level int, title string) {
	rest := strings.TrimLeft(line, "#")
	level, title = len(line)-len(rest), strings.TrimSpace(rest)
	if level > 6 || title == "" || !strings.HasPrefix(rest, " ") {
		return 0, ""
	}
	if bare := strings.TrimRight(title, "#"); strings.HasSuffix(bare, " ") {
		title = strings.TrimSpace(bare)
	}
	return level, title
}

package passage

import (
	"fmt"
	"strings"

	"github.com/errand/errand/internal/read/document"
)

// Form says how much markup a document's passages keep.
type Form int

// The forms of a passage.
const (
	// Prose keeps headings, tables, code and what is struck out, and leaves out addresses and emphasis.
	Prose Form = iota
	// Markdown keeps everything.
	Markdown
)

// Of splits a document. No passage straddles two pages.
func Of(doc *document.Document, form Form) []Passage {
	var parts []Part
	var text strings.Builder
	var last document.Block
	for _, block := range doc.Blocks {
		content := inForm(block, form)
		if content == "" {
			continue
		}
		if block.Page != last.Page {
			parts = append(parts, Part{Text: text.String(), Page: last.Page})
			text.Reset()
		}
		text.WriteByte('\n')
		if block.Kind != document.ListItem || last.Kind != document.ListItem {
			text.WriteByte('\n')
		}
		if block.Time != "" {
			fmt.Fprintf(&text, "[%s] ", block.Time)
		}
		text.WriteString(content)
		last = block
	}
	return Split(append(parts, Part{Text: text.String(), Page: last.Page})...)
}

func inForm(block document.Block, form Form) string {
	switch {
	case form == Markdown || block.Kind == document.Code:
		return block.Markdown
	case strings.Contains(block.Markdown, "~~"): // a price that is struck out must not pass for the price
		return strings.NewReplacer(`\[`, "[", "![", "", "[", "").Replace(withoutAddresses(block.Markdown))
	case block.Kind == document.Heading:
		return strings.Repeat("#", max(block.Level, 1)) + " " + block.Text
	case block.Kind == document.ListItem:
		return "- " + block.Text
	case block.Kind == document.Table:
		header, rows, _ := strings.Cut(block.Text, "\n")
		rule := strings.Repeat("-\t", strings.Count(header, "\t")) + "-"
		table := strings.TrimSuffix(header+"\n"+rule+"\n"+rows, "\n")
		return "|" + strings.NewReplacer("|", `\|`, "\t", "|", "\n", "|\n|").Replace(table) + "|"
	}
	return withoutLeaders(block.Text)
}

// withoutLeaders shortens the rows of dots in a table of contents, each dot of which costs a token.
func withoutLeaders(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, ". . . . . ")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString("… ")
		text = strings.TrimLeft(after, ". ")
	}
}

// Join writes passages out in the order given. It marks each page, and says where the text jumps.
func Join(passages []Passage) string {
	var out strings.Builder
	last := Passage{Index: -1}
	for i, p := range passages {
		if i > 0 {
			out.WriteString("\n\n")
		}
		jumps := p.Index != last.Index+1
		var place []string
		if p.Page > 0 && (jumps || p.Page != last.Page) {
			place = append(place, fmt.Sprintf("page %d", p.Page))
		}
		if jumps && p.Heading != "" && !strings.Contains(p.Text, "# "+p.Heading) {
			place = append(place, fmt.Sprintf("under %.60q", p.Heading))
		}
		if jumps && i > 0 && place == nil {
			place = []string{"…"}
		}
		if place != nil {
			fmt.Fprintf(&out, "[%s]\n", strings.Join(place, ", "))
		}
		out.WriteString(p.Text)
		last = p
	}
	return out.String()
}

// Group packs passages, in order, into runs of at most budget bytes. Each run has at least one.
func Group(passages []Passage, budget int) [][]Passage {
	var groups [][]Passage
	start, size := 0, 0
	for i, p := range passages {
		size += len(p.Text) + len("\n\n")
		if size > budget && i > start {
			groups = append(groups, passages[start:i])
			start, size = i, len(p.Text)+len("\n\n")
		}
	}
	if start < len(passages) {
		groups = append(groups, passages[start:])
	}
	return groups
}

// Plain takes the markup out of Markdown: addresses, escapes, emphasis and the marks of headings and tables.
func Plain(markdown string) string {
	var lines []string
	fenced := false
	unmark := strings.NewReplacer(`\\`, `\`, `\*`, "*", `\[`, "[", `\]`, "]", `\_`, "_", "\\`", "`", `\|`, "|", `\<`, "<", `\&`, "&", `\~`, "~",
		`\.`, ".", `\#`, "#", `\-`, "-", `\>`, ">", " * ", " * ", "![", "", "[", "", "*", "", "`", "")
	for line := range strings.SplitSeq(markdown, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
			continue
		}
		if !fenced {
			if title, ok := headingOf(line); ok {
				line = title
			}
			if strings.HasPrefix(line, "|") {
				line = strings.ReplaceAll(strings.Trim(line, "| "), " | ", "\t")
			}
			line = unmark.Replace(withoutAddresses(line))
		}
		if strings.Trim(line, "-|\t ") != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// Addresses lists where the links and images of Markdown lead.
func Addresses(markdown string) []string {
	var found []string
	for _, rest := range strings.Split(markdown, "](")[1:] {
		found = append(found, strings.TrimSuffix(rest[:addressEnd(rest)], ")"))
	}
	return found
}

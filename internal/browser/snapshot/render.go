package snapshot

import (
	"fmt"
	"slices"
	"strings"
)

// View says how lines are written.
type View struct {
	// Budget is the most tokens to spend. With none, everything is written, long values and option lists too.
	Budget int
	// Whole writes long values and option lists even under a budget.
	Whole bool
	Depth int // the most levels to show, if above 0
	Boxes bool
	// Since folds the menus and footers that are the same as on this earlier page.
	Since *Page
}

const (
	maxIndent  = 10
	gapTokens  = 8
	tailTokens = 45
)

// Render writes the page.
func (p *Page) Render(view View) string { return Render(p.Lines, view) }

// Fits reports whether the whole page can be written within a budget.
func (p *Page) Fits(budget int) bool {
	kept, cut := fit(p.Lines, budget, func(i int) string { return string(p.Lines[i].appendTo(nil, false)) })
	return !cut && !slices.Contains(kept, "")
}

// Render writes lines, the viewport's first if not all fit.
func Render(lines []*Line, view View) string {
	if len(lines) == 0 {
		return "[empty: the page shows nothing]"
	}
	base := slices.MinFunc(lines, func(a, b *Line) int { return a.depth - b.depth }).depth
	if view.Depth > 0 {
		lines = slices.DeleteFunc(slices.Clone(lines), func(line *Line) bool { return line.depth-base >= view.Depth })
	}
	lines = fold(lines, view.Since)
	if !view.Boxes {
		lines = joinProse(lines)
	}
	write := func(out []byte, line *Line) []byte {
		for range min(line.depth-base, maxIndent) {
			out = append(out, "  "...)
		}
		out = line.appendTo(out, view.Budget == 0 || view.Whole)
		if view.Boxes {
			out = fmt.Appendf(out, " box=%.0f,%.0f,%.0f,%.0f", line.Box.X, line.Box.Y, line.Box.W, line.Box.H)
		}
		return out
	}
	if view.Budget == 0 {
		out := make([]byte, 0, 40*len(lines))
		for _, line := range lines {
			out = append(write(out, line), '\n')
		}
		return string(out[:len(out)-1])
	}
	kept, cut := fit(lines, view.Budget, func(i int) string { return string(write(nil, lines[i])) })
	return join(kept, cut)
}

// fit writes the lines that a budget allows and leaves the others empty. cut says that a long one was shortened.
func fit(lines []*Line, budget int, write func(i int) string) (kept []string, cut bool) {
	kept = make([]string, len(lines))
	left := budget - tailTokens
	take := func(i int) bool {
		text := write(i)
		cost := Tokens(text) + 1
		if limit := max(budget/2, gapTokens); cost > limit {
			text, cut = cutLine(text, limit), true
			cost = Tokens(text) + 1
		}
		if i > 0 && kept[i-1] == "" && (i+1 == len(kept) || kept[i+1] == "") {
			cost += gapTokens
		}
		if cost > left {
			return false
		}
		left -= cost
		kept[i] = text
		return true
	}
	// In sight and usable; then all else from there down; then back up.
	for i, line := range lines {
		if line.InView && !line.covered && !take(i) {
			return kept, cut
		}
	}
	for i, line := range lines {
		if kept[i] == "" && line.Box.Y+line.Box.H >= 0 && !take(i) {
			return kept, cut
		}
	}
	for i := len(lines) - 1; i >= 0; i-- {
		if kept[i] == "" && !take(i) {
			break
		}
	}
	return kept, cut
}

// cutLine shortens a written line, and closes a string that the cut leaves open.
func cutLine(text string, tokens int) string {
	for length := tokens * 4; Tokens(text) > tokens-3 && length > 1; length = length * 4 / 5 {
		text = strings.TrimSuffix(Shorten(text, length), "…")
	}
	open, end := false, len(text)
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '"':
			open = !open
		case text[i] == '\\' && open:
			if rest := text[i+1:]; rest == "" || rest[0] == 'u' && len(rest) < 5 {
				end = i
			}
			i++
		}
	}
	if open {
		return text[:end] + `…"`
	}
	return text + "…"
}

func join(kept []string, cut bool) string {
	var out strings.Builder
	gap, above, left := 0, 0, 0
	for _, text := range kept {
		if text == "" {
			gap++
			left++
			continue
		}
		if out.Len() == 0 {
			above = gap
		}
		if gap > 0 {
			fmt.Fprintf(&out, "[… %d lines]\n", gap)
		}
		gap = 0
		out.WriteString(text + "\n")
	}
	var rest []string
	if above > 0 {
		rest = append(rest, fmt.Sprintf("%d lines above", above))
	}
	if left > above {
		rest = append(rest, fmt.Sprintf("%d lines below", left-above))
	}
	if cut {
		rest = append(rest, "the end of a long line")
	}
	if len(rest) > 0 {
		fmt.Fprintf(&out, `[more: %s; scroll, browser_find, or browser_snapshot {"full":true}]`, strings.Join(rest, ", "))
	}
	return strings.TrimSuffix(out.String(), "\n")
}

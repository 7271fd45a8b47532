package snapshot

import "strings"

// joinProse writes short texts that belong together on one line, as the cells of a table's row are.
func joinProse(lines []*Line) []*Line {
	joined := make([]*Line, 0, len(lines))
	for len(lines) > 0 {
		line, count := joinLeading(lines)
		joined, lines = append(joined, line), lines[count:]
	}
	return joined
}

// joinLeading gives the first line with as many of the next as may join it, and their number.
func joinLeading(lines []*Line) (*Line, int) {
	const maxLength = 300
	first, count, length := lines[0], 1, len(lines[0].Name)
	for count < len(lines) && length < maxLength && lines[count].depth >= first.depth && belongTogether(lines[count-1], lines[count:]) {
		length += len(lines[count].Name)
		count++
	}
	if count == 1 {
		return first, 1
	}
	joined := *first
	for _, line := range lines[1:count] {
		joined.Name += " | " + line.Name
		joined.marks += line.marks
		joined.InView = joined.InView || line.InView
	}
	joined.body = plain(joined.Name)
	return &joined, count
}

// belongTogether reports whether the first of some lines stands beside the one before, or under it in a card.
func belongTogether(last *Line, rest []*Line) bool {
	const maxStacked, maxBeside = 60, 200
	next := rest[0]
	if !last.mayJoin() || !next.mayJoin() {
		return false
	}
	if next.row != last.row && (next.marks != "" || last.marks != "" || leadsControls(rest)) {
		return false
	}
	longer := max(len(last.Name), len(next.Name))
	beside := next.Box.X >= last.Box.X+last.Box.W-1 && last.Box.sharesLine(next.Box)
	return beside && longer <= maxBeside || last.row != nil && last.row == next.row && longer <= maxStacked && !leadsField(rest)
}

func (l *Line) mayJoin() bool {
	return l.isProse() && l.Name != "" && !l.preformatted && !strings.Contains(l.Name, "|")
}

// leadsControls reports whether the first line begins a row that has controls, which must stay under their own text.
func leadsControls(lines []*Line) bool {
	for _, line := range lines {
		if line.row == nil || line.row != lines[0].row {
			break
		}
		if line.kind == controlLine {
			return true
		}
	}
	return false
}

// leadsField reports whether the first line may be the label of the second.
func leadsField(lines []*Line) bool { return len(lines) > 1 && lines[1].IsField() }

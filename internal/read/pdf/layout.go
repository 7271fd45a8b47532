package pdf

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"
)

// Distances, in sizes of the font.
const (
	cellGap      = 1.1 // a wider gap in a line parts two columns or cells
	paragraphGap = 0.3 // this much more than the usual space between lines starts a paragraph
)

// span is words on one line with no wide gap between them.
type span struct {
	box
	text       string
	size       float64 // that of its longest word
	hyphenated bool
}

// row is the spans that were drawn one after another at one height.
type row []span

func (r row) bounds() box {
	b := r[0].box
	for _, s := range r[1:] {
		b = b.union(s.box)
	}
	return b
}

// paragraph is lines of running text, or else a table.
type paragraph struct {
	box
	lines []span
	table [][]string
	page  int
}

// layOut follows the order of drawing, which is the reading order in most PDFs, and repairs it where the geometry shows that it is not.
func layOut(words []word, page int) []*paragraph {
	rows := rowsOf(words)
	var paragraphs []*paragraph
	var lines []span
	for len(rows) > 0 {
		n, columns := alignedRows(rows)
		switch {
		case n < 2:
			lines, n = append(lines, merge(rows[0])), 1
		case holdsProse(rows[:n], columns):
			for n < len(rows) && runsOn(rows[n-1], rows[n], columns) {
				n++
			}
			for _, column := range columns {
				for _, r := range rows[:n] {
					if cell := r.within(column); len(cell) > 0 {
						lines = append(lines, merge(cell))
					}
				}
			}
		default:
			paragraphs = append(append(paragraphs, paragraphsOf(lines)...), tableOf(rows[:n], columns))
			lines = nil
		}
		rows = rows[n:]
	}
	paragraphs = append(paragraphs, paragraphsOf(lines)...)
	for _, p := range paragraphs {
		p.page = page
	}
	return inReadingOrder(paragraphs)
}

func rowsOf(words []word) []row {
	var rows []row
	for len(words) > 0 {
		end, longest := 1, words[0]
		s := span{box: words[0].box}
		for ; end < len(words) && sameLine(words[end-1].box, words[end].box) && !words[end-1].hyphenated; end++ {
			w := words[end]
			isBullet := end == 1 && isMarker(words[0].text)
			if gap := -w.overlapX(s.box); gap > cellGap*max(w.size, words[end-1].size) && !isBullet {
				break
			}
			s.box = s.union(w.box)
			if len(w.text) > len(longest.text) {
				longest = w
			}
		}
		s.text, s.size, s.hyphenated = joinWords(words[:end]), longest.size, words[end-1].hyphenated
		if last := len(rows) - 1; last >= 0 && sameLine(rows[last][len(rows[last])-1].box, s.box) {
			rows[last] = append(rows[last], s)
		} else {
			rows = append(rows, row{s})
		}
		words = words[end:]
	}
	return rows
}

func sameLine(a, b box) bool { return a.overlapY(b) >= min(a.height(), b.height())/2 }

func merge(r row) span {
	s := r[0]
	for _, next := range r[1:] {
		if len(next.text) > len(s.text) {
			s.size = next.size
		}
		s.box, s.text, s.hyphenated = s.union(next.box), s.whole()+" "+next.text, next.hyphenated
	}
	return s
}

func (s span) whole() string {
	if s.hyphenated {
		return s.text + "-"
	}
	return s.text
}

func (r row) within(column box) row {
	var inside row
	for _, s := range r {
		if s.left >= column.left && s.right <= column.right {
			inside = append(inside, s)
		}
	}
	return inside
}

const maxColumns = 60

// alignedRows counts the rows from the first on that leave the same gutters clear, and gives the columns between those.
func alignedRows(rows []row) (int, []box) {
	var columns []box
	n, split := 0, 0 // rows taken; those of them with several spans
	for i, r := range rows {
		if len(r) > maxColumns || i == 0 && len(r) < 2 {
			break
		}
		if i > 0 {
			if gap := r.bounds().top - rows[i-1].bounds().bottom; gap > 3*r[0].size || gap < -2*r[0].size {
				break
			}
		}
		widened := addColumns(columns, r)
		if len(widened) < max(2, len(columns)) || len(widened) > maxColumns || len(r) == 1 && (i-n >= 3 || r[0].size > 1.1*rows[0][0].size) {
			break
		}
		columns = widened
		if len(r) > 1 {
			n, split = i+1, split+1
		}
	}
	if split < 2 {
		return 0, nil
	}
	return n, columns
}

// addColumns joins the horizontal extents that overlap.
func addColumns(columns []box, r row) []box {
	all := slices.Clone(columns)
	for _, s := range r {
		all = append(all, s.box)
	}
	slices.SortFunc(all, func(a, b box) int { return cmp.Compare(a.left, b.left) })
	joined := all[:1]
	for _, b := range all[1:] {
		if last := &joined[len(joined)-1]; b.left <= last.right {
			*last = last.union(b)
		} else {
			joined = append(joined, b)
		}
	}
	return joined
}

// holdsProse tells columns of text that were drawn line by line across the page from a table: each is wide, and its lines fill it.
func holdsProse(rows []row, columns []box) bool {
	size := rows[0][0].size
	for _, column := range columns {
		lines, filled, length := 0, 0, 0
		for _, r := range rows {
			if cell := r.within(column); len(cell) > 0 {
				lines++
				length += utf8.RuneCountInString(merge(cell).text)
				if cell.bounds().width() > 0.7*column.width() {
					filled++
				}
			}
		}
		if column.width() < 8*size || column.width() < 0.5*columns[0].width() || columns[0].width() < 0.5*column.width() ||
			filled*3 < lines*2 || length < lines*10 {
			return false
		}
	}
	return len(columns) <= 4
}

// runsOn reports whether a row goes on with a column that is longer than the others.
func runsOn(last, next row, columns []box) bool {
	gap := next.bounds().top - last.bounds().bottom
	widened := addColumns(columns, next)
	if len(widened) != len(columns) || math.Abs(gap) > 2*next[0].size {
		return false
	}
	copy(columns, widened)
	return true
}

func tableOf(rows []row, columns []box) *paragraph {
	p := &paragraph{box: rows[0].bounds()}
	for _, r := range rows {
		p.box = p.union(r.bounds())
		cells := make([]string, len(columns))
		for i, column := range columns {
			if cell := r.within(column); len(cell) > 0 {
				cells[i] = merge(cell).whole()
			}
		}
		p.table = append(p.table, cells)
	}
	return p
}

func paragraphsOf(lines []span) []*paragraph {
	var pitches []float64
	for i := 1; i < len(lines); i++ {
		if pitch := (lines[i].bottom - lines[i-1].bottom) / lines[i].size; pitch > 0.8 && pitch < 2.6 {
			pitches = append(pitches, pitch)
		}
	}
	usual := 1.3
	slices.Sort(pitches)
	if len(pitches) > 2 {
		usual = pitches[len(pitches)/3]
	}
	var paragraphs []*paragraph
	for i, line := range lines {
		if last := len(paragraphs) - 1; i > 0 && continues(paragraphs[last], line, usual) {
			paragraphs[last].lines = append(paragraphs[last].lines, line)
			paragraphs[last].box = paragraphs[last].union(line.box)
		} else {
			paragraphs = append(paragraphs, &paragraph{box: line.box, lines: []span{line}})
		}
	}
	return paragraphs
}

func continues(p *paragraph, line span, usualPitch float64) bool {
	last := p.lines[len(p.lines)-1]
	pitch := (line.bottom - last.bottom) / line.size
	switch {
	case last.hyphenated && pitch > 0:
		return true
	case pitch < 0 || pitch > usualPitch+paragraphGap || line.overlapX(p.box) < 0:
		return false
	case math.Abs(line.size-last.size) > 0.11*line.size, startsWithMarker(line.text) && (startsWithMarker(p.lines[0].text) || endsSentence(last.text)):
		return false
	}
	indented := line.left-last.left > 0.8*line.size && len(p.lines) > 1
	return !indented || !endsSentence(last.text)
}

const maxReordered = 200

// inReadingOrder sorts a page whose columns or paragraphs were drawn out of order: down each column, left to right.
func inReadingOrder(paragraphs []*paragraph) []*paragraph {
	if len(paragraphs) > maxReordered || !drawnOutOfOrder(paragraphs) {
		return paragraphs
	}
	ordered := make([]*paragraph, 0, len(paragraphs))
	for len(paragraphs) > 0 {
		best := -1
		for i, p := range paragraphs {
			waits := slices.ContainsFunc(paragraphs, func(o *paragraph) bool { return above(o, p) })
			if !waits && (best < 0 || p.left < paragraphs[best].left) {
				best = i
			}
		}
		best = max(best, 0)
		ordered = append(ordered, paragraphs[best])
		paragraphs = slices.Delete(paragraphs, best, best+1)
	}
	return ordered
}

func above(a, b *paragraph) bool {
	return a.overlapX(b.box) > 0 && a.top < b.top && a.bottom < b.bottom
}

func drawnOutOfOrder(paragraphs []*paragraph) bool {
	for i, first := range paragraphs {
		for _, later := range paragraphs[i+1:] {
			beside := later.right < first.left && later.overlapY(first.box) > 0 && later.width() > 0.7*first.width()
			if beside && len(first.lines) > 2 && len(later.lines) > 2 {
				return true
			}
		}
	}
	return false
}

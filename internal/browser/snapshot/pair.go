package snapshot

import (
	"slices"
	"sort"
)

// pairing says which line of an earlier look each line of a later one continues.
// It only shapes a diff: refs are carried over by the stricter rules of sameControls.
type pairing struct {
	old, now         []*Line
	oldRows, nowRows *rowIndex
	origin           []int // for each new line, the index of the old one, or -1
	taken            []bool
	// rowOrigins has the old row for each new one that continues it.
	rowOrigins map[*Node]*Node
	rowsTaken  map[*Node]bool
	lastRows   map[*Node]bool
}

func pairLines(old, now []*Line) *pairing {
	p := &pairing{
		old: old, now: now, oldRows: indexRows(old), nowRows: indexRows(now),
		origin: slices.Repeat([]int{-1}, len(now)), taken: make([]bool, len(old)),
		rowOrigins: map[*Node]*Node{}, rowsTaken: map[*Node]bool{}, lastRows: map[*Node]bool{},
	}
	pairBy(p, func(line *Line, _ *Node) (string, bool) { return line.Ref, line.Ref != "" })
	p.pairRows()

	// Lines meet only those of their own row, or if they have none, others that have none.
	type inRow struct {
		row        *Node
		key        Key
		body, near string
		dialog     string
	}
	pairBy(p, func(line *Line, row *Node) (inRow, bool) {
		return inRow{row: row, key: line.key, body: line.body}, true
	})
	pairBy(p, func(line *Line, row *Node) (inRow, bool) { return inRow{row: row, key: line.key}, true })
	pairBy(p, func(line *Line, row *Node) (inRow, bool) {
		key := inRow{row: row, body: line.body, near: line.Near}
		if row == nil && line.dialog() != nil {
			key.dialog = line.dialog().Tag + line.dialog().firstClass()
		}
		return key, true
	})
	pairBy(p, func(line *Line, row *Node) (inRow, bool) { return inRow{row: row, body: line.body}, row != nil })
	p.pairGaps()
	// What is left of a row's text has changed in its place.
	pairBy(p, func(line *Line, row *Node) (inRow, bool) {
		return inRow{row: row, body: line.Role + line.Node.Tag + line.Node.class()}, row != nil && line.kind == textLine
	})
	return p
}

// pairBy pairs, in order, the free lines that have the same key. A line's row is given as the earlier look has it.
func pairBy[K comparable](p *pairing, key func(line *Line, row *Node) (K, bool)) {
	free := map[K][]int{}
	for i, line := range p.old {
		if p.taken[i] {
			continue
		}
		if k, ok := key(line, p.oldRow(line)); ok {
			free[k] = append(free[k], i)
		}
	}
	for i, line := range p.now {
		if p.origin[i] >= 0 {
			continue
		}
		if k, ok := key(line, p.formerRow(line)); ok && len(free[k]) > 0 {
			p.link(free[k][0], i)
			free[k] = free[k][1:]
		}
	}
}

func (p *pairing) link(oldAt, nowAt int) { p.origin[nowAt], p.taken[oldAt] = oldAt, true }

// oldRow is an old line's row. One whose siblings have gone may no longer be seen as a row, and then counts as none.
func (p *pairing) oldRow(line *Line) *Node {
	if p.lastRows[line.row] {
		return nil
	}
	return line.row
}

// formerRow is the old row that a new line's row continues. A new row is its own, and so meets nothing.
func (p *pairing) formerRow(line *Line) *Node {
	if origin, continues := p.rowOrigins[line.row]; continues {
		return origin
	}
	return line.row
}

func (p *pairing) linkRows(old, now *Node) {
	if _, known := p.rowOrigins[now]; !known && !p.rowsTaken[old] {
		p.rowOrigins[now], p.rowsTaken[old] = old, true
	}
}

// pairRows finds the old row of each new one: by a ref in it, else by the same words, else by most of its text.
func (p *pairing) pairRows() {
	for i, line := range p.now {
		if p.origin[i] < 0 {
			continue
		}
		switch was := p.old[p.origin[i]].row; {
		case was != nil && line.row != nil:
			p.linkRows(was, line.row)
		case was != nil: // the last of its list
			p.lastRows[was], p.rowsTaken[was] = true, true
		case line.row != nil: // it was the only one
			p.rowOrigins[line.row] = nil
		}
	}
	p.pairRowsBy(func(r *row) string { return r.outerName() + r.words() }, func(_, _ *row) bool { return true })
	p.pairRowsBy(firstText, sharesMostText)
	byKey := map[Key]*row{}
	for _, r := range p.oldRows.rows {
		byKey[r.node.Key()] = r
	}
	for _, r := range p.nowRows.rows {
		// The same element with other text is the same row only if a diff of its lines would leave out nothing that matters.
		was := byKey[r.node.Key()]
		if was != nil && (len(r.lines) == 1 || len(missing(r.texts(), was.texts())) <= 1) {
			p.linkRows(was.node, r.node)
		}
	}
}

func (p *pairing) pairRowsBy(key func(*row) string, fits func(old, now *row) bool) {
	const maxTries = 20
	free := map[string][]*row{}
	for _, r := range p.oldRows.rows {
		if !p.rowsTaken[r.node] {
			free[key(r)] = append(free[key(r)], r)
		}
	}
	for _, r := range p.nowRows.rows {
		if _, known := p.rowOrigins[r.node]; known || len(free) == 0 {
			continue
		}
		k := key(r)
		candidates := free[k]
		at := slices.IndexFunc(candidates[:min(len(candidates), maxTries)], func(old *row) bool { return fits(old, r) })
		if at >= 0 {
			p.linkRows(candidates[at].node, r.node)
			candidates[at] = candidates[0]
			free[k] = candidates[1:]
		}
	}
}

func (r *row) outerName() string {
	if r.outer == nil {
		return ""
	}
	return r.outer.name() + "\x00"
}

func firstText(r *row) string {
	if texts := r.texts(); len(texts) > 0 {
		return r.outerName() + texts[0]
	}
	return ""
}

// sharesMostText reports whether a row is an old one with some numbers, or at most one in three of its texts, changed.
func sharesMostText(old, now *row) bool {
	was, is := old.texts(), now.texts()
	replaced := func(texts, others []string) int {
		return len(slices.DeleteFunc(missing(texts, others), func(text string) bool { return !hasLetter(text) }))
	}
	return len(is) > 0 && min(replaced(was, is), replaced(is, was)) <= max(1, len(is)/3)
}

// pairGaps pairs a few lines that stand where as many of their kind stood, between lines that are paired.
func (p *pairing) pairGaps() {
	const maxGap = 3
	for start := 0; start < len(p.now); start++ {
		if p.origin[start] >= 0 {
			continue
		}
		end := start
		for end < len(p.now) && p.origin[end] < 0 {
			end++
		}
		from, to := 0, len(p.old)
		if start > 0 {
			from = p.origin[start-1] + 1
		}
		if end < len(p.now) {
			to = p.origin[end]
		}
		if count := end - start; count <= maxGap && to-from == count && !slices.Contains(p.taken[from:to], true) {
			for i := range count {
				if p.sameSlot(p.old[from+i], p.now[start+i]) {
					p.link(from+i, start+i)
				}
			}
		}
		start = end
	}
}

// sameSlot reports whether a line was drawn in the place of another, whose element has gone.
func (p *pairing) sameSlot(old, now *Line) bool {
	return old.kind == now.kind && old.Role == now.Role && sameKind(old.Node, now.Node) && p.oldRow(old) == p.formerRow(now) &&
		old.Node.Doc.id == now.Node.Doc.id && now.Node.Doc.Node(old.Node.Backend) == nil && old.Node.Doc.Node(now.Node.Backend) == nil
}

// longestIncreasing marks a longest increasing subsequence of the places that are not negative: the lines that did not move.
func longestIncreasing(places []int) []bool {
	var ends []int
	previous := make([]int, len(places))
	for i, place := range places {
		if place < 0 {
			continue
		}
		length := sort.Search(len(ends), func(k int) bool { return places[ends[k]] > place })
		previous[i] = -1
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	rising := make([]bool, len(places))
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
			rising[i] = true
		}
	}
	return rising
}

package snapshot

import (
	"cmp"
	"strings"
)

// Kind says what became of a line.
type Kind uint8

// The kinds of change.
const (
	Added Kind = iota
	Removed
	Altered
	Moved
	Renewed // the same to a person, but a new element that could not be given the old ref
)

// Change is one line that differs between two looks.
type Change struct {
	Kind Kind
	Line *Line
	// Extra is written after the line.
	Extra string

	sameOptions bool
	// whole is the row or dialog that came or went with the line, and indent the line's depth in it.
	whole  *Node
	indent int
	// follows says that the change before this one is to the line right before.
	follows     bool
	inNewDialog bool
	// onlyRef says that the control looks the same, but is no longer known to be: the text around it changed.
	onlyRef bool
}

// Key identifies the changed line across looks.
func (c Change) Key() Key { return c.Line.key }

// IsText reports whether only the words of a text line changed.
func (c Change) IsText() bool { return c.Kind == Altered && c.Line.kind == textLine }

// Diff lists what differs: first what is on the later page, in its order, then what has gone.
func Diff(before, after *Page) []Change {
	old, now := trimCommon(before.Lines, after.Lines)
	if len(old)+len(now) == 0 {
		return nil
	}
	p := pairLines(old, now)
	changes := p.present()
	for i, line := range old {
		if !p.taken[i] {
			changes = append(changes, p.removed(line))
		}
	}
	wholeLayers(changes, Added, after, (*Line).dialog, func(change *Change, _ *Node) { change.inNewDialog = !change.Line.covered })
	goesAsOne := func(change *Change, layer *Node) { change.whole = layer }
	wholeLayers(changes, Removed, before, (*Line).popup, goesAsOne)
	wholeLayers(changes, Removed, before, (*Line).dialog, goesAsOne)
	return changes
}

// trimCommon leaves out what is the same at both ends of two looks, but for one line and the rest of its row.
func trimCommon(old, now []*Line) (_, _ []*Line) {
	same := func(a, b *Line) bool {
		return a.key == b.key && a.Ref == b.Ref && a.body == b.body && a.value == b.value && a.marks == b.marks
	}
	head, tail, shorter := 0, 0, min(len(old), len(now))
	for head < shorter && same(old[head], now[head]) {
		head++
	}
	if head == len(old) && head == len(now) {
		return nil, nil
	}
	for head+tail < shorter && same(old[len(old)-1-tail], now[len(now)-1-tail]) {
		tail++
	}
	if head > 0 {
		oldFrom, _ := rowAround(old, head-1, head)
		nowFrom, _ := rowAround(now, head-1, head)
		head = min(oldFrom, nowFrom)
	}
	if tail > 0 {
		_, oldTo := rowAround(old, len(old)-tail, tail)
		_, nowTo := rowAround(now, len(now)-tail, tail)
		tail = min(len(old)-oldTo, len(now)-nowTo)
	}
	return old[head : len(old)-tail], now[head : len(now)-tail]
}

// present lists the changes to the lines of the later look.
func (p *pairing) present() []Change {
	stayed := longestIncreasing(p.origin)
	isNew := func(i int) bool { return i >= 0 && i < len(p.now) && p.origin[i] < 0 }
	var changes []Change
	last, baseDepth := -2, 0
	for i, line := range p.now {
		var change Change
		// Words that were on the page by chance are a part of the new text around them.
		byChance := !isNew(i) && line.kind == textLine && p.old[p.origin[i]].key != line.key &&
			(isNew(i-1) && isNew(i+1) || !stayed[i] && (isNew(i-1) || isNew(i+1)))
		if isNew(i) || byChance {
			change = Change{Kind: Added, Line: line, whole: p.newRow(line), Extra: p.where(i)}
			if n := len(changes); change.whole != nil && (n == 0 || changes[n-1].whole != change.whole) {
				baseDepth = line.depth
			}
			if change.whole != nil {
				change.indent = max(0, line.depth-baseDepth)
			}
		} else if change = p.continued(i, stayed[i]); change.Line == nil {
			continue
		}
		change.follows, last = last == i-1, i
		changes = append(changes, change)
	}
	return limitNewRefs(changes)
}

// newRow is the outermost new row that a line is in, or nil.
func (p *pairing) newRow(line *Line) (found *Node) {
	for r := p.nowRows.byNode[line.row]; r != nil; r = r.outer {
		if _, continues := p.rowOrigins[r.node]; continues {
			break
		}
		found = r.node
	}
	return found
}

// continued says what became of a line that both looks have. If nothing did, the change has no line.
func (p *pairing) continued(i int, stayed bool) Change {
	old, line := p.old[p.origin[i]], p.now[i]
	switch marks := marksChange(old, line); {
	case old.body != line.body || old.value != line.value:
		sameOptions := line.Node.Tag == "select" && optionsOf(line) == optionsOf(old)
		return Change{Kind: Altered, Line: line, sameOptions: sameOptions, Extra: p.where(i) + marks}
	case marks != "":
		return Change{Kind: Altered, Line: line, Extra: marks}
	case !stayed && p.speaksForItsRow(i):
		return Change{Kind: Moved, Line: line, Extra: p.movedTo(i)}
	case old.Ref != line.Ref && p.servesSomethingElse(old, line):
		return Change{Kind: Altered, Line: line, onlyRef: true}
	case old.Ref != line.Ref:
		return Change{Kind: Renewed, Line: line}
	}
	return Change{}
}

// marksChange says how a row's class or dot changed. Marks also come and go as its siblings change, which is no change to it.
func marksChange(old, now *Line) string {
	if old.marks == now.marks || old.row == nil || now.row == nil {
		return ""
	}
	change := ClassChange(old.row, now.row)
	if was, is := dotOf(old.row), dotOf(now.row); was != is {
		change += " (dot was " + cmp.Or(was, "absent") + ")"
	}
	return change
}

// servesSomethingElse reports whether a control that looks the same has a new ref because the text around it changed.
func (p *pairing) servesSomethingElse(old, now *Line) bool {
	if keyOf(old) != keyOf(now) {
		return false
	}
	if old.row == nil || now.row == nil {
		return !now.Node.is(isTwin)
	}
	return p.oldRows.byNode[old.row].words() != p.nowRows.byNode[now.row].words()
}

// limitNewRefs keeps the controls of a changed row or form from flooding a diff.
func limitNewRefs(changes []Change) []Change {
	const maxLines = 10
	count := 0
	for _, change := range changes {
		if change.onlyRef {
			count++
		}
	}
	for i := range changes {
		if changes[i].onlyRef && count > maxLines {
			changes[i].Kind = Renewed
		}
	}
	return changes
}

// where names the row of a line that changed alone, or for a bare number, the line before it.
func (p *pairing) where(i int) string {
	line := p.now[i]
	if r := p.nowRows.byNode[line.row]; r != nil && r.title != nil && r.title != line && line.Near == "" {
		return " (in " + Quote(Shorten(r.name(), 40)) + ")"
	}
	if line.isProse() && !hasLetter(line.Name) && i > 0 && p.now[i-1].hasWords() {
		return " (after " + p.now[i-1].shortLabel() + ")"
	}
	return ""
}

// speaksForItsRow reports whether a line that moved is to be listed. A row that moved is listed by its title alone.
func (p *pairing) speaksForItsRow(i int) bool {
	line := p.now[i]
	r := p.nowRows.byNode[line.row]
	if r == nil {
		return true
	}
	if r.title == nil {
		return r.lines[0] == line
	}
	movedWithOuter := r.outer != nil && r.outer.title != line && i > 0 && p.origin[i-1] == p.origin[i]-1
	return r.title == line && !movedWithOuter
}

func (p *pairing) movedTo(i int) string {
	from, to := rowAround(p.now, i, len(p.now))
	name := func(line *Line) string {
		if r := p.nowRows.byNode[line.row]; r != nil && r.title != nil && !r.node.Contains(p.now[i].Node) {
			line = r.title
		}
		return line.shortLabel()
	}
	switch {
	case from > 0:
		return " (moved after " + name(p.now[from-1]) + ")"
	case to < len(p.now):
		return " (moved before " + name(p.now[to]) + ")"
	}
	return " (moved)"
}

func (p *pairing) removed(line *Line) Change {
	change := Change{Kind: Removed, Line: line}
	for r := p.oldRows.byNode[line.row]; r != nil; r = r.outer {
		if p.rowsTaken[r.node] {
			if change.whole == nil && r.title != nil && r.title != line && line.Near == "" {
				change.Extra = " (in " + Quote(Shorten(r.name(), 40)) + ")"
			}
			break
		}
		change.whole = r.node
	}
	return change
}

// dialog is the dialog that a line is in: one by its role, or whatever is fixed over the page. It may be nil.
func (l *Line) dialog() *Node {
	return l.Node.Closest(func(at *Node) bool {
		return at.is(fixed) || at.Tag == "dialog" || strings.HasSuffix(at.Attr("role"), "dialog")
	})
}

// popup is the innermost thing that floats over the page with a line in it, such as a menu, or nil.
func (l *Line) popup() *Node {
	return l.Node.Closest(func(at *Node) bool { return at.is(absolute) && !at.is(isRow) })
}

// wholeLayers finds the dialogs or popups of a page that came or went with all their lines, and calls visit with the changes of each.
func wholeLayers(changes []Change, kind Kind, page *Page, layerOf func(*Line) *Node, visit func(change *Change, layer *Node)) {
	changed := map[*Node]int{}
	for _, change := range changes {
		if change.Kind == kind {
			changed[layerOf(change.Line)]++
		}
	}
	delete(changed, nil)
	if len(changed) == 0 {
		return
	}
	for _, line := range page.Lines {
		if layer := layerOf(line); layer != nil {
			changed[layer]--
		}
	}
	for i, change := range changes {
		if layer := layerOf(change.Line); change.Kind == kind && layer != nil && changed[layer] == 0 {
			visit(&changes[i], layer)
		}
	}
}

// ReplacesMost reports whether changes have put another view in the place of most of a page, with no dialog in it.
func ReplacesMost(changes []Change, after *Page) bool {
	added, removed := 0, 0
	for _, change := range changes {
		switch {
		case change.inNewDialog:
			return false
		case change.Kind == Added:
			added++
		case change.Kind == Removed:
			removed++
		}
	}
	return added*2 > len(after.Lines) && removed*2 > len(after.Lines)-added
}

// Fleeting lists the text that a look in between showed, but neither the one before nor the one after.
// Words such as "Loading" are left out: they say that work began, not that it had an effect.
func Fleeting(before, between, after *Page) []string {
	var texts []string
	names, byKey := make(map[string]bool, len(after.Lines)), make(map[Key]*Line, len(after.Lines))
	for _, later := range after.Lines {
		names[later.Name], byKey[later.key] = true, later
	}
	for _, change := range Diff(before, between) {
		line := change.Line
		if change.Kind > Altered || change.Kind == Removed || line.kind != textLine || saysBusy(line.Name) {
			continue
		}
		// A line that only counts on is no message.
		later := byKey[line.key]
		if len(texts) < 20 && !names[line.Name] && (later == nil || letters(later.Name) != letters(line.Name)) {
			texts = append(texts, line.Name)
		}
	}
	return texts
}

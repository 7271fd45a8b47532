package snapshot

import (
	"slices"
	"strings"
)

// How far the search for nearby text goes.
const (
	nearbyNodes  = 150
	nearbyLength = 160
	nearbyLevels = 8
)

// phrase is a run of text, with where it begins on the screen.
type phrase struct {
	text string
	box  Rect
}

func joinPhrases(phrases []phrase) string {
	texts := make([]string, len(phrases))
	for i, p := range phrases {
		texts[i] = p.text
	}
	return Shorten(strings.Join(texts, " "), nearbyLength)
}

// textsBetween lists the visible pieces of text in a range of nodes, leaving out those of fields and of twin controls, bar the rarer ones.
// With a field, it also leaves out what can't be that field's label: the label of another, or a table beside it.
func (d *Document) textsBetween(from, to int32, field *Node, rarer func(*Node) bool) []phrase {
	var texts []phrase
	var lastBlock *Node
	for i := from; i < to; i++ {
		switch n := &d.nodes[i]; {
		case n.is(isTwin) && !rarer(n) || n.Tag == "select" || n.Tag == "textarea" || n.Tag == "button":
			i, lastBlock = n.end-1, nil
		case field != nil && (n.Tag == "table" || n.Tag == "label" && d.controls[n] != nil && toggleRoles[d.controls[n].Role()]) && !n.Contains(field):
			i, lastBlock = n.end-1, nil
			if n.index < field.index {
				texts = nil // what stands before it is further off still
			}
		case n.is(isText) && n.visible():
			text := clean(n.value)
			if isSeparator(text) || n.Parent.isIconFont() {
				continue
			}
			// The pieces of one phrase, such as a label and its asterisk, count as one.
			block := n.Closest(func(at *Node) bool { return at.is(isBlock) || at.Tag == "a" })
			if block == lastBlock && len(texts) > 0 && len(texts[len(texts)-1].text) < nearbyLength {
				texts[len(texts)-1].text += " " + text
			} else {
				texts, lastBlock = append(texts, phrase{text, n.Box}), block
			}
		case labelable(n) || n.Tag == "br" || n.Tag == "a":
			lastBlock = nil
		}
	}
	return texts
}

// around lists the text before and after n inside an ancestor. sizes counts the twins of each control.
func (n *Node) around(from, to int32, field *Node, sizes map[*Node]int) (before, after []phrase) {
	rarer := func(twin *Node) bool { return sizes[twin] < sizes[n] }
	before = n.Doc.textsBetween(max(from, n.index-nearbyNodes), n.index, field, rarer)
	return before, n.Doc.textsBetween(n.end, min(to, n.end+nearbyNodes), field, rarer)
}

// guessName names a field that has no label by the text that a person would take for one: its column's header,
// or else the text beside it.
func (l *Line) guessName() {
	const maxLength = 60
	n := l.Node
	l.Name, l.AltName = n.textBeside(toggleRoles[l.Role])
	if column := n.columnName(); column != "" && !n.sharesCellWithText() {
		l.rename(column)
	}
	if len(l.Name) > maxLength {
		l.Name = ""
	}
	l.guessed = true
	if l.Name == "" && n.Attr("name") != "" {
		l.extra += " field=" + Quote(Shorten(n.Attr("name"), 40))
	}
}

func (n *Node) sharesCellWithText() bool {
	cell := n.Closest(func(at *Node) bool { return at.Parent != nil && at.Parent.Role() == "row" })
	if cell == nil {
		return true
	}
	before, after := n.around(cell.index, cell.end, n, nil)
	return slices.ContainsFunc(append(before, after...), func(p phrase) bool { return hasLetter(p.text) })
}

// textBeside gives the text that labels a field, and the nearest text if that is another.
func (n *Node) textBeside(toggle bool) (name, nearest string) {
	const levels = 4
	for level, at := 0, n.Parent; at != nil && level < levels; level, at = level+1, at.Parent {
		if toggle && (at.Tag == "tr" || (at.Tag == "td" || at.Tag == "th") && n.precedesLink()) {
			break // it selects the row, which is written right below it
		}
		before, after := n.around(at.index, at.end, n, nil)
		switch {
		case toggle && len(before)+len(after) > 0:
			return n.toggleLabel(at, before, after)
		case len(before) == 0 && len(after) == 1 && level == 0 && at.holdsOneControl():
			return after[0].text, ""
		case len(before) > 0 && at.Tag == "tr":
			return before[0].text, ""
		case len(before) > 0:
			return before[len(before)-1].text, ""
		case at.is(isRow) && toggle, at.Tag == "li" && len(after) > 0:
			return "", "" // any text further out is a neighbour's
		}
	}
	return "", ""
}

// toggleLabel chooses among the texts around a checkbox or a switch inside an ancestor.
func (n *Node) toggleLabel(ancestor *Node, before, after []phrase) (name, nearest string) {
	const maxGap = 200
	level := func(p phrase) bool { return n.Box.area() == 0 || n.Box.sharesLine(p.box) }
	before = slices.DeleteFunc(before, func(p phrase) bool { return !hasWords(p.text) })
	after = slices.DeleteFunc(after, func(p phrase) bool { return !hasWords(p.text) })
	labelledBefore := len(before) > 0 && (level(before[len(before)-1]) || ancestor.holdsOneControl())
	if len(after) > 0 {
		far := n.Box.area() > 0 && after[0].box.X-(n.Box.X+n.Box.W) > maxGap && !ancestor.is(isRow) && !ancestor.holdsOneControl()
		if !far && (level(after[0]) || !labelledBefore) {
			return after[0].text, ""
		}
	}
	if len(before) == 0 {
		return "", ""
	}
	// A setting often has a title and under it an explanation, with its switch at the end.
	last := before[len(before)-1]
	if len(before) == 2 && ancestor.holdsOneControl() && before[0].box.Y < last.box.Y && !isHeadingOver(before[0], n) {
		return before[0].text, last.text
	}
	return last.text, ""
}

// isHeadingOver reports whether a text stands too far above a control to be in its row.
func isHeadingOver(p phrase, n *Node) bool {
	for n.Box.area() == 0 && n.Parent != nil {
		n = n.Parent
	}
	return n.Box.Y-p.box.Y > 2.5*p.box.H
}

func (n *Node) precedesLink() bool {
	for next := n.end; next < n.Parent.end; next++ {
		if sibling := &n.Doc.nodes[next]; !sibling.is(isText) || strings.TrimSpace(sibling.value) != "" {
			return sibling.Tag == "a"
		}
	}
	return false
}

func (n *Node) holdsOneControl() bool {
	count := 0
	for inner := range n.Descendants() {
		if labelable(inner) || inner.Tag == "a" || inner.is(isDrawnToggle) {
			count++
			if count > 1 {
				return false
			}
		}
	}
	return true
}

// twinKey is what twins have in common. Twins are controls with one role and name, such as each row's Delete button.
type twinKey struct {
	doc        *Document
	role, name string
}

// groupTwins gives each control that shares its role and name the text of its row or card, and returns the groups.
func groupTwins(lines []*Line) [][]*Line {
	controls := 0
	for _, line := range lines {
		if line.kind == controlLine {
			controls++
		}
	}
	first := make(map[twinKey]*Line, controls)
	groupOf := map[*Line]int{}
	var groups [][]*Line
	for _, line := range lines {
		if line.kind != controlLine {
			continue
		}
		key := twinKey{line.Node.Doc, line.Role, line.identity()}
		firstTwin, seen := first[key]
		if !seen {
			first[key] = line
			continue
		}
		if !firstTwin.Node.is(isTwin) {
			firstTwin.Node.traits |= isTwin
			groupOf[firstTwin] = len(groups)
			groups = append(groups, []*Line{firstTwin})
		}
		line.Node.traits |= isTwin
		groups[groupOf[firstTwin]] = append(groups[groupOf[firstTwin]], line)
	}
	sizes := map[*Node]int{}
	for _, twins := range groups {
		for _, line := range twins {
			sizes[line.Node] = len(twins)
		}
	}
	for _, twins := range groups {
		for i, line := range twins {
			from, to := int32(0), int32(len(line.Node.Doc.nodes))
			if i > 0 {
				from = twins[i-1].Node.end
			}
			if i+1 < len(twins) {
				to = twins[i+1].Node.index
			}
			line.Near = line.Node.surroundings(from, to, sizes)
		}
	}
	return groups
}

// surroundings is the text of n's row, or else of the nearest ancestor that has any, short of the twins on either side.
func (n *Node) surroundings(from, to int32, sizes map[*Node]int) string {
	if row := n.Row(); row != nil && from <= row.index && row.end <= to {
		if text := n.textInRow(row, sizes); text != "" || row == n {
			return text
		}
	}
	for level, at := 0, n.Parent; at != nil && level < nearbyLevels; level, at = level+1, at.Parent {
		before, after := n.around(max(from, at.index), min(to, at.end), nil, sizes)
		shared := from > at.index || to < at.end
		switch {
		case !shared:
		case len(after) > 0 && n.Box.sharesLine(after[0].box) && (len(before) == 0 || !n.Box.sharesLine(before[len(before)-1].box)):
			before, after = nil, after[:1]
		case n.Row() != nil && at.Contains(n.Row()) && at != n.Row():
			return "" // what is left is a neighbour's
		case len(before) > 0:
			before, after = before[len(before)-1:], nil
		}
		if len(before)+len(after) > 0 {
			return joinPhrases(append(before, after...))
		}
	}
	return ""
}

// textInRow is what a row says besides the name of one of its controls.
func (n *Node) textInRow(row *Node, sizes map[*Node]int) string {
	const maxLinks = 2
	// A row is known by its text, not by the links that most rows have; but a card is a control and holds its text.
	repeated := func(twin *Node) bool {
		return twin.Line == nil || twin.Line.Role != "clickable" && sizes[twin] > maxLinks
	}
	texts := func(rarer func(*Node) bool) []phrase {
		before := n.Doc.textsBetween(row.index, n.index, nil, rarer)
		if n == row {
			before = n.Doc.textsBetween(row.index+1, row.end, nil, rarer)
		}
		all := append(before, n.Doc.textsBetween(n.end, row.end, nil, rarer)...)
		return slices.DeleteFunc(all, func(p phrase) bool {
			return !hasWords(p.text) || n == row && n.Line != nil && p.text == n.Line.Name
		})
	}
	found := texts(func(twin *Node) bool { return twin.Contains(n) || sizes[twin] < sizes[n] && !repeated(twin) })
	if len(found) == 0 {
		found = texts(func(twin *Node) bool { return twin.Contains(n) || sizes[twin] < sizes[n] })
	}
	if len(found) > 1 && isInitials(found[0].text) {
		found = found[1:]
	}
	return joinPhrases(found)
}

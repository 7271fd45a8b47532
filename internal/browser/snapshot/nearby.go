package snapshot

import "strings"

// How far the search for nearby text goes.
const (
	nearbyNodes  = 150
	nearbyLength = 160
	nearbyLevels = 8
)

// textsBetween lists the visible pieces of text in a range of nodes, leaving out those of fields and of twin controls, bar the rarer ones.
// With a field, it also leaves out what can't be that field's label: the label of another, or a table beside it.
func (d *Document) textsBetween(from, to int32, field *Node, rarer func(*Node) bool) []string {
	var texts []string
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
			if isSeparator(text) {
				continue
			}
			// The pieces of one phrase, such as a label and its asterisk, count as one.
			block := n.Closest(func(at *Node) bool { return at.is(isBlock) || at.Tag == "a" })
			if block == lastBlock && len(texts) > 0 && len(texts[len(texts)-1]) < nearbyLength {
				texts[len(texts)-1] += " " + text
			} else {
				texts, lastBlock = append(texts, text), block
			}
		case labelable(n) || n.Tag == "br" || n.Tag == "a":
			lastBlock = nil
		}
	}
	return texts
}

// around lists the text before and after n inside an ancestor. sizes counts the twins of each control.
func (n *Node) around(from, to int32, field *Node, sizes map[*Node]int) (before, after []string) {
	rarer := func(twin *Node) bool { return sizes[twin] < sizes[n] }
	return n.Doc.textsBetween(max(from, n.index-nearbyNodes), n.index, field, rarer), n.Doc.textsBetween(n.end, min(to, n.end+nearbyNodes), field, rarer)
}

// guessName names a field that has no label by the text that a person would take for one.
func (l *Line) guessName() {
	const levels, maxLength = 4, 60
	n, toggle := l.Node, toggleRoles[l.Role]
	for level, at := 0, n.Parent; at != nil && level < levels && l.Name == ""; level, at = level+1, at.Parent {
		if toggle && (at.Tag == "tr" || (at.Tag == "td" || at.Tag == "th") && n.precedesLink()) {
			return // it selects the row, which is written right below it
		}
		before, after := n.around(at.index, at.end, n, nil)
		switch {
		case len(after) > 0 && (toggle || len(before) == 0 && level == 0 && len(after) == 1 && at.holdsOneControl()):
			l.Name = after[0]
		case len(before) > 0 && at.Tag == "tr":
			l.Name = before[0]
		case len(before) > 0:
			l.Name = before[len(before)-1]
		}
	}
	if len(l.Name) > maxLength {
		l.Name = ""
	}
	l.guessed = true
	if l.Name == "" && n.Attr("name") != "" {
		l.extra += " field=" + Quote(Shorten(n.Attr("name"), 40))
	}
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
		if labelable(inner) || inner.Tag == "a" {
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
	first := map[twinKey]*Line{}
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

// surroundings is the text of the nearest ancestor that has any, short of the twins on either side.
func (n *Node) surroundings(from, to int32, sizes map[*Node]int) string {
	for level, at := 0, n.Parent; at != nil && level < nearbyLevels; level, at = level+1, at.Parent {
		if at.Tag == "td" || at.Tag == "th" {
			sizes = nil // a row is known by its cells, not by the links that most rows have
		}
		before, after := n.around(max(from, at.index), min(to, at.end), nil, sizes)
		if shared := from > at.index || to < at.end; shared && len(before) > 0 {
			before, after = before[len(before)-1:], nil
		}
		if texts := append(before, after...); len(texts) > 0 {
			return Shorten(strings.Join(texts, " "), nearbyLength)
		}
	}
	return ""
}

package snapshot

import "strings"

// tidy takes out the lines that say nothing new, and joins text that a layout has only split into boxes.
func tidy(lines []*Line) []*Line {
	kept := lines[:0]
	for i, line := range lines {
		if line.isProse() && isSeparator(line.Name) {
			promoteChildren(lines, i)
			continue
		}
		if len(kept) == 0 {
			kept = append(kept, line)
			continue
		}
		switch last := kept[len(kept)-1]; {
		case line.isProse() && last.guessed && last.Name == line.Name:
			promoteChildren(lines, i)
		case last.isProse() && line.guessed && last.Name == line.Name, sameLink(last, line):
			line.depth, kept[len(kept)-1] = min(line.depth, last.depth), line
		case line.guessed && last.isProse() && len(kept) > 1 && kept[len(kept)-2].isProse() && kept[len(kept)-2].Name == line.Name:
			// A setting's title, its explanation, and then its switch: the switch takes the title's place.
			line.depth = kept[len(kept)-2].depth
			last.depth, kept[len(kept)-2] = line.depth+1, line
		case line.isProse() && last.isProse() && last.row == line.row && last.runsInto(line):
			last.Name, last.Box = last.Name+" "+line.Name, last.Box.union(line.Box)
		default:
			kept = append(kept, line)
		}
	}
	return kept
}

func (l *Line) isProse() bool { return l.kind == textLine && l.Role == "" }

// promoteChildren gives a dropped line's place to the first line under it.
func promoteChildren(lines []*Line, dropped int) {
	if next := dropped + 1; next < len(lines) && lines[next].depth > lines[dropped].depth {
		lines[next].depth = lines[dropped].depth
	}
}

// sameLink reports whether two neighbours are one link to a person, as a picture and the name beside it are.
func sameLink(first, second *Line) bool {
	href := first.Node.Attr("href")
	return first.Role == "link" && second.Role == "link" && first.kind == controlLine && (first.Name == second.Name || first.Name == "") &&
		leadsSomewhere(href) && href == second.Node.Attr("href") && first.Node.Doc == second.Node.Doc
}

func leadsSomewhere(href string) bool {
	return href != "" && !strings.HasPrefix(href, "#") && !strings.HasPrefix(href, "javascript:")
}

// SameDestination reports whether all the nodes are links to one address, so that it is no guess to take the first.
func SameDestination(nodes []*Node) bool {
	for _, n := range nodes {
		href := n.Attr("href")
		if n.Tag != "a" || !leadsSomewhere(href) || n.Doc != nodes[0].Doc || n.Doc.Resolve(href) != n.Doc.Resolve(nodes[0].Attr("href")) || n.Has("onclick") {
			return false
		}
	}
	return true
}

// runsInto reports whether next stands right beside l, on the same line of the screen.
func (l *Line) runsInto(next *Line) bool {
	const maxGap, maxLength = 12, 200
	gap := next.Box.X - (l.Box.X + l.Box.W)
	middle := next.Box.Y + next.Box.H/2
	return l.depth == next.depth && l.Node.Doc == next.Node.Doc && gap > -1 && gap < maxGap && len(l.Name) < maxLength &&
		middle > l.Box.Y && middle < l.Box.Y+l.Box.H && max(l.Box.H, next.Box.H) < 1.6*min(l.Box.H, next.Box.H) && l.paint == next.paint
}

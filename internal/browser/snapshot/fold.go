package snapshot

import (
	"fmt"
	"strings"
)

// minFoldLines is the fewest lines worth a marker.
const minFoldLines = 5

// fold puts one marker in place of each run of menu or footer lines that the earlier page had too.
// Fields, choices and the buttons that send them stay, since they are what a page is for.
func fold(lines []*Line, earlier *Page) []*Line {
	if earlier == nil {
		return lines
	}
	// Numbers in a menu or footer, such as counts and timings, don't make it another.
	seen := map[[2]string]bool{}
	identity := func(line *Line) [2]string { return [2]string{line.Role, letters(line.Name)} }
	for _, line := range earlier.Lines {
		if line.boilerplate {
			seen[identity(line)] = true
		}
	}
	repeats := func(line *Line) bool {
		if !line.boilerplate || !seen[identity(line)] || line.Role == "heading" || line.Role == "alert" {
			return false
		}
		n := line.Node
		if line.kind != controlLine {
			return true
		}
		holdsState := line.IsField() || toggleRoles[line.Role] || n.Chosen()
		return !holdsState && (!n.Submits() || n.Form().holdsOneControl())
	}
	folded := make([]*Line, 0, len(lines))
	for at := 0; at < len(lines); {
		end := at
		for end < len(lines) && repeats(lines[end]) {
			end++
		}
		if end-at >= minFoldLines {
			folded = append(folded, marker(lines[at:end]))
		} else {
			end = max(end, at+1)
			folded = append(folded, lines[at:end]...)
		}
		at = end
	}
	return folded
}

func marker(run []*Line) *Line {
	var names []string
	depth := run[0].depth
	for _, line := range run {
		depth = min(depth, line.depth)
		if line.kind == controlLine && line.Name != "" {
			names = append(names, Quote(Shorten(line.Name, 24)))
		}
	}
	if len(names) > 2 {
		names = []string{names[0], "…", names[len(names)-1]}
	}
	body := fmt.Sprintf("[%d lines as before, usable by name: %s]", len(run), strings.Join(names, " "))
	return &Line{Node: run[0].Node, Box: run[0].Box, InView: run[0].InView, depth: depth, body: body}
}

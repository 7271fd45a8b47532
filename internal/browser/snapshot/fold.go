package snapshot

import (
	"fmt"
	"strings"
)

// shortestFold is the fewest lines worth a marker.
const shortestFold = 5

// fold puts one marker in place of each run of menu or footer lines that the earlier page had too.
// Fields and the buttons of forms stay, since they are what a page is for.
func fold(lines []*Line, earlier *Page) []*Line {
	if earlier == nil {
		return lines
	}
	seen := map[string]bool{}
	for _, line := range earlier.Lines {
		if line.furnish {
			seen[line.Role+line.Name] = true
		}
	}
	repeats := func(line *Line) bool {
		return line.furnish && seen[line.Role+line.Name] && line.Role != "heading" && line.Role != "alert" &&
			(line.kind != controlLine || !labelable(line.Node) || line.Node.Tag == "button" && !line.Node.Submits())
	}
	folded := make([]*Line, 0, len(lines))
	for at := 0; at < len(lines); {
		end := at
		for end < len(lines) && repeats(lines[end]) {
			end++
		}
		if end-at >= shortestFold {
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
	for _, line := range run {
		if line.kind == controlLine && line.Name != "" {
			names = append(names, Quote(Shorten(line.Name, 24)))
		}
	}
	if len(names) > 2 {
		names = []string{names[0], "…", names[len(names)-1]}
	}
	body := fmt.Sprintf("[%d lines as on the last page: %s]", len(run), strings.Join(names, " "))
	return &Line{Node: run[0].Node, Box: run[0].Box, InView: run[0].InView, depth: run[0].depth, body: body}
}

package snapshot

import (
	"fmt"
	"slices"
	"sort"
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
	Renewed // the same to a person, but a new element with a new ref
)

// Change is one line that differs between two looks.
type Change struct {
	Kind Kind
	Line *Line
	// Extra is written after the line.
	Extra string

	sameOptions bool
}

// Key identifies the changed line across looks.
func (c Change) Key() Key { return c.Line.key }

// IsText reports whether only the words of a text line changed.
func (c Change) IsText() bool { return c.Kind == Altered && c.Line.kind == textLine }

// Diff lists what differs: first what is on the later page, in its order, then what has gone.
func Diff(before, after *Page) []Change {
	old, now := before.Lines, after.Lines
	same := func(a, b *Line) bool {
		return a.key == b.key && a.Ref == b.Ref && a.body == b.body && a.value == b.value
	}
	for len(old) > 0 && len(now) > 0 && same(old[0], now[0]) {
		old, now = old[1:], now[1:]
	}
	for len(old) > 0 && len(now) > 0 && same(old[len(old)-1], now[len(now)-1]) {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	origin, taken := pair(old, now)
	stayed := longestIncreasing(origin)
	var changes []Change
	for i, line := range now {
		switch from := origin[i]; {
		case from < 0:
			changes = append(changes, Change{Kind: Added, Line: line})
		case old[from].body != line.body || old[from].value != line.value:
			changes = append(changes, Change{Kind: Altered, Line: line, sameOptions: optionsOf(line) == optionsOf(old[from])})
		case !stayed[i]:
			changes = append(changes, Change{Kind: Moved, Line: line, Extra: movedTo(now, i)})
		case old[from].Ref != line.Ref:
			changes = append(changes, Change{Kind: Renewed, Line: line})
		}
	}
	for i, line := range old {
		if !taken[i] {
			changes = append(changes, Change{Kind: Removed, Line: line})
		}
	}
	return changes
}

// pair finds for each new line the old one that it continues: the same node, or else the same words.
func pair(old, now []*Line) (origin []int, taken []bool) {
	origin, taken = make([]int, len(now)), make([]bool, len(old))
	byKey := make(map[Key]int, len(old))
	for i, line := range old {
		byKey[line.key] = i + 1
	}
	for i, line := range now {
		origin[i] = byKey[line.key] - 1
		if origin[i] >= 0 {
			taken[origin[i]] = true
		}
	}
	byWords := map[[2]string][]int{}
	for i, line := range old {
		if words := [2]string{line.body, line.Near}; !taken[i] {
			byWords[words] = append(byWords[words], i)
		}
	}
	for i, line := range now {
		if words := [2]string{line.body, line.Near}; origin[i] < 0 && len(byWords[words]) > 0 {
			origin[i], byWords[words] = byWords[words][0], byWords[words][1:]
			taken[origin[i]] = true
		}
	}
	return origin, taken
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

func movedTo(lines []*Line, i int) string {
	switch {
	case i > 0:
		return " (moved after " + lines[i-1].Label() + ")"
	case len(lines) > 1:
		return " (moved before " + lines[1].Label() + ")"
	}
	return " (moved)"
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

func letters(text string) string { return strings.Join(classWords(text), " ") }

// RenderChanges writes changes within a budget, those in the viewport first. Of what has gone, a few lines are enough.
func RenderChanges(changes []Change, budget int) string {
	const maxRemoved = 5
	present := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Kind == Removed })
	removed := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Kind != Removed })
	var out []string
	for i, change := range removed {
		if i == maxRemoved-1 && len(removed) > maxRemoved {
			out = append(out, fmt.Sprintf("- [%d more lines]", len(removed)-i))
			break
		}
		line := change.Line
		out = append(out, "- "+line.Label())
		if line.Near != "" && !line.guessed {
			out[i] += " near=" + Quote(Shorten(line.Near, 40))
		}
		budget -= Tokens(out[i])
	}
	lines := make([]*Line, len(present))
	for i, change := range present {
		lines[i] = change.Line
	}
	kept, cut := fit(lines, budget, func(i int) string {
		change, sign := present[i], "~ "
		if change.Kind == Added {
			sign = "+ "
		}
		// A line that arrives with its row needs no reminder of the row.
		if amid := i > 0 && present[i-1].Kind == Added || i+1 < len(present) && present[i+1].Kind == Added; amid && change.Kind == Added {
			return sign + string(change.Line.appendTo(nil, false))
		}
		text := change.Line.String()
		if change.Kind == Altered && change.sameOptions {
			text = strings.Replace(text, optionsOf(change.Line), "", 1)
		}
		return sign + text + change.Extra
	})
	if text := join(kept, cut); text != "" {
		out = append(out, text)
	}
	return strings.Join(out, "\n")
}

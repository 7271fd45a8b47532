package snapshot

import (
	"slices"
	"strings"
)

// Many apps redraw by replacing their elements. This file decides which new control is plainly an old one, so that it
// may keep the ref. A wrong answer is a wrong click, and a missing one only a stale ref, so every doubt means no.

// controlKey is what a control must have in common with an earlier one to be taken for it.
type controlKey struct {
	doc                          uint64
	role, name, id, testID, href string
}

func keyOf(line *Line) controlKey {
	n := line.Node
	key := controlKey{doc: n.Doc.id, role: line.Role, name: line.Name}
	for i := 0; i+1 < len(n.attrs); i += 2 {
		switch value := n.Doc.str(n.attrs[i+1]); n.Doc.str(n.attrs[i]) {
		case "id":
			key.id = value
		case "href":
			key.href = value
		case "data-testid", "data-test-id", "data-test", "data-id":
			key.testID += value
		}
	}
	if line.Role == "pane" {
		key.testID += n.class()
	}
	return key
}

// side is one of the two looks that are compared.
type side struct {
	*rowIndex
	page, other *Page
	paired      map[*row]bool
	regions     map[*Node]*region
}

func newSide(page, other *Page) *side {
	return &side{indexRows(page.Lines), page, other, map[*row]bool{}, map[*Node]*region{}}
}

// sameControls calls found with each control of the later look and the one of the earlier that it plainly is.
func sameControls(before, after *Page, found func(old, now *Line)) {
	old, now := newSide(before, after), newSide(after, before)
	sameURL := before.URL == after.URL
	for _, pair := range sameRows(old.rows, now.rows, sameURL) {
		old.paired[pair.old], now.paired[pair.now] = true, true
		pair.sameControls(found)
	}
	earlier := old.unpairedControls()
	for key, later := range now.unpairedControls() {
		const maxComparisons = 10_000
		if len(earlier[key])*len(later) > maxComparisons {
			continue
		}
		fits := func(a, b int) bool { return sameSurroundings(old, now, a, b, sameURL) }
		for _, b := range later {
			a, alone := only(earlier[key], func(a int) bool { return fits(a, b) })
			if !alone {
				continue
			}
			if _, alone := only(later, func(b int) bool { return fits(a, b) }); alone {
				found(before.Lines[a], after.Lines[b])
			}
		}
	}
}

// only returns the item that fits, and whether there is exactly one.
func only(items []int, fits func(int) bool) (int, bool) {
	first := slices.IndexFunc(items, fits)
	if first < 0 {
		return 0, false
	}
	return items[first], !slices.ContainsFunc(items[first+1:], fits)
}

// unpairedControls gives the indexes of the controls that are in no row, or in one that was not recognised.
func (s *side) unpairedControls() map[controlKey][]int {
	controls := map[controlKey][]int{}
	for i, line := range s.page.Lines {
		if line.kind == controlLine && !s.paired[s.byNode[line.row]] {
			key := keyOf(line)
			controls[key] = append(controls[key], i)
		}
	}
	return controls
}

type rowPair struct{ old, now *row }

// sameRows pairs the rows that plainly are the same: they say the same, in the same section, and no other row does.
func sameRows(old, now []*row, sameURL bool) []rowPair {
	pairs := uniquePairs(groupRows(old, sameURL, (*row).words), groupRows(now, sameURL, (*row).words))
	if len(pairs) == min(len(old), len(now)) {
		return pairs
	}
	// A style sheet may swap a part of a row for another under the pointer, so hidden text gets a say.
	paired := map[*row]bool{}
	for _, pair := range pairs {
		paired[pair.old], paired[pair.now] = true, true
	}
	for _, pair := range uniquePairs(groupRows(old, sameURL, (*row).sourceWords), groupRows(now, sameURL, (*row).sourceWords)) {
		if !paired[pair.old] && !paired[pair.now] {
			pairs = append(pairs, pair)
		}
	}
	if sameURL {
		pairs = append(pairs, rowsInNewState(old, now, pairs)...)
	}
	return pairs
}

// uniquePairs pairs the rows that are alone in their group at both looks, or that ids tell apart.
func uniquePairs(old, now map[string][]*row) []rowPair {
	var pairs []rowPair
	for words, later := range now {
		earlier := old[words]
		if len(earlier) != len(later) {
			continue
		}
		if len(later) > 1 {
			ids := distinctIDs(later)
			if ids == nil || !slices.Equal(ids, distinctIDs(earlier)) {
				continue
			}
		}
		for i := range later {
			pairs = append(pairs, rowPair{earlier[i], later[i]})
		}
	}
	return pairs
}

func groupRows(rows []*row, sameURL bool, words func(*row) string) map[string][]*row {
	groups := make(map[string][]*row, len(rows))
	contexts := contextCache{sameURL: sameURL}
	for _, r := range rows {
		if len(r.lines) > 0 {
			key := contexts.of(r) + words(r)
			groups[key] = append(groups[key], r)
		}
	}
	return groups
}

// sourceWords is all the text in a row's markup, shown or not, with its labels and values.
func (r *row) sourceWords() string {
	var out strings.Builder
	for i := r.node.index; i < r.node.end; i++ {
		n := &r.node.Doc.nodes[i]
		words := n.value + n.Attr("aria-label") + n.Attr("alt")
		if n.is(isSelected) {
			words += "selected"
		}
		if hasWords(words) && !n.Parent.isIconFont() {
			out.WriteString(words)
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// words is all that a row's lines say, with the names and values of its controls, but not their states.
func (r *row) words() string {
	var out strings.Builder
	for _, line := range r.lines {
		if words := line.identifyingWords(); words != "" {
			out.WriteString(words)
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// contextCache writes where a row stands: under which heading, and in which other rows. Neighbours share that.
type contextCache struct {
	sameURL bool
	last    *row
	text    string
}

func (c *contextCache) of(r *row) string {
	if c.last != nil && c.last.heading == r.heading && c.last.outer == r.outer {
		return c.text
	}
	parts := []string{r.heading}
	if c.sameURL { // then a number in the heading is taken to count the rows
		parts[0] = letters(r.heading)
	}
	for outer := r.outer; outer != nil; outer = outer.outer {
		parts = append(parts, outer.name())
		parts = append(parts, slices.DeleteFunc(outer.texts(), func(text string) bool { return !hasLetter(text) })...)
	}
	c.last, c.text = r, strings.Join(parts, "\n")+"\x00"
	return c.text
}

// distinctIDs lists the ids in each of some rows that say the same, or nil if those don't tell all of them apart.
func distinctIDs(rows []*row) []string {
	ids := make([]string, len(rows))
	seen := map[string]bool{"": true}
	for i, r := range rows {
		for _, line := range r.lines {
			if line.kind == controlLine {
				key := keyOf(line)
				ids[i] += key.id + key.testID + key.href
			}
		}
		if seen[ids[i]] {
			return nil
		}
		seen[ids[i]] = true
	}
	return ids
}

// rowsInNewState finds the rows in which one button was renamed or one field filled, as when Star becomes Starred.
// The rest of such a row's list must be as it was, in its place: otherwise the same text may now be another record's.
func rowsInNewState(old, now []*row, known []rowPair) []rowPair {
	origins, taken := map[*row]*row{}, map[*row]bool{}
	for _, pair := range known {
		origins[pair.now], taken[pair.old] = pair.old, true
	}
	oldLists := listsOf(old)
	var pairs []rowPair
	for _, list := range listsOf(now) {
		isNew := func(r *row) bool { return origins[r] == nil }
		at := slices.IndexFunc(list, isNew)
		if at < 0 || len(list) < 2 || slices.ContainsFunc(list[at+1:], isNew) {
			continue
		}
		earlier := oldLists[origins[list[(at+1)%len(list)]].node.Parent]
		inPlace := func(was, is *row) bool { return origins[is] == was || is == list[at] && !taken[was] }
		if slices.EqualFunc(earlier, list, inPlace) && differsInOneControl(earlier[at], list[at]) {
			pairs = append(pairs, rowPair{earlier[at], list[at]})
		}
	}
	return pairs
}

// listsOf groups rows by their parent element.
func listsOf(rows []*row) map[*Node][]*row {
	lists := map[*Node][]*row{}
	for _, r := range rows {
		if len(r.lines) > 0 {
			lists[r.node.Parent] = append(lists[r.node.Parent], r)
		}
	}
	return lists
}

func differsInOneControl(old, now *row) bool {
	if len(old.lines) != len(now.lines) || !slices.Equal(old.texts(), now.texts()) {
		return false
	}
	differences := 0
	for i, line := range now.lines {
		if line.identifyingWords() != old.lines[i].identifyingWords() {
			differences++
		}
	}
	return differences == 1
}

// sameControls pairs the controls of one row. Twins in it, such as five stars, go by their order if they all are still there.
func (p rowPair) sameControls(found func(old, now *Line)) {
	alike := func(a, b *Line) bool { return a.kind == b.kind && (a.kind != controlLine || keyOf(a) == keyOf(b)) }
	if slices.EqualFunc(p.old.lines, p.now.lines, alike) {
		for i, line := range p.now.lines {
			if line.kind == controlLine {
				found(p.old.lines[i], line)
			}
		}
		return
	}
	earlier, later := controlsByKey(p.old.lines), controlsByKey(p.now.lines)
	for key, lines := range later {
		if len(lines) == len(earlier[key]) {
			for i, line := range lines {
				found(earlier[key][i], line)
			}
		}
	}
}

func controlsByKey(lines []*Line) map[controlKey][]*Line {
	controls := map[controlKey][]*Line{}
	for _, line := range lines {
		if line.kind == controlLine {
			key := keyOf(line)
			controls[key] = append(controls[key], line)
		}
	}
	return controls
}

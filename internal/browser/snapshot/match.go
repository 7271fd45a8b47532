package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/selector"
)

// best keeps the nodes that fit best, so that an exact name wins over one that merely contains it.
type best struct {
	fit   int
	nodes []*Node
}

func (b *best) offer(n *Node, fit int) {
	if fit > b.fit {
		b.fit, b.nodes = fit, nil
	}
	if fit == b.fit && fit > 0 && (len(b.nodes) == 0 || b.nodes[len(b.nodes)-1] != n) {
		b.nodes = append(b.nodes, n)
	}
}

// Match carries out a step that needs no help from the page. With no scopes, it searches all frames.
func (p *Page) Match(step selector.Step, scopes []*Node) []*Node {
	var found best
	switch step.Engine {
	case selector.Nth:
		if at := (step.Index + len(scopes)) % max(1, len(scopes)); step.Index < len(scopes) && step.Index >= -len(scopes) {
			return scopes[at : at+1]
		}
	case selector.Having:
		for _, n := range scopes {
			found.offer(n, min(1, step.Words.Fit(n.Text())))
		}
	case selector.Near:
		for _, n := range scopes {
			if n.Line != nil {
				found.offer(n, min(2, step.Words.Fit(cmp.Or(n.Line.Near, n.surroundings(0, int32(len(n.Doc.nodes)), nil)))))
			}
		}
	default:
		p.eachElement(scopes, func(n *Node) { found.offer(n, fitOf(n, step)) })
		if step.Engine == selector.Text {
			return innermost(found.nodes)
		}
	}
	return found.nodes
}

func (p *Page) eachElement(scopes []*Node, visit func(*Node)) {
	seen := map[*Node]bool{}
	var walk func(*Node)
	walk = func(scope *Node) {
		if scope.Content != nil {
			walk(scope.Content.Root())
		}
		for n := range scope.Descendants() {
			if !n.is(isText|isPseudo) && (n.Rendered() && !n.is(invisible) || n.Line != nil) && !seen[n] {
				if len(scopes) > 1 {
					seen[n] = true
				}
				visit(n)
			}
			if n.Content != nil && n.Rendered() {
				walk(n.Content.Root())
			}
		}
	}
	if scopes == nil {
		walk(p.Root())
	}
	for _, scope := range scopes {
		walk(scope)
	}
}

func fitOf(n *Node, step selector.Step) int {
	role := n.Role()
	if n.Line != nil {
		role = n.Line.Role
	}
	name := func() string {
		if n.Line != nil {
			return n.Line.Name
		}
		if role == "row" || role == "listitem" {
			return cmp.Or(n.authoredName(), n.Text())
		}
		return n.name(role)
	}
	// A control's other name fits a little less well than the one that is shown.
	nameFit := func() int {
		fit := 2 * step.Words.Fit(name())
		if n.Line != nil && n.Line.AltName != "" {
			return max(fit, 2*step.Words.Fit(n.Line.AltName)-1)
		}
		return fit
	}
	switch step.Engine {
	case selector.Role:
		if role == step.Query || n.Line != nil && n.Line.AltRole == step.Query {
			return nameFit()
		}
	case selector.Label:
		if fieldRoles[role] || toggleRoles[role] || labelable(n) && len(n.Doc.labels[n]) > 0 || n.Has("aria-label") {
			return nameFit()
		}
	case selector.Text:
		// Larger elements hold the text only because a smaller one does.
		const maxNodes = 40
		if n.Line != nil && n.Line.kind == controlLine {
			return max(step.Words.Fit(n.Line.Name), step.Words.Fit(n.Line.AltName))
		} else if n.end-n.index <= maxNodes {
			return step.Words.Fit(n.Text())
		}
		for child := range n.children() {
			if child.is(isText) && child.visible() && step.Words.Fit(child.value) > 0 {
				return 1
			}
		}
	default:
		if value, ok := n.Lookup(string(step.Engine)); ok {
			return step.Words.Fit(value)
		}
	}
	return 0
}

// innermost drops the matches that hold another, and gives a control in place of its text or its label.
func innermost(nodes []*Node) []*Node {
	var kept []*Node
	for i, n := range nodes {
		if i+1 < len(nodes) && n.Contains(nodes[i+1]) {
			continue
		}
		owner := n.Closest(func(at *Node) bool {
			return at.Line != nil && at.Line.kind == controlLine && at.Line.Role != "pane" && !fieldRoles[at.Line.Role] || at.Doc.controls[at] != nil
		})
		if control := n.Doc.controls[owner]; control != nil && control.Line != nil {
			owner = control
		}
		if n.Line == nil || n.Line.kind != controlLine {
			n = cmp.Or(owner, n)
		}
		if !slices.Contains(kept[max(0, len(kept)-4):], n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// Like lists the controls that most resemble one which has gone, the closest first.
func (p *Page) Like(former Former) []*Line {
	const limit = 5
	words := func(text string) []string { return strings.Fields(strings.ToLower(text)) }
	share := func(wanted, got []string) int {
		shared := 0
		for _, word := range wanted {
			if slices.Contains(got, word) {
				shared++
			}
		}
		return 200 * shared / max(1, len(wanted)+len(got))
	}
	name, near := words(former.Name), words(former.Near)
	scores := map[*Line]int{}
	var lines []*Line
	for _, line := range p.Lines {
		if line.Ref == "" {
			continue
		}
		score := 4 * share(name, words(line.Name))
		if line.Role == former.Role {
			score += 50
		}
		if score > 50 || score > 0 && former.Name == "" {
			scores[line], lines = score+share(near, words(line.Near)), append(lines, line)
		}
	}
	slices.SortStableFunc(lines, func(a, b *Line) int { return scores[b] - scores[a] })
	return lines[:min(limit, len(lines))]
}

// Successor is this page's version of a control, or the only one like it if the page has drawn it anew. It may be nil.
func (p *Page) Successor(n *Node) *Node {
	found := p.Node(n.Key())
	if found != nil || n.Line == nil {
		return found
	}
	if line := p.Ref(n.Line.Ref); line != nil {
		return line.Node
	}
	for _, line := range p.Lines {
		if line.Ref != "" && line.Role == n.Line.Role && line.Name == n.Line.Name && line.Near == n.Line.Near {
			if found != nil {
				return nil
			}
			found = line.Node
		}
	}
	return found
}

// Controls lists the lines with a ref inside a node.
func (p *Page) Controls(n *Node) []*Line {
	return slices.DeleteFunc(p.Within(n), func(line *Line) bool { return line.Ref == "" })
}

// Overlay is the whole banner or dialog that n is a part of.
func (n *Node) Overlay() *Node {
	return cmp.Or(n.Closest(func(at *Node) bool { return at.is(fixed) || strings.HasSuffix(at.Role(), "dialog") }),
		n.Closest(func(at *Node) bool { return at.is(absolute) }), n)
}

// Find writes the lines that match, each with the row or the lines around it. A limit above 0 caps the matches written.
func (p *Page) Find(words selector.Words, budget, limit int) (text string, matches int) {
	const context, maxRowLines = 1, 12
	var out strings.Builder
	last, shown := -1, 0
	for i, line := range p.Lines {
		if words.Fit(line.words()) == 0 && (line.kind != controlLine || words.Fit(line.write(true)) == 0) && !p.spans(i, words) {
			continue
		}
		matches++
		if budget <= 0 || limit > 0 && shown == limit {
			continue
		}
		shown++
		from, to := max(0, i-context), min(len(p.Lines), i+context+1)
		if line.row != nil {
			from, to = rowAround(p.Lines, i, maxRowLines)
		}
		if last >= 0 && from > last {
			out.WriteString("[…]\n")
		}
		for at := max(from, last); at < to; at++ {
			written := p.Lines[at].excerpt(words)
			budget -= Tokens(written) + 1
			out.WriteString(written + "\n")
		}
		last = max(last, to)
	}
	if shown < matches {
		out.WriteString("[more: further matches; search for something narrower]")
	}
	return strings.TrimSuffix(out.String(), "\n"), matches
}

// spans reports whether a match begins in one line and runs on into the next of the same prose, as across a link.
func (p *Page) spans(i int, words selector.Words) bool {
	const limit = 4
	text, rest := p.Lines[i].Name, ""
	for at := i + 1; at < min(len(p.Lines), i+limit) && p.Lines[at].block == p.Lines[i].block; at++ {
		rest += " " + p.Lines[at].Name
	}
	return rest != "" && words.Fit(text+rest) > 0 && words.Fit(rest) == 0
}

// excerpt writes a line, or of a long one the part around the match.
func (l *Line) excerpt(words selector.Words) string {
	const maxLength, lead = 400, 120
	text := l.words()
	if len(text) <= maxLength {
		return cutIfLong(string(l.appendTo(nil, words.Fit(l.body) == 0 && words.Fit(l.write(true)) > 0)))
	}
	start := 0
	for start+maxLength < len(text) && words.Fit(text[start:start+maxLength-lead]) == 0 && words.Fit(text[start:]) > 0 {
		start += lead
	}
	part := Quote(strings.Repeat("…", min(1, start)) + Shorten(strings.ToValidUTF8(text[start:], ""), maxLength))
	if l.Ref != "" {
		return "[" + l.Ref + "] " + l.Label() + " has=" + part
	}
	return part
}

func cutIfLong(text string) string {
	const limit = 400
	if Tokens(text) > limit {
		return cutLine(text, limit)
	}
	return text
}

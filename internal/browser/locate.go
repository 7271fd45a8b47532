package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
)

// appearTime is how long a selector may take to find something.
const appearTime = time.Second

// IsRef reports whether a target is a ref, which holds only on the page that showed it.
func IsRef(target string) bool {
	_, is := refIn(target)
	return is
}

// refIn finds a ref in the ways that people and models write one: e123456, @e123456, ref=e123456, or its whole line.
func refIn(target string) (string, bool) {
	target = strings.TrimSpace(target)
	if inner, _, closed := strings.Cut(target, "]"); closed && strings.HasPrefix(inner, "[") {
		target = inner[1:]
	}
	for _, prefix := range []string{"@", "aria-ref=", "ref="} {
		target = strings.TrimPrefix(target, prefix)
	}
	return target, len(target) > 1 && target[0] == 'e' && strings.Trim(target[1:], "0123456789") == ""
}

// locate finds the one node that a target means on the latest look. It never guesses between several.
func (a *action) locate(target string) (*snapshot.Node, error) {
	if ref, isRef := refIn(target); isRef {
		return a.locateRef(ref)
	}
	for deadline := time.Now().Add(appearTime); ; {
		nodes, err := a.tab.locateAll(a.ctx, target)
		switch {
		case err != nil:
			return nil, err
		case len(nodes) == 1, len(nodes) > 1 && snapshot.SameDestination(nodes):
			return nodes[0], nil
		case len(nodes) > 1:
			return nil, ambiguous(target, nodes)
		case time.Now().After(deadline):
			return nil, &TargetError{
				Problem: aim.NotFound, Message: fmt.Sprintf("nothing on the page fits %s; use a ref from a snapshot", snapshot.Quote(snapshot.Shorten(target, 100))),
				Candidates: a.tab.page.Like(snapshot.Former{Name: strings.Map(wordsOnly, target)}),
			}
		}
		if err := a.tab.pause(a.ctx, nil, appearTime/4); err != nil {
			return nil, err
		}
		if err := a.refresh(); err != nil {
			return nil, err
		}
	}
}

// refresh takes a new look, which is the action's starting point if it has done nothing yet.
func (a *action) refresh() error {
	page, err := a.tab.look(a.ctx, a.mode != acts)
	if err == nil && !a.sent {
		a.before = page
	}
	return err
}

func wordsOnly(r rune) rune {
	if strings.ContainsRune(`"'=[](){}:,#.`, r) {
		return ' '
	}
	return r
}

func (a *action) locateRef(ref string) (*snapshot.Node, error) {
	t := a.tab
	// A shadow root that the parser made is not watched, so there the latest look may be out of date unnoticed.
	if line := t.page.Ref(ref); line == nil || line.Node.InShadow() {
		if err := a.refresh(); err != nil {
			return nil, err
		}
	}
	if line := t.page.Ref(ref); line != nil {
		return line.Node, nil
	}
	former, hidden, known := t.refs.Was(ref)
	switch {
	case hidden:
		return nil, &TargetError{Problem: aim.Unusable, Message: fmt.Sprintf("%s (%s) is hidden now; first open what holds it", ref, former.Label())}
	case known:
		failure := &TargetError{Problem: aim.Stale, Message: fmt.Sprintf("%s is stale: %s has gone or become something else, so nothing was done", ref, former.Label())}
		if failure.Candidates = t.page.Like(former); len(failure.Candidates) > 0 {
			failure.Message += ". The closest now:"
		}
		return nil, failure
	}
	var tabs []*tab
	t.locked(func() { tabs = slices.Clone(a.tabs) })
	for index, other := range tabs {
		if other.page != nil && other.page.Ref(ref) != nil {
			return nil, &TargetError{Problem: aim.Stale, Message: fmt.Sprintf("%s is in tab %d; select that tab first", ref, index)}
		}
	}
	return nil, &TargetError{Problem: aim.NotFound, Message: fmt.Sprintf("there is no ref %s; copy one from the latest snapshot", snapshot.Shorten(ref, 20))}
}

func ambiguous(target string, nodes []*snapshot.Node) error {
	failure := &TargetError{Problem: aim.Ambiguous, Message: fmt.Sprintf("%s fits %d elements, so nothing was done; use the ref of one, or add >> nth=0", snapshot.Quote(snapshot.Shorten(target, 100)), len(nodes))}
	for _, n := range nodes {
		if n.Line != nil {
			failure.Candidates = append(failure.Candidates, n.Line)
		}
	}
	return failure
}

// locateAll finds all that a selector fits, of which those that a person could use come alone.
func (t *tab) locateAll(ctx context.Context, target string) ([]*snapshot.Node, error) {
	steps, err := selector.Parse(target)
	if err != nil {
		return nil, &TargetError{Problem: aim.NotFound, Message: "the target is neither a ref nor a selector: " + err.Error()}
	}
	var nodes []*snapshot.Node
	for i, step := range steps {
		if i > 0 && len(nodes) == 0 {
			break
		}
		if step.Engine != selector.CSS && step.Engine != selector.XPath {
			nodes = t.page.Match(step, nodes)
			continue
		}
		// Bare words, such as Save, are taken for a control's name. With a capital, as in Title or Code, they are no tag.
		var named []*snapshot.Node
		if len(steps) == 1 {
			named = t.named(strings.TrimSpace(target))
		}
		if len(named) > 0 && target != strings.ToLower(target) && !strings.ContainsAny(target, "#.[>:") {
			nodes = named
			break
		}
		nodes, err = t.query(ctx, step, nodes, i+1 < len(steps))
		if len(named) > 0 && !slices.ContainsFunc(nodes, (*snapshot.Node).Rendered) {
			nodes, err = named, nil
		}
		if err != nil {
			return nil, err
		}
	}
	nodes = prefer(nodes, func(n *snapshot.Node) bool { return n.Rendered() || n.Line != nil })
	return prefer(nodes, func(n *snapshot.Node) bool { return n.Line == nil || !n.Line.Covered() }), nil
}

// named lists the controls that have a name, in any letter case unless some have it exactly.
func (t *tab) named(name string) (nodes []*snapshot.Node) {
	for _, line := range t.page.Lines {
		if line.Ref != "" && (strings.EqualFold(withoutStar(line.Name), withoutStar(name)) || line.AltName == name) {
			nodes = append(nodes, line.Node)
		}
	}
	return prefer(nodes, func(n *snapshot.Node) bool { return n.Line.Name == name })
}

// withoutStar drops the mark of a required field, which people leave out when they name it.
func withoutStar(name string) string { return cmp.Or(strings.TrimRight(name, " *"), name) }

func prefer(nodes []*snapshot.Node, better func(*snapshot.Node) bool) []*snapshot.Node {
	if slices.ContainsFunc(nodes, better) {
		return slices.DeleteFunc(slices.Clone(nodes), func(n *snapshot.Node) bool { return !better(n) })
	}
	return nodes
}

// query runs CSS or XPath inside scopes; with none, in the top document and, failing that, in its frames.
// If a later step narrows the matches, it must have them all: nth would count wrongly in a list that was cut.
func (t *tab) query(ctx context.Context, step selector.Step, scopes []*snapshot.Node, narrowed bool) (nodes []*snapshot.Node, err error) {
	const enough, most = 200, 20_000
	limit := enough
	if narrowed {
		limit = most
	}
	seen := map[*snapshot.Node]bool{}
	everywhere := scopes == nil
	if everywhere {
		for _, d := range t.page.Documents() {
			scopes = append(scopes, d.Root())
		}
	}
	for i, scope := range scopes {
		if scope.Content != nil {
			scope = scope.Content.Root()
		}
		if everywhere && i == 1 && len(nodes) > 0 {
			break
		}
		var e *element
		if scope == scope.Doc.Root() {
			e, err = t.holdFrame(ctx, scope.Doc.Frame)
		} else {
			e, err = t.hold(ctx, scope)
		}
		var found []deepValue
		if err == nil {
			found, err = e.find(ctx, "query", step.Engine, step.Query, step.Words.Literal(), limit)
		}
		if _, invalid := errors.AsType[scriptError](err); invalid {
			return nil, &TargetError{Problem: aim.NotFound, Message: fmt.Sprintf("%s is neither a ref nor a valid selector; use a ref from a snapshot", snapshot.Quote(snapshot.Shorten(step.Query, 100)))}
		}
		if err != nil && !errors.Is(err, errPageLeft) {
			return nil, err
		}
		if len(found) == most {
			return nil, &TargetError{Problem: aim.Ambiguous, Message: fmt.Sprintf("%s fits %d elements or more; narrow it", snapshot.Quote(snapshot.Shorten(step.Query, 100)), most)}
		}
		for _, value := range found {
			if n := scope.Doc.Node(value.backend); n != nil && !seen[n] {
				nodes, seen[n] = append(nodes, n), true
			}
		}
	}
	return nodes, nil
}

package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure/locator"
)

// matters reports whether an event left something behind, or something is read after it.
func (e *event) matters() bool {
	return len(e.Writes)+len(e.Result.Downloads)+len(e.reads)+len(e.asserts) > 0 || e.step.Action == "tab" || e.person != nil && e.person.needed
}

func (e *event) arrived() bool {
	return e.page() != nil && (!e.page().SameDocument(e.before) || e.page().URL != e.before.URL)
}

// dropIdle takes out the actions that did nothing. What was seen after one counts as seen after the one before.
func dropIdle(events []*event) (kept []*event) {
	for i, e := range events {
		beforeKey := i+1 < len(events) && events[i+1].step.Action == "press"
		idle := false
		switch e.step.Action {
		case "click", "double_click", "right_click", "hover":
			idle = e.Result.Outcome == browser.Unchanged && !beforeKey && (len(e.pages) < 2 || len(snapshot.Diff(e.pages[0], e.page())) == 0)
		case "wait", "assert":
			idle = e.Result.Outcome == browser.Unchanged
		case "scroll": // only one that loaded more is needed
			idle = e.before != nil && e.page() != nil && state(e.before) == state(e.page())
		}
		if last := len(kept) - 1; idle && !e.matters() && last >= 0 {
			kept[last].pages, kept[last].prose = append(kept[last].pages, e.pages...), kept[last].prose+e.prose
		} else {
			kept = append(kept, e)
		}
	}
	return dropOverwritten(kept)
}

// dropOverwritten takes out a field's value if another replaced it with only other fields set between.
func dropOverwritten(events []*event) (kept []*event) {
	sets := func(e *event) bool {
		return slices.Contains([]string{"fill", "check", "uncheck"}, e.step.Action) && !e.step.Submit && !e.step.Append || e.step.Action == "select" && e.node().Tag == "select"
	}
	for i, e := range events {
		replaced := false
		for _, later := range events[i+1:] {
			if !sets(e) || e.matters() || e.arrived() || !sets(later) && later.step.Action != "fill" || later.step.Append {
				break
			}
			if replaced = later.node().Key() == e.node().Key(); replaced {
				later.aims[0].held = e.aims[0].held
			}
			if replaced || !sets(later) {
				break
			}
		}
		if !replaced {
			kept = append(kept, e)
		}
	}
	return kept
}

// state is all that a page shows and holds, wherever it is scrolled to. The links named visited, which a trail of
// breadcrumbs gains and reorders, don't count.
func state(page *snapshot.Page, visited ...string) string {
	lines := []string{page.URL}
	for _, line := range page.Lines {
		checked, _ := line.Node.Checked()
		if line.Role != "link" || !slices.Contains(visited, line.Name) {
			lines = append(lines, fmt.Sprint(line.Name, line.Value(), checked || line.Ref != "" && line.Node.Chosen()))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// onlyMoves reports whether an event did no more than fetch a page. An address with a query may do more, as /cart?add=7 does.
func onlyMoves(e *event) bool {
	switch {
	case e.matters() || e.page() == nil:
		return false
	case e.Status >= 400 || e.step.Action == "back" || e.step.Action == "reload":
		return true
	case e.step.Action == "open":
		return strings.TrimSuffix(e.page().URL, "/") == strings.TrimSuffix(e.step.Subject, "/") && !strings.Contains(e.step.Subject, "?")
	}
	return isLink(e) && e.page().URL == locator.Destination(e.node()) && !strings.Contains(e.page().URL, "?")
}

// browses is onlyMoves, or a search or the like, for a detour that is known to have left the page as it was.
func browses(e *event) bool {
	if e.matters() || e.Asks || e.step.Action == "dialog" {
		return false
	}
	// A button that changes its page may have changed what the browser stores, as with a basket.
	n := e.node()
	return e.arrived() || n == nil || !strings.HasSuffix(e.step.Action, "click") || n.Has("aria-expanded") || n.Has("aria-haspopup") || n.Tag == "summary" || n.Role() == "tab"
}

// dropDetours takes out what led nowhere: a way back to a page as it was, and pages that were left by typing an address.
func dropDetours(events []*event) (kept []*event) {
	for i, e := range events {
		if from := loopStart(kept, e); from >= 0 && !goesBack(events[i+1:]) {
			kept = kept[:from+1]
			kept[from].reads, kept[from].asserts = append(kept[from].reads, e.reads...), append(kept[from].asserts, e.asserts...)
			continue
		}
		for e.step.Action == "open" && len(kept) > 1 && onlyMoves(kept[len(kept)-1]) && !goesBack(events[i+1:]) {
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, e)
	}
	return kept
}

// goesBack reports whether later events go further back than they went forward, and so need the history as it is.
func goesBack(events []*event) bool {
	depth := 0
	for _, e := range events {
		if e.step.Action == "back" {
			depth--
		} else if e.arrived() {
			depth++
		}
		if depth < 0 {
			return true
		}
	}
	return false
}

func loopStart(kept []*event, e *event) int {
	bare := *e
	bare.reads, bare.asserts = nil, nil
	if e.page() == nil || !browses(&bare) || !e.arrived() && e.step.Action != "click" {
		return -1
	}
	var visited []string
	for i, earlier := range slices.Backward(kept) {
		if page := earlier.page(); page != nil && page.URL == e.page().URL && state(page, visited...) == state(e.page(), visited...) && (i < len(kept)-1 || e.arrived()) && !sorts(kept[i+1:], e) {
			return i
		}
		if !browses(earlier) {
			break
		}
		visited = append(visited, earlier.targetName())
	}
	return -1
}

// sorts reports whether a way has an action that changes only the order of a page's lines.
func sorts(way []*event, last *event) bool {
	return slices.ContainsFunc(way, reorders) || reorders(last)
}

func isColumnHeader(n *snapshot.Node) bool { return n.Role() == "columnheader" }

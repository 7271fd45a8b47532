package browser

import (
	"slices"

	"github.com/errand/errand/internal/browser/snapshot"
)

// describe writes the body of an action's result: the new page, or how this one differs.
func (a *action) describe(page *snapshot.Page) {
	t, r := a.tab, a.result
	shown := t.shown
	t.shown = page
	t.refs.Shown(page)
	if a.mode == reads && r.Body != "" {
		return
	}
	if a.showPage || a.before == nil || !page.SameDocument(shown) || a.wentElsewhere(page) {
		view := snapshot.View{Budget: a.passingBudget()}
		if a.sent && shown != nil && page.URL != shown.URL {
			view.Since = shown
		}
		a.showPage, r.Body = true, page.Render(view)
		if page.SameDocument(a.before) {
			a.changes = snapshot.Diff(a.before, page)
		}
		a.effective = a.effective || len(a.changes) > 0
		if a.before != nil {
			a.noteBrief(page)
		}
	} else if r.Body = a.differences(shown, page); a.scrolledOn(page) {
		r.Body = page.Render(snapshot.View{Budget: a.passingBudget()})
	}
}

// passingBudget is for a snapshot that nobody asked for. Most pages are only passed through, and their first screen serves.
func (a *action) passingBudget() int {
	return min(a.options.Budget, max(a.options.Budget, DefaultBudget)/2)
}

// scrolledOn reports whether scrolling has led to lines that a snapshot of the whole page had no room for.
func (a *action) scrolledOn(page *snapshot.Page) bool {
	return a.scrolling && (a.effective || a.totalEffects().Scrolls > 0) && !page.Fits(a.passingBudget())
}

func (a *action) differences(shown, page *snapshot.Page) string {
	var late, own []snapshot.Change
	if shown != a.before {
		late = snapshot.Diff(shown, a.before)
	}
	if a.sent {
		own = snapshot.Diff(a.before, page)
		if ticking := a.ticking(own, late); ticking {
			own, late = nil, append(late, own...)
		}
		own = a.withClassChange(own, page)
		a.effective = a.noteBrief(page) || a.effective || slices.ContainsFunc(own, func(c snapshot.Change) bool { return c.Kind != snapshot.Renewed })
		a.changes, a.result.onlyRead = own, !a.effective
	}
	if len(late) > 0 {
		// Taken from the end, so that no line is shown in a state that it has already left.
		mine := map[snapshot.Key]bool{}
		for _, change := range own {
			mine[change.Key()] = true
		}
		late = slices.DeleteFunc(snapshot.Diff(shown, page), func(c snapshot.Change) bool { return mine[c.Key()] })
	}
	switch {
	case len(late) == 0 && snapshot.ReplacesMost(own, page): // another view of an app, which is passed through as a page is
		return snapshot.RenderChanges(own, a.passingBudget())
	case len(late) == 0:
		return snapshot.RenderChanges(own, a.options.Budget)
	case len(own) == 0:
		return "[meanwhile, not by this action]\n" + snapshot.RenderChanges(late, a.options.Budget)
	}
	return "[meanwhile, not by this action]\n" + snapshot.RenderChanges(late, a.options.Budget/3) +
		"\n[by this action]\n" + snapshot.RenderChanges(own, a.options.Budget*2/3)
}

// ticking reports whether changes are only those of a clock or a ticker, which would make every action look effective.
func (a *action) ticking(own, late []snapshot.Change) bool {
	onlyText := !slices.ContainsFunc(own, func(c snapshot.Change) bool { return !c.IsText() })
	if effects := a.totalEffects(); len(own) > 0 && onlyText && effects.Own+effects.Foreign == 0 {
		_, _ = a.statusIf(true) // the text changed after the page was last asked; if it can't say by whom, it counts
	}
	effects := a.totalEffects()
	if len(own) == 0 || effects.Own > 0 && (effects.Written > 0 || !onlyText) || effects.Foreign == 0 || a.effective || a.waiting {
		return false
	}
	repeated := func(others []snapshot.Change) bool {
		keys := map[snapshot.Key]bool{}
		for _, other := range others {
			keys[other.Key()] = true
		}
		return !slices.ContainsFunc(own, func(c snapshot.Change) bool { return !keys[c.Key()] })
	}
	if repeated(late) {
		return true
	}
	// The page's own timer wrote this. If it writes the same lines again, the action had no part in it.
	if !onlyText {
		return false
	}
	page := a.tab.page
	for range tickTime/(pollGap*5) + 1 {
		if a.tab.pause(a.ctx, nil, pollGap*5) != nil {
			break
		}
		later, err := a.tab.look(a.ctx, true)
		if err != nil || repeated(snapshot.Diff(page, later)) {
			return err == nil
		}
	}
	return false
}

// withClassChange adds the target's line if only its classes changed, which is how many pages show a choice.
// If nothing else changed, the classes of what is in and around the target count too.
func (a *action) withClassChange(changes []snapshot.Change, page *snapshot.Page) []snapshot.Change {
	if a.target == nil || a.typing {
		return changes
	}
	now := page.Successor(a.target)
	if now == nil || now.Line == nil {
		return changes
	}
	if slices.ContainsFunc(changes, func(c snapshot.Change) bool { return c.Line == now.Line && c.Kind != snapshot.Renewed }) {
		return changes
	}
	extra := snapshot.ClassChange(a.target, now)
	if extra == "" && len(changes) == 0 {
		extra = snapshot.ClassChangeAround(a.target, now)
	}
	if extra == "" {
		return changes
	}
	a.prose += "\n" + now.Line.Name + extra
	return append(changes, snapshot.Change{Kind: snapshot.Altered, Line: now.Line, Extra: extra})
}

// noteBrief tells of text that came and went while the action was awaited, such as a toast, and reports whether there was any.
func (a *action) noteBrief(page *snapshot.Page) bool {
	const maxTexts = 3
	var texts []string
	for _, glance := range a.glances {
		if !glance.SameDocument(a.before) {
			continue
		}
		for _, text := range snapshot.Fleeting(a.before, glance, page) {
			if !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	// The last are the outcome; the first are more often "Saving".
	texts = texts[max(0, len(texts)-maxTexts):]
	for _, text := range texts {
		a.result.Facts.Lines.Brief = append(a.result.Facts.Lines.Brief, a.fact(text, shortFact))
		a.prose += "\n" + text
	}
	return len(texts) > 0
}

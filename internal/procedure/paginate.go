package procedure

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/procedure/locator"
)

// maxPages is the most that one paginate goes through. A page that is read again after writes counts each time.
const maxPages = 1000

// pageVisit is the page that a paginate is at.
type pageVisit struct {
	number  int
	address string
	// item is that of the each around the paginate, or nil.
	item *item
	// before has the lists as the page before showed them, and lists as this one does, by their names.
	before, lists map[string]list
	loops         map[string]*seenItems // by path

	// A write may take its item off the list, so that others move up from the next page. The page is then read again.
	revisit bool
	// What the latest visit found: an item wrote; new items had moved up; items had left and none had come; a collect step was passed over.
	wrote, movedUp, shrank, leftOut bool
}

// seenItems are those that one loop has met on a page.
type seenItems struct {
	keys    map[string]bool // their groups and locators
	written []*item
}

func (v *pageVisit) loop(path string) *seenItems {
	if v.loops[path] == nil {
		v.loops[path] = &seenItems{keys: map[string]bool{}}
	}
	return v.loops[path]
}

func (s *seenItems) has(it *item) bool { return s.keys[it.Key] || s.keys[it.Locator] }

// take notes the items of a visit, and gives the written ones that have left the list since the last.
func (s *seenItems) take(items []*item) (left []*item) {
	now := &seenItems{keys: map[string]bool{}}
	for _, it := range items {
		for _, key := range []string{it.Key, it.Locator} {
			s.keys[key], now.keys[key] = key != "", key != ""
		}
	}
	left, s.written = slices.DeleteFunc(s.written, now.has), nil
	return left
}

func (r *replay) revisiting() bool { return r.page != nil && r.page.revisit }

func (r *replay) pageNumber() int {
	if r.page == nil {
		return 0
	}
	return r.page.number
}

func (r *replay) wroteOnPage(path string, it *item) {
	if r.page != nil && r.item == r.page.item {
		seen := r.page.loop(path)
		r.page.wrote, seen.written = true, append(seen.written, it)
	}
}

// newRows leaves out of a list what the page before had already, where each page adds to the last.
func (r *replay) newRows(name string, l list) list {
	if r.page == nil || r.item != r.page.item {
		return l
	}
	r.page.lists[name] = l
	return l.after(r.page.before[name])
}

// pageState is what paginate needs to know of a page.
type pageState struct {
	address string
	// content tells it from the list's other pages.
	content string
	hasNext bool
}

// paginate takes its steps on a page, clicks the control that leads on, and does so again until there is none.
func (r *replay) paginate(step *Step) error {
	next, err := r.values.target(step.Subject, step.Also)
	if err != nil {
		return err
	}
	visit, numbers := &pageVisit{}, map[string]int{} // of the pages, by their content
	for visits := 0; ; {
		state, err := r.arrive(*step, next, numbers)
		if err != nil {
			return err
		}
		// A list that grows in place may have numbered links too, which stay as they were.
		if !state.hasNext && state.address != visit.address {
			r.checkLastPage(next)
		}
		visit = &pageVisit{number: visit.number + 1, address: state.address, item: r.item, before: visit.lists, lists: map[string]list{}, loops: map[string]*seenItems{}}
		numbers[state.content] = visit.number
		r.tell(*step, fmt.Sprint("page ", visit.number))
		isLast := !state.hasNext || visit.number == step.Max
		for again := true; again; {
			if visits++; visits > maxPages {
				return fmt.Errorf("the list goes on after %d pages, which is the limit; narrow it, or take only its first pages with max", maxPages)
			}
			wroteOutside := r.visitPage(step, visit, state)
			if r.over() || isLast {
				return nil
			}
			if state, err = r.leave(*step, next, visit, state); err != nil {
				return err
			}
			// Steps that write outside an each would be repeated.
			again, visit.revisit = visit.wrote && !wroteOutside, true
		}
		if !state.hasNext {
			return nil
		}
		if numbers[state.content] = visit.number; !r.turnPage(*step) {
			return nil
		}
	}
}

// visitPage takes the steps once, and reports whether one of them wrote that is not in an each.
func (r *replay) visitPage(step *Step, visit *pageVisit, state pageState) (wroteOutside bool) {
	visit.wrote, visit.movedUp, visit.shrank, visit.leftOut = false, false, false, false
	own := &unit{outer: r.unit, isPage: true}
	r.runBlock(&step.Steps, func(f *frame) {
		f.ownNames()
		f.inLoop, f.page, f.unit = true, visit, own
		if step.As != "" {
			f.values[step.As] = state.address
			for _, name := range namesIn(step.Steps) {
				if field, isField := strings.CutPrefix(name, step.As+"."); isField {
					f.values[name] = []string{state.address, strconv.Itoa(visit.number)}[max(columnOf(pageFields, field), 0)]
				}
			}
		}
	})
	if visit.movedUp && visit.leftOut {
		r.markIncomplete("rows moved up from later pages as others were written, and were not collected; put collect inside the each")
	}
	return own.wrote
}

// arrive waits for a page that has not been seen before.
func (r *replay) arrive(step Step, next locator.Target, numbers map[string]int) (state pageState, err error) {
	state, err = r.lookAtPage(step, next, func(state pageState) bool { return numbers[state.content] == 0 })
	if number := numbers[state.content]; err == nil && number > 0 {
		err = fmt.Errorf("%s led to page %d again, so the end of the list is not certain", next, number)
	}
	return state, err
}

// leave makes sure that a page's steps have ended on that page. Elsewhere, a missing control would pass for the end of the list.
func (r *replay) leave(step Step, next locator.Target, visit *pageVisit, was pageState) (pageState, error) {
	samePlace := func(now pageState) bool {
		return strings.TrimRight(now.address, "/#?") == strings.TrimRight(was.address, "/#?")
	}
	now, err := r.lookAtPage(step, next, samePlace)
	const advice = `end them with back, or give paginate as: page and end them with open: "{{page.url}}"`
	switch {
	case err != nil:
		return now, err
	case !samePlace(now):
		return now, fmt.Errorf("the steps for page %d began at %.200s and ended at %.200s; %s", visit.number, was.address, now.address, advice)
	case !now.hasNext && was.hasNext && !visit.wrote:
		return now, fmt.Errorf("%s was there before the steps for page %d, and is not after them; %s", next, visit.number, advice)
	case visit.shrank && now.hasNext:
		r.markIncomplete(fmt.Sprintf("items left page %d as they were written and no others took their place, so the next page may begin too late; "+
			"replay again for the rest, or end the page's steps with reload", visit.number))
	}
	return now, nil
}

// lookAtPage waits for a page to be as wanted and to show its control, and gives it as it is once the step's patience is over.
func (r *replay) lookAtPage(step Step, next locator.Target, wanted func(pageState) bool) (state pageState, err error) {
	began := time.Now()
	err = r.study(func(look browser.Look, _ func(*snapshot.Node) (string, error)) error {
		page := pageOf(look)
		n, _, miss := page.Find(next)
		if miss != nil && miss.Unsure {
			return fmt.Errorf("%w, or nth=-1 for the last", miss)
		}
		state = pageState{address: page.Address(), content: contentOf(page), hasNext: miss == nil && !looksDisabled(n)}
		waited, patience := time.Since(began), r.patience(step)
		if !wanted(state) && waited < patience || !state.hasNext && waited < max(step.Timeout, min(grace, patience)) {
			return browser.ErrNotYet
		}
		return nil
	})
	return state, err
}

// contentOf leaves the address out, since a site may show its last page for any higher number.
func contentOf(page *locator.Page) string {
	return digest(page.Prose(func(*snapshot.Line) bool { return true }))
}

// looksDisabled also takes the class with which many sites grey a link out.
func looksDisabled(n *snapshot.Node) bool {
	hasClass := func(n *snapshot.Node) bool {
		return n != nil && slices.ContainsFunc(strings.Fields(n.Attr("class")), isDisabledClass)
	}
	return n.Disabled() || hasClass(n) || hasClass(n.Parent)
}

func isDisabledClass(class string) bool { return strings.HasSuffix(class, "disabled") }

// checkLastPage keeps a target that fits nothing from passing for the end of a list whose markup says that it goes on.
func (r *replay) checkLastPage(next locator.Target) {
	if r.last.Result == nil || r.last.Result.Page == nil || r.last.Result.Page.URL != r.url {
		return
	}
	if gap, found := r.last.Result.Facts.Gap(evidence.MorePages); found {
		r.markIncomplete(fmt.Sprintf("the list seems to go on with %s, but no usable %s is there", gap.Detail, next))
	}
}

// turnPage clicks the control, and reports whether that went well.
func (r *replay) turnPage(step Step) bool {
	click := []Step{{Action: "click", Subject: step.Subject, Also: step.Also, Timeout: step.Timeout, Line: step.Line}}
	// It has no place in the file, so it is numbered as the paginate, and is never repaired.
	r.runBlock(&click, func(f *frame) { f.called = true })
	return !r.over()
}

// markIncomplete makes a replay that reaches its end partial.
func (r *replay) markIncomplete(reason string) {
	if r.incomplete == "" {
		r.incomplete = r.mask(reason)
	}
}

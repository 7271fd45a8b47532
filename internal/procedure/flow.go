package procedure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/secret"
)

// frame is where a replay stands, and what it knows there. A block of steps runs in a changed copy of its parent's.
type frame struct {
	// procedure is the one that the steps belong to, and called says that it is not the one being replayed.
	procedure *Procedure
	called    bool
	steps     []Step
	at        int // the index of the running step
	// before is the number of steps that stand before the block in the file. In a called procedure, it is the call's number.
	before int

	values values
	// lists has the rows of those values that are tables, lists or items.
	lists map[string]list
	// inLoop is set inside each and paginate.
	inLoop bool
	// path tells a run of a loop from the others of this replay, by the calls and the items that lead to it.
	path string
	// item and page are those of the innermost each and paginate, or nil.
	item *item
	page *pageVisit
	unit *unit
}

// number is that of the running step. Steps count in the order of the file, and those of a called procedure as its call.
func (f *frame) number() int {
	if f.called {
		return f.before
	}
	return f.before + countSteps(f.steps[:max(f.at, 0)]) + 1
}

// over reports whether no further step is to be taken.
func (r *replay) over() bool { return r.result.Stop != nil || r.blocked }

// runBlock takes steps inside the running one, in the frame that adjust makes of the present one. Their repairs are kept in them.
func (r *replay) runBlock(steps *[]Step, adjust func(*frame)) {
	outer := r.frame
	defer func() { r.frame = outer }()
	r.before = r.number()
	adjust(&r.frame)
	for r.steps, r.at = *steps, 0; r.at < len(r.steps) && !r.over(); r.at++ {
		r.runStep(r.steps[r.at])
	}
	*steps = r.steps
}

// ownNames lets a block read values that are forgotten at its end.
func (f *frame) ownNames() { f.values, f.lists = maps.Clone(f.values), maps.Clone(f.lists) }

// runControlStep takes a step that has steps inside it. It tells of itself before those do.
func (r *replay) runControlStep() {
	// A pointer, since the repairs of inner steps must reach the block that is saved.
	step := &r.steps[r.at]
	var err error
	switch step.Action {
	case "if":
		err = r.branch(step)
	case "call":
		err = r.call(step)
	case "each":
		err = r.each(step)
	case "paginate":
		err = r.paginate(step)
	}
	if err != nil && r.result.Stop == nil {
		r.stop(*step, err)
		r.tellFailure(*step)
	}
	// What follows a loop may count on all its items, as a checkout does on a full basket.
	r.blocked = r.blocked || !r.inLoop && r.Items.hasDoubts()
}

func (r *replay) branch(step *Step) error {
	holds, err := r.test(*step)
	if err != nil {
		return err
	}
	if holds {
		r.tell(*step, "yes")
		r.runBlock(&step.Steps, func(*frame) {})
		return nil
	}
	r.tell(*step, "no")
	r.runBlock(&step.Else, func(f *frame) {
		if !f.called {
			f.before += countSteps(step.Steps)
		}
	})
	return nil
}

// test reports whether a condition holds. A page gets as long to meet it as the target of an optional step gets to appear.
// A condition that can't be tested is an error, and never a no.
func (r *replay) test(step Step) (holds bool, err error) {
	e := step.Expect
	for _, text := range step.Texts() {
		if _, err := r.values.expand(*text, nil); err != nil {
			return false, err
		}
	}
	if r.checkValue(e) != nil {
		return false, nil
	}
	if !e.isAboutPage() {
		return true, nil
	}
	if e.Element != "" {
		if _, err := r.values.target(e.Element, nil); err != nil {
			return false, err
		}
	}
	began, patience := time.Now(), cmp.Or(step.Timeout, min(grace, r.patience(step)))
	err = r.study(func(look browser.Look, _ func(*snapshot.Node) (string, error)) error {
		r.url = look.Page.Address()
		holds = r.holds(e, look, r.shown()) == nil
		if !holds && time.Since(began) < patience {
			return browser.ErrNotYet
		}
		return nil
	})
	return holds, err
}

// call runs another procedure in the same tabs, with values of its own.
func (r *replay) call(step *Step) error {
	callee := step.Callee
	bound, lists := values{}, map[string]list{}
	passed := arguments(r.procedure, step, callee)
	for _, v := range callee.Variables {
		template, isPassed := passed[v.Name]
		if !isPassed {
			bound[v.Name] = v.Default
			continue
		}
		var err error
		if bound[v.Name], err = r.values.expand(template, nil); err != nil {
			return err
		}
		if name, isName := soleName(template); isName && !r.isItem(name) {
			if l, isList := r.lists[name]; isList && l.heads == nil {
				lists[v.Name] = l // as text, an item with a comma would become two
			}
		}
	}
	r.tell(*step, "")
	steps, path := cloneSteps(callee.Steps), r.pathTo(step)
	r.runBlock(&steps, func(f *frame) {
		f.procedure, f.called, f.values, f.lists, f.path = callee, true, bound, lists, path
	})
	if r.over() {
		return nil
	}
	r.unanswered = cmp.Or(r.unanswered, callee.Unanswered)
	if step.As == "" {
		return nil
	}
	answer, err := bound.expand(callee.Answer, nil)
	if err != nil {
		return fmt.Errorf("its answer can't be put together: %w", err)
	}
	r.values[step.As] = answer
	for _, read := range lastingReads(callee.Steps) {
		name := step.As + "." + read.Subject
		r.values[name] = bound[read.Subject]
		if l, isList := lists[read.Subject]; isList {
			r.lists[name] = l
		}
		if secret.Mentioned(r.values[name]) {
			return errNamesSecret
		}
	}
	return nil
}

func (r *replay) isItem(name string) bool { return r.item != nil && r.item.loop.itemName() == name }

// pathTo names a loop or a call by its place among the procedure's others of its kind, which no repair and few edits change.
func (r *replay) pathTo(step *Step) string {
	kindOf := func(s *Step) string {
		if keepsProgress([]Step{*s}) {
			return s.Action
		}
		return "plain-" + s.Action
	}
	kind, place := kindOf(step), 0
	for other := range nested(r.procedure.Steps) {
		if other.Action == step.Action && kindOf(other) == kind {
			place++
		}
		if other.Line == step.Line && other.Column == step.Column {
			break
		}
	}
	return fmt.Sprint(r.path, "/", kind, place)
}

// checkLinked refuses a procedure whose calls have not been followed.
func checkLinked(p *Procedure) error {
	if anyStep(p.AllSteps(), func(step *Step) bool { return step.Action == "call" && step.Callee == nil }) {
		return p.Link(nil)
	}
	return nil
}

// signsInNext reports whether a step, or what it leads to, can deal with a login page.
func signsInNext(next Step) bool {
	signsIn := func(step *Step) bool { return step.SignIn || step.Action == "fill" }
	if next.Action == "if" || next.Action == "call" {
		return anyStep(reachable([]Step{next}), signsIn)
	}
	return signsIn(&next)
}

// usedAnywhere reports whether a step of the running procedure takes a value, and might so type it.
func (r *replay) usedAnywhere(name string) bool {
	return slices.ContainsFunc(namesIn(r.procedure.Steps), func(used string) bool {
		owner, _, _ := strings.Cut(used, ".")
		return owner == name
	})
}

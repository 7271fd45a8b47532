package record

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/person"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// This file makes events of what a person did. marks.go has what the distiller does differently for those.

// byPerson is the part of an event that only a person's has.
type byPerson struct {
	// needed keeps an event that seems to have done nothing.
	needed bool
	// loose says that the page need not change: what was seen to may have been the late effect of something else.
	loose bool
	// variables are those that the person has marked. The first event has them.
	variables []Variable
}

// Variable is a value that a person has given a name.
type Variable struct{ Name, Value string }

// Problems lists the actions that no step can repeat.
func Problems(actions []browser.PersonAction) (problems []string) {
	for _, a := range actions {
		// Such a drag moves a map or selects text, unless it changes what the page says.
		if a.Kind == person.Drag && !hadEffect(a) {
			continue
		}
		if a.Problem != "" && !slices.Contains(problems, a.Problem) {
			problems = append(problems, a.Problem)
		}
	}
	return problems
}

func hadEffect(a browser.PersonAction) bool {
	return a.Aftermath.Result.Outcome != browser.Unchanged || len(a.Aftermath.Writes) > 0
}

// Refuse keeps the run from being saved, since a person did something in it that could not be recorded.
func (r *Recorder) Refuse(problem string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.obstacle = errors.New("a part of it was done by hand, and " + problem)
}

// AddPerson adds what a person did, as a browser.Recording gives it, after whatever the tools have done.
// Actions that have a problem are left out.
func (r *Recorder) AddPerson(actions []browser.PersonAction, variables ...Variable) {
	r.mu.Lock()
	defer r.mu.Unlock()
	start := actions[0]
	if address := cmp.Or(r.StartURL, start.Before.Address()); !r.started && address != "about:blank" {
		start.Aftermath.Result = &browser.Result{Outcome: browser.Navigated, Page: start.Aftermath.Result.Page}
		r.add(procedure.Step{Action: "open", Subject: address}, nil, start.Aftermath)
		r.events[0].person = &byPerson{variables: variables}
	}
	if len(r.events) == 0 && len(actions) == 1 {
		return
	}
	r.started = true
	r.look(start.Aftermath)
	actions = slices.Clone(actions[1:])
	finishPasswords(actions)
	for i, a := range actions {
		if a.Node != nil && a.Node.IsSecret() && a.Value != "" {
			r.passwords = append(r.passwords, a.Value)
		}
		if isLeftOut(a, actions[i+1:]) || r.join(a) {
			r.look(a.Aftermath)
			if i+1 < len(actions) && sameTarget(a, actions[i+1]) { // the typing that follows has to wait in its place
				actions[i+1].Waited = max(actions[i+1].Waited, a.Waited)
			}
			continue
		}
		step, aims := personStep(a)
		r.add(step, aims, a.Aftermath)
		r.events[len(r.events)-1].person = traitsOf(a)
	}
}

func sameTarget(a, b browser.PersonAction) bool {
	return a.Node != nil && b.Node != nil && a.Node.Key() == b.Node.Key()
}

// finishPasswords gives the whole of a password to each stretch of its typing, as before and after it was switched to show.
func finishPasswords(actions []browser.PersonAction) {
	whole := map[string]string{}
	for i, a := range slices.Backward(actions) {
		if len(a.Aftermath.Writes) > 0 || a.Aftermath.Result.Outcome == browser.Navigated {
			clear(whole)
		}
		if a.Kind == person.Fill && a.Node != nil && a.Node.IsSecret() {
			field := locator.NameOf(a.Node) + " " + a.Node.Attr("name") + " " + a.Node.Attr("id")
			if later, retyped := whole[field]; retyped && strings.HasPrefix(later, a.Value) {
				actions[i].Value = later
			}
			whole[field] = actions[i].Value
		}
	}
}

// isLeftOut reports whether an action is left out: it has a problem, or served nothing.
func isLeftOut(a browser.PersonAction, later []browser.PersonAction) bool {
	switch a.Kind {
	case person.Press:
		// A key that only moves the focus is needed for a key that follows.
		leadsToKey := len(later) > 0 && later[0].Kind == person.Press && !isLeftOut(later[0], later[1:])
		return !hadEffect(a) && !leadsToKey
	case person.Click, person.DoubleClick, person.RightClick:
		return a.Problem != "" || a.Node == nil || a.Chooser && len(a.Aftermath.Writes) == 0 || a.Background && !hadEffect(a) || onlyPrepares(a, later)
	case person.Fill:
		return a.Problem != "" || a.Unread || a.Held != "" && a.Value == a.Held && !hadEffect(a)
	}
	return a.Problem != ""
}

// onlyPrepares recognises a click that gave a field the focus for typing, or selected a text for marking.
// A page may answer the first with a hint and the second by ticking a row, and a replay needs neither.
func onlyPrepares(a browser.PersonAction, later []browser.PersonAction) bool {
	if len(later) == 0 || a.After == nil || len(a.Aftermath.Writes) > 0 || a.Aftermath.Result.Outcome == browser.Navigated {
		return false
	}
	changes, next := snapshot.Diff(a.Before, a.After), later[0]
	onSame := sameTarget(a, next)
	if next.Kind == person.Fill && onSame {
		closedMenu := slices.ContainsFunc(changes, func(change snapshot.Change) bool {
			return change.Kind == snapshot.Removed && change.Line.Ref != "" && change.Line.Node.Floats()
		})
		return !closedMenu && !a.Node.Has("readonly")
	}
	if next.Kind == person.Click && onSame && len(later) > 1 { // the third click, which selects the whole line
		next = later[1]
	}
	isMark := next.Kind == person.Read || next.Kind == person.Assert
	onText := a.Node.Line == nil || a.Node.Line.Ref == ""
	added := slices.ContainsFunc(changes, func(change snapshot.Change) bool { return change.Kind == snapshot.Added && change.Line.Ref != "" })
	return isMark && onText && !added && strings.Contains(a.Node.Text(), next.Value)
}

// join makes an action part of the event before it, where a model would have done both in one call.
func (r *Recorder) join(a browser.PersonAction) bool {
	if len(r.events) == 0 || r.events[len(r.events)-1].person == nil {
		return false
	}
	last := r.events[len(r.events)-1]
	if len(last.Writes) > 0 || last.Asks || last.step.Submit {
		return false
	}
	if a.Kind == person.Press && a.Subject == "Enter" && last.step.Action == "fill" && last.node().Tag == "input" {
		last.step.Submit, last.Aftermath = true, a.Aftermath
		if last.person.loose = true; a.After == nil {
			last.pages = nil // a dialog came
		}
		return true
	}
	chooses := a.Kind == person.Click && a.Node.Role() == "option" && a.Aftermath.Result.Outcome != browser.Navigated
	return chooses && r.joinChoice(a)
}

// joinChoice makes one select step of opening a menu, narrowing it by typing, and clicking an option.
func (r *Recorder) joinChoice(a browser.PersonAction) bool {
	first := len(r.events)
	for first > 1 && menuOf(r.events[first-1]) != nil && menuOf(r.events[first-1]).Key() == menuOf(r.events[len(r.events)-1]).Key() {
		if first--; r.events[first].step.Action == "select" {
			if first < len(r.events)-1 {
				first++ // the menu was opened again
			}
			break
		}
	}
	if first == len(r.events) {
		return false
	}
	e := r.events[first]
	r.events = r.events[:first+1]
	e.aims = []aim{{page: e.aims[0].page, node: menuOf(e)}}
	e.step = procedure.Step{Action: "select", Timeout: e.step.Timeout, Values: append(e.step.Values, locator.NameOf(a.Node))}
	e.Aftermath, e.person = a.Aftermath, &byPerson{}
	return true
}

// menuOf is the menu of options that a person's event has opened or typed into, or nil.
func menuOf(e *event) *snapshot.Node {
	isMenu := func(n *snapshot.Node) bool {
		return n.Line != nil && n.Tag != "select" && (n.Role() == "combobox" || n.Attr("aria-haspopup") == "listbox")
	}
	if e.person == nil || e.node() == nil || len(e.Writes) > 0 || e.step.Submit || !slices.Contains([]string{"click", "fill", "select"}, e.step.Action) {
		return nil
	}
	n := e.node()
	if isMenu(n) && n.Tag != "button" {
		return n
	}
	if e.step.Action != "click" || n.Line != nil && n.Line.Ref != "" && !isMenu(n) && n.Line.Role != "clickable" {
		return nil
	}
	// The click was on the menu's face or its arrow, and the control itself may be beside that.
	const maxLevels, maxHeight = 3, 80
	for level, face := 0, n; level < maxLevels && face != nil && face.Box.H <= maxHeight; level, face = level+1, face.Parent {
		for inner := range face.Descendants() {
			if isMenu(inner) && inner.Role() == "combobox" {
				return inner
			}
		}
	}
	return n.Closest(isMenu)
}

// personStep gives an action's step, with its values still as they were.
func personStep(a browser.PersonAction) (step procedure.Step, aims []aim) {
	step = procedure.Step{Action: string(a.Kind), Subject: a.Subject, Value: a.Value, Values: a.Values}
	// What the person had to wait for, a replay may have to wait for longer.
	const noticeable, shortest, longest = time.Second, 30 * time.Second, 5 * time.Minute
	if a.Waited > noticeable && a.Kind != person.Hover && a.Kind != person.Scroll {
		step.Timeout = min(max(shortest, (2*a.Waited).Round(10*time.Second)), longest)
	}
	for _, n := range []*snapshot.Node{a.To, a.Node} {
		if n != nil {
			aims = append(aims, aim{a.Before, n, a.Held})
		}
	}
	switch a.Kind {
	case person.Click:
		step.Action = personClick(a, aims)
	case person.Hover:
		step.Optional = true
	case person.Assert:
		step.Value, step.Expect.Text = "", []string{a.Value}
	case person.Fill:
		// Typing a formatted text anew would lose its formatting.
		if added, grew := strings.CutPrefix(a.Value, a.Held); grew && a.Rich && a.Held != "" {
			step.Value, step.Append = added, true
		}
	}
	return step, aims
}

// personClick is clickAction. What a click does to the browser's own boxes is known without a look after it, which may have come too soon.
func personClick(a browser.PersonAction, aims []aim) string {
	if _, isToggle := a.Node.Checked(); isToggle && a.Ticks != nil {
		return checkAction(*a.Ticks)
	}
	return clickAction(arguments{}, aims, a.Aftermath)
}

func traitsOf(a browser.PersonAction) *byPerson {
	switch a.Kind {
	case person.Read, person.Assert, person.Hover, person.Scroll:
		return &byPerson{needed: true}
	case person.Click:
		// A control may keep its state where no snapshot shows it. A field only takes the focus.
		onControl := a.Node.Line != nil && a.Node.Line.Ref != "" && !a.Node.Line.IsField()
		return &byPerson{needed: onControl && !hadEffect(a), loose: !onControl}
	}
	return &byPerson{loose: a.Kind == person.Press || a.Kind == person.Drag}
}

package person

import (
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/snapshot"
)

const (
	// maxLooks is how many recent looks are kept, besides those that actions have.
	maxLooks = 12
	// doubleClickTime is the longest that systems allow between the two clicks.
	doubleClickTime = time.Second
)

// Timeline collects the actions of one recording. The zero value is ready for its first look.
type Timeline struct {
	actions []*Action
	looks   []*Look
	// backends are the browser's ids of each document's elements, by their numbers.
	backends map[string][]int32
	// numbered says when each of them first showed.
	numbered map[string][]time.Time
	// acted is the serial number of the latest look before the latest action.
	acted     int
	scrolling scrolling
}

// Len is the number of actions so far.
func (t *Timeline) Len() int { return len(t.actions) }

// See adds a look.
func (t *Timeline) See(look *Look) {
	if t.backends == nil {
		t.backends, t.numbered = map[string][]int32{}, map[string][]time.Time{}
		t.actions = []*Action{{Kind: Start, Tab: look.Tab, Before: look.Page, Began: look.Ended, Ended: look.Ended}}
	}
	for document, frame := range look.Frames {
		if known := t.backends[document]; frame.First <= len(known) {
			t.backends[document] = append(known[:frame.First], frame.Backends...)
			for len(t.numbered[document]) < len(t.backends[document]) {
				t.numbered[document] = append(t.numbered[document], look.Ended)
			}
		}
	}
	t.scrolling.see(t.latest(look.Tab), look)
	t.looks = append(t.looks[max(0, len(t.looks)-maxLooks):], look)
}

// latest is the newest look at a tab, or nil.
func (t *Timeline) latest(tab string) *Look {
	return t.latestWhere(tab, func(*Look) bool { return true })
}

func (t *Timeline) latestWhere(tab string, fits func(*Look) bool) *Look {
	for _, look := range slices.Backward(t.looks) {
		if look.Tab == tab && fits(look) {
			return look
		}
	}
	return nil
}

// Actions gives copies of the actions so far. The last one's After is the page as it is now.
func (t *Timeline) Actions() []Action {
	actions := make([]Action, len(t.actions))
	for i, a := range t.actions {
		actions[i] = *a
		if look := t.latest(a.Tab); i == len(t.actions)-1 && look != nil && !a.Asks {
			actions[i].After, actions[i].Status = look.Page, look.Status
		}
	}
	return actions
}

// Add takes a signal. Those that come before the first look are dropped.
func (t *Timeline) Add(s Signal) {
	if len(t.actions) == 0 {
		return
	}
	if last := t.last(); s.Retract && slices.Contains([]Kind{Press, Click, Drag}, last.Kind) && !last.Asks {
		t.Retract()
	}
	switch last := t.last(); s.Kind {
	case "down":
		t.press(s)
	case "drag":
		t.drag(s)
	case "select":
		if last.Kind == Click {
			t.Retract()
		}
	case "double":
		t.doubleClick()
	case "key":
		t.append(s, &Action{Kind: Press, Subject: s.Value})
	case "edit":
		t.edit(s)
	case "files":
		t.upload(s)
	case "asks":
		last.Asks, last.Question, last.After = true, s.Value, nil
	case "chooser":
		last.Chooser = true
	case "problem":
		if last.Problem != s.Value {
			t.append(s, &Action{Problem: s.Value})
		}
	default:
		t.append(s, &Action{Kind: Kind(s.Kind), Subject: s.Subject, Value: s.Value})
	}
}

func (t *Timeline) last() *Action { return t.actions[len(t.actions)-1] }

// Retract takes back the latest action, and the way to it.
func (t *Timeline) Retract() {
	t.actions = t.actions[:len(t.actions)-1]
	for t.last().Kind == Hover {
		t.actions = t.actions[:len(t.actions)-1]
	}
}

// append adds an action, and with it ends the one before.
func (t *Timeline) append(s Signal, a *Action) {
	if look := t.lookBefore(s); a.Before == nil && look != nil {
		a.Before = look.Page
	}
	a.Tab, a.Began, a.Ended = s.Tab, s.At, s.At
	previous := t.last()
	if times := t.numbered[s.Document]; len(s.Path) > 0 && s.Path[0] < len(times) && previous.Kind != Hover && previous.Kind != Scroll {
		a.Waited = times[s.Path[0]].Sub(previous.Ended)
	} else if a.Kind == Assert {
		a.Waited = s.At.Sub(previous.Ended)
	}
	if previous.Tab != s.Tab {
		if look := t.latest(previous.Tab); look != nil && !previous.Asks {
			previous.After = look.Page
		}
		previous = &Action{Kind: Tab, Subject: s.Place, Tab: s.Tab, Before: previous.After, Began: s.At, Ended: s.At}
		t.actions = append(t.actions, previous)
	}
	if !previous.Asks {
		previous.After = a.Before
	}
	if look := t.latestWhere(s.Tab, func(look *Look) bool { return look.Page == a.Before }); look != nil {
		previous.Status = look.Status
	}
	t.actions = append(t.actions, a)
	t.acted, t.scrolling.wheeled = t.looks[len(t.looks)-1].Serial, time.Time{}
	// After a click that only missed, the scrolling before it is still needed.
	if missed := a.Kind == Click && (a.Node == nil || !isControl(a.Node)); !missed {
		t.scrolling = scrolling{}
	}
}

// lookBefore is the latest look that was over when a signal's input came, or nil.
func (t *Timeline) lookBefore(s Signal) *Look {
	return t.latestWhere(s.Tab, func(look *Look) bool {
		if s.Look > 0 {
			return look.Serial <= s.Look
		}
		return !look.Ended.After(s.At)
	})
}

// NeedsLook reports whether a look must be taken before a signal is added. The script holds a click back until then.
func (t *Timeline) NeedsLook(s Signal) bool { return s.Late && t.caughtUp(s) == nil }

// caughtUp is the first look that began after a signal's input, or nil.
func (t *Timeline) caughtUp(s Signal) *Look {
	if at := slices.IndexFunc(t.looks, func(look *Look) bool { return look.Frames[s.Document].Inputs >= s.Input }); at >= 0 {
		return t.looks[at]
	}
	return nil
}

// locate finds the look that shows a signal's target as it was at the input, and the elements of its path there.
func (t *Timeline) locate(s Signal) (*Look, []*snapshot.Node) {
	var earlier, later []*Look
	for _, look := range t.looks {
		if look.Serial <= s.Look {
			earlier = slices.Insert(earlier, 0, look)
		} else {
			later = append(later, look)
		}
	}
	candidates := slices.Concat(earlier, later)
	// If more input came before that look, it shows the effect too, and is only a last resort.
	if caughtUp := t.caughtUp(s); s.Late && caughtUp != nil && caughtUp.Frames[s.Document].Inputs == s.Input {
		candidates = slices.Insert(candidates, 0, caughtUp)
	}
	// The target may be a passing part of a control, such as an icon that is swapped under the pointer.
	const maxSkipped = 2
	for skipped := 0; skipped <= maxSkipped && skipped < len(s.Path); skipped++ {
		for _, look := range candidates {
			path := t.nodes(look, s.Document, s.Path[skipped:])
			if len(path) > 0 && (path[0].Rendered() || path[0].Tag == "input") && (skipped == 0 || isControl(path[0])) {
				return look, path
			}
		}
	}
	return nil, nil
}

// nodes finds elements in a look by their numbers. It gives none unless the first is there.
func (t *Timeline) nodes(look *Look, document string, numbers []int) (path []*snapshot.Node) {
	d, backends := look.Frames[document].Snapshot, t.backends[document]
	for _, number := range numbers {
		var n *snapshot.Node
		if d != nil && number >= 0 && number < len(backends) {
			n = d.Node(backends[number])
		}
		if n != nil {
			path = append(path, n)
		} else if path == nil {
			return nil
		}
	}
	return path
}

const tooFast = "an element was used before errand had seen it; wait for each page to appear"

func (t *Timeline) press(s Signal) {
	look, path := t.locate(s)
	if look == nil {
		t.append(s, &Action{Kind: Click, Problem: tooFast})
		return
	}
	a := &Action{Kind: Click, Before: look.Page, Ticks: s.Ticks, pressed: path[0]}
	a.Node, a.Background = clicked(look.Page, path)
	const middle, right = 1, 2
	switch {
	case path[0].Tag == "canvas":
		a.Problem = "a click on a canvas has no element that a step could name"
	case s.Button == right:
		a.Kind = RightClick
	case (s.Modified || s.Button == middle) && a.Node != nil && a.Node.Tag == "a" && a.Node.Has("href"):
		// The link opens behind this tab, and a replay goes to the tab that it opens. The next action says which is meant.
		t.append(s, &Action{Kind: Tab, Subject: "new", Value: a.Node.Doc.Resolve(a.Node.Attr("href")), Before: look.Page})
		t.last().Tab = ""
		return
	case (s.Modified || s.Button == middle) && a.Node != nil && !isField(a.Node):
		a.Problem = "a click on " + a.Node.Describe() + " with a modifier key or the middle button has no step"
	}
	if a.Node != nil && !a.Background {
		t.approach(s, look, a.Node)
	}
	t.append(s, a)
}

// doubleClick makes one action of the last two clicks.
func (t *Timeline) doubleClick() {
	if len(t.actions) < 3 {
		return
	}
	first, second := t.actions[len(t.actions)-2], t.last()
	if first.Kind != Click || second.Kind != Click || second.Began.Sub(first.Began) > doubleClickTime {
		return
	}
	t.Retract()
	// Some people click links and buttons twice out of habit.
	if n := first.Node; n != nil && !n.Submits() && !n.Has("href") {
		first.Kind = DoubleClick
	}
}

func (t *Timeline) drag(s Signal) {
	a := t.last()
	if a.Kind != Click || a.pressed == nil || a.Problem != "" {
		return
	}
	a.Kind, a.Ended, a.Node = Drag, s.At, dragged(a.pressed)
	a.Background = a.Node == nil
	if a.Node != nil {
		a.To = droppedOn(a.Before, a.Node, a.pressed.Box.X+s.X, a.pressed.Box.Y+s.Y)
	}
	if a.To == nil {
		a.Problem = "a drag that is not from one element onto another has no step"
	}
}

func (t *Timeline) edit(s Signal) {
	if len(s.Path) == 0 {
		return
	}
	field := elementID{s.Document, s.Path[0]}
	a := t.last()
	if a.field != field || a.Asks {
		a = &Action{Kind: Fill, field: field, Problem: tooFast}
		if look, path := t.locate(s); look != nil {
			a.Before, a.Node, a.Problem = look.Page, edited(path), ""
		}
		t.append(s, a)
	}
	if s.Values != nil {
		a.Kind = Select
	}
	a.Value, a.Values, a.Rich, a.Unread, a.Ended = s.Value, s.Values, s.Rich, s.Unread, s.At
	if a.Held == "" {
		a.Held = s.Held
	}
	if s.Secret && a.Node != nil {
		a.Node.Conceal()
	}
}

// upload joins files with the click that opened their chooser, if one did.
func (t *Timeline) upload(s Signal) {
	a := t.last()
	if a.Kind != Click || !a.Chooser || a.Node == nil {
		a = &Action{Problem: tooFast}
		if look, path := t.locate(s); look != nil {
			a.Before, a.Node, a.Problem = look.Page, takesFiles(path), ""
		}
		t.append(s, a)
	}
	a.Kind, a.Values, a.Chooser, a.Ended = Upload, s.Values, false, s.At
}

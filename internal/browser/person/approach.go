package person

import (
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/snapshot"
)

// A person moves the pointer and turns the wheel all the time. That becomes a step only where it brought the next target about.

// approach adds the scrolling and the hovering without which a target would not have been on the page.
func (t *Timeline) approach(s Signal, look *Look, target *snapshot.Node) {
	opener, closed := t.opener(look, target)
	if scrolled := t.scrolling; scrolled.from != nil && scrolled.from.SameDocument(look.Page) && scrolled.from.Node(target.Key()) == nil {
		for range scrolled.loads {
			t.append(s, &Action{Kind: Scroll, Subject: "bottom", Before: scrolled.from})
		}
	}
	if opener != nil {
		t.append(s, &Action{Kind: Hover, Before: closed, Node: opener})
	}
}

// opener finds the element under the pointer when a target came into sight, and the page before that. It gives nil if there is none.
func (t *Timeline) opener(look *Look, target *snapshot.Node) (*snapshot.Node, *snapshot.Page) {
	shows := func(page *snapshot.Page, n *snapshot.Node) bool {
		there := page.Node(n.Key())
		return there != nil && there.Rendered() && (there.Line != nil || n.Line == nil)
	}
	first := look
	for _, earlier := range slices.Backward(t.looks[:slices.Index(t.looks, look)]) {
		if earlier.Serial < t.acted || !earlier.Page.SameDocument(look.Page) {
			break
		}
		if shows(earlier.Page, target) {
			first = earlier
			continue
		}
		for document, frame := range first.Frames {
			under := t.nodes(first, document, frame.Pointed)
			at := slices.IndexFunc(under, func(n *snapshot.Node) bool { return shows(earlier.Page, n) })
			if at < 0 {
				continue
			}
			n := earlier.Page.Node(under[at].Key())
			if control := n.Closest(isControl); control != nil && control.Size() <= maxNamedSize {
				n = control
			}
			if t.mayOpen(n, earlier.Page.Node(target.Key())) {
				return n, earlier.Page
			}
		}
		break
	}
	return nil, nil
}

// mayOpen reports whether pointing at an element is what showed a target. hidden is nil if that was not even in the document.
// What the last click opened, or what was only slow to load, is not the pointer's doing.
func (t *Timeline) mayOpen(n, hidden *snapshot.Node) bool {
	const maxLevels, maxSize = 3, 400
	if used := t.last().Node; used != nil {
		if same := n.Doc.Node(used.Backend); same != nil && (n.Contains(same) || same.Contains(n)) {
			return false
		}
	}
	if n.Has("aria-haspopup") || n.Has("aria-expanded") {
		return true
	}
	for level := 0; hidden != nil && n != nil && level < maxLevels && n.Size() <= maxSize && n.Tag != "body"; level++ {
		if n.Contains(hidden) {
			return true
		}
		n = n.Parent
	}
	return false
}

// scrolling counts how often a page has grown under the wheel since the latest action.
type scrolling struct {
	// from is the page before the wheel first turned, and wheeled when it last did.
	from    *snapshot.Page
	wheeled time.Time
	loads   int
}

func (s *scrolling) see(before, now *Look) {
	const loadTime, minLines = 3 * time.Second, 3
	if before == nil || !now.Page.SameDocument(before.Page) {
		*s = scrolling{}
		return
	}
	for _, frame := range now.Frames {
		if frame.Wheeled && s.from == nil {
			s.from = before.Page
		}
		if frame.Wheeled {
			s.wheeled = now.Ended
		}
	}
	if now.Ended.Sub(s.wheeled) < loadTime && len(now.Page.Lines) >= len(before.Page.Lines)+minLines {
		s.loads++
	}
}

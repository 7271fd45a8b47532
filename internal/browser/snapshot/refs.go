package snapshot

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
)

const (
	firstRef, refCount = 100_000, 900_000
	// maxRecentRefs is how many of a session's refs are never given to another element.
	maxRecentRefs = 200_000
	// maxRefs bounds one page's refs, so that free ones stay easy to find.
	maxRefs = 150_000
	// maxGone bounds the stale refs of which a tab remembers what they were.
	maxGone = 5_000
)

type bitset [refCount/64 + 1]uint64

func (b *bitset) has(i int32) bool { return b[i/64]&(1<<(i%64)) != 0 }
func (b *bitset) add(i int32)      { b[i/64] |= 1 << (i % 64) }
func (b *bitset) remove(i int32)   { b[i/64] &^= 1 << (i % 64) }

// Issuer hands out the refs of one session.
type Issuer struct {
	recent, live bitset
	order        []int32 // a ring of the recent ones
	issued       int
}

func (s *Issuer) issue(key Key, role, name string) (int32, bool) {
	type identity struct {
		key        Key
		role, name string
	}
	start := int32(maphash.Comparable(identitySeed, identity{key, role, name}) % refCount)
	for step := range int32(refCount) {
		number := (start + step) % refCount
		if s.recent.has(number) || s.live.has(number) {
			continue
		}
		if len(s.order) < maxRecentRefs {
			s.order = append(s.order, number)
		} else {
			s.recent.remove(s.order[s.issued%maxRecentRefs])
			s.order[s.issued%maxRecentRefs] = number
		}
		s.issued++
		s.recent.add(number)
		s.live.add(number)
		return number, true
	}
	return 0, false
}

// Former is what a ref stood for.
type Former struct{ Role, Name, Near string }

// Label is the role and name, as a snapshot writes them.
func (f Former) Label() string { return label(f.Role, Shorten(f.Name, 80)) }

// binding ties a ref to an element, and keeps what the element was at the last look that showed it.
type binding struct {
	Former
	number int32
	ref    string
	secret bool
	round  int
}

// Refs keeps the refs of one tab.
type Refs struct {
	issuer   *Issuer
	bindings map[Key]*binding
	gone     map[string]Former
	round    int
	// latest is the last look, and shown the last that a caller was told of. Their refs may pass to redrawn controls.
	latest, shown *Page
}

// NewRefs starts a tab's refs.
func NewRefs(issuer *Issuer) *Refs {
	return &Refs{issuer: issuer, bindings: map[Key]*binding{}, gone: map[string]Former{}}
}

// wasSecret keeps a password masked after a "show password" button has made its field plain, or drawn a plain one.
func (r *Refs) wasSecret(n *Node) bool {
	if n.Tag != "input" {
		return false
	}
	if bound := r.bindings[n.Key()]; bound != nil {
		return bound.secret
	}
	if r.latest == nil {
		return false
	}
	return slices.ContainsFunc(r.latest.secrets, func(field *Node) bool {
		gone := field.Doc.id == n.Doc.id && n.Doc.Node(field.Backend) == nil
		return gone && field.Attr("id") == n.Attr("id") && field.Attr("name") == n.Attr("name") && field.Name() == n.Name()
	})
}

// Was says what a ref that is not on the page stood for, and whether its element is merely hidden.
func (r *Refs) Was(ref string) (former Former, hidden, known bool) {
	if former, known = r.gone[ref]; known {
		return former, false, true
	}
	for _, bound := range r.bindings {
		if bound.ref == ref {
			return bound.Former, true, true
		}
	}
	return Former{}, false, false
}

// Release frees every ref, as when the tab closes.
func (r *Refs) Release() {
	for key := range r.bindings {
		r.retire(key)
	}
	r.latest, r.shown = nil, nil
}

func (r *Refs) retire(key Key) {
	bound := r.bindings[key]
	if len(r.gone) >= maxGone {
		clear(r.gone)
	}
	r.gone[bound.ref] = bound.Former
	r.issuer.live.remove(bound.number)
	delete(r.bindings, key)
}

// identity is the name that a ref is bound to. A guessed one may shift while the element stays the same.
func (l *Line) identity() string {
	if l.guessed {
		return ""
	}
	return l.Name
}

// Shown records the look that a caller was last told of. Its refs outlast looks in between that lack their controls,
// such as one at a "Loading" screen.
func (r *Refs) Shown(p *Page) { r.shown = p }

// assign gives each control its ref: the one that its element has, else that of the control which it redraws, else a new one.
func (r *Refs) assign(p *Page) {
	r.round++
	for _, twins := range groupTwins(p.Lines) {
		r.retireRecycled(twins)
	}
	var unbound []*Line
	for _, line := range p.Lines {
		if line.kind != controlLine {
			continue
		}
		bound := r.bindings[line.key]
		if bound != nil && (bound.Role != line.Role || bound.Name != line.identity() || bound.lostItsTwins(line)) {
			r.retire(line.key)
			bound = nil
		}
		if bound == nil {
			unbound = append(unbound, line)
		} else {
			r.show(p, line, bound)
		}
	}
	for key, bound := range r.bindings {
		if bound.round != r.round && p.Node(key) == nil {
			r.retire(key)
		}
	}
	if len(unbound) > 0 {
		r.carryOver(r.shown, p)
		if r.latest != r.shown {
			r.carryOver(r.latest, p)
		}
	}
	for _, line := range unbound {
		if line.Ref != "" || len(p.byRef) >= maxRefs {
			continue
		}
		if number, ok := r.issuer.issue(line.key, line.Role, line.Name); ok {
			r.bind(p, line, number)
		}
	}
	r.latest = p
}

// carryOver passes the retired refs of an earlier look to the controls that plainly are the same.
func (r *Refs) carryOver(earlier, p *Page) {
	isFree := func(line *Line) bool { return line.Ref != "" && !r.issuer.live.has(line.number) }
	if !p.SameDocument(earlier) || !slices.ContainsFunc(earlier.Lines, isFree) {
		return
	}
	sameControls(earlier, p, func(old, now *Line) {
		if now.Ref != "" || !isFree(old) {
			return
		}
		r.issuer.live.add(old.number)
		delete(r.gone, old.Ref)
		r.bind(p, now, old.number)
	})
}

func (r *Refs) bind(p *Page, line *Line, number int32) {
	bound := &binding{number: number, ref: "e" + strconv.Itoa(int(firstRef+number))}
	// Cloned, so that a ref doesn't keep a whole capture alive.
	bound.Role, bound.Name = strings.Clone(line.Role), strings.Clone(line.identity())
	r.bindings[line.key] = bound
	r.show(p, line, bound)
}

// show gives a line its ref for this look.
func (r *Refs) show(p *Page, line *Line, bound *binding) {
	if bound.Near != line.Near {
		bound.Near = strings.Clone(line.Near)
	}
	bound.secret, bound.round = line.Node.is(isSecret), r.round
	if bound.secret {
		p.secrets = append(p.secrets, line.Node)
	}
	line.Ref, line.number, p.byRef[bound.ref] = bound.ref, bound.number, line
}

// lostItsTwins notices the one row that is left of a list, drawn with the nodes of another.
func (h *binding) lostItsTwins(line *Line) bool {
	n := line.Node
	return h.Near != "" && !n.is(isTwin) && !line.guessed && !strings.Contains(n.surroundings(0, int32(len(n.Doc.nodes)), nil), h.Near)
}

// retireRecycled ends the refs of look-alike controls whose nodes now serve other rows.
// Text may change around one of them, as when a quantity goes up; but not move between them, change around most, or be replaced.
func (r *Refs) retireRecycled(twins []*Line) {
	var altered []*Line
	known := 0
	for _, line := range twins {
		if bound := r.bindings[line.key]; bound != nil {
			known++
			near := bound.Near
			if near == "" { // it was alone, so nothing says which row it had
				continue
			}
			if near != line.Near && !line.isSlider() {
				altered = append(altered, line)
			}
		}
	}
	if len(altered) == 0 {
		return
	}
	were, are := map[string]bool{}, map[string]bool{}
	for _, line := range twins {
		are[line.Near] = true
		if bound := r.bindings[line.key]; bound != nil {
			were[bound.Near] = true
		}
	}
	mostAltered := len(altered) > 1 && len(altered)*2 > known
	for _, line := range altered {
		if mostAltered || were[line.Near] || are[r.bindings[line.key].Near] || isAnotherText(r.bindings[line.key].Near, line.Near) {
			r.retire(line.key)
		}
	}
}

// isSlider recognises a control whose nearby text is its own value.
func (l *Line) isSlider() bool {
	return l.Role == "slider" || l.Name == "" && slices.Contains(classWords(l.Node.Attr("class")), "slider")
}

// isAnotherText reports whether a row's text begins differently and has kept at most half of its words.
func isAnotherText(was, is string) bool {
	old, now := classWords(was), classWords(is)
	if len(old) == 0 || len(now) == 0 || old[0] == now[0] {
		return false
	}
	kept := 0
	for _, word := range old {
		if slices.Contains(now, word) {
			kept++
		}
	}
	return kept*2 <= min(len(old), len(now))
}

package snapshot

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
)

const (
	firstRef, refCount = 100_000, 900_000
	// remembered is how many of a session's refs are never given to another element.
	remembered = 200_000
	// mostRefs bounds one page's refs, so that free ones stay easy to find.
	mostRefs = 150_000
	// mostGone bounds the stale refs of which a tab remembers what they were.
	mostGone = 5_000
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
		if len(s.order) < remembered {
			s.order = append(s.order, number)
		} else {
			s.recent.remove(s.order[s.issued%remembered])
			s.order[s.issued%remembered] = number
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

type holder struct {
	Former
	number int32
	ref    string
	secret bool
	round  int
}

// Refs keeps the refs of one tab.
type Refs struct {
	issuer  *Issuer
	holders map[Key]*holder
	gone    map[string]Former
	round   int
}

// NewRefs starts a tab's refs.
func NewRefs(issuer *Issuer) *Refs {
	return &Refs{issuer: issuer, holders: map[Key]*holder{}, gone: map[string]Former{}}
}

// wasSecret keeps a password masked after a "show password" button has made its field plain.
func (r *Refs) wasSecret(n *Node) bool {
	if n.Tag != "input" {
		return false
	}
	held := r.holders[n.Key()]
	return held != nil && held.secret
}

// Was says what a ref that is not on the page stood for, and whether its element is merely hidden.
func (r *Refs) Was(ref string) (former Former, hidden, known bool) {
	if former, known = r.gone[ref]; known {
		return former, false, true
	}
	for _, held := range r.holders {
		if held.ref == ref {
			return held.Former, true, true
		}
	}
	return Former{}, false, false
}

// Release frees every ref, as when the tab closes.
func (r *Refs) Release() {
	for key := range r.holders {
		r.retire(key)
	}
}

func (r *Refs) retire(key Key) {
	held := r.holders[key]
	if len(r.gone) >= mostGone {
		clear(r.gone)
	}
	r.gone[held.ref] = held.Former
	r.issuer.live.remove(held.number)
	delete(r.holders, key)
}

// identity is the name that a ref is bound to. A guessed one may shift while the element stays the same.
func (l *Line) identity() string {
	if l.guessed {
		return ""
	}
	return l.Name
}

func (r *Refs) assign(p *Page) {
	r.round++
	for _, twins := range tellTwinsApart(p.Lines) {
		r.retireRecycled(twins)
	}
	for _, line := range p.Lines {
		if line.kind != controlLine {
			continue
		}
		held := r.holders[line.key]
		if held != nil && (held.Role != line.Role || held.Name != line.identity() || held.lostItsTwins(line)) {
			r.retire(line.key)
			held = nil
		}
		if held == nil {
			if len(p.byRef) >= mostRefs {
				continue
			}
			number, ok := r.issuer.issue(line.key, line.Role, line.Name)
			if !ok {
				continue
			}
			// Cloned, so that a ref doesn't keep a whole capture alive.
			held = &holder{number: number, ref: "e" + strconv.Itoa(int(firstRef+number))}
			held.Role, held.Name = strings.Clone(line.Role), strings.Clone(line.identity())
			r.holders[line.key] = held
		}
		if held.Near != line.Near {
			held.Near = strings.Clone(line.Near)
		}
		held.secret, held.round = line.Node.is(isSecret), r.round
		line.Ref, p.byRef[held.ref] = held.ref, line
	}
	for key, held := range r.holders {
		if held.round != r.round && p.Node(key) == nil {
			r.retire(key)
		}
	}
}

// lostItsTwins notices the one row that is left of a list, drawn with the nodes of another.
func (h *holder) lostItsTwins(line *Line) bool {
	n := line.Node
	return h.Near != "" && !n.is(isTwin) && !line.guessed && !strings.Contains(n.surroundings(0, int32(len(n.Doc.nodes)), nil), h.Near)
}

// retireRecycled ends the refs of look-alike controls whose nodes now serve other rows.
// Text may change around one of them, as when a quantity goes up; but not move between them, change around most, or be replaced.
func (r *Refs) retireRecycled(twins []*Line) {
	var altered []*Line
	known := 0
	for _, line := range twins {
		if held := r.holders[line.key]; held != nil {
			known++
			near := held.Near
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
		if held := r.holders[line.key]; held != nil {
			were[held.Near] = true
		}
	}
	most := len(altered) > 1 && len(altered)*2 > known
	for _, line := range altered {
		if most || were[line.Near] || are[r.holders[line.key].Near] || saysOtherwise(r.holders[line.key].Near, line.Near) {
			r.retire(line.key)
		}
	}
}

// isSlider recognises a control whose nearby text is its own value.
func (l *Line) isSlider() bool {
	return l.Role == "slider" || l.Name == "" && slices.Contains(classWords(l.Node.Attr("class")), "slider")
}

// saysOtherwise reports whether a row's text begins differently and has kept at most half of its words.
func saysOtherwise(was, is string) bool {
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

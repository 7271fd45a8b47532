package locator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// Target is a locator, and further ones for when the page has changed.
type Target struct {
	Locator
	Also []Locator
	// FixedName says that the name is data, as from a variable: no element of another name will do.
	FixedName bool
	// Fixed lists the keys of the signs that are data: no element without them will do.
	Fixed []string
}

// Binding picks the signs of l that any stand-in for the target must have too: those of its row, and those that are data.
func (t Target) Binding(l Locator) []Sign {
	return l.only(append([]string{"near", "row"}, t.Fixed...)...)
}

// Miss says why a target gave no element.
type Miss struct {
	// Unsure is set when there are candidates, but no telling which is meant.
	Unsure bool
	Reason string
}

func (m *Miss) Error() string { return m.Reason }

// Find gives the one element that a target means. by lists the further locators that it took, if any.
func (p *Page) Find(t Target) (n *snapshot.Node, by []string, miss *Miss) {
	nodes := one(t.Locator, p.All(t.Locator))
	if len(nodes) == 1 {
		return p.confirm(t, nodes[0])
	}
	for _, other := range t.Also {
		found := p.others(t, other)
		if len(found) != 1 {
			continue
		}
		if n != nil && !same(n, found[0]) || len(nodes) > 1 && !slices.ContainsFunc(nodes, func(twin *snapshot.Node) bool { return same(twin, found[0]) }) {
			return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("the locators of %s point at different elements", t)}
		}
		n, by = found[0], append(by, other.String())
	}
	switch {
	case n != nil:
		return n, by, nil
	case len(nodes) > 1:
		return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("%s fits %d elements, and nothing tells which is meant; add near= or in=", t, len(nodes))}
	}
	return nil, nil, &Miss{Reason: fmt.Sprintf("nothing on the page fits %s", t)}
}

// confirm refuses an element that has the target's name while the other signs say that it is a different one.
func (p *Page) confirm(t Target, n *snapshot.Node) (*snapshot.Node, []string, *Miss) {
	doubt, agreed := "", false
	for _, other := range t.Also {
		found := p.others(t, other)
		switch {
		case len(other.Signs) == 0:
		case slices.ContainsFunc(found, func(f *snapshot.Node) bool { return same(f, n) }):
			agreed = true
		case len(found) == 1 && other.Has("id", "testid", "field"):
			return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("%s fits one element, but %s another (%s)", t, other, found[0].Describe())}
		case other.Has("form") && (formSign(n.Form()) != "" || len(p.All(Locator{Signs: other.only("form")})) > 0),
			other.Has("in") && len(p.All(Locator{Signs: other.only("in")})) > 0:
			doubt = other.String()
		}
	}
	if doubt != "" && !agreed {
		return nil, nil, &Miss{Unsure: true, Reason: fmt.Sprintf("there is a %s, but not where it was (%s), so it may be another", t, doubt)}
	}
	return n, nil, nil
}

// others lists what a further locator finds. Whatever that says, the target's row must be the same.
func (p *Page) others(t Target, other Locator) []*snapshot.Node {
	l := other
	l.Signs = slices.Concat(t.Binding(t.Locator), t.only("column"), other.Signs)
	// One that has a role of its own was written out by a person, and is taken at its word.
	if other.Role != "" && !t.FixedName {
		return one(l, p.All(l))
	}
	return one(t.Locator, p.all(l, func(n *snapshot.Node) bool {
		if !other.hasRole(n) || other.Role == "" && !kinRoles(t.Role, n) || !other.hasName(n) {
			return false
		}
		switch name := NameOf(n); {
		case t.hasName(n):
			return true
		case t.FixedName:
			return false
		case other.Name != "":
			return true
		case other.Has("href"), other.Has("field") && isControl(n) && n.Line.IsField():
			return !turnsRound(t.Name, name) // the server gets the same, whatever the label says
		default:
			return kinNames(t.Name, name)
		}
	}))
}

// Admits reports why an element, proposed by a model, can't be what a target meant.
func (p *Page) Admits(t Target, n *snapshot.Node) error {
	switch {
	case !kinRoles(t.Role, n):
		return fmt.Errorf("%s is another kind of element", n.Describe())
	case t.FixedName && !t.hasName(n), turnsRound(t.Name, NameOf(n)):
		return fmt.Errorf("%s means something else", n.Describe())
	}
	twins := Locator{Role: RoleOf(n), Name: Literal(NameOf(n)), Signs: t.Binding(t.Locator)}
	if !slices.Contains(p.All(twins), n) {
		return fmt.Errorf("%s belongs to another row or value", n.Describe())
	}
	// While the target's dialog, form or section is there, what stands in another is not the target renamed.
	for _, sign := range t.only("in", "form") {
		if !p.bears(n, sign) && len(p.All(Locator{Signs: []Sign{sign}})) > 0 {
			return fmt.Errorf("%s is not in %q", n.Describe(), sign.Value)
		}
	}
	return nil
}

var roleFamilies = [][]string{
	{"button", "link", "clickable", "menuitem", "tab", "option", "treeitem"},
	{"textbox", "searchbox", "spinbutton", "combobox"},
	{"combobox", "listbox"},
	{"checkbox", "switch", "menuitemcheckbox"},
	{"radio", "menuitemradio"},
}

func kinRoles(role string, n *snapshot.Node) bool {
	now := RoleOf(n)
	if role == "" || role == now || role == n.Tag {
		return true
	}
	known := false
	for _, family := range roleFamilies {
		if known = known || slices.Contains(family, role); slices.Contains(family, role) && slices.Contains(family, now) {
			return true
		}
	}
	return !known && !isControl(n)
}

var synonyms = [][]string{
	{"save", "submit", "apply", "update", "store"}, {"submit", "send", "post"}, {"ok", "confirm", "yes"}, {"next", "continue", "proceed"},
	{"signin", "login", "logon"}, {"signout", "logout"}, {"search", "find", "go"}, {"delete", "remove"}, {"add", "create", "new"},
	{"edit", "modify", "change"}, {"basket", "cart", "bag"}, {"download", "export"}, {"upload", "attach"},
}

// weighty words change what a control does when they come or go.
var weighty = strings.Fields("delete remove cancel discard reset clear revoke reject decline deny not don no never without all every draft later " +
	"out signout logout publish pay buy archive disable close undo as and copy another forever permanently unsubscribe")

var fillers = strings.Fields("now changes change the this my your a to here please me it")

func nameWords(name string) []string {
	joined := strings.NewReplacer("sign in", "signin", "log in", "login", "log on", "logon", "sign out", "signout", "log out", "logout").Replace(Fold(name))
	return Words(joined)
}

func alike(a, b string) bool {
	return a == b || slices.ContainsFunc(synonyms, func(group []string) bool { return slices.Contains(group, a) && slices.Contains(group, b) })
}

// lacking lists the words that have no like among the others.
func lacking(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return alike(word, other) })
	})
}

// turnsRound reports whether a new name has gained a word such as "delete" or "not".
func turnsRound(was, now string) bool {
	old := nameWords(was)
	return slices.ContainsFunc(lacking(nameWords(now), old), func(word string) bool {
		return slices.Contains(weighty, word) || strings.HasPrefix(word, "un") && slices.Contains(old, word[2:])
	})
}

// kinNames reports whether a new name says the same as the old: by a synonym, a word more or less, or another count in brackets.
func kinNames(was, now string) bool {
	old, current := nameWords(withoutCount(was)), nameWords(withoutCount(now))
	lost, gained := lacking(old, current), lacking(current, old)
	telling := func(words []string) []string {
		return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(fillers, word) })
	}
	switch {
	case len(old) == 0 || len(current) == 0 || turnsRound(was, now) || turnsRound(now, was) || HasDigit(strings.Join(slices.Concat(lost, gained), "")):
		return false
	case !alike(old[0], current[0]): // the verb comes first
		return false
	case slices.Contains(weighty, old[0]): // "Delete" is not "Delete account"
		return len(telling(lost))+len(telling(gained)) == 0
	}
	return len(telling(lost))+len(telling(gained)) <= 1
}

func withoutCount(name string) string {
	if at := strings.LastIndexByte(name, '('); at > 0 && strings.Trim(name[at:], "()0123456789,.+ ") == "" {
		return name[:at]
	}
	return name
}

// Dismisses reports whether a name is that of a button which only closes a banner or a dialog.
func Dismisses(name string) bool {
	words := Words(name)
	harmless := strings.Fields("close dismiss ok okay got it no thanks thank you not now maybe later skip reject decline all only necessary essential cookies x dialog banner")
	if len(words) == 0 { // of the signs, only a cross says so
		return name != "" && strings.Trim(name, "×✕✖⨯ ") == ""
	}
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(harmless, word) })
}

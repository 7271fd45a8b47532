package locator

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// This file limits what may stand in for an element whose role or name has changed.

var roleFamilies = [][]string{
	{"button", "link", "clickable", "menuitem", "tab", "option", "treeitem"},
	{"textbox", "searchbox", "spinbutton", "combobox"},
	{"combobox", "listbox"},
	{"checkbox", "switch", "menuitemcheckbox"},
	{"radio", "menuitemradio"},
}

func similarRoles(role string, n *snapshot.Node) bool {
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

// riskyWords change what a control does when they come or go. They only ever refuse an element: no fact of a page's structure
// tells "Save changes" from "Save copy", or a renamed button from one that now deletes.
var riskyWords = strings.Fields("delete remove cancel discard reset clear revoke reject decline deny not don no never without all every draft later " +
	"out signout logout publish pay buy archive disable close undo as and copy another forever permanently unsubscribe")

func isRisky(word string) bool { return slices.Contains(riskyWords, word) }

// lacking lists the words that are not among the others.
func lacking(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}

// gainsRiskyWord reports whether a new name has gained a word such as "delete" or "not".
func gainsRiskyWord(was, now string) bool {
	old := Words(was)
	return slices.ContainsFunc(lacking(Words(now), old), func(word string) bool {
		return isRisky(word) || strings.HasPrefix(word, "un") && slices.Contains(old, word[2:])
	})
}

// similarNames reports whether a new name is the old one with a word more or less at its end, or with another count in brackets.
// Whether other words mean the same is for a model's repair to say.
func similarNames(was, now string) bool {
	shorter, longer := Words(withoutCount(was)), Words(withoutCount(now))
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	if len(shorter) == 0 || len(longer) > len(shorter)+1 || !slices.Equal(shorter, longer[:len(shorter)]) {
		return false
	}
	if len(shorter) == len(longer) {
		return true
	}
	extra := longer[len(shorter)]
	return !isRisky(extra) && !HasDigit(extra) && !isRisky(shorter[0]) // "Delete" is not "Delete account"
}

// isReworded reports whether a node is a target whose one risky word has become another, as "Delete" may become "Remove".
// Only its own markup can vouch for that.
func (p *Page) isReworded(t Target, n *snapshot.Node) bool {
	was, now := Words(t.Name), Words(NameOf(n))
	if len(was) == 0 || len(was) != len(now) || !isRisky(was[0]) || !slices.Equal(was[1:], now[1:]) {
		return false
	}
	return slices.ContainsFunc(t.Also, func(other Locator) bool {
		return slices.ContainsFunc(other.only("id", "testid", "field", "class"), func(qualifier Qualifier) bool { return p.satisfies(n, qualifier) })
	})
}

func withoutCount(name string) string {
	if at := strings.LastIndexByte(name, '('); at > 0 && strings.Trim(name[at:], "()0123456789,.+ ") == "" {
		return name[:at]
	}
	return name
}

// Dismisses reports whether a button only closes a banner or a dialog: by its markup, or else by its name.
// The words are a last check on a model's choice, since nothing else tells "No thanks" from "Subscribe" before the click.
func Dismisses(n *snapshot.Node) bool {
	closes := n.Has("data-dismiss") || n.Has("data-bs-dismiss") || n.Attr("popovertargetaction") == "hide" || n.Attr("command") == "close"
	if closes && !n.Submits() && !n.Has("onclick") {
		return true
	}
	name := NameOf(n)
	words := Words(name)
	harmless := strings.Fields("close dismiss ok okay got it no thanks thank you not now maybe later skip reject decline all only necessary essential cookies x dialog banner")
	if len(words) == 0 { // of the symbols, only a cross says so
		return name != "" && strings.Trim(name, "×✕✖⨯ ") == ""
	}
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(harmless, word) })
}

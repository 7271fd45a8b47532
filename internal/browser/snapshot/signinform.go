package snapshot

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

// Entry is a value that was typed into a field or chosen in it.
type Entry struct {
	Field *Node
	Text  string
}

// IsSignInForm reports whether a password field and the other entries on its page fit a form for signing in.
// A payment or a deletion may ask for a password too, so the form must ask for one account and nothing else.
// Only a form that marks its account with autocomplete=username may have further fields, such as a server's name.
func IsSignInForm(password *Node, entries []Entry) bool {
	if password.InputType() != "password" || len(entries) == 0 {
		return false
	}
	typed := map[Key]string{}
	for _, entry := range entries {
		typed[entry.Field.Key()] = entry.Text
	}
	var fields []*Node
	for n := range formAround(password, typed).Descendants() {
		_, isTyped := typed[n.Key()]
		isAskedFor := n.Rendered() && (fieldRoles[n.Role()] && n.Role() != "searchbox" || n.Role() == "radio")
		if n != password && (isTyped || isAskedFor) {
			fields = append(fields, n)
		}
	}
	for key := range typed {
		if !slices.ContainsFunc(fields, func(n *Node) bool { return n.Key() == key }) {
			return false // it went into something else on the page
		}
	}
	isPassword := func(n *Node) bool { return n.InputType() == "password" }
	if hasOtherPurpose(password) || slices.ContainsFunc(fields, hasOtherPurpose) || slices.ContainsFunc(fields, isPassword) {
		return false
	}
	isDeclared := func(n *Node) bool { return slices.Contains(n.purposes(), "username") }
	mayBeAmount := func(n *Node) bool {
		return !isDeclared(n) && n.InputType() != "tel" && isNumber(cmp.Or(typed[n.Key()], n.Value()))
	}
	if slices.ContainsFunc(fields, mayBeAmount) {
		return false
	}
	return slices.ContainsFunc(fields, isDeclared) || len(fields) == 1 && fields[0].Tag == "input" && fields[0].Role() != "radio"
}

// formAround gives a field's form or, if it has none, the nearest element that also holds a button and a typed field.
func formAround(field *Node, typed map[Key]string) *Node {
	holdsAll := func(holder *Node) bool {
		var hasButton, hasTyped bool
		for n := range holder.Descendants() {
			_, isTyped := typed[n.Key()]
			hasButton, hasTyped = hasButton || n.Role() == "button", hasTyped || isTyped
		}
		return hasButton && hasTyped
	}
	if form := field.Form(); form != nil {
		return form
	}
	return cmp.Or(field.Closest(holdsAll), field.Doc.Root())
}

// purposes are the tokens of a field's autocomplete attribute, which HTML defines.
func (n *Node) purposes() []string { return strings.Fields(strings.ToLower(n.Attr("autocomplete"))) }

// hasOtherPurpose reports a field that its markup gives to a message, a quantity, a card, a payment or a new password.
func hasOtherPurpose(n *Node) bool {
	return n.Tag == "textarea" || n.Role() == "spinbutton" || n.Role() == "slider" || slices.ContainsFunc(n.purposes(), func(token string) bool {
		return token == "new-password" || strings.HasPrefix(token, "cc-") || strings.HasPrefix(token, "transaction-")
	})
}

// isNumber reports a text with digits and no letters, other than a server's address.
func isNumber(text string) bool {
	host, _, _ := strings.Cut(text, ":")
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	return strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
}

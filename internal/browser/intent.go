package browser

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// This file says what an action will do, for the person who approves it. approval.go asks them.

// maxShownValue is the most characters of one value that a person is shown.
const maxShownValue = 20_000

// proposal is what an action will do, beyond what its name and its target say. The action fills it in before it aims.
type proposal struct {
	// verb replaces the words before the target.
	verb string
	// fields are those that are yet to be set. The first is the target.
	fields []Field
	// values go into no field, as a script or a file's path does.
	values []guard.Field
	// key is the one that the action ends with, as input.KeyName gives it.
	key string
	// dragged is the target that is dragged onto the one aimed at.
	dragged string
}

// handedOver lists the files, and the data by media type, that a page is to be given.
func handedOver(files []string, data map[string]string) (values []guard.Field) {
	for _, path := range files {
		values = append(values, guard.Field{Name: "File", Value: path})
	}
	for _, kind := range slices.Sorted(maps.Keys(data)) {
		values = append(values, guard.Field{Name: kind, Value: data[kind]})
	}
	return values
}

// intentOf describes the action on a document, at a node that may be nil. It also gives the later targets that an approval covers.
func (a *action) intentOf(d *snapshot.Document, n *snapshot.Node) (intent *guard.Intent, covers []string) {
	intent = &guard.Intent{Summary: a.summaryOf(n), Page: a.fact(secret.WithoutAccount(d.Address()), longFact)}
	for _, value := range a.proposal.values {
		intent.Values = append(intent.Values, guard.Field{Name: a.fact(value.Name, shortFact), Value: a.shownValue(value.Value)})
	}
	if from := a.proposal.dragged; from != "" && n != nil {
		name := describeTarget(from, a.peek(from))
		intent.Summary, covers = "drag "+name+" onto "+n.Describe(), []string{name}
	}
	for i, field := range a.proposal.fields {
		node := n
		if i > 0 {
			node = a.peek(field.Target)
		}
		if node != nil && intercept.Origin(node.Doc.Address()) != intercept.Origin(d.Address()) {
			continue // that site is asked about by itself
		}
		intent.Values = append(intent.Values, a.entryOf(field, node))
		covers = append(covers, describeTarget(field.Target, node))
	}
	if len(a.proposal.fields) > 1 && len(intent.Values) > 1 {
		intent.Summary = fmt.Sprintf("fill %d fields", len(intent.Values))
	} else if n != nil {
		a.addSurroundings(intent, n)
	}
	intent.Summary = a.fact(intent.Summary, longFact)
	return intent, covers
}

func (a *action) summaryOf(n *snapshot.Node) string {
	summary := a.result.Action
	switch {
	case n == nil:
	case a.proposal.verb != "":
		summary = a.proposal.verb + " " + n.Describe()
	case !strings.Contains(summary, n.Describe()): // it was aimed at a point
		summary += ", on " + n.Describe()
	}
	if a.result.Facts.Kind == evidence.Type && a.proposal.key != "" {
		summary += " and press " + a.proposal.key
	}
	return summary
}

// peek finds a later target without waiting for it. It gives nil for one that is not there yet.
func (a *action) peek(target string) *snapshot.Node {
	if ref, isRef := refIn(target); isRef {
		if line := a.tab.page.Ref(ref); line != nil {
			return line.Node
		}
		return nil
	}
	if nodes, err := a.tab.locateAll(a.ctx, target); err == nil && len(nodes) == 1 {
		return nodes[0]
	}
	return nil
}

func describeTarget(target string, n *snapshot.Node) string {
	if n == nil {
		return target
	}
	return n.Describe()
}

// entryOf shows a value that is to be entered. If its field is not there yet, only the target's name tells whether it is a password.
func (a *action) entryOf(field Field, n *snapshot.Node) guard.Field {
	name, hidden := field.Target, guard.IsPassword(field.Target)
	if n != nil {
		name, hidden = fieldName(n), n.IsSecret()
	}
	if hidden && field.Value != "" && !secret.Mentioned(field.Value) {
		field.Value = snapshot.Masked
	}
	return guard.Field{Name: a.fact(name, shortFact), Value: a.shownValue(field.Value)}
}

// fieldName tells a field from others of the same name, as in the rows of a table, by the text near it.
func fieldName(n *snapshot.Node) string {
	if n.Line == nil {
		return cmp.Or(n.Attr("name"), n.Describe())
	}
	name := cmp.Or(n.Line.Name, n.Attr("name"), n.Line.Role)
	if n.Line.Near != "" {
		name += " (" + n.Line.Near + ")"
	}
	return name
}

// shownValue masks a value, and says so if it leaves a part out.
func (a *action) shownValue(value string) string {
	value = a.Mask(value)
	if length := utf8.RuneCountInString(value); length > maxShownValue {
		return fmt.Sprintf("%s… (and %d more characters)", string([]rune(value)[:maxShownValue]), length-maxShownValue)
	}
	return strings.Clone(value)
}

// addSurroundings tells which row the target is in and, if the action activates it, what that sets off.
func (a *action) addSurroundings(intent *guard.Intent, n *snapshot.Node) {
	if row := rowOf(n); row != nil && row.Text() != fieldName(n) {
		intent.Within = a.fact(oneLine(row), shortFact)
	} else if dialog := n.Closest(isDialog); dialog != nil && a.activates() {
		intent.Within = a.fact(oneLine(dialog), shortFact)
	}
	if !a.activates() {
		return
	}
	sender := a.senderAt(n)
	link := n.Closest(func(at *snapshot.Node) bool { return at.Tag == "a" && at.Has("href") })
	switch {
	case sender != nil:
		intent.Summary += ", which sends the form"
		if address := cmp.Or(sender.Attr("formaction"), sender.Form().Attr("action")); address != "" {
			intent.Summary += " to " + secret.WithoutAccount(n.Doc.Resolve(address))
		}
	case link != nil && !strings.HasPrefix(link.Attr("href"), "#"):
		intent.Summary += ", which leads to " + secret.WithoutAccount(n.Doc.Resolve(link.Attr("href")))
		return
	case a.proposal.key == "Enter" && n.Line != nil && n.Line.IsField():
		intent.Summary += ", which may send it"
	case n.Closest(func(at *snapshot.Node) bool { return at.Role() == "button" }) == nil:
		return
	}
	intent.Form = a.fieldsAround(n)
}

// activates reports whether the action is a click, or a key that works like one.
func (a *action) activates() bool {
	return a.result.Facts.Kind == evidence.Click || a.proposal.key == "Enter" || a.proposal.key == " "
}

// senderAt gives the control by which activating a node sends a form, or nil.
func (a *action) senderAt(n *snapshot.Node) *snapshot.Node {
	if button := n.Closest((*snapshot.Node).Submits); button != nil {
		return button
	}
	isButton := n.Role() == "button"
	if a.proposal.key == "Enter" && n.Tag == "input" && !isButton && n.Form() != nil {
		return n
	}
	return nil
}

// fieldsAround lists what a node's form or dialog holds. Outside both, that is the node's own text, if it is a field.
func (a *action) fieldsAround(n *snapshot.Node) (fields []guard.Field) {
	holder := cmp.Or(n.Form(), n.Closest(isDialog), n)
	replaced := len(a.proposal.fields) > 0 && a.proposal.verb == ""
	for _, line := range a.tab.page.Lines {
		value, isField := fieldValue(line.Node)
		switch {
		case !isField || line.Ref == "" || value == "" || line.Node == n && replaced:
		case !holder.Contains(line.Node) && line.Node.Form() != holder:
		case line.Role == "radio" && value == "unchecked":
		case len(fields) == maxFactFields:
			return append(fields, guard.Field{Name: "…", Value: "(more fields than can be shown)"})
		default:
			fields = append(fields, a.entryOf(Field{Value: value}, line.Node))
		}
	}
	return fields
}

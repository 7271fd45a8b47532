package record

import (
	"slices"

	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/secret"
)

// start is the page as the event found it. It is nil for the first.
func (e *event) start() *snapshot.Page {
	if len(e.aims) > 0 {
		return e.aims[0].page
	}
	return e.before
}

// end is the page as the event itself left it, or nil.
func (e *event) end() *snapshot.Page {
	if len(e.pages) == 0 {
		return nil
	}
	return e.pages[0]
}

func sameDocument(a, b *snapshot.Page) bool { return a != nil && a.SameDocument(b) }

// inputsOf lists what steps entered ahead of an event's write, the latest first: on its page, or on others since the last write.
func (d *distiller) inputsOf(at int) (inputs []input) {
	page, wroteSince := d.events[at].start(), false
	replaced := map[snapshot.Key]bool{}
	for i, e := range slices.Backward(d.events[:at+1]) {
		here := sameDocument(page, e.start())
		if wroteSince = wroteSince || i < at && len(e.Writes) > 0; wroteSince && !here {
			break
		}
		n := e.node()
		if n != nil && replaced[n.Key()] || !here && (e.step.Submit || !e.sets()) {
			continue
		}
		if e.sets() && !e.step.Append {
			replaced[n.Key()] = true
		}
		inputs = append(inputs, d.entered(e)...)
	}
	// In the order of the steps, fields of one name and one value go to the right ones.
	slices.Reverse(inputs)
	return inputs
}

// sets reports whether the event gave a field its value.
func (e *event) sets() bool {
	return e.node() != nil && slices.Contains([]string{"fill", "select", "check", "uncheck"}, e.step.Action)
}

// entered lists what one step put into the page.
func (d *distiller) entered(e *event) (inputs []input) {
	step, n := e.step, e.node()
	if n == nil {
		if step.Action == "dialog" && step.Value != "" {
			return []input{d.valued(input{}, step.Value)}
		}
		return nil
	}
	own := inputAt(n)
	switch step.Action {
	case "fill":
		if n.IsSecret() || secret.Mentioned(step.Value) {
			return []input{own}
		} else if step.Value != "" {
			inputs = append(inputs, d.valued(own, step.Value))
		}
	case "select":
		for _, template := range step.Values {
			in := d.valued(own, template)
			in.forms = append(in.forms, optionValues(n, in.value)...)
			inputs = append(inputs, in)
		}
	case "upload":
		inputs = append(inputs, own)
	case "check":
		own.ticks = true
		inputs = append(inputs, own)
	}
	for _, name := range procedure.Uses(step.Subject) {
		inputs = append(inputs, d.valued(input{node: n, chosen: true}, "{{"+name+"}}"))
	}
	// A menu that the page draws itself keeps its choice in a hidden field.
	if hidden := hiddenChanges(e); len(hidden) == 1 && (step.Action != "fill" || n.Role() == "combobox") {
		in := input{node: hidden[0], field: hidden[0].Attr("name")}
		if len(inputs) > 0 {
			in.template = inputs[0].template
		}
		inputs = append(inputs, in)
	}
	return inputs
}

func (d *distiller) valued(in input, template string) input {
	in.template = template
	in.value, _ = procedure.FillText(template, d.values()) // it was made of these values
	if cents, err := procedure.Cents(in.value); err == nil {
		in.forms = append(in.forms, cents)
	}
	return in
}

func optionValues(list *snapshot.Node, label string) (values []string) {
	for option := range list.Descendants() {
		if option.Tag == "option" && option.Name() == label {
			values = append(values, option.Attr("value"))
		}
	}
	return values
}

func hiddenChanges(e *event) []*snapshot.Node {
	return slices.DeleteFunc(changedFields(e.start(), e.end()), func(n *snapshot.Node) bool { return n.Rendered() || heldBy(n) == "" })
}

// heldBy is what a field holds. For a box that is not ticked, that is nothing.
func heldBy(n *snapshot.Node) string {
	checked, isToggle := n.Checked()
	switch {
	case !isToggle:
		return n.Value()
	case checked:
		return "true"
	}
	return ""
}

// fieldsOf lists a page's fields: those that it shows, and the hidden ones that a form would send.
func fieldsOf(page *snapshot.Page) (fields []*snapshot.Node) {
	for _, document := range page.Documents() {
		for n := range document.Root().Descendants() {
			_, isToggle := n.Checked()
			isSent := n.Attr("name") != "" && (n.Tag == "input" || n.Tag == "select" || n.Tag == "textarea")
			if isSent || n.Line != nil && (n.Line.IsField() || isToggle) {
				fields = append(fields, n)
			}
		}
	}
	return fields
}

// changedFields lists the fields that hold something else than at an earlier look at the same document.
func changedFields(before, after *snapshot.Page) (changed []*snapshot.Node) {
	if before == after || !sameDocument(before, after) {
		return nil
	}
	for _, n := range fieldsOf(after) {
		if was := before.Node(n.Key()); was != nil && heldBy(was) != heldBy(n) {
			changed = append(changed, n)
		}
	}
	return changed
}

// untrackedInputs lists the fields on the page of an event's write that got their values between the steps, and from none of them.
func (d *distiller) untrackedInputs(at int) (untracked []input) {
	page := d.events[at].start()
	forget := func(n *snapshot.Node) {
		untracked = slices.DeleteFunc(untracked, func(in input) bool { return in.node.Key() == n.Key() })
	}
	add := func(n *snapshot.Node, exact bool) {
		if forget(n); heldBy(n) == "" {
			return
		}
		in := inputAt(n)
		in.value, in.exact = n.Value(), exact
		untracked = append(untracked, in)
	}
	if first := d.events[0]; first.found && sameDocument(page, first.end()) {
		for _, n := range typedFields(first.end()) {
			add(n, false)
		}
	}
	for i := 1; i <= at; i++ {
		previous, e := d.events[i-1], d.events[i]
		if !sameDocument(page, e.start()) {
			continue
		}
		for _, n := range changedFields(previous.end(), e.start()) {
			if n.Rendered() || previous.inputLost { // a page renews its hidden tokens when it likes
				add(n, previous.inputLost)
			}
		}
		if e.sets() {
			forget(e.node())
		}
		if i < at {
			for _, n := range changedFields(e.start(), e.end()) {
				forget(n)
			}
		}
	}
	return untracked
}

// typedFields lists the fields of a page that hold other text than it came with.
func typedFields(page *snapshot.Page) []*snapshot.Node {
	return slices.DeleteFunc(fieldsOf(page), func(n *snapshot.Node) bool {
		_, isToggle := n.Checked()
		return !n.Rendered() || isToggle || n.Tag == "select" || n.Value() == n.Attr("value") && !n.IsSecret()
	})
}

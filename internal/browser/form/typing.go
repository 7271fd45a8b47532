package form

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

const (
	longestText = 1 << 20
	// longestKeyed is the most characters that are sent as key presses.
	longestKeyed = 2000
	// shortText is what an input mask could be for.
	shortText = 64
)

// Typing says how to type. By default the text replaces what the field holds.
type Typing struct {
	// Submit presses Enter afterwards.
	Submit bool
	// Slowly sends a key press for every character.
	Slowly bool
	// Append keeps what the field holds.
	Append bool
}

type field struct {
	Kind, Value, Problem string
	Multiline            bool
}

// Type puts text into a field or an editor, and reads it back. Pressing Enter for how.Submit is left to the caller.
func (d *Driver) Type(e Element, text string, how Typing) error {
	if isClosedCell(e.Node()) {
		return d.editCell(e, text, how)
	}
	check, err := d.enter(e, text, how)
	if err == nil && !how.Submit {
		d.report.Verify(check)
	}
	return err
}

// enter types and reads back. The check that it returns reads back again, for when the page has had its say.
func (d *Driver) enter(e Element, text string, how Typing) (check func() error, err error) {
	if len(text) > longestText {
		return nil, fmt.Errorf("the text has %d bytes, and at most %d can be typed; upload it as a file", len(text), longestText)
	}
	if err := checkUncovered(e); err != nil {
		return nil, err
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text, isSecret, err := e.FillSecrets(text, how.Append)
	if err != nil {
		return nil, err
	}
	if how.Append {
		var kind string
		if err := e.Call(&kind, "kind"); err != nil {
			return nil, err
		}
		if kind == "rich" {
			return d.appendRich(e, text, isSecret)
		}
		held, err := d.Value(e)
		if err != nil {
			return nil, err
		}
		text = held + text
	}
	var f field
	if err := e.Call(&f, "prepare", text); err != nil {
		return nil, err
	}
	if f.Problem != "" {
		return nil, aim.Refuse(e.Node(), "%s, so nothing was typed", f.Problem)
	}
	d.report.Acted()
	if !isSecret {
		d.report.Entered(e.Node(), text)
	}
	if f.Value == text && f.Kind != "code" && !isSecret {
		d.report.Advise("It already held that text.")
	} else if e.Node().IsSecret() {
		d.report.Changed() // one masked value looks like another
	}
	if f.Kind == "code" {
		return func() error { return nil }, d.enterCode(e, text)
	}

	keyed := f.Kind == "typed" && !f.Multiline && utf8.RuneCountInString(text) <= shortText
	slowly := how.Slowly && len(text) <= longestKeyed || keyed && (e.Node().WatchesKeys() || e.Node().Attr("maxlength") == "1")
	var got string
	if isSecret && f.Kind != "picked" {
		var keysSafe bool
		got, keysSafe, err = e.PutSecret(text)
		slowly = !keysSafe // which rules out the second try
	} else {
		got, err = d.put(e, f, text, slowly, how.Slowly)
	}
	if err == nil && !conveys(got, text) && keyed && !slowly {
		// A mask that works on key presses ignored the text. Typing replaces, so a second try is safe.
		if err = e.Call(&f, "prepare", text); err == nil && f.Problem == "" {
			got, err = d.put(e, f, text, true, true)
		}
	}
	if err != nil {
		return nil, err
	}
	if !conveys(got, text) && slowly && !isSecret && e.Node().Transparent() {
		if echoed, err := d.echoed(e.Node(), text); err != nil || echoed {
			return func() error { return nil }, err
		}
	}
	if !conveys(got, text) && !isSecret {
		if got, err = d.readPastPreview(e, text); err != nil {
			return nil, err
		}
	}
	return d.checkKept(e, text), misread(e.Node(), got, text)
}

// checkKept gives the check that a field still holds a text.
func (d *Driver) checkKept(e Element, text string) func() error {
	return func() error {
		if now := d.page.Latest().Node(e.Node().Key()); now == nil || !now.Rendered() {
			return nil // the page took the text and moved on
		}
		got, err := readBack(e, text)
		if err != nil || conveys(got, text) {
			return err
		}
		if got, err = d.readPastPreview(e, text); err != nil {
			return err
		}
		return misread(e.Node(), got, text)
	}
}

// readPastPreview reads a field with the mouse on it. A picker that has opened under the resting mouse
// may show what that points at, in place of the text.
func (d *Driver) readPastPreview(e Element, text string) (string, error) {
	if e.Hover() == nil { // a field that can't be reached is read as it is
		if err := d.page.Settle(); err != nil {
			return "", err
		}
	}
	return readBack(e, text)
}

// readBack reads a field that was given a text. If it is the first of a row of boxes for a code, it reads as many as the text fills.
func readBack(e Element, text string) (got string, err error) {
	err = e.Call(&got, "readBoxes", utf8.RuneCountInString(text))
	return got, err
}

// appendRich types at the end of a formatted document. Typing it all again would lose its links, lists and headings.
func (d *Driver) appendRich(e Element, text string, isSecret bool) (check func() error, err error) {
	var f field
	if err := e.Call(&f, "prepare", text, true); err != nil {
		return nil, err
	}
	if f.Problem != "" {
		return nil, aim.Refuse(e.Node(), "%s, so nothing was typed", f.Problem)
	}
	// An editor keeps a caret of its own, which follows the browser's a moment later.
	if err := d.page.Send(input.ToEnd()...); err != nil {
		return nil, err
	}
	if err := e.Call(nil, "twoFrames"); err != nil {
		return nil, err
	}
	switch {
	case isSecret:
		_, _, err = e.PutSecret(text)
	case text != "":
		d.report.Entered(e.Node(), text)
		err = d.page.Send(input.Insert(text)...)
	}
	if err != nil {
		return nil, err
	}
	whole := strings.TrimRight(f.Value, "\n") + text
	got, err := readBack(e, whole)
	if err != nil {
		return nil, err
	}
	if conveys(got, f.Value+text) {
		whole = f.Value + text // it ended in an empty line
	}
	return d.checkKept(e, whole), misread(e.Node(), got, whole)
}

// put replaces a field's selected content, and returns what the field then holds.
func (d *Driver) put(e Element, f field, text string, byKeys, paced bool) (got string, err error) {
	switch {
	case f.Kind == "picked":
		err = d.pick(e, text)
	case text == "":
		err = d.page.Send(input.Chord("Backspace")...)
	case byKeys:
		err = d.pressEach(text, f.Value != "", paced)
	default:
		err = d.page.Send(input.Insert(text)...)
	}
	if err != nil {
		return "", err
	}
	return readBack(e, text)
}

// pick sets a field that has a picker. Many apps take a slider's value only when a key or the pointer is let go.
func (d *Driver) pick(e Element, text string) error {
	n := e.Node()
	if isHiddenRange(n) {
		if arrived, err := d.stepOnto(e, text); err != nil || arrived {
			return err
		}
	}
	if err := e.Call(nil, "pick", text); err != nil || n.InputType() != "range" {
		return err
	}
	if !n.WatchesKeys() {
		if err := e.Call(nil, "release"); err != nil {
			return err
		}
	}
	return d.page.Send(input.Release("ArrowRight"))
}

func (d *Driver) pressEach(text string, replace, paced bool) error {
	presses := input.Keystrokes(text)
	if replace {
		presses = slices.Insert(presses, 0, input.Chord("Backspace"))
	}
	if !paced {
		presses = [][]input.Event{slices.Concat(presses...)}
	}
	for _, events := range presses {
		if err := d.page.Send(events...); err != nil {
			return err
		}
	}
	return nil
}

// enterCode replaces an editor's text by pasting, which neither indents nor closes brackets as typing would.
func (d *Driver) enterCode(e Element, text string) error {
	held, err := d.Value(e)
	if err != nil {
		return err
	}
	var pasted bool
	if text == "" {
		err = d.page.Send(input.Chord("Backspace")...)
	} else if err = e.Call(&pasted, "paste", text); err == nil && !pasted {
		err = d.page.Send(input.InsertText{Text: text})
	}
	if err != nil {
		return err
	}
	got, err := d.Value(e)
	if err == nil {
		err = d.page.Send(input.Chord("ArrowLeft")...) // so that a stray key can't replace the selected whole
	}
	if err != nil || got == text || strings.TrimSpace(got+text) == "" {
		if held != text {
			d.report.Changed()
		}
		return err
	}
	return fmt.Errorf("%s now holds %s, not the text that was given", e.Node().Describe(), snapshot.Quote(snapshot.Shorten(got, 300)))
}

// Value reads all that a field holds. A code editor tells only what is selected, so it is left with all selected.
func (d *Driver) Value(e Element) (value string, err error) {
	if e.Node().Closest((*snapshot.Node).IsCodeEditor) == nil {
		err = e.Call(&value, "read")
		return value, err
	}
	if err = d.Focus(e); err == nil {
		err = d.page.Send(input.Chord("ControlOrMeta+a")...)
	}
	if err == nil {
		err = e.Call(nil, "twoFrames")
	}
	if err == nil {
		err = e.Call(&value, "copy")
	}
	return strings.ReplaceAll(value, "\r\n", "\n"), err
}

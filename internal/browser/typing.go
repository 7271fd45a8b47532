package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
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

// Press presses a key or a chord, such as Enter or Control+a, wherever the focus is.
func (s *Session) Press(ctx context.Context, keys string) *Result {
	return s.run(ctx, evidence.Press, "press "+snapshot.Shorten(keys, 40), func(a *action) error {
		events, err := parseChord(keys)
		if err != nil {
			return err
		}
		if err := a.refresh(); err != nil { // the focus moves without a mutation
			return err
		}
		a.result.Facts.Key = a.fact(keys, shortFact)
		d := a.before.Document
		if n := a.before.Focused(); n != nil {
			d, a.result.Action = cmp.Or(n.Content, n.Doc), a.result.Action+" in "+n.Describe()
			a.addTarget(n)
		}
		a.frame, a.scrollCounts = d.Frame, true
		if err := a.permit(d); err != nil {
			return err
		}
		if err := a.checkFormOnKey(keys); err != nil {
			return err
		}
		if copies(keys) {
			if err := a.refuseNearSecrets(d.Frame, "copying"); err != nil {
				return err
			}
		}
		if a.before.Focused() != nil && movesCaret(keys) {
			a.verify = append(a.verify, func() error {
				a.advice = "The caret, the selection and the clipboard don't show in a snapshot."
				return nil
			})
		}
		a.verify = append(a.verify, a.noteFocus)
		return a.input(events...)
	})
}

func movesCaret(keys string) bool {
	keys = strings.ToLower(keys)
	return strings.Contains(keys, "arrow") || slices.ContainsFunc([]string{"+a", "+c", "home", "end"}, func(end string) bool { return strings.HasSuffix(keys, end) })
}

// noteFocus says where a key has taken the focus, and keeps what it typed out of the evidence.
func (a *action) noteFocus() error {
	was, now := a.before.Focused(), a.tab.page.Focused()
	switch {
	case now == nil || now.Line == nil:
	case was == nil || was.Key() != now.Key():
		a.note("focus", "%s", now.Line)
		a.advice = "Only the focus moved."
	case was.Value() != now.Value():
		a.record(now, now.Value())
	}
	return nil
}

// Type puts text into a field or an editor, and reads it back.
func (s *Session) Type(ctx context.Context, target, text string, how Typing) *Result {
	return s.run(ctx, evidence.Type, "type into "+snapshot.Shorten(target, 60), func(a *action) error {
		e, err := a.aimAt(target, "type into")
		if err != nil {
			return err
		}
		if e.node.Tag == "select" {
			return a.chooseNative(e.node, []string{text})
		}
		if how.Submit {
			if err := a.checkForm(e.node, text); err != nil {
				return err
			}
		}
		a.typing = !how.Submit
		check, err := a.enter(e, text, how)
		if err != nil {
			return err
		}
		if how.Submit {
			a.result.Action += " and press Enter"
			a.result.Facts.Key, a.advice = "Enter", ""
			return a.input(chord("Enter")...)
		}
		a.verify = append(a.verify, check)
		return nil
	})
}

type field struct {
	Kind, Value, Problem string
	Multiline            bool
}

// enter types and reads back. The check that it returns reads back again, for when the page has had its say.
func (a *action) enter(e *element, text string, how Typing) (check func() error, err error) {
	if len(text) > longestText {
		return nil, fmt.Errorf("the text has %d bytes, and at most %d can be typed; upload it as a file", len(text), longestText)
	}
	if line := e.node.Line; line != nil && line.Covered() {
		if _, err := a.reach(e, aimOptions{}); isCovered(err) {
			return nil, err
		}
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text, isSecret, err := a.fillSecrets(e, text, how.Append)
	if err != nil {
		return nil, err
	}
	if how.Append {
		held, err := a.valueOf(e)
		if err != nil {
			return nil, err
		}
		text = held + text
	}
	var f field
	if err := e.do(a.ctx, &f, "prepare", text); err != nil {
		return nil, err
	}
	if f.Problem != "" {
		return nil, unusable(e.node, "%s, so nothing was typed", f.Problem)
	}
	a.sent = true
	if !isSecret {
		a.record(e.node, text)
	} else {
		a.targets[len(a.targets)-1].entered = []string{a.Mask(text)}
	}
	if f.Value == text && f.Kind != "code" && !isSecret {
		a.advice = "It already held that text."
	} else if e.node.IsSecret() {
		a.effective = true // one masked value looks like another
	}
	if f.Kind == "code" {
		return func() error { return nil }, a.enterCode(e, text)
	}

	keyed := f.Kind == "typed" && !f.Multiline && utf8.RuneCountInString(text) <= shortText
	slowly := how.Slowly && len(text) <= longestKeyed || keyed && (e.node.WatchesKeys() || e.node.Attr("maxlength") == "1")
	var got string
	if isSecret && f.Kind != "picked" {
		got, err = a.putSecret(e, text)
		slowly = !a.isAlone() // keys are a second try only where no other site could get them
	} else {
		got, err = a.put(e, f, text, slowly, how.Slowly)
	}
	if err == nil && !conveys(got, text) && keyed && !slowly {
		// A mask that works on key presses ignored the text. Typing replaces, so a second try is safe.
		if err = e.do(a.ctx, &f, "prepare", text); err == nil && f.Problem == "" {
			got, err = a.put(e, f, text, true, true)
		}
	}
	if err != nil {
		return nil, err
	}
	if !conveys(got, text) && slowly && !isSecret && e.node.Transparent() {
		if echoed, err := a.echoed(e.node, text); err != nil || echoed {
			return func() error { return nil }, err
		}
	}
	return func() error {
		var later string
		if now := a.tab.page.Node(e.node.Key()); now == nil || !now.Rendered() {
			return nil // the page took the text and moved on
		}
		if err := e.do(a.ctx, &later, "readBoxes"); err != nil {
			return err
		}
		return misread(e.node, later, text)
	}, misread(e.node, got, text)
}

// put replaces a field's selected content, and returns what the field then holds.
func (a *action) put(e *element, f field, text string, byKeys, paced bool) (got string, err error) {
	switch {
	case f.Kind == "picked":
		err = e.do(a.ctx, nil, "pick", text)
	case text == "":
		err = a.input(chord("Backspace")...)
	case byKeys:
		err = a.pressEach(text, f.Value != "", paced)
	default:
		// One insertion, between key events as an input method sends them: some pages react only to those.
		last, _ := utf8.DecodeLastRuneInString(text)
		events := []inputEvent{{"Input.insertText", cdp.Params{"text": text}}}
		if k := keyFor(last); unicode.IsLetter(last) || unicode.IsDigit(last) {
			events = []inputEvent{composing.event("rawKeyDown", 0), events[0], k.event("keyUp", 0)}
		}
		err = a.input(events...)
	}
	if err == nil {
		err = e.do(a.ctx, &got, "readBoxes")
	}
	return got, err
}

func (a *action) pressEach(text string, replace, paced bool) error {
	var presses [][]inputEvent
	if replace {
		presses = append(presses, chord("Backspace"))
	}
	for _, r := range text {
		if k := keyFor(r); k.code != "" && k.code != "Enter" {
			presses = append(presses, k.press(nil))
		} else { // Enter would send a chat message, and Tab leave the field
			presses = append(presses, []inputEvent{{"Input.insertText", cdp.Params{"text": string(r)}}})
		}
	}
	if !paced {
		presses = [][]inputEvent{slices.Concat(presses...)}
	}
	for _, events := range presses {
		if err := a.input(events...); err != nil {
			return err
		}
	}
	return nil
}

// enterCode replaces an editor's text by pasting, which neither indents nor closes brackets as typing would.
func (a *action) enterCode(e *element, text string) error {
	held, err := a.valueOf(e)
	if err != nil {
		return err
	}
	var pasted bool
	if text == "" {
		err = a.input(chord("Backspace")...)
	} else if err = e.do(a.ctx, &pasted, "paste", text); err == nil && !pasted {
		err = a.input(inputEvent{"Input.insertText", cdp.Params{"text": text}})
	}
	if err != nil {
		return err
	}
	got, err := a.valueOf(e)
	if err == nil {
		err = a.input(chord("ArrowLeft")...) // so that a stray key can't replace the selected whole
	}
	if err != nil || got == text || strings.TrimSpace(got+text) == "" {
		a.effective = a.effective || held != text
		return err
	}
	return fmt.Errorf("%s now holds %s, not the text that was given", e.node.Describe(), snapshot.Quote(snapshot.Shorten(got, 300)))
}

// valueOf reads all that a field holds. A code editor tells only what is selected, so it is left with all selected.
func (a *action) valueOf(e *element) (value string, err error) {
	if e.node.Closest((*snapshot.Node).IsCodeEditor) == nil {
		err = e.do(a.ctx, &value, "read")
		return value, err
	}
	wasSent := a.sent
	if err = a.focus(e); err == nil {
		err = a.input(chord("ControlOrMeta+a")...)
	}
	if err == nil {
		err = e.do(a.ctx, nil, "twoFrames")
	}
	if err == nil {
		err = e.do(a.ctx, &value, "copy")
	}
	a.sent = wasSent
	return strings.ReplaceAll(value, "\r\n", "\n"), err
}

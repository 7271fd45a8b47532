package input

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// key is one key of a US keyboard.
type key struct {
	name, code, text string
	number           int // the Windows virtual key, from which pages get keyCode
	shifted          bool
}

// composing is the key that a page sees while an input method is at work.
var composing = key{name: "Process", number: 229}

var namedKeys = map[string]int{
	"Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Pause": 19, "CapsLock": 20, "Escape": 27,
	"PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
	"Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93,
}

var keyAliases = map[string]string{
	"return": "Enter", "numpadenter": "Enter", "esc": "Escape", "del": "Delete", "ctrl": "Control", "option": "Alt", "cmd": "Meta", "command": "Meta",
	"up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight", "space": " ", "plus": "+",
}

// The punctuation keys: their characters without and with Shift, their codes and their numbers.
const plainMarks, shiftedMarks, shiftedDigits = ";=,-./`[\\]'", `:+<_>?~{|}"`, ")!@#$%^&*("

var (
	markCodes   = []string{"Semicolon", "Equal", "Comma", "Minus", "Period", "Slash", "Backquote", "BracketLeft", "Backslash", "BracketRight", "Quote"}
	markNumbers = []int{186, 187, 188, 189, 190, 191, 192, 219, 220, 221, 222}
)

func keyFor(r rune) key {
	k := key{name: string(r), text: string(r)}
	switch {
	case r == '\n' || r == '\r':
		return key{name: "Enter", code: "Enter", text: "\r", number: 13}
	case r == ' ':
		k.code, k.number = "Space", 32
	case r >= utf8.RuneSelf:
	case unicode.IsLetter(r):
		k.code, k.number, k.shifted = "Key"+string(unicode.ToUpper(r)), int(unicode.ToUpper(r)), unicode.IsUpper(r)
	case unicode.IsDigit(r):
		k.code, k.number = "Digit"+string(r), int(r)
	case strings.ContainsRune(shiftedDigits, r):
		digit := strings.IndexRune(shiftedDigits, r)
		k.code, k.number, k.shifted = "Digit"+strconv.Itoa(digit), '0'+digit, true
	case strings.ContainsRune(plainMarks+shiftedMarks, r):
		at := strings.IndexRune(plainMarks+shiftedMarks, r)
		k.code, k.number, k.shifted = markCodes[at%len(plainMarks)], markNumbers[at%len(plainMarks)], at >= len(plainMarks)
	}
	return k
}

func parseKey(name string) (key, error) {
	lower := strings.ToLower(name)
	if alias, ok := keyAliases[lower]; ok {
		name = alias
	} else if lower == "controlormeta" {
		name = shortcutModifier()
	} else if at := slices.Index(markCodes, name); at >= 0 {
		name = plainMarks[at : at+1]
	} else if short := strings.TrimPrefix(strings.TrimPrefix(lower, "key"), "digit"); short != lower && len(short) == 1 {
		name = short
	}
	if utf8.RuneCountInString(name) == 1 {
		return keyFor([]rune(name)[0]), nil
	}
	for known, number := range namedKeys {
		if strings.EqualFold(known, name) {
			if known == "Enter" {
				return keyFor('\n'), nil
			}
			return key{name: known, code: known + strings.Repeat("Left", min(1, modifierBits[known])), number: number}, nil
		}
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(lower, "f")); err == nil && lower[0] == 'f' && n >= 1 && n <= 12 {
		return key{name: strings.ToUpper(name), code: strings.ToUpper(name), number: 111 + n}, nil
	}
	return key{}, fmt.Errorf("there is no key %.40q: name one such as Enter, Escape, ArrowDown, a or Control+a, or use browser_type for text", name)
}

func shortcutModifier() string {
	if runtime.GOOS == "darwin" {
		return "Meta"
	}
	return "Control"
}

var modifierBits = map[string]int{"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}

// modifiers are keys that are held down.
type modifiers []key

func parseModifiers(names []string) (held modifiers, err error) {
	for _, name := range names {
		k, err := parseKey(name)
		if err != nil || modifierBits[k.name] == 0 {
			return nil, fmt.Errorf("%.40q is not a modifier: use Alt, Control, Meta, Shift or ControlOrMeta", name)
		}
		held = append(held, k)
	}
	return held, nil
}

func (m modifiers) bits() (bits int) {
	for _, k := range m {
		bits |= modifierBits[k.name]
	}
	return bits
}

func (m modifiers) down() (events []Event) {
	for i, k := range m {
		events = append(events, k.event("rawKeyDown", m[:i+1].bits()))
	}
	return events
}

func (m modifiers) up() (events []Event) {
	for i, k := range slices.Backward(m) {
		events = append(events, k.event("keyUp", m[:i].bits()))
	}
	return events
}

func (k key) event(kind string, bits int) KeyEvent {
	if k.shifted {
		bits |= modifierBits["Shift"]
	}
	return KeyEvent{Type: kind, Key: k.name, Code: k.code, KeyCode: k.number, Modifiers: bits}
}

// On macOS these are menu commands, which a key event alone doesn't run.
var editingCommands = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo"}

// press is a key going down and up while others are held.
func (k key) press(held modifiers) []Event {
	bits := held.bits()
	command := bits&^modifierBits["Shift"] != 0
	if command && strings.HasPrefix(k.code, "Key") {
		k.shifted = false // Control+A is written with a capital, but means no Shift
	} else if bits != 0 && len(k.text) == 1 {
		k.name, k.text = strings.ToUpper(k.name), strings.ToUpper(k.text)
		if k.code == "Enter" {
			k.name = "Enter"
		}
	}
	down := k.event("rawKeyDown", bits)
	if k.text != "" && !command {
		down.Type, down.Text = "keyDown", k.text
	}
	if name := editingCommands[k.code]; name != "" && runtime.GOOS == "darwin" && bits == modifierBits["Meta"] {
		down.Commands = []string{name}
	}
	return slices.Concat(held.down(), []Event{down, k.event("keyUp", bits)}, held.up())
}

// ParseChord reads such as Enter, Control+Shift+k or Control++.
func ParseChord(chord string) ([]Event, error) {
	if chord != " " {
		chord = strings.TrimSpace(chord)
	}
	names := strings.Split(chord, "+")
	if strings.HasSuffix(chord, "++") || chord == "+" {
		names = append(names[:len(names)-2], "+")
	}
	held, err := parseModifiers(names[:len(names)-1])
	if err != nil {
		return nil, err
	}
	k, err := parseKey(names[len(names)-1])
	if err != nil {
		return nil, err
	}
	return k.press(held), nil
}

// KeyName gives the key of a chord as pages name it, such as "Enter" for Control+return. It is empty for a chord that is wrong.
func KeyName(chord string) string {
	events := Chord(chord)
	if len(events) == 0 {
		return ""
	}
	return events[len(events)/2].(KeyEvent).Key // the modifiers go down before it, and up after it
}

// Chord is the events of a chord that is known to be right.
func Chord(name string) []Event {
	events, _ := ParseChord(name)
	return events
}

// Keystrokes is a key press for each character. Those without a key are inserted, and so are
// line breaks and tabs, since Enter would send a chat message and Tab leave the field.
func Keystrokes(text string) (presses [][]Event) {
	for _, r := range text {
		if k := keyFor(r); k.code != "" && k.code != "Enter" {
			presses = append(presses, k.press(nil))
		} else {
			presses = append(presses, []Event{InsertText{string(r)}})
		}
	}
	return presses
}

// Insert is one insertion of a text, between key events as an input method sends them: some pages react only to those.
func Insert(text string) []Event {
	last, _ := utf8.DecodeLastRuneInString(text)
	released := composing // pages give a meaning to the release of Enter or a comma
	if unicode.IsLetter(last) || unicode.IsDigit(last) {
		released = keyFor(last)
	}
	return []Event{composing.event("rawKeyDown", 0), InsertText{text}, released.event("keyUp", 0)}
}

// Release is a named key going up.
func Release(name string) Event {
	k, _ := parseKey(name)
	return k.event("keyUp", 0)
}

// ToEnd takes the caret to the end of a document, on any system.
func ToEnd() []Event {
	end, _ := parseKey("End")
	down := end.event("rawKeyDown", modifierBits["Control"])
	down.Commands = []string{"moveToEndOfDocument"}
	return []Event{down, end.event("keyUp", modifierBits["Control"])}
}

// Composing is the press of a key that an input method has taken. It tells a page of typing, but not of what was typed.
func Composing() []Event {
	return []Event{composing.event("rawKeyDown", 0), composing.event("keyUp", 0)}
}

// RemoteKey is a key of a person's own keyboard going down or up. bits add up Alt 1, Control 2, Meta 4 and Shift 8.
func RemoteKey(name string, bits int, down bool) (Event, error) {
	k, err := parseKey(name)
	if err != nil {
		return nil, fmt.Errorf("the key %.40q can't be sent", name)
	}
	if !down {
		return k.event("keyUp", bits), nil
	}
	event := k.event("rawKeyDown", bits)
	command := bits&(modifierBits["Control"]|modifierBits["Meta"]) != 0
	if k.text != "" && !command {
		event.Type, event.Text = "keyDown", k.text
	}
	// The person's system need not be the browser's, so Command works on Linux, and Control on macOS.
	if name := editingCommands[k.code]; name != "" && command {
		event.Commands = []string{name}
	}
	return event, nil
}

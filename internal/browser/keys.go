package browser

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser/cdp"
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

func (m modifiers) down() (events []inputEvent) {
	for i, k := range m {
		events = append(events, k.event("rawKeyDown", m[:i+1].bits()))
	}
	return events
}

func (m modifiers) up() (events []inputEvent) {
	for i, k := range slices.Backward(m) {
		events = append(events, k.event("keyUp", m[:i].bits()))
	}
	return events
}

func (k key) event(kind string, bits int) inputEvent {
	if k.shifted {
		bits |= modifierBits["Shift"]
	}
	return inputEvent{"Input.dispatchKeyEvent", cdp.Params{"type": kind, "key": k.name, "code": k.code, "windowsVirtualKeyCode": k.number, "modifiers": bits}}
}

// On macOS these are menu commands, which a key event alone doesn't run.
var editingCommands = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo"}

// press is a key going down and up while others are held.
func (k key) press(held modifiers) []inputEvent {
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
		down.params["type"], down.params["text"] = "keyDown", k.text
	}
	if name := editingCommands[k.code]; name != "" && runtime.GOOS == "darwin" && bits == modifierBits["Meta"] {
		down.params["commands"] = []string{name}
	}
	return slices.Concat(held.down(), []inputEvent{down, k.event("keyUp", bits)}, held.up())
}

// parseChord reads such as Enter, Control+Shift+k or Control++.
func parseChord(chord string) ([]inputEvent, error) {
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

// chord is the events of a chord that is known to be right.
func chord(name string) []inputEvent {
	events, _ := parseChord(name)
	return events
}

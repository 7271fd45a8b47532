// Package verb translates the words of `errand browser` to calls of the browser tools, and their results back.
package verb

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Call is one call of a browser tool.
type Call struct {
	Tool string
	Args map[string]any
}

// Command is what one verb asks for.
type Command struct {
	Verb string
	// Calls are made in order, up to the first that fails. There are none for close and sessions.
	Calls []Call
	// Until, if set, has the call repeated until it gives this data, for at most Limit.
	Until   string
	Limit   time.Duration
	Awaited string
	// Data says that the result is the page's own text or a value, in which no line can be told to be errand's.
	Data bool
	// Bare prints that data alone, for scripts. IsJSON says that it is JSON, and no mere text.
	Bare, IsJSON bool
	// ControlsOnly leaves out the lines that have no ref.
	ControlsOnly bool
	// All widens close to every session.
	All bool
}

// verb is one entry of the table.
type verb struct {
	names       string // the first is the usual one
	usage, help string
	// options are written "--full|-f", or "--name=" if they take a value.
	options     string
	least, most int // arguments; a negative most is no limit
	translate   func(in *input) error
}

// input is one verb's words, and the command that is made of them.
type input struct {
	Command
	args    []string
	options map[string]string
	stdin   io.Reader
}

var errUsage = errors.New("wrong arguments")

func table() []verb { return slices.Concat(pageVerbs(), inputVerbs(), dataVerbs()) }

func lookUp(name string) (verb, error) {
	for _, v := range table() {
		if slices.Contains(strings.Fields(v.names), name) {
			return v, nil
		}
	}
	if advice, known := elsewhere[name]; known {
		return verb{}, fmt.Errorf("errand browser has no %s: %s", name, advice)
	}
	return verb{}, fmt.Errorf("there is no verb %.40q; see `errand browser --help`", name)
}

// elsewhere has what to do instead of the verbs that other tools have.
var elsewhere = map[string]string{
	"download": "click the link, and the result names the saved file; --downloads DIR chooses the folder",
	"connect":  "pass --cdp URL to open",
	"frame":    "a snapshot shows every frame, and its refs work as they are",
	"diff":     "every action prints what it changed, and `snapshot --delta` what has changed since",
	"state":    "--profile NAME keeps cookies and logins",
	"cookies":  "--profile NAME keeps them, and `eval document.cookie` shows them",
	"storage":  "use eval, as in `eval 'localStorage.getItem(\"key\")'`",
	"keydown":  "use press with a chord, or click --modifiers Shift",
	"keyup":    "use press with a chord, or click --modifiers Shift",
}

func (v verb) name() string { return strings.Fields(v.names)[0] }

func (v verb) synopsis() string { return strings.TrimSpace(v.name() + " " + v.usage) }

// Parse reads a verb and its arguments. Relative paths are made absolute. stdin may be nil.
func Parse(words []string, stdin io.Reader) (Command, error) {
	if len(words) == 0 {
		return Command{}, errors.New("name a verb; see `errand browser --help`")
	}
	v, err := lookUp(words[0])
	if err != nil {
		return Command{}, err
	}
	in := &input{Command: Command{Verb: v.name()}, options: map[string]string{}, stdin: stdin}
	if err = in.read(v, words[1:]); err == nil {
		err = errUsage
		if len(in.args) >= v.least && (v.most < 0 || len(in.args) <= v.most) {
			err = v.translate(in)
		}
	}
	if errors.Is(err, errUsage) {
		err = fmt.Errorf("usage: errand browser %s", v.synopsis())
	}
	return in.Command, err
}

// read parts options from arguments. A word with one dash that is no option of the verb is an argument, like -5.
func (in *input) read(v verb, words []string) error {
	for i := 0; i < len(words); i++ {
		if words[i] == "--" {
			in.args = append(in.args, words[i+1:]...)
			break
		}
		written, value, hasValue := strings.Cut(words[i], "=")
		name, takesValue := v.option(written)
		switch {
		case name == "" && isLongOption(written):
			return fmt.Errorf("%s has no option %.40s (put -- before text that begins with a dash); %w", v.name(), written, fmt.Errorf("usage: errand browser %s", v.synopsis()))
		case name == "":
			in.args = append(in.args, words[i])
		case !takesValue && hasValue:
			return fmt.Errorf("%s takes no value", written)
		case takesValue && !hasValue && i+1 == len(words):
			return fmt.Errorf("%s needs a value", written)
		case takesValue && !hasValue:
			i++
			in.options[name] = words[i]
		default:
			in.options[name] = value
		}
	}
	return nil
}

func isLongOption(word string) bool {
	name, dashed := strings.CutPrefix(word, "--")
	return dashed && name != "" && name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") == ""
}

func (v verb) option(written string) (name string, takesValue bool) {
	for option := range strings.FieldsSeq(v.options) {
		option, takesValue = strings.CutSuffix(option, "=")
		if forms := strings.Split(option, "|"); slices.Contains(forms, written) {
			return strings.TrimPrefix(forms[0], "--"), takesValue
		}
	}
	return "", false
}

func (in *input) has(option string) bool {
	_, given := in.options[option]
	return given
}

// arg is empty past the end.
func (in *input) arg(i int) string {
	if i < len(in.args) {
		return in.args[i]
	}
	return ""
}

// call adds a call, with arguments as pairs of name and value. A name that ends in ? is left out if its value is zero.
func (in *input) call(name string, pairs ...any) error {
	args := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		key, optional := strings.CutSuffix(pair[0].(string), "?")
		if value := pair[1]; !optional || value != "" && value != false && value != 0 && value != 0.0 {
			args[key] = value
		}
	}
	in.Calls = append(in.Calls, Call{Tool: "browser_" + name, Args: args})
	return nil
}

// whole reads a count. An empty word is zero.
func whole(word string) (int, error) {
	n, err := strconv.Atoi(word)
	if word != "" && (err != nil || n < 0) {
		return 0, fmt.Errorf("%.40q is not a whole number", word)
	}
	return n, nil
}

func numbers(words []string) ([]float64, error) {
	values := make([]float64, len(words))
	for i, word := range words {
		var err error
		if values[i], err = strconv.ParseFloat(word, 64); err != nil || !(values[i] > -1e9 && values[i] < 1e9) {
			return nil, fmt.Errorf("%.40q is not a number", word)
		}
	}
	return values, nil
}

// Names gives each verb's usual name and its help, parted by a tab, as shells' completion takes them.
func Names() (names []string) {
	for _, v := range table() {
		names = append(names, v.name()+"\t"+v.help)
	}
	return names
}

// Help lists every verb or, given the name of one, describes that.
func Help(name string) string {
	if v, err := lookUp(name); err == nil {
		return fmt.Sprintf("errand browser %s\n  %s\n", v.synopsis(), v.help)
	}
	const column = 42
	var out strings.Builder
	for _, v := range table() {
		synopsis := v.synopsis()
		if len(synopsis) >= column {
			synopsis += "\n" + strings.Repeat(" ", column+2)
		}
		fmt.Fprintf(&out, "  %-*s%s\n", column, synopsis, v.help)
	}
	return out.String()
}

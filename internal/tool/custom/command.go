package custom

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/process"
)

type command struct {
	argv  []template
	stdin template
	env   map[string]template
	dir   string
}

func compileCommand(c *compiler, declared config.CustomTool) *command {
	made := &command{stdin: c.compile("stdin", declared.Stdin), env: c.compileMap("env", declared.Env)}
	for _, word := range declared.Command {
		made.argv = append(made.argv, c.compile("command", word))
	}
	dir := c.compile("dir", declared.Dir)
	if made.dir = dir[0].text; !dir.isFixed() {
		c.fail("dir", "an argument can't choose the folder")
	}
	if !made.argv[0].isFixed() {
		c.fail("command", "an argument can't choose the program")
	}
	if made.feedsCode() {
		c.fail("command", "an argument would be read as code here: pass it after the script, or through env or stdin")
	}
	return made
}

// feedsCode reports whether an argument stands in the script of a shell or a like program, as in sh -c "echo {{text}}".
func (c *command) feedsCode() bool {
	holdsArgument := func(words []template) bool {
		return slices.ContainsFunc(words, func(t template) bool { return !t.isFixed() })
	}
	for i, word := range c.argv {
		program := strings.TrimRight(strings.TrimSuffix(strings.ToLower(filepath.Base(word[0].text)), ".exe"), "0123456789.")
		rest := c.argv[i+1:]
		scriptFlags := ""
		switch program {
		case "sh", "bash", "dash", "zsh", "ksh", "fish", "python":
			scriptFlags = "c"
		case "node", "perl", "ruby", "osascript":
			scriptFlags = "eE"
		case "cmd", "ssh": // they join all that follows into one line for a shell
			return holdsArgument(rest)
		case "powershell", "pwsh":
			return holdsArgument(rest) && !slices.ContainsFunc(rest, func(t template) bool { return strings.EqualFold(t[0].text, "-file") })
		default:
			continue
		}
		for j, flag := range rest {
			if text := flag[0].text; strings.HasPrefix(text, "-") && (text == "--eval" || !strings.HasPrefix(text, "--") && strings.ContainsAny(text, scriptFlags)) {
				return holdsArgument(rest[j:min(j+2, len(rest))])
			}
		}
	}
	return false
}

// words fills in the command line. Each value stays within its word, and can't pass for an option.
func (c *command) words(args arguments) ([]string, error) {
	var argv []string
	optionsEnded := false
	for _, t := range c.argv {
		value, _ := t.sole(args)
		_, isNumber := value.(json.Number)
		for _, word := range t.each(args) {
			if t[0].text == "" && strings.HasPrefix(word, "-") && !optionsEnded && !isNumber {
				return nil, fmt.Errorf("%.50q would be read as an option: a value here can't start with -", word)
			}
			if strings.ContainsRune(word, 0) {
				return nil, errors.New("a value can't hold a NUL character")
			}
			argv = append(argv, word)
		}
		optionsEnded = optionsEnded || t.isFixed() && t[0].text == "--"
	}
	return argv, nil
}

func (c *command) run(ctx context.Context, spec tool.Spec, args arguments) tool.Result {
	argv, err := c.words(args)
	if err != nil {
		return refuse("%v", err)
	}
	env := map[string]string{}
	for name, t := range c.env {
		if value, complete := t.fill(args); complete {
			env[name] = value
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := process.Command(ctx, argv, env, c.dir)
	if extension := strings.ToLower(filepath.Ext(cmd.Path)); (extension == ".bat" || extension == ".cmd") && len(args) > 0 {
		return tool.Fail("%s is a batch file, and Windows would pass its arguments through a shell: declare the program that it starts", cmd.Path)
	}
	input, _ := c.stdin.fill(args)
	stdout, stderr := &cappedOutput{full: stop}, &process.Tail{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), stdout, stderr
	if err := cmd.Start(); err != nil {
		return rejected(spec, "%s did not start: %v", spec.Name, err)
	}
	err = cmd.Wait()
	text := readable(stdout.kept)
	switch {
	case len(stdout.kept) > tool.MaxOutput:
		return tool.Flood(spec)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return tool.Unsure(spec, "%s", strings.TrimSpace(fmt.Sprintf("%v\n%s\n%.2000s", err, stderr, text)))
	}
	text = cmp.Or(text, stderr.String(), "exit status 0")
	return tool.Result{Text: text, Seen: []tool.SeenText{{Text: text}}}
}

// cappedOutput stops the program once it has written too much.
type cappedOutput struct {
	kept []byte
	full func()
}

func (o *cappedOutput) Write(p []byte) (int, error) {
	if len(o.kept) <= tool.MaxOutput {
		o.kept = append(o.kept, p...)
	}
	if len(o.kept) > tool.MaxOutput {
		o.full()
	}
	return len(p), nil
}

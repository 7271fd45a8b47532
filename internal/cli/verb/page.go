package verb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const usualWait = 15 * time.Second

// glance is a wait so short that it only reports what has changed since the last result.
const glance = 0.001

func bare(name string) func(*input) error { return func(in *input) error { return in.call(name) } }

func targeted(name string) func(*input) error {
	return func(in *input) error { return in.call(name, "target", in.args[0]) }
}

// pageVerbs go to pages and look at them.
func pageVerbs() []verb {
	return []verb{
		{"open goto navigate", "URL", "open a page and show it; /path stays on the site", "", 0, 1, func(in *input) error {
			if len(in.args) == 0 {
				return in.call("tabs", "action", "list")
			}
			return in.call("navigate", "url", in.args[0])
		}},
		{"snapshot", "[TARGET] [--full] [-i] [--depth N] [--boxes] [--delta]", "show the page or one region; -i only its controls",
			"--interactive|-i --compact|-c --cursor|-C --full|-f --boxes --delta --depth|-d= --selector|-s=", 0, 1, snapshot},
		{"find", "TEXT | --regex R | LOCATOR VALUE ACTION [TEXT] [--name N] [--exact]",
			"search the whole page; or act on what role, text, label, placeholder, alt, title, testid, first, last or nth finds",
			"--regex= --name= --exact --submit", 0, -1, find},
		{"scroll", "[down|up|left|right|top|bottom] [PIXELS] [-s TARGET]", "scroll the page, or the target's pane", "--selector|-s=", 0, 2, scroll},
		{"scrollintoview scrollinto", "TARGET", "bring an element into view", "", 1, 1, targeted("scroll")},
		{"wait", "MS | TARGET [--state hidden] | --text T | --gone T | --url U | --fn JS [--timeout MS]", "wait; actions already wait for what they start",
			"--text|-t= --gone= --url|-u= --fn|-f= --load|-l= --state= --timeout=", 0, 1, wait},
		{"back", "", "go back", "", 0, 0, bare("navigate_back")},
		{"forward", "", "go forward", "", 0, 0, bare("navigate_forward")},
		{"reload", "", "load the page again", "", 0, 0, bare("reload")},
		{"tab tabs", "[N | new [URL] | close [N]]", "list tabs, or go to one; they count from 0", "", 0, 2, tab},
		{"set", "viewport W H | media [dark|light] [reduced-motion] [print]", "set the viewport's size, or emulate a colour scheme or print", "", 1, 4, set},
		{"close quit exit", "[--all]", "close the session; --all closes every session and browser", "--all", 0, 0, func(in *input) error {
			in.All = in.has("all")
			return nil
		}},
		{"sessions session", "", "list the open sessions", "", 0, 1, func(in *input) error {
			if cmp.Or(in.arg(0), "list") != "list" {
				return errUsage
			}
			return nil
		}},
	}
}

func snapshot(in *input) error {
	if in.has("delta") {
		return in.call("wait_for", "time", glance)
	}
	depth, err := whole(in.options["depth"])
	if err != nil {
		return err
	}
	in.ControlsOnly = in.has("interactive")
	return in.call("snapshot", "target?", cmp.Or(in.arg(0), in.options["selector"]), "full?", in.has("full"), "boxes?", in.has("boxes"), "depth?", depth)
}

func scroll(in *input) error {
	direction, amount := cmp.Or(in.arg(0), "down"), in.arg(1)
	if _, err := strconv.Atoi(direction); err == nil && amount == "" {
		direction, amount = "down", direction
	}
	if !slices.Contains([]string{"down", "up", "left", "right", "top", "bottom"}, direction) {
		return errUsage
	}
	pixels, err := whole(amount)
	if err != nil {
		return err
	}
	return in.call("scroll", "direction", direction, "pixels?", pixels, "target?", in.options["selector"])
}

func wait(in *input) error {
	milliseconds, err := whole(in.options["timeout"])
	if err != nil {
		return fmt.Errorf("--timeout takes milliseconds: %w", err)
	}
	in.Limit = cmp.Or(time.Duration(min(milliseconds, 3_600_000))*time.Millisecond, usualWait)
	conditions := len(in.args)
	for _, option := range []string{"text", "gone", "url", "fn", "load"} {
		if in.options[option] != "" {
			conditions++
		}
	}
	state := cmp.Or(in.options["state"], "visible")
	pause, notNumber := strconv.ParseFloat(in.arg(0), 64)
	alone := notNumber == nil || state != "visible" || in.has("fn") || in.has("load")
	if conditions == 0 || alone && conditions > 1 || in.has("state") && (len(in.args) == 0 || notNumber == nil) {
		return errUsage
	}
	poll := func(awaited, expression string) error {
		in.Until, in.Awaited = "true", awaited
		return in.call("evaluate", "function", "async () => { const it = await ("+strings.TrimRight(expression, "; \n")+"\n); return !!(typeof it === 'function' ? await it() : it) }")
	}
	switch {
	case notNumber == nil && !(pause >= 0 && pause < 1e9):
		return errUsage
	case notNumber == nil:
		return in.call("wait_for", "time", max(pause/1000, glance))
	case in.has("fn"):
		return poll("the script to give true", in.options["fn"])
	case in.options["load"] == "domcontentloaded":
		return poll("the document", "document.readyState !== 'loading'")
	case in.options["load"] == "load":
		return poll("the page to load", "document.readyState === 'complete'")
	case in.options["load"] == "networkidle":
		return poll("the page to load and go quiet", "document.readyState === 'complete' && performance.getEntriesByType('resource').every(r => performance.now() - r.responseEnd > 500)")
	case in.has("load"):
		return errors.New("--load takes load, domcontentloaded or networkidle")
	case state == "hidden", state == "detached":
		in.Until, in.Awaited = "false", in.args[0]+" to go"
		in.Data, in.Bare, in.IsJSON = true, true, true
		return in.call("get", "property", "visible", "target", in.args[0])
	case state != "visible" && state != "attached":
		return errors.New("--state takes visible or hidden")
	}
	return in.call("wait_for", "target?", in.arg(0), "text?", in.options["text"], "textGone?", in.options["gone"], "url?", in.options["url"], "time?", float64(milliseconds)/1000)
}

func tab(in *input) error {
	action, rest := cmp.Or(in.arg(0), "list"), in.arg(1)
	switch action {
	case "new":
		return in.call("tabs", "action", "new", "url?", rest)
	case "list", "close":
		if rest == "" {
			return in.call("tabs", "action", action)
		}
	case "select", "switch":
		action = "select"
	default:
		if rest != "" {
			return errUsage
		}
		action, rest = "select", action
	}
	index, err := whole(rest)
	if err != nil || rest == "" || action == "list" {
		return errors.New("name a tab by its number, as `errand browser tab` lists it")
	}
	return in.call("tabs", "action", action, "index", index)
}

func set(in *input) error {
	switch rest := in.args[1:]; {
	case in.args[0] == "viewport" && len(rest) == 2:
		size, err := numbers(rest)
		if err != nil {
			return err
		}
		return in.call("resize", "width", size[0], "height", size[1])
	case in.args[0] == "media":
		features := map[string]any{"colorScheme": nil, "reducedMotion": nil, "media": nil}
		for _, word := range rest {
			switch word {
			case "dark", "light":
				features["colorScheme"] = word
			case "reduced-motion":
				features["reducedMotion"] = "reduce"
			case "print", "screen":
				features["media"] = word
			default:
				return errUsage
			}
		}
		in.Calls = []Call{{Tool: "browser_emulate_media", Args: features}}
		return nil
	}
	return errUsage
}

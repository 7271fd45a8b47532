package verb

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// dataVerbs take something out of a page.
func dataVerbs() []verb {
	asJSON := func(name string) func(*input) error {
		return func(in *input) error {
			in.Data, in.Bare, in.IsJSON = true, true, true
			return in.call(name, "target?", in.arg(0))
		}
	}
	return []verb{
		{"get", "text|html|value|count|box TARGET | attr TARGET NAME | text | title | url", "print the value of one property", "", 1, 3, get},
		{"is", "visible|enabled|checked TARGET", "print true or false", "", 2, 2, func(in *input) error {
			if !slices.Contains([]string{"visible", "enabled", "checked"}, in.args[0]) {
				return errUsage
			}
			return get(in)
		}},
		{"tables", "[TARGET]", "print tables as rows, in JSON", "", 0, 1, asJSON("tables")},
		{"info", "[TARGET]", "print forms, links and buttons, in JSON", "", 0, 1, asJSON("page_info")},
		{"eval", "JS [--target T] | --stdin | -b BASE64", "run JavaScript, and print its value as JSON", "--target= --stdin --base64|-b", 0, -1, eval},
		{"screenshot", "[TARGET] [FILE] [--full] [--annotate]", "save a picture; --annotate draws the refs on it", "--full|-f --annotate|--refs", 0, 2, screenshot},
		{"pdf", "[FILE]", "save the page as a PDF", "", 0, 1, func(in *input) error {
			path, err := absolute(in.arg(0))
			return errors.Join(err, in.call("pdf_save", "filename?", path))
		}},
		{"console", "[--level error|warning|info|debug] [--all]", "print console messages", "--level= --all", 0, 0, func(in *input) error {
			in.Data = true
			return in.call("console_messages", "level?", in.options["level"], "all?", in.has("all"))
		}},
		{"errors", "", "print the console's errors", "", 0, 0, func(in *input) error {
			in.Data = true
			return in.call("console_messages", "level", "error")
		}},
		{"network", "[requests] [--filter REGEX] [--static] | request N [PART]", "list requests, or show one; a PART is like response-body", "--filter= --static", 0, 3, network},
		{"call", "TOOL [JSON]", "call a browser tool by its MCP name", "", 1, 2, func(in *input) error {
			call := Call{Tool: "browser_" + strings.TrimPrefix(in.args[0], "browser_")}
			if err := json.Unmarshal([]byte(cmp.Or(in.arg(1), "{}")), &call.Args); err != nil {
				return fmt.Errorf("the arguments must be one JSON object: %w", err)
			}
			in.Calls, in.Data = []Call{call}, true
			return makePathsAbsolute(call.Args)
		}},
	}
}

// absolute leaves an empty path empty.
func absolute(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return filepath.Abs(path)
}

func makePathsAbsolute(args map[string]any) (err error) {
	if name, ok := args["filename"].(string); ok {
		args["filename"], err = absolute(name)
	}
	paths, _ := args["paths"].([]any)
	if path, ok := args["paths"].(string); ok {
		paths = []any{path}
		args["paths"] = paths
	}
	for i := range paths {
		if path, ok := paths[i].(string); ok && err == nil {
			paths[i], err = absolute(path)
		}
	}
	return err
}

func get(in *input) error {
	counts := map[string][]int{"title": {1}, "url": {1}, "text": {1, 2}, "attr": {3}}
	for property := range strings.FieldsSeq("html value count box visible enabled checked") {
		counts[property] = []int{2}
	}
	if !slices.Contains(counts[in.args[0]], len(in.args)) {
		return errUsage
	}
	in.Data, in.Bare = true, true
	in.IsJSON = slices.Contains([]string{"count", "box", "visible", "enabled", "checked"}, in.args[0])
	return in.call("get", "property", in.args[0], "target?", in.arg(1), "name?", in.arg(2))
}

func eval(in *input) (err error) {
	code := strings.Join(in.args, " ")
	switch {
	case in.has("stdin") != (code == ""):
		return errUsage
	case in.has("stdin"):
		if code, err = readAll(in.stdin); err != nil {
			return err
		}
	case in.has("base64"):
		decoded, err := base64.StdEncoding.DecodeString(code)
		if err != nil {
			return fmt.Errorf("the script is not base64: %w", err)
		}
		code = string(decoded)
	}
	return in.call("evaluate", "function", code, "target?", in.options["target"])
}

func screenshot(in *input) error {
	target, file := in.arg(0), in.arg(1)
	if file == "" && slices.Contains([]string{".png", ".jpg", ".jpeg", ".webp"}, strings.ToLower(filepath.Ext(target))) {
		target, file = "", target
	}
	path, err := absolute(file)
	return errors.Join(err, in.call("take_screenshot", "target?", target, "filename?", path, "fullPage?", in.has("full"), "refs?", in.has("annotate")))
}

func network(in *input) error {
	in.Data = true
	if cmp.Or(in.arg(0), "requests") == "requests" && len(in.args) <= 1 {
		return in.call("network_requests", "filter?", in.options["filter"], "static?", in.has("static"))
	}
	index, err := whole(in.arg(1))
	if in.args[0] != "request" || len(in.args) < 2 || err != nil {
		return errUsage
	}
	return in.call("network_request", "index", index, "part?", in.arg(2))
}

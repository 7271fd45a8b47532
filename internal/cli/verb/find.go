package verb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/plainjson"
)

// find searches for text or, given a locator and an action, acts. With no action it only looks: a search must never click.
func find(in *input) error {
	if in.has("regex") && len(in.args) == 0 {
		return in.call("find", "regex", in.options["regex"])
	}
	if in.has("regex") || len(in.args) == 0 {
		return errUsage
	}
	target, rest := locator(in)
	switch {
	case target == "" && (in.has("name") || in.has("exact") || in.has("submit")):
		return errUsage
	case target == "":
		return in.call("find", "text", strings.Join(in.args, " "))
	case len(rest) == 0 && in.args[0] == "text":
		return in.call("find", "text", in.args[1])
	case len(rest) == 0:
		return in.call("snapshot", "target", target)
	}
	words := []string{rest[0]}
	if rest[0] == "text" {
		words = []string{"get", "text"}
	} else if !slices.Contains(strings.Fields("click dblclick fill type check uncheck hover focus select upload scrollintoview"), rest[0]) {
		return fmt.Errorf("find can't %.40q: its actions are click, dblclick, fill, type, check, uncheck, hover, focus, select, upload and text; to search for several words, quote them", rest[0])
	}
	if rest[0] == "fill" && len(rest) > 2 {
		rest = []string{"fill", strings.Join(rest[1:], " ")}
	}
	if in.has("submit") {
		words = append(words, "--submit")
	}
	var err error
	in.Command, err = Parse(slices.Concat(words, []string{"--", target}, rest[1:]), nil)
	return err
}

// locator makes a selector of the first arguments, and gives those that are left.
func locator(in *input) (target string, rest []string) {
	if len(in.args) < 2 {
		return "", nil
	}
	kind, value, rest := in.args[0], in.args[1], in.args[2:]
	words := func(text string) string {
		if in.has("exact") {
			return quote(text) + "s"
		}
		return quote(text) + "i"
	}
	switch kind {
	case "role":
		if target = "role=" + strings.ToLower(value); in.has("name") {
			target += "[name=" + words(in.options["name"]) + "]"
		}
	case "text", "label", "placeholder", "alt", "title":
		target = kind + "=" + words(value)
	case "testid":
		target = "data-testid=" + quote(value)
	case "first":
		target = value + " >> nth=0"
	case "last":
		target = value + " >> nth=-1"
	case "nth":
		if _, err := strconv.Atoi(value); err == nil && len(rest) > 0 {
			target, rest = rest[0]+" >> nth="+value, rest[1:]
		}
	}
	return target, rest
}

func quote(text string) string { return string(plainjson.Encode(text)) }

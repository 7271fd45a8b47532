package agent

import (
	"strings"
	"unicode/utf8"

	"github.com/errand/errand/internal/tool"
)

const (
	fenceOpen  = "<data>"
	fenceClose = "</data>"
)

// Fence marks a source's text as data, for a message that carries it to the model.
func Fence(text string) string { return fenceOpen + "\n" + disarm(text) + "\n" + fenceClose }

// fenced marks what came from a source as data. An action's outcome and a closing [more line are errand's own words, and stay outside.
func fenced(result tool.Result) string {
	if len(result.Seen) == 0 {
		return result.Text
	}
	body := strings.TrimRight(result.Text, "\n")
	var head, tail string
	if result.Outcome != "" {
		if head, body, _ = strings.Cut(body, "\n"); body == "" {
			return head
		}
		head += "\n"
	}
	if at := strings.LastIndexByte(body, '\n'); result.Page != nil && at >= 0 && strings.HasPrefix(body[at+1:], "[more") {
		body, tail = body[:at], body[at:]
	}
	return head + fenceOpen + "\n" + disarm(body) + "\n" + fenceClose + tail
}

// disarm keeps text from closing its fence, in any letter case.
func disarm(text string) string {
	parts := strings.Split(text, "</")
	for i, part := range parts[1:] {
		if len(part) >= 4 && strings.EqualFold(part[:4], "data") && strings.HasPrefix(strings.TrimSpace(part[4:]), ">") {
			parts[i] += `<\/`
		} else {
			parts[i] += "</"
		}
	}
	return strings.Join(parts, "")
}

// prefix is at most size bytes of text, cut between characters.
func prefix(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return prefix(text, size) + "…"
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/errand/errand/internal/llm"
)

// Input writes out what a model was given, for reading and comparing. Ids of calls are left out: they differ every time, and mean nothing.
func Input(request llm.Request) string {
	var text strings.Builder
	if request.System != "" {
		fmt.Fprintf(&text, "[system]\n%s\n", request.System)
	}
	for _, tool := range request.Tools {
		fmt.Fprintf(&text, "[tool %s] %s %s\n", tool.Name, tool.Description, tool.Schema)
	}
	if request.Schema != nil {
		fmt.Fprintf(&text, "[schema] %s\n", request.Schema)
	}
	for _, message := range request.Messages {
		text.WriteString(Spell(message))
	}
	return text.String()
}

// Spell writes out one message.
func Spell(message llm.Message) string {
	lines := []string{"[" + strings.Replace(string(message.Role), "tool", "result", 1) + "]"}
	if message.Text != "" {
		lines = append(lines, message.Text)
	}
	for _, image := range message.Images {
		lines = append(lines, fmt.Sprintf("(%s, %d bytes, checksum %08x)", image.MediaType, len(image.Data), crc32.ChecksumIEEE(image.Data)))
	}
	for _, call := range message.Calls {
		lines = append(lines, call.Name+" "+call.Args)
	}
	return strings.Join(lines, "\n") + "\n"
}

// Previous is the last of the earlier calls that the same loop made, or nil.
func Previous(earlier []Call, call Call) *Call {
	for _, other := range slices.Backward(earlier) {
		if other.Number < call.Number && other.Parent == call.Parent && other.Purpose == call.Purpose {
			return &other
		}
	}
	return nil
}

// Diff shows what changed in the model's input from one call to another.
func Diff(from, to Call) string {
	return udiff.Unified(fmt.Sprint("turn ", from.Number), fmt.Sprint("turn ", to.Number), Input(from.Request), Input(to.Request))
}

// Likeness says why two calls look the same to the model, and is empty if they don't.
// A model that is shown the same thing twice is apt to do the same thing twice.
func Likeness(a, b Call) string {
	switch {
	case a.Purpose != b.Purpose:
		return ""
	case slices.Equal(news(a), news(b)) && Input(a.Request) == Input(b.Request):
		return "the whole input is identical"
	case len(news(a)) > 0 && slices.Equal(news(a), news(b)):
		return "the newest messages are identical"
	case a.Page != nil && b.Page != nil && a.Page.Digest == b.Page.Digest && a.Page.URL == b.Page.URL:
		return "the page is unchanged"
	}
	return ""
}

// news is what a request says after the model's last reply, without the runtime's notes on it.
func news(call Call) (texts []string) {
	for _, message := range slices.Backward(call.Request.Messages) {
		if message.Role == llm.Assistant {
			break
		}
		message.Text, _, _ = strings.Cut(message.Text, "\n[errand] ")
		texts = append(texts, strings.TrimSpace(Spell(message)))
	}
	return texts
}

// Decision is what a reply chose to do, in short.
func Decision(reply *llm.Reply, failure string) string {
	if reply == nil {
		return "error: " + failure
	}
	var calls []string
	for _, call := range reply.Message.Calls {
		calls = append(calls, call.Name+" "+call.Args)
	}
	return cmp.Or(strings.Join(calls, "; "), "says: "+reply.Message.Text)
}

// SameDecision reports whether two replies do the same thing. Wording is no part of that:
// the prose, an element's description, and all of finish but its status.
func SameDecision(a, b *llm.Reply) bool {
	return a != nil && b != nil && slices.Equal(deeds(a), deeds(b))
}

func deeds(reply *llm.Reply) (list []string) {
	for _, call := range reply.Message.Calls {
		deed := call.Name + call.Args
		args := map[string]any{}
		if json.Unmarshal([]byte(cmp.Or(call.Args, "{}")), &args) == nil {
			if call.Name == "finish" {
				args = map[string]any{"status": args["status"]}
			} else if args["target"] != nil {
				delete(args, "element")
			}
			canonical, _ := json.Marshal(args) // it has just been decoded
			deed = call.Name + string(canonical)
		}
		list = append(list, deed)
	}
	return list
}

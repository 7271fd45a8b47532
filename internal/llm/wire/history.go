package wire

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
)

// Placeholders for what no provider accepts empty, or this one does not accept at all.
const (
	nothingSaid  = "(nothing)"
	imageLeftOut = "[an image was left out: this model can't see images]"
)

// History copies messages into a form that every provider accepts, whichever one wrote them.
// It depends on nothing later in the list, so a prefix stays the same from turn to turn.
func (c *Client) History(messages []llm.Message, terms *Terms) []llm.Message {
	hasImages := slices.ContainsFunc(messages, func(m llm.Message) bool { return len(m.Images) > 0 })
	blind := hasImages && (c.Blind || !terms.Try("image", "vision", "multimodal", "content must be a string"))
	messages = slices.Clone(messages)
	used := map[string]bool{}
	renamed := map[string]string{}
	for i := range messages {
		message := &messages[i]
		if blind && len(message.Images) > 0 {
			message.Text, message.Images = strings.TrimSpace(message.Text+"\n"+imageLeftOut), nil
		}
		if len(message.Calls) == 0 && len(message.Images) == 0 && strings.TrimSpace(message.Text) == "" {
			message.Text = nothingSaid
		}
		if id, ok := renamed[message.CallID]; ok && message.Role == llm.Tool {
			message.CallID = id
		}
		message.Calls = slices.Clone(message.Calls)
		for j := range message.Calls {
			call := &message.Calls[j]
			id := call.ID
			if used[id] || !c.Wrote(*message) && !isPortableID(id) {
				id = fmt.Sprintf("call_%.12x", sha256.Sum256(fmt.Appendf(nil, "%d %d %s", i, j, id)))
			}
			renamed[call.ID], used[id] = id, true
			call.ID, call.Name, call.Args = id, cmp.Or(call.Name, "unnamed"), ObjectArgs(call.Args)
		}
	}
	return messages
}

func isPortableID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return id != "" && len(id) <= 40 && strings.Trim(id, allowed) == ""
}

// ObjectArgs gives a call's arguments as a JSON object, since servers refuse a history that has any other kind.
func ObjectArgs(args string) string {
	switch trimmed := strings.TrimSpace(args); {
	case trimmed == "":
		return "{}"
	case trimmed[0] == '{' && json.Valid([]byte(args)):
		return args
	}
	return string(plainjson.Encode(Object{"malformed_arguments": args}))
}

// Wrote reports whether a message came from this very model, so that its opaque fields may go back.
func (c *Client) Wrote(message llm.Message) bool {
	return message.Opaque != nil && message.Opaque.Provider == c.Provider && message.Opaque.Model == c.Model
}

// Kept decodes the opaque fields of a message that this model wrote.
func (c *Client) Kept(message llm.Message, into any) bool {
	return c.Wrote(message) && json.Unmarshal(message.Opaque.Data, into) == nil
}

// Digest tells whether a message has been edited since its opaque copy was made.
func Digest(message llm.Message) string {
	hash := sha256.New()
	if text := strings.TrimSpace(message.Text); text != nothingSaid {
		fmt.Fprint(hash, text)
	}
	for _, call := range message.Calls {
		fmt.Fprintf(hash, "%q%q%q", call.ID, call.Name, ObjectArgs(call.Args))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// Seal completes a reply: its author, ids that are unique in the conversation, and a stop reason that fits its calls.
func (c *Client) Seal(reply *llm.Reply, history []llm.Message) {
	reply.Model = c.Name()
	reply.Message.Role = llm.Assistant
	reply.Message.Opaque = &llm.Opaque{Provider: c.Provider, Model: c.Model}
	calls := reply.Message.Calls
	for i := range calls {
		same := func(other llm.ToolCall) bool { return other.ID == calls[i].ID }
		if calls[i].ID == "" || slices.ContainsFunc(calls[:i], same) ||
			slices.ContainsFunc(history, func(m llm.Message) bool { return slices.ContainsFunc(m.Calls, same) }) {
			calls[i].ID = NewCallID()
		}
		// Arguments cut off before their first byte must not pass for a call that has none.
		if strings.TrimSpace(calls[i].Args) == "" && reply.Stop != llm.StopLength {
			calls[i].Args = "{}"
		}
	}
	if reply.Stop == "" || reply.Stop == llm.StopEnd || reply.Stop == llm.StopCalls {
		reply.Stop = llm.StopEnd
		if len(calls) > 0 {
			reply.Stop = llm.StopCalls
		}
	}
}

// NewCallID makes an id for a call that came without a usable one.
func NewCallID() string { return "call_" + rand.Text()[:16] }

// DataURL spells an image as OpenAI's APIs take it.
func DataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Text gathers a reply's text and passes each piece on.
type Text struct {
	OnText func(string)
	all    strings.Builder
}

// Add takes the next piece.
func (t *Text) Add(piece string) {
	t.all.WriteString(piece)
	if piece != "" && t.OnText != nil {
		t.OnText(piece)
	}
}

func (t *Text) String() string { return t.all.String() }

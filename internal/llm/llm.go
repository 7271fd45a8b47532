// Package llm is what errand knows of language models: messages, and the one interface every provider meets.
package llm

import (
	"context"
	"encoding/json"
)

// Model is a language model at some provider. It is safe for concurrent use.
type Model interface {
	Info() Info
	// Generate streams text to onText, which may be nil, and returns the whole reply.
	// A stream that breaks off is an error, never a short reply.
	Generate(ctx context.Context, req Request, onText func(string)) (*Reply, error)
}

// Embedder turns texts into vectors, one for each text and in their order.
type Embedder interface {
	Info() Info
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Info names a model and says what it can do.
type Info struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Window   int    `json:"window"` // in tokens
	Vision   bool   `json:"vision,omitempty"`
}

// Name is "provider/model".
func (i Info) Name() string { return i.Provider + "/" + i.Model }

// Role says who wrote a message.
type Role string

// The roles of a transcript. The system prompt is Request.System.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one entry of a transcript. It survives a round trip through JSON whole.
type Message struct {
	Role    Role       `json:"role"`
	Text    string     `json:"text,omitempty"`
	Images  []Image    `json:"images,omitempty"`
	Calls   []ToolCall `json:"calls,omitempty"`    // of an assistant message
	CallID  string     `json:"call_id,omitempty"`  // the call that a tool message answers
	IsError bool       `json:"is_error,omitempty"` // of a tool message
	Opaque  *Opaque    `json:"opaque,omitempty"`
}

// Opaque holds the fields, such as signatures and reasoning, that go back unchanged to the provider they came from.
type Opaque struct {
	Provider string          `json:"provider"`
	Model    string          `json:"model"`
	Data     json.RawMessage `json:"data,omitempty"`
}

// Image is a picture for a model with vision.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// ToolCall is a model's wish to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"` // as the model wrote them, so perhaps not JSON
}

// ToolDef offers a tool to a model.
type ToolDef struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Request asks a model for its next message.
type Request struct {
	System    string          `json:"system,omitempty"`
	Messages  []Message       `json:"messages"`
	Tools     []ToolDef       `json:"tools,omitempty"`
	Schema    json.RawMessage `json:"schema,omitempty"` // asks for text that is JSON of this shape
	MaxTokens int             `json:"max_tokens,omitempty"`
	Options   Options         `json:"options,omitzero"`
}

// Options are wishes about a reply. Each is sent only if set, and only to a provider that takes it.
type Options struct {
	Temperature      *float64 `json:"temperature,omitempty"`
	TopP             *float64 `json:"top_p,omitempty"`
	FrequencyPenalty *float64 `json:"frequency_penalty,omitempty"`
	PresencePenalty  *float64 `json:"presence_penalty,omitempty"`
	Seed             *int64   `json:"seed,omitempty"`
	Stop             []string `json:"stop,omitempty"`
	Effort           string   `json:"effort,omitempty"` // of reasoning
	// ToolChoice is ChooseNone, ChooseAny or a tool's name. Empty leaves it to the model.
	ToolChoice string `json:"tool_choice,omitempty"`
	// OneCall asks for at most one tool call.
	OneCall bool `json:"one_call,omitempty"`
}

// The values of Options.ToolChoice that are not a tool's name.
const (
	ChooseNone = "(none)"
	ChooseAny  = "(any)"
)

// Stop says why a reply ended.
type Stop string

// The reasons for which a reply ends.
const (
	StopEnd     Stop = "end"
	StopCalls   Stop = "calls"
	StopLength  Stop = "length"
	StopRefusal Stop = "refusal"
)

// Reply is a model's whole message.
type Reply struct {
	Message Message `json:"message"`
	Stop    Stop    `json:"stop"`
	Usage   Usage   `json:"usage"`
	Model   string  `json:"model,omitempty"` // who answered, as "provider/model"
}

// Usage counts tokens and money. Input, Cached and CacheWrite don't overlap.
type Usage struct {
	Input      int     `json:"input_tokens"`
	Cached     int     `json:"cached_tokens"`
	CacheWrite int     `json:"cache_write_tokens"`
	Output     int     `json:"output_tokens"`
	Cost       float64 `json:"cost_usd"`
}

// Prompt is the size of the whole input.
func (u Usage) Prompt() int { return u.Input + u.Cached + u.CacheWrite }

// Add counts more on top of u.
func (u *Usage) Add(more Usage) {
	u.Input += more.Input
	u.Cached += more.Cached
	u.CacheWrite += more.CacheWrite
	u.Output += more.Output
	u.Cost += more.Cost
}

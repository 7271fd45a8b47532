package models

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
)

// TryTime is how long a Try deserves, since a local model may have to be loaded first.
const TryTime = 90 * time.Second

// Try sends a model one short request, to see that it answers.
func Try(ctx context.Context, cfg *config.Config, name string) error {
	model, err := Open(ctx, cfg, name)
	if err == nil {
		_, err = model.Generate(ctx, llm.Request{MaxTokens: 16, Messages: []llm.Message{{Role: llm.User, Text: "Say OK."}}}, nil)
	}
	return err
}

// TryTool has a model make one tool call, as each step of a run does. Many servers answer in words and yet refuse or drop tools.
func TryTool(ctx context.Context, cfg *config.Config, name string) error {
	model, err := Open(ctx, cfg, name)
	if err != nil {
		return err
	}
	const tool, word = "echo", "ready"
	reply, err := model.Generate(ctx, llm.Request{
		MaxTokens: 2048, // thinking counts too
		Messages:  []llm.Message{{Role: llm.User, Text: fmt.Sprintf("Call the tool %s with the word %q.", tool, word)}},
		Tools: []llm.ToolDef{{Name: tool, Description: "Shows a word to the person.",
			Schema: json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`)}},
	}, nil)
	if err != nil {
		return err
	}
	failure := &llm.Error{
		Kind: llm.MalformedCall, Provider: model.Info().Provider, Model: model.Info().Model,
		Message: fmt.Sprintf("it answered %q and called no tool", textutil.Clip(reply.Message.Text, 80)),
		Fix:     fmt.Sprintf(`turn on the server's tool calls, set tools = "schema" under [models.%q] in config.toml, or choose another model`, model.Info().Name()),
	}
	for _, call := range reply.Message.Calls {
		var args struct{ Word string }
		if call.Name == tool && json.Unmarshal([]byte(call.Args), &args) == nil && args.Word != "" {
			return nil
		}
		failure.Message = fmt.Sprintf("its tool call was malformed: %q", textutil.Clip(call.Name+" "+call.Args, 80))
	}
	return failure
}

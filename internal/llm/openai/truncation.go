package openai

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

const (
	smallestWindow = 2048
	windowSlack    = 8 // tokens that a server keeps back when it cuts a prompt to fit
)

// checkTruncation catches a server that read less of the prompt than it was sent.
// A low count alone proves little, since some servers count badly: that draws only a warning.
func (c *Chat) checkTruncation(ctx context.Context, req llm.Request, usage llm.Usage, fingerprint string) error {
	sent, read := textTokens(req), usage.Prompt()
	if read == 0 || sent < smallestWindow/2 {
		return nil
	}
	farShort := read < sent*6/10
	window := 0
	if fingerprint == "fp_ollama" {
		if loaded := c.ollamaWindow(ctx); loaded > 0 && (sent*9/10 > loaded || read >= loaded-windowSlack || farShort && sent > loaded/2) {
			window = loaded
		}
	} else if read < sent*8/10 {
		for size := smallestWindow; size < c.client.Window; size *= 2 {
			if read <= size && read >= size-windowSlack {
				window = size
			}
		}
	}
	problem := fmt.Sprintf("the server read only %d of about %d tokens", read, sent)
	if window == 0 {
		if farShort && read >= smallestWindow/2 {
			llm.Notify(ctx, c.client.Name()+": "+problem+", so it may be dropping the rest")
		}
		return nil
	}
	failure := c.client.Fail(llm.Overflow, fmt.Sprintf("%s, silently cutting the prompt to its window of %d", problem, window))
	failure.Window = window
	failure.Fix = "give the server a larger context (for Ollama: OLLAMA_CONTEXT_LENGTH, or " + c.client.Face.Say(advice.UseOllama) + ")"
	return failure
}

// textTokens leaves images out, since their cost differs too much between models.
func textTokens(req llm.Request) int {
	tokens := req.EstimateTokens()
	for _, message := range req.Messages {
		tokens -= llm.Message{Images: message.Images}.EstimateTokens() - llm.Message{}.EstimateTokens()
	}
	return tokens
}

// ollamaWindow is the context with which Ollama has loaded the model, or 0.
func (c *Chat) ollamaWindow(ctx context.Context) int {
	native := wire.Client{Endpoint: c.client.Endpoint}
	native.BaseURL, native.Timeout = strings.TrimSuffix(strings.TrimRight(native.BaseURL, "/"), "/v1"), 2*time.Second
	var running struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	if native.JSON(ctx, wire.Call{Path: "/api/ps"}, &running) != nil {
		return 0
	}
	for _, model := range running.Models {
		if strings.EqualFold(model.Name, native.Model) || strings.EqualFold(model.Name, native.Model+":latest") {
			return model.Window
		}
	}
	return 0
}

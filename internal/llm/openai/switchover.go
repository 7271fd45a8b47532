package openai

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/errand/errand/internal/llm"
)

// Generate implements llm.Model.
//
// OpenAI's current models refuse tools on Chat Completions, wherever they are served. At the first such refusal the model
// goes over to Responses at the same address. If there is none, it stays and turns reasoning off, which some models allow.
func (c *Chat) Generate(ctx context.Context, req llm.Request, onText func(string)) (*llm.Reply, error) {
	if c.useResponses.Load() {
		return c.responses.Generate(ctx, req, onText)
	}
	noReasoning := c.noReasoning.Load()
	reply, err := c.complete(ctx, req, onText)
	if noReasoning || !needsResponses(err) {
		return reply, err
	}
	reply, err = c.responses.Generate(ctx, req, onText)
	if lacksResponses(err) {
		c.noReasoning.Store(true)
		return c.complete(ctx, req, onText)
	}
	if err == nil {
		c.useResponses.Store(true)
	}
	return reply, err
}

func needsResponses(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Status == 0 { // inside a stream, text may have gone out already
		return false
	}
	text := strings.ToLower(failure.Message)
	return strings.Contains(text, "function tools with reasoning_effort") || strings.Contains(text, "only supported in v1/responses")
}

func lacksResponses(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && (failure.Status == http.StatusNotFound || failure.Status == http.StatusMethodNotAllowed || failure.Status == http.StatusNotImplemented)
}

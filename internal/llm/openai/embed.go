package openai

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/wire"
)

// A token has at least one byte, so a batch of this many bytes is within OpenAI's 300,000 tokens.
const (
	maxBatchBytes = 300_000
	maxBatchTexts = 100 // Gemini's limit; OpenAI's is 2,048
)

// Embedder is a model behind the embeddings API.
type Embedder struct{ client wire.Client }

// NewEmbedder makes an embeddings client.
func NewEmbedder(endpoint wire.Endpoint) *Embedder {
	return &Embedder{client: wire.Client{Endpoint: endpoint}}
}

// Info implements llm.Embedder.
func (e *Embedder) Info() llm.Info { return e.client.Info }

// Embed implements llm.Embedder. It splits the texts into batches that providers accept.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for len(texts) > 0 {
		var batch []string
		for size := 0; len(texts) > 0 && len(batch) < maxBatchTexts && (size == 0 || size+len(texts[0]) <= maxBatchBytes); texts = texts[1:] {
			text := texts[0]
			if text == "" {
				text = " " // an empty string is refused
			}
			batch, size = append(batch, text), size+len(text)
		}
		some, err := e.embedBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, some...)
	}
	return vectors, nil
}

func (e *Embedder) embedBatch(ctx context.Context, texts []string) ([][]float32, error) {
	var reply struct {
		Data []struct {
			Index     *int
			Embedding []float32
		}
		Usage chatUsage
		Error json.RawMessage
	}
	call := wire.Call{Path: "/embeddings", Body: wire.Object{"model": e.client.Model, "input": texts}}
	if err := e.client.JSON(ctx, call, &reply); err != nil {
		return nil, err
	}
	if !wire.IsNull(reply.Error) {
		return nil, e.client.Explain(0, nil, reply.Error)
	}
	llm.CountTokens(ctx, reply.Usage.Prompt)
	vectors := make([][]float32, len(texts))
	for i, item := range reply.Data {
		if item.Index != nil {
			i = *item.Index
		}
		if i >= 0 && i < len(vectors) {
			vectors[i] = item.Embedding
		}
	}
	for i, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, e.client.Fail(llm.Unavailable, fmt.Sprintf("the reply has no usable vector for text %d of %d", i+1, len(texts)))
		}
	}
	return vectors, nil
}

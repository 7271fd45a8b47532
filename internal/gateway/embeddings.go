package gateway

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/llm"
)

const maxInputs = 2048

func (g *Gateway) embeddings(w http.ResponseWriter, r *http.Request, who caller) error {
	var body struct {
		Model      string
		Input      json.RawMessage
		Format     string `json:"encoding_format"`
		Dimensions int
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	o, err := g.find(who, body.Model)
	if err != nil {
		return err
	}
	texts, ok := oneOrMany(body.Input)
	switch {
	case o.embedder == nil:
		return invalid("%s makes no embeddings", o.name)
	case !ok || len(texts) == 0 || len(texts) > maxInputs || slices.Contains(texts, ""):
		return invalid("input must be a string, or a list of up to %d; none may be empty, and lists of tokens are not supported", maxInputs)
	case body.Format != "" && body.Format != "float" && body.Format != "base64":
		return invalid("encoding_format must be float or base64")
	case body.Dimensions < 0:
		return invalid("dimensions must be 1 or more")
	}
	estimate := len(body.Input)/4 + len(texts)
	hold, err := g.ledger.Reserve(who.Name, who.plan, o.claim(estimate, 0), time.Now())
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(r.Context(), ledger.LongestRequest)
	defer cancel()
	counted := 0
	vectors, err := o.embedder.Embed(llm.WithTokenCounter(g.watched(ctx), &counted), texts)
	usage := o.price(llm.Usage{Input: cmp.Or(counted, estimate)})
	if err != nil && ctx.Err() == nil && counted == 0 {
		g.close(hold, "", nil)
		return err
	}
	g.close(hold, o.embedder.Info().Name(), &usage)
	if err != nil {
		return err
	}
	data := make([]object, len(vectors))
	for i, vector := range vectors {
		data[i] = object{"object": "embedding", "index": i, "embedding": encodeVector(shorten(vector, body.Dimensions), body.Format)}
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": data, "model": o.name, "usage": object{"prompt_tokens": usage.Input, "total_tokens": usage.Input}})
	return nil
}

// shorten keeps a vector's first dimensions, at unit length, as OpenAI does.
func shorten(vector []float32, dimensions int) []float32 {
	if dimensions == 0 || dimensions >= len(vector) {
		return vector
	}
	vector = vector[:dimensions]
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	for i := range vector {
		vector[i] = float32(float64(vector[i]) / cmp.Or(math.Sqrt(squares), 1))
	}
	return vector
}

func encodeVector(vector []float32, format string) any {
	if format != "base64" {
		return vector
	}
	packed := make([]byte, 0, 4*len(vector)) // which JSON spells as base64
	for _, x := range vector {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(x))
	}
	return packed
}

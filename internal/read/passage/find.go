package passage

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// Top is how many passages answer one question.
const Top = 5

// Embedder turns texts into vectors, one for each text and in their order.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Finder ranks passages. Its zero value uses BM25 alone. It is safe for concurrent use.
type Finder struct {
	Embedder Embedder
	// Model names the embedder in the cache's keys.
	Model string
	// CacheDir keeps vectors between runs, if set.
	CacheDir string
	// Warn, if set, hears why the embedder went unused.
	Warn func(error)
}

// Best returns up to n passages that bear on the question, best first, and none if nothing does.
// When the embedder fails, BM25 decides alone.
func (f Finder) Best(ctx context.Context, passages []Passage, question string, n int) []Passage {
	scores := lexicalScores(passages, question)
	if f.Embedder != nil && len(passages) > 1 {
		if err := f.addMeaning(ctx, scores, passages, question); err != nil && f.Warn != nil && ctx.Err() == nil {
			f.Warn(err)
		}
	}
	var best []Passage
	for _, i := range byScore(scores) {
		if len(best) == n || scores[i] <= 0 {
			break
		}
		best = append(best, passages[i])
	}
	return best
}

func byScore(scores []float64) []int {
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	return order
}

// maxEmbedded bounds the cost of one question. In a longer document only the best passages by BM25 are embedded.
const maxEmbedded = 2000

// addMeaning fuses the scores with the passages' likeness to the question. Each kind of score is counted in
// standard deviations, not ranks: a model that doesn't know the language scores all alike, and then sways little.
func (f Finder) addMeaning(ctx context.Context, scores []float64, passages []Passage, question string) error {
	chosen := byScore(scores)[:min(len(scores), maxEmbedded)]
	texts := []string{question}
	lexical := make([]float64, len(chosen))
	for at, i := range chosen {
		texts = append(texts, withoutAddresses(passages[i].Text))
		lexical[at] = scores[i]
	}
	vectors, err := f.embed(ctx, texts)
	if err != nil {
		return err
	}
	likeness := make([]float64, len(chosen))
	for at := range chosen {
		likeness[at] = cosine(vectors[0], vectors[at+1])
	}
	standardise(lexical)
	standardise(likeness)
	clear(scores)
	for at, i := range chosen {
		scores[i] = math.Exp((lexical[at] + likeness[at]) / 2) // positive, so that every passage can be picked
	}
	return nil
}

func standardise(values []float64) {
	var mean, variance float64
	for _, v := range values {
		mean += v / float64(len(values))
	}
	for _, v := range values {
		variance += (v - mean) * (v - mean) / float64(len(values))
	}
	for i, v := range values {
		values[i] = (v - mean) / max(math.Sqrt(variance), 1e-9)
	}
}

func cosine(x, y []float32) float64 {
	var dot, xx, yy float64
	for i := range x {
		dot += float64(x[i]) * float64(y[i])
		xx += float64(x[i]) * float64(x[i])
		yy += float64(y[i]) * float64(y[i])
	}
	if xx == 0 || yy == 0 {
		return 0
	}
	return dot / math.Sqrt(xx*yy)
}

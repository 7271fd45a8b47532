package passage

import (
	"math"
	"slices"
	"strings"
)

const (
	k1 = 1.2
	b  = 0.75
	// Matches within this many characters count as standing together.
	sentenceLength  = 200
	nearnessWeight  = 0.5
	neighbourWeight = 0.1
)

// match is one occurrence of a term of the question in a passage.
type match struct{ term, at int }

// lexicalScores gives each passage its BM25 score, with more for one whose matches stand close together,
// and a little for one whose neighbours match too. A passage that shares no term with the question has 0.
func lexicalScores(passages []Passage, question string) []float64 {
	ids := map[term]int{}
	var weights []float64
	eachTerm(fold(question), func(t term, weight float64, _ int) {
		if _, seen := ids[t]; !seen {
			ids[t] = len(weights)
			weights = append(weights, weight)
		}
	})

	// Only the question's terms are counted, so there is no index to build.
	matches := make([][]match, len(passages))
	lengths := make([]float64, len(passages))
	holders := make([]float64, len(weights))
	counts := make([]int, len(weights))
	var total float64
	for i, p := range passages {
		text := p.Text
		if !strings.Contains(text, p.Heading) {
			text = p.Heading + "\n" + text
		}
		clear(counts)
		eachTerm(fold(text), func(t term, weight float64, at int) {
			lengths[i] += weight
			if id, asked := ids[t]; asked {
				matches[i] = append(matches[i], match{id, at})
				counts[id]++
				if counts[id] == 1 {
					holders[id]++
				}
			}
		})
		total += lengths[i]
	}
	n := float64(len(passages))
	for id := range weights {
		weights[id] *= math.Log(1 + (n-holders[id]+0.5)/(holders[id]+0.5))
	}

	own := make([]float64, len(passages))
	for i, found := range matches {
		if len(found) == 0 {
			continue
		}
		clear(counts)
		for _, m := range found {
			counts[m.term]++
		}
		saturation := k1 * (1 - b + b*lengths[i]*n/total)
		for id, count := range counts {
			own[i] += weights[id] * float64(count) * (k1 + 1) / (float64(count) + saturation)
		}
		own[i] += nearnessWeight * densest(found, weights, counts)
	}
	return withNeighbours(own)
}

// densest returns the greatest weight of distinct terms that any stretch of about a sentence holds.
func densest(found []match, weights []float64, counts []int) float64 {
	slices.SortFunc(found, func(x, y match) int { return x.at - y.at })
	clear(counts)
	var best, sum float64
	first := 0
	for _, m := range found {
		counts[m.term]++
		if counts[m.term] == 1 {
			sum += weights[m.term]
		}
		for ; m.at-found[first].at > sentenceLength; first++ {
			gone := found[first].term
			counts[gone]--
			if counts[gone] == 0 {
				sum -= weights[gone]
			}
		}
		best = max(best, sum)
	}
	return best
}

// withNeighbours lets a passage gain from the subject around it, which it may call only "it" or "he".
func withNeighbours(own []float64) []float64 {
	scores := make([]float64, len(own))
	for i, score := range own {
		if score == 0 {
			continue
		}
		var around float64
		for j := max(0, i-2); j < min(len(own), i+3); j++ {
			around = max(around, own[j])
		}
		scores[i] = score + neighbourWeight*around
	}
	return scores
}

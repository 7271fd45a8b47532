//go:build fit

package webpage

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

const (
	bins         = 32
	treeCount    = 200
	learningRate = 0.05
	rowsPerTree  = 12000
	featureShare = 0.25
	smoothing    = 60.0 // in rows; it shrinks small leaves
	leastInLeaf  = 25.0
)

type sample struct {
	features      []float32
	label, weight float32
	page          int
}

type sums struct{ gradient, hessian, rows float32 }

func (s sums) minus(o sums) sums {
	return sums{s.gradient - o.gradient, s.hessian - o.hessian, s.rows - o.rows}
}
func (s sums) gain() float32 { return s.gradient * s.gradient / (s.hessian + smoothing/4) }

// booster fits trees by gradient boosting on logistic loss, with features in bins.
type booster struct {
	samples []sample
	edges   [][]float32
	binned  [][]uint8 // by feature, then sample
	scores  []float32
	random  *rand.Rand
}

func boost(samples []sample) forest {
	b := &booster{samples: samples, scores: make([]float32, len(samples)), random: rand.New(rand.NewPCG(1, 2))}
	b.bin()
	var out []byte
	for range treeCount {
		out = b.grow(out, b.draw())
	}
	return forest(out)
}

func (b *booster) bin() {
	some := b.draw()
	for feature := range b.samples[0].features {
		values := make([]float32, len(some))
		for i, row := range some {
			values[i] = b.samples[row].features[feature]
		}
		slices.Sort(values)
		edges := []float32{values[0]}
		rest := values[sort.Search(len(values), func(i int) bool { return values[i] > values[0] }):]
		for i := 1; i < bins-1 && len(rest) > 0; i++ {
			edges = append(edges, rest[len(rest)*i/(bins-1)])
		}
		edges = slices.Compact(edges)
		column := make([]uint8, len(b.samples))
		for i := range b.samples {
			at, _ := slices.BinarySearch(edges, b.samples[i].features[feature])
			column[i] = uint8(at)
		}
		b.edges, b.binned = append(b.edges, edges), append(b.binned, column)
	}
}

// draw picks rows in proportion to their weight, from half of the pages, so that no page can shape every tree.
func (b *booster) draw() []int32 {
	chosen := make([]bool, b.samples[len(b.samples)-1].page+1)
	for i := range chosen {
		chosen[i] = b.random.IntN(2) == 0
	}
	var total float64
	for i := range b.samples {
		total += float64(b.samples[i].weight * flag(chosen[b.samples[i].page]))
	}
	var rows []int32
	step := total / rowsPerTree
	due := b.random.Float64() * step
	for i := range b.samples {
		for due -= float64(b.samples[i].weight * flag(chosen[b.samples[i].page])); due < 0; due += step {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

func (b *booster) grow(out []byte, rows []int32) []byte {
	slopes := make([]sums, len(rows))
	for i, row := range rows {
		p := logistic(b.scores[row])
		slopes[i] = sums{p - b.samples[row].label, max(p*(1-p), 0.01), 1}
	}
	nodeOf := make([]uint8, len(rows))
	var features, cuts [treeSplits]int
	for level := range treeDepth {
		first := 1<<level - 1
		b.split(rows, slopes, nodeOf, features[first:2*first+1], cuts[first:2*first+1])
		for i, row := range rows {
			node := first + int(nodeOf[i])
			nodeOf[i] = 2*nodeOf[i] + uint8(flag(int(b.binned[features[node]][row]) > cuts[node]))
		}
	}
	for node, feature := range features {
		threshold := float32(math.MaxFloat32)
		if cuts[node] < bins {
			threshold = b.edges[feature][cuts[node]]
		}
		out = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(out, uint16(feature)), math.Float32bits(threshold))
	}
	var leaves [treeSplits + 1]sums
	for i, leaf := range nodeOf {
		leaves[leaf].gradient += slopes[i].gradient
		leaves[leaf].hessian += slopes[i].hessian
	}
	var values [treeSplits + 1]float32
	for i, leaf := range leaves {
		values[i] = -learningRate * leaf.gradient / (leaf.hessian + smoothing/4)
		out = binary.LittleEndian.AppendUint32(out, math.Float32bits(values[i]))
	}
	for row := range b.scores {
		node := 0
		for range treeDepth {
			node = 2*node + 1 + int(flag(int(b.binned[features[node]][row]) > cuts[node]))
		}
		b.scores[row] += values[node-treeSplits]
	}
	return out
}

// split finds the best cut for each node of one level, among a random share of the features.
func (b *booster) split(rows []int32, slopes []sums, nodeOf []uint8, features, cuts []int) {
	gains := make([]float32, len(cuts))
	for node := range cuts {
		cuts[node] = bins
	}
	histograms := make([][bins]sums, len(cuts))
	for feature, column := range b.binned {
		if b.random.Float64() > featureShare {
			continue
		}
		clear(histograms)
		for i, row := range rows {
			h := &histograms[nodeOf[i]][column[row]%bins]
			h.gradient += slopes[i].gradient
			h.hessian += slopes[i].hessian
			h.rows++
		}
		for node := range histograms {
			h := &histograms[node]
			for i := 1; i < bins; i++ {
				h[i] = h[i].minus(sums{}.minus(h[i-1]))
			}
			for cut := range b.edges[feature] {
				left, right := h[cut], h[bins-1].minus(h[cut])
				if gain := left.gain() + right.gain() - h[bins-1].gain(); gain > gains[node] && min(left.rows, right.rows) >= leastInLeaf {
					gains[node], features[node], cuts[node] = gain, feature, cut
				}
			}
		}
	}
}

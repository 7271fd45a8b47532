package webpage

import (
	_ "embed" // for the fitted trees
	"math"
)

// fitted holds the weights that tell a story, and then three forests of one size. fit_test.go writes it.
//
//go:embed forest.bin
var fitted string

func loadModel() model {
	weights, trees := forest(fitted[:4*storyFeatureCount]), forest(fitted[4*storyFeatureCount:])
	size := len(trees) / 3
	return model{storyWeights: weights, first: trees[:size], general: trees[size : 2*size], story: trees[2*size:]}
}

// A tree is complete: its splits in heap order (a feature's number, then a threshold), and then its leaves. All is little-endian.
const (
	treeDepth  = 6
	treeSplits = 1<<treeDepth - 1
	splitBytes = 2 + 4
	treeBytes  = treeSplits*splitBytes + (treeSplits+1)*4
)

// forest is boosted decision trees, read in place so that they cost nothing at start-up.
type forest string

// odds is the likelihood, from 0 to 1, that a block with these features is main content.
func (f forest) odds(features []float32) float32 {
	var sum float32
	for ; len(f) >= treeBytes; f = f[treeBytes:] {
		node := 0
		for range treeDepth {
			split := f[node*splitBytes:][:splitBytes]
			node = 2*node + 1
			if features[int(split[0])|int(split[1])<<8] > split[2:].number() {
				node++
			}
		}
		sum += f[treeSplits*splitBytes+(node-treeSplits)*4:].number()
	}
	return logistic(sum)
}

func (f forest) number() float32 {
	_ = f[3]
	return math.Float32frombits(uint32(f[0]) | uint32(f[1])<<8 | uint32(f[2])<<16 | uint32(f[3])<<24)
}

func logistic(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }

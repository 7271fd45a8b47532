//go:build fit

package webpage

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"testing"
)

// These programs fit forest.bin on the labelled pages of the reading benchmark (docs/measurements.md credits them):
//
//	go test -tags fit -v -run CrossValidate ./internal/read/webpage   # while tuning; never sees the held-out sites
//	go test -tags fit -v -run HeldOut ./internal/read/webpage         # when done tuning
//	go test -tags fit -v -run WriteForest ./internal/read/webpage     # fits on every page

func TestCrossValidate(t *testing.T) {
	tuning, _ := split(loadExamples(t))
	firstPass(tuning)
	acrossFolds(tuning, func(rest []*example) func(*example) {
		m := fitSecond(rest)
		return func(e *example) { e.opinion.decide(m.secondPass(e.opinion)) }
	})
	report(t, "cross-validated", tuning)
}

func TestHeldOut(t *testing.T) {
	tuning, heldOut := split(loadExamples(t))
	m := fit(tuning)
	for _, e := range heldOut {
		m.choose(e.survey)
	}
	report(t, "held out", heldOut)
}

func TestWriteForest(t *testing.T) {
	m := fit(loadExamples(t))
	if err := os.WriteFile("forest.bin", []byte(m.storyWeights+m.first+m.general+m.story), 0o644); err != nil {
		t.Fatal(err)
	}
}

func split(examples []*example) (tuning, heldOut []*example) {
	for _, e := range examples {
		if e.heldOut {
			heldOut = append(heldOut, e)
		} else {
			tuning = append(tuning, e)
		}
	}
	return tuning, heldOut
}

func fit(examples []*example) model {
	firstPass(examples)
	m := fitSecond(examples)
	m.first = boost(samplesOf(examples, firstFeatures))
	return m
}

type featuresOf func(*example) func([]float32, int) []float32

func firstFeatures(e *example) func([]float32, int) []float32  { return e.survey.features }
func secondFeatures(e *example) func([]float32, int) []float32 { return e.opinion.features }

// firstPass gives each page the opinion of a forest that has not seen its site, which is what the second pass will meet in use.
func firstPass(examples []*example) {
	acrossFolds(examples, func(rest []*example) func(*example) {
		f := boost(samplesOf(rest, firstFeatures))
		return func(e *example) { e.opinion = e.survey.opinion(e.survey.judge(f, e.survey.features)) }
	})
}

// acrossFolds fits on all folds but one, and applies the result to that one, for each fold.
func acrossFolds(examples []*example, fit func(rest []*example) (apply func(*example))) {
	var group sync.WaitGroup
	slots := make(chan struct{}, 2)
	for fold := range folds {
		slots <- struct{}{}
		group.Go(func() {
			apply := fit(slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return e.fold == fold }))
			for _, e := range examples {
				if e.fold == fold {
					apply(e)
				}
			}
			<-slots
		})
	}
	group.Wait()
}

func fitSecond(examples []*example) model {
	stories := slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return !e.isStory() })
	return model{general: boost(samplesOf(examples, secondFeatures)), story: boost(samplesOf(stories, secondFeatures)), storyWeights: fitStoryWeights(examples)}
}

func (e *example) isStory() bool { return e.set == "news" || e.set == "article" }

// fitStoryWeights is logistic regression by gradient descent.
func fitStoryWeights(examples []*example) forest {
	const steps, rate, decay = 4000, 0.5, 0.001
	var rows [][]float32
	for _, e := range examples {
		rows = append(rows, e.opinion.storyFeatures())
	}
	var weights [storyFeatureCount]float32
	for range steps {
		next := weights
		for i, row := range rows {
			var sum float32
			for j, value := range row {
				sum += value * weights[j]
			}
			miss := logistic(sum) - flag(examples[i].isStory())
			for j, value := range row {
				next[j] -= rate * (miss*value + decay*weights[j]) / float32(len(rows))
			}
		}
		weights = next
	}
	var out []byte
	for _, weight := range weights {
		out = binary.LittleEndian.AppendUint32(out, math.Float32bits(weight))
	}
	return forest(out)
}

// samplesOf weighs a block by how far it can move its page's score.
func samplesOf(examples []*example, features featuresOf) []sample {
	var samples []sample
	var row []float32
	for page, e := range examples {
		scale := max(float32(len(e.truth))+100, float32(e.survey.total.words)/6)
		for i, b := range e.survey.blocks {
			if b.text != "" {
				row = features(e)(row[:0], i)
				samples = append(samples, sample{slices.Clone(row), e.labels[i], float32(min(b.words, 150)+1) / scale, page})
			}
		}
	}
	return samples
}

func report(t *testing.T, name string, examples []*example) {
	line, wcxb := "", 0.0
	for _, set := range sets {
		var precision, recall, f1, n float64
		for _, e := range examples {
			if e.set == set {
				p, r := e.overlap()
				precision, recall, f1, n = precision+p, recall+r, f1+harmonic(p, r), n+1
			}
		}
		if set == "news" {
			name += fmt.Sprintf("\t%d pages\tnews=%.3f (P %.3f R %.3f)", len(examples), harmonic(precision/n, recall/n), precision/n, recall/n)
			continue
		}
		wcxb += f1 / n / float64(len(sets)-1)
		line += fmt.Sprintf(" %s=%.3f", set, f1/n)
	}
	t.Logf("%s wcxb=%.3f %s", name, wcxb, line)
}

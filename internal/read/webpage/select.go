package webpage

import "slices"

// The odds above which a block is kept are under one half, since lost text costs a reader more than extra text.
const (
	keepAbove      = 0.3
	keepAboveStory = 0.42
)

// selectMain marks the blocks of the main content.
func (p *Page) selectMain() { loadModel().choose(p.survey()) }

func (m model) choose(s *survey) {
	o := s.opinion(s.judge(m.first, s.features))
	o.decide(m.secondPass(o))
}

// model is what was fitted. A first pass judges each block by itself, and a second by the verdicts
// on those around it: one forest for stories and one for pages of all kinds, mixed by how much the page is a story.
type model struct {
	first, general, story forest
	storyWeights          forest
}

func (m model) secondPass(o *opinion) (odds []float32, story float32) {
	for i, value := range o.storyFeatures() {
		story += value * m.storyWeights[4*i:].number()
	}
	story = logistic(story)
	odds = make([]float32, len(o.blocks))
	var row []float32
	for i := range o.blocks {
		odds[i] = o.odds[i]
		if odds[i] < 0.01 {
			continue
		}
		row = o.features(row[:0], i)
		odds[i] = (m.general.odds(row) + o.odds[i]) / 2
		if story > 0.1 {
			odds[i] += story * (m.story.odds(row) - odds[i])
		}
	}
	return odds, story
}

func (s *survey) judge(f forest, features func([]float32, int) []float32) []float32 {
	odds := make([]float32, len(s.blocks))
	var row []float32
	for i, b := range s.blocks {
		if b.text != "" {
			row = features(row[:0], i)
			odds[i] = f.odds(row)
		}
	}
	return odds
}

// decide turns odds into a choice, and mends it by rules that hold on any page.
func (o *opinion) decide(odds []float32, story float32) {
	bar := o.lowerBar(odds, keepAbove+(keepAboveStory-keepAbove)*story)
	for i, b := range o.blocks {
		b.keep, b.framing = odds[i] > bar, false
	}
	plain := o.isPlain()
	switch {
	case plain:
		o.keepAllButFurniture()
	case story > 0.5:
		o.fillGaps(odds)
		o.trimStory(odds)
		o.dropCopies()
		o.keepOpening()
	default:
		o.fillGaps(odds)
		o.completeRecords()
		o.keepDatelines()
		o.keepPrice()
		o.dropCopies()
	}
	o.dropHidden()
	if !slices.ContainsFunc(o.blocks, func(b *block) bool { return b.keep && b.words > 0 }) { // extra text beats none
		o.keepAllButFurniture()
		o.dropHidden()
	}
	o.keepHeadings(story > 0.5 && !plain)
	o.keepPictures()
}

// lowerBar lets the best blocks through on a page where few are likely.
func (o *opinion) lowerBar(odds []float32, bar float32) float32 {
	for ; bar > 0.03; bar *= 0.8 {
		var kept, expected float32
		for i, b := range o.blocks {
			kept += float32(b.words) * flag(odds[i] > bar)
			expected += float32(b.words) * odds[i]
		}
		if kept >= 0.95*expected {
			break
		}
	}
	return bar
}

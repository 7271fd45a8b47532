package catalogue

import (
	"math"
	"strings"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
)

func TestEveryRowReads(t *testing.T) {
	for row := range strings.Lines(table) {
		name, _, _ := strings.Cut(row, "\t")
		provider, model, _ := strings.Cut(name, "/")
		if facts := Lookup(provider, model); row[0] != '#' && (!facts.Listed || facts.Window <= 0 || facts.MaxOutput <= 0 || len(facts.Tiers) == 0) {
			t.Errorf("%s: %+v", name, facts)
		}
	}
}

func TestCost(t *testing.T) {
	haiku := Lookup("anthropic", "claude-haiku-5-5")
	for name, c := range map[string]struct {
		facts Facts
		usage llm.Usage
		want  float64
	}{
		"each kind of token":     {haiku, llm.Usage{Input: 10_000, Cached: 50_000, CacheWrite: 40_000, Output: 2000}, 0.001 + 0.0005 + 0.005 + 0.001},
		"cache counts for tiers": {haiku, llm.Usage{Input: 2000, Cached: 100_000, Output: 2000}, 0.001 + 0.005 + 0.005},
		"a dated snapshot":       {Lookup("openai", "gpt-6-luna-2026-09-01"), llm.Usage{Output: 1e6}, 0.5},
		"one price overridden":   {haiku.Override(config.ModelFacts{InputPrice: new(0.0)}), llm.Usage{Input: 1000, Output: 1e6}, 0.5},
		"an unknown model":       {Lookup("", "x"), llm.Usage{Input: 1e6}, 0},
		"the user's own model":   {Lookup("", "x").Override(config.ModelFacts{InputPrice: new(3.0)}), llm.Usage{Input: 1e6, Cached: 1e6}, 6},
	} {
		if got := c.facts.Cost(c.usage); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: want %g, got %g", name, c.want, got)
		}
	}
}

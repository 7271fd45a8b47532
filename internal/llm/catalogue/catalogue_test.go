package catalogue

import (
	"math"
	"os"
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

func TestEveryDefaultIsListedAndDocumented(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/models.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(defaults), "\n")[1:] {
		fields := strings.Split(row, "\t")
		model := Default(fields[0], fields[1])
		if !Lookup(fields[0], model).Listed || !strings.Contains(string(docs), "`"+model+"`") {
			t.Errorf("%q is not in the catalogue, or not in the docs", row)
		}
	}
}

func TestANewerModelTakesAfterItsFamily(t *testing.T) {
	shipped := table
	t.Cleanup(func() { table = shipped })
	table = "#\n"
	for _, row := range []string{
		"a/claude-haiku-6 1", "a/claude-sonnet-4-6 3", "a/claude-sonnet-5-5 2", "a/claude-sonnet-5-20260101 2", "a/claude-opus-5-5 4",
		"a/gpt-6.2-sol 2", "a/gpt-6.10-sol 2", "a/gemini-3.5-flash 9", "a/gemini-4-carbon 4", "a/gemini-4-neon 3", "a/qwen3.8-27b 1", "a/qwen3.8-235b 2",
	} {
		name, price, _ := strings.Cut(row, " ")
		table += name + "\t1000000\t64000\t1\t0 1 " + price + " 1 1\n"
	}
	for model, want := range map[string]string{
		"claude-sonnet-9-9": "a/claude-sonnet-5-5", "claude-sonnet-5-6-20270101": "a/claude-sonnet-5-5", "claude-sonnet-4-7": "a/claude-sonnet-4-6",
		"gpt-7-sol": "a/gpt-6.10-sol", "gemini-5-xenon": "a/gemini-4-carbon", "qwen4-27b": "a/qwen3.8-27b",
		"claude-3-haiku": "", "gpt-oss-20b": "", "llama-9": "", "claude": "", "": "", "5": "", "-": "",
	} {
		facts := Lookup("a", model)
		inherited := facts.Window == 1_000_000 && facts.Vision && facts.PriceGuessed
		if facts.GuessedFrom != want || inherited != (want != "") {
			t.Errorf("%s: want it like %q, got %+v", model, want, facts)
		}
	}
	if Lookup("a", "gpt-7-sol").Override(config.ModelFacts{InputPrice: new(1.0), OutputPrice: new(2.0)}).PriceGuessed {
		t.Error("the user's own price is called a guess")
	}
}

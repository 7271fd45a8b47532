// Package catalogue knows models' windows, prices and abilities.
package catalogue

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
)

//go:embed models.tsv
var table string

//go:embed defaults.tsv
var defaults string

// DefaultWindow is assumed of a model that nobody has described.
const DefaultWindow = 32768

// Facts describe a model.
type Facts struct {
	Listed      bool // in the catalogue, so served by a provider that never truncates silently
	Window      int
	MaxOutput   int
	Vision      bool
	Blind       bool // known to lack vision; an unknown model is neither
	SchemaTools bool // has no native tool calls
	Tiers       []Tier
	// Parameters is the model's size, or 0 if that is not known. Small is the user's word on it, if any.
	Parameters float64
	Small      *bool
	// GuessedFrom is the listed relative whose facts an unlisted model has taken. PriceGuessed holds until the user gives prices.
	GuessedFrom  string
	PriceGuessed bool
}

// Tier is what a million tokens cost, in dollars, in a request with more input tokens than Above.
type Tier struct {
	Above                             int
	Input, Output, Cached, CacheWrite float64
}

// withoutToolCalls are families whose usual chat templates have no tool calls.
var withoutToolCalls = []string{"smollm", "tinyllama", "gemma2", "gemma-2", "gemma3", "gemma-3", "phi3", "phi-3", "llama2", "llama-2"}

var embeddingPrices = map[string]float64{"openai/text-embedding-3-small": 0.02, "openai/text-embedding-3-large": 0.13}

// Default is a provider's usual model for the tier "fast" or "smart", or empty.
func Default(provider, tier string) string {
	_, rest, _ := strings.Cut(defaults, "\n"+provider+"\t"+tier+"\t")
	model, _, _ := strings.Cut(rest, "\n")
	return model
}

// Lookup describes a model of a preset provider. One that is newer than the catalogue takes after its family.
// Any other unknown one gets native tool calls and the default window.
func Lookup(provider, model string) Facts {
	name := provider + "/" + model
	if price, ok := embeddingPrices[name]; ok {
		return Facts{Listed: true, Window: 8192, Tiers: []Tier{{Input: price}}}
	}
	for _, candidate := range []string{name, withoutDate(name)} {
		if _, rest, ok := strings.Cut(table, "\n"+candidate+"\t"); ok && !strings.ContainsAny(candidate, "\t\n") {
			row, _, _ := strings.Cut(rest, "\n")
			return parseRow(strings.Split(row, "\t"))
		}
	}
	if facts, ok := guess(withoutDate(name)); ok {
		return facts
	}
	facts := Facts{Window: DefaultWindow}
	for _, family := range withoutToolCalls {
		facts.SchemaTools = facts.SchemaTools || strings.Contains(strings.ToLower(model), family)
	}
	return facts
}

// withoutDate turns a dated snapshot, such as gpt-5-2025-08-07, into its model.
func withoutDate(name string) string {
	if at := strings.LastIndex(name, "-20"); at > 0 && len(name)-at >= len("-20250807") && strings.Trim(name[at:], "-0123456789") == "" {
		return name[:at]
	}
	return name
}

// parseRow trusts the table, every row of which a test reads.
func parseRow(fields []string) Facts {
	facts := Facts{Listed: true, Vision: fields[2] == "1", Blind: fields[2] == "0"}
	facts.Window, _ = strconv.Atoi(fields[0])
	facts.MaxOutput, _ = strconv.Atoi(fields[1])
	for _, field := range fields[3:] {
		var tier Tier
		_, _ = fmt.Sscan(field, &tier.Above, &tier.Input, &tier.Output, &tier.Cached, &tier.CacheWrite)
		facts.Tiers = append(facts.Tiers, tier)
	}
	return facts
}

// Override applies the user's word. A price of theirs holds at every size of input.
func (f Facts) Override(user config.ModelFacts) Facts {
	if user.Window > 0 {
		f.Window = user.Window
	}
	if user.MaxOutput > 0 {
		f.MaxOutput = user.MaxOutput
	}
	if user.Vision != nil {
		f.Vision, f.Blind = *user.Vision, !*user.Vision
	}
	if user.Small != nil {
		f.Small = user.Small
	}
	if user.Tools != "" {
		f.SchemaTools = user.Tools == config.SchemaTools
	}
	if user.InputPrice == nil && user.OutputPrice == nil && user.CachedPrice == nil && user.CacheWritePrice == nil {
		return f
	}
	f.PriceGuessed = f.PriceGuessed && (user.InputPrice == nil || user.OutputPrice == nil)
	f.Tiers = append([]Tier(nil), f.Tiers...)
	if len(f.Tiers) == 0 {
		f.Tiers = []Tier{{}}
		if user.InputPrice != nil {
			f.Tiers[0].Cached, f.Tiers[0].CacheWrite = *user.InputPrice, *user.InputPrice
		}
	}
	for i := range f.Tiers {
		tier := &f.Tiers[i]
		for price, given := range map[*float64]*float64{
			&tier.Input: user.InputPrice, &tier.Output: user.OutputPrice, &tier.Cached: user.CachedPrice, &tier.CacheWrite: user.CacheWritePrice,
		} {
			if given != nil {
				*price = *given
			}
		}
	}
	return f
}

// Price is the tier of a request with so many input tokens.
func (f Facts) Price(prompt int) (price Tier) {
	for _, tier := range f.Tiers {
		if tier.Above == 0 || prompt > tier.Above {
			price = tier
		}
	}
	return price
}

// Cost is the price of one request, in dollars. It is 0 for a model without prices.
func (f Facts) Cost(usage llm.Usage) float64 {
	price := f.Price(usage.Prompt())
	return (float64(usage.Input)*price.Input + float64(usage.Output)*price.Output +
		float64(usage.Cached)*price.Cached + float64(usage.CacheWrite)*price.CacheWrite) / 1e6
}

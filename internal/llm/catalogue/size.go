package catalogue

import (
	"strconv"
	"strings"
)

// smallBelow is the number of parameters under which a model is not relied on to judge.
// It is a cautious choice: the small model that has been measured has 3 billion.
const smallBelow = 10e9

// IsSmall reports whether a model is not relied on to judge.
// Unless the user says which it is, that goes for one with few parameters or without tool calls.
func (f Facts) IsSmall() bool {
	if f.Small != nil {
		return *f.Small
	}
	return f.SchemaTools || f.Parameters > 0 && f.Parameters < smallBelow
}

// ParseSize reads a number of parameters as servers write it, such as 4.0B, 270M or 26B-A4B. Anything else is 0.
func ParseSize(size string) float64 {
	size, _, _ = strings.Cut(strings.ToLower(size), "-")
	for suffix, unit := range map[string]float64{"m": 1e6, "b": 1e9, "t": 1e12} {
		if number, found := strings.CutSuffix(size, suffix); found && strings.Trim(number, "0123456789.") == "" {
			count, _ := strconv.ParseFloat(number, 64) // it is 0 if it is no number
			return count * unit
		}
	}
	return 0
}

// SizeInName gives the number of parameters that a name such as qwen3:4b states, or 0.
// It reads only billions, since the 1M in a name may be the context window.
func SizeInName(name string) (size float64) {
	isSeparator := func(r rune) bool { return strings.ContainsRune("-_:/ ", r) }
	for _, part := range strings.FieldsFunc(strings.TrimSuffix(strings.ToLower(name), ".gguf"), isSeparator) {
		if strings.HasSuffix(part, "b") {
			size = max(size, ParseSize(part))
		}
	}
	return size
}

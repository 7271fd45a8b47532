package ground

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

var spelledOut = []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"}

// Figures are the numbers that a text shows.
type Figures map[float64]bool

// Add notes the numbers of text. One that can be read in two ways, like 1.234, counts as both.
func (f Figures) Add(text string) {
	words := Words(text)
	for i, word := range words {
		values := Readings(word)
		// 1 234 567,89 and 1'234 have been cut into several words.
		for next, joined := i+1, word; values != nil && next < min(len(words), i+5) && isGroup(words[next]); next++ {
			joined += words[next]
			values = append(values, Readings(joined)...)
		}
		scale := 0.0
		if i+1 < len(words) {
			scale = scaleOf(words[i+1])
		}
		for _, value := range values {
			// A dash before a number may be a bullet as well as a minus.
			f[value], f[math.Abs(value)] = true, true
			if scale != 0 {
				f[math.Round(value*scale)] = true
			}
		}
		if value := slices.Index(spelledOut, word); value >= 0 {
			f[float64(value)] = true
		}
	}
}

// Shows reports whether word, one of Words, is a number that was noted.
func (f Figures) Shows(word string) bool {
	return slices.ContainsFunc(Readings(word), func(value float64) bool { return f[value] })
}

func scaleOf(word string) float64 {
	switch word {
	case "k", "thousand":
		return 1e3
	case "万":
		return 1e4
	case "million", "mio":
		return 1e6
	case "billion", "bn":
		return 1e9
	}
	return 0
}

func isGroup(word string) bool {
	whole, _, _ := strings.Cut(strings.ReplaceAll(word, ",", "."), ".")
	return len(whole) == 3 && strings.Trim(whole, "0123456789") == ""
}

// Readings returns the values of a word with a decimal point and with a decimal comma, where each makes sense.
func Readings(word string) (values []float64) {
	if word == "" || strings.Trim(word, "-0123456789.,") != "" {
		return nil
	}
	for _, marks := range [][2]string{{".", ","}, {",", "."}} {
		whole, fraction, _ := strings.Cut(word, marks[0])
		groups := strings.Split(whole, marks[1])
		if last := len(groups) - 1; last > 0 && (len(groups[last]) != 3 || groups[0] == "0") {
			continue
		}
		if value, err := strconv.ParseFloat(strings.Join(groups, "")+"."+fraction+"0", 64); err == nil {
			values = append(values, value)
		}
	}
	return values
}

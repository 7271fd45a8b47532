package evidence

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var spelledOut = []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
	"thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"}

var tens = []string{"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}

// spelled reads the English number that words begin with: seven, twenty-five, two hundred and ten, a million.
func spelled(words []string) (total float64, found bool) {
	group := 0.0
	for _, word := range words[:min(len(words), 12)] {
		switch small, ten, below100 := slices.Index(spelledOut, word), slices.Index(tens, word), math.Mod(group, 100); {
		case small >= 0 && (below100 == 0 || small < 10 && below100 >= 20 && math.Mod(group, 10) == 0):
			group += float64(small)
		case ten >= 0 && below100 == 0:
			group += float64(20 + 10*ten)
		case word == "hundred":
			group = max(group, 1) * 100
		case word == "thousand" || word == "million" || word == "billion":
			total, group = total+max(group, 1)*scaleOf(word), 0
		case word == "and" && total+group >= 100:
		default:
			return total + group, found
		}
		found = true
	}
	return total + group, found
}

// Figures are the numbers that a text shows.
type Figures map[float64]bool

// Add notes the numbers of text. One that can be read in two ways, like 1.234, counts as both.
func (f Figures) Add(text string) {
	var words []string
	var starts []int
	eachToken(text, func(word string, start, _ int) { words, starts = append(words, word), append(starts, start) })
	for i, word := range words {
		values := Readings(word)
		// 1 234 567,89 and 1'234 have been cut into several words.
		for j, joined := i+1, word; values != nil && j < min(len(words), i+5) && isGroup(words[j]); j++ {
			joined += words[j]
			values = append(values, Readings(joined)...)
		}
		next := ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		scale := scaleOf(next)
		for _, value := range values {
			if f[value] = true; next == "%" { // -20% is a discount of 20
				f[math.Abs(value)] = true
			}
			if isOwed(text[:starts[i]]) {
				f[-value] = true
			}
			if scale != 0 {
				f[math.Round(value*scale)] = true
			}
		}
		if value, found := spelled(words[i:]); found {
			alone, _ := spelled(words[i : i+1])
			f[value], f[alone] = true, true
		}
	}
}

// isOwed reports whether the text before a number ends like "-$".
func isOwed(before string) bool {
	rest := strings.TrimRight(before, "$€£¥")
	if len(rest) == len(before) || !strings.HasSuffix(rest, "-") && !strings.HasSuffix(rest, "−") {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(rest, "-−"))
	return !inWord(last) // as in $10-$20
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

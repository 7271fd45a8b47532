package watch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// numberPattern finds a number with its sign, its separators and a symbol of scale.
// A space or an apostrophe belongs to it only before a group of exactly three digits.
var numberPattern = regexp.MustCompile(`((?:^|[^\pL\pN])-\p{Sc}?|(?:^|[^\pL\pN.,])[.,])?(\d+(?:[.,]\d+|[ ']\d{3}\b)*)([kKM]\b|万)?`)

// groupedPattern fits the whole part of a number, with _ for its separators: 1_299_000, or 12_99_000 as in India.
var groupedPattern = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(_\d{3})+|[1-9]\d?(_\d\d)+_\d{3})$`)

// exponents are what the symbols of scale stand for.
var exponents = map[string]string{"k": "e3", "K": "e3", "万": "e4", "M": "e6"}

var errNoNumber = errors.New("holds no number")

// readNumber gives what the one number in a text, such as "1.299,00 €", may mean. There are two readings
// if its only separator may mark decimals or thousands, as in 1.299, and the decimal mark is not given.
func readNumber(text, decimal string) (readings []float64, _ error) {
	found := numberPattern.FindAllStringSubmatch(strings.Map(plainSymbol, text), 2)
	if len(found) == 0 {
		return nil, errNoNumber
	} else if len(found) > 1 {
		return nil, errors.New("holds more than one number")
	}
	lead, digits, scale := found[0][1], found[0][2], found[0][3]
	sign := ""
	if strings.HasSuffix(lead, ".") || strings.HasSuffix(lead, ",") {
		digits = "0" + lead[len(lead)-1:] + digits
	} else if lead != "" {
		sign = "-"
	}
	for _, mark := range []string{".", ","} {
		plain, fits := withDecimalMark(digits, mark)
		if !fits || decimal != "" && decimal != mark {
			continue
		}
		if value, err := strconv.ParseFloat(sign+plain+exponents[scale], 64); err == nil && !slices.Contains(readings, value) {
			readings = append(readings, value)
		}
	}
	if len(readings) == 0 && decimal != "" {
		return nil, fmt.Errorf("is not a number with %q as its decimal mark", decimal)
	} else if len(readings) == 0 {
		return nil, errNoNumber
	}
	slices.Sort(readings)
	return readings, nil
}

// withDecimalMark rewrites digits for ParseFloat, if they make a number whose other separators mark thousands.
func withDecimalMark(digits, mark string) (plain string, fits bool) {
	whole, fraction, _ := strings.Cut(digits, mark)
	whole = strings.NewReplacer(".", "_", ",", "_", " ", "_", "'", "_").Replace(whole)
	fits = groupedPattern.MatchString(whole) && !strings.ContainsAny(fraction, ".,' ")
	return strings.ReplaceAll(whole, "_", "") + "." + fraction + "0", fits
}

// plainSymbol maps the digits, separators and minus signs of all scripts to those of ASCII.
func plainSymbol(r rune) rune {
	switch {
	case r == '\n': // which parts two numbers
		return r
	case unicode.IsDigit(r) && r > unicode.MaxASCII:
		first := r // each script has its digits in a row, from zero
		for unicode.IsDigit(first - 1) {
			first--
		}
		return '0' + (r-first)%10
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r): // such as the marks of writing direction
		return -1
	case strings.ContainsRune("−–－", r):
		return '-'
	case strings.ContainsRune("’٬", r):
		return '\''
	case strings.ContainsRune("．٫", r):
		return '.'
	case r == '，':
		return ','
	}
	return r
}

func formatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// numbersOf picks the values that can be plotted.
func numbersOf(values Values, decimal string) map[string]float64 {
	numbers := map[string]float64{}
	for name, value := range values {
		text, _ := value.(string)
		if readings, _ := readNumber(text, decimal); len(readings) == 1 {
			numbers[name] = readings[0]
		}
	}
	return numbers
}

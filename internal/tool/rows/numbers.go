package rows

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// number is one as pages write it: with a sign, groups of thousands and decimals, in any country's way.
var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\B[-−]\p{Sc}?)?(?:\d{1,3}(?:[ '’]\d{3}\b)+|\d+|\B\.\d+)(?:[.,]\d+)*`)
})

func numbersIn(text string) []string { return number().FindAllString(text, -1) }

// decimalMark tells from a column's numbers whether "." or "," comes before its decimals. It is empty if none settles that.
func decimalMark(numbers []string) string {
	for _, text := range numbers {
		at := strings.LastIndexAny(text, ".,")
		if at < 0 {
			continue
		}
		mark, other := text[at:at+1], ","
		if mark == "," {
			other = "."
		}
		whole := strings.TrimLeft(text[:at], "-−")
		switch {
		case strings.Count(text, mark) > 1:
			return other
		case strings.Contains(text, other), len(text)-at-1 != 3, len(whole) > 3, whole == "0", whole == "":
			return mark
		}
	}
	return ""
}

// parseNumber keeps every digit. It fails for what is no number, such as a date or a version.
func parseNumber(text, mark string) (json.Number, bool) {
	if found := numbersIn(text); len(found) != 1 || found[0] != text {
		return "", false
	}
	whole, decimals, hasDecimals := strings.Cut(text, mark)
	groups := strings.FieldsFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
	if strings.ContainsAny(decimals, ".,") || len(groups) > 1 && len(groups[len(groups)-1]) != 3 {
		return "", false
	}
	plain := strings.TrimLeft(strings.Join(groups, ""), "0")
	if plain == "" {
		plain = "0"
	}
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "−") {
		plain = "-" + plain
	}
	if hasDecimals {
		plain += "." + decimals
	}
	return json.Number(plain), true
}

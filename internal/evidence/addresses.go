package evidence

import (
	"net/url"
	"strings"
	"unicode"
)

// Addresses are the URLs that sources hold, by their plain spelling.
type Addresses map[string]string

// Add notes one address.
func (a Addresses) Add(address string) {
	if address != "" {
		a[plain(address)] = address
	}
}

// AddAllIn notes the web addresses that stand in text.
func (a Addresses) AddAllIn(text string) {
	for {
		at := strings.Index(text, "http")
		if at < 0 {
			return
		}
		text = text[at:]
		if size := AddressLength(text); IsAddress(text) {
			a.Add(text[:size])
			text = text[size:]
		} else {
			text = text[len("http"):]
		}
	}
}

// IsAddress reports whether text begins with a web address.
func IsAddress(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// EndsAddress reports whether r can't be part of an address in running text.
func EndsAddress(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("<>\"`“”。，、）", r)
}

// AddressLength is the length of the address that text begins with, without the punctuation that follows it.
func AddressLength(text string) int {
	depth := 0
	end := strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return depth < 0 || EndsAddress(r)
	})
	if end >= 0 {
		text = text[:end]
	}
	return len(strings.TrimRight(text, ".,;:!?*'"))
}

// plain drops the differences that lead to the same page.
func plain(address string) string {
	address = strings.TrimSuffix(strings.ReplaceAll(address, "&amp;", "&"), "/")
	if decoded, err := url.PathUnescape(address); err == nil {
		return decoded
	}
	return address
}

// Check returns address if it is known. For a long one that is a miscopy of exactly one known address, it returns that.
// Short ones are never mended: /item/17 is no miscopy of /item/12.
func (a Addresses) Check(address string) (known string, ok bool) {
	const minLength, maxLength = 80, 4096
	given := plain(address)
	if _, ok := a[given]; ok {
		return address, true
	}
	if len(given) < minLength || len(given) > maxLength {
		return "", false
	}
	limit := len(given) / 16
	best, second := 3*limit, 3*limit
	for candidate, spelled := range a {
		distance := 1 // for one that was cut short
		if !strings.HasPrefix(candidate, strings.TrimRight(given, ".…")) {
			distance = editDistance(given, candidate, 3*limit)
		}
		if distance < best {
			known, best, second = spelled, distance, best
		} else {
			second = min(second, distance)
		}
	}
	if best > limit || second <= 2*best+2 {
		return "", false
	}
	return known, true
}

// editDistance counts the bytes to insert, delete or replace, up to limit.
func editDistance(a, b string, limit int) int {
	if max(len(a)-len(b), len(b)-len(a)) >= limit {
		return limit
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal, least := row[0], i+1
		row[0] = i + 1
		for j := range len(b) {
			cost := diagonal
			if a[i] != b[j] {
				cost = 1 + min(diagonal, row[j], row[j+1])
			}
			diagonal, row[j+1], least = row[j+1], cost, min(least, cost)
		}
		if least >= limit {
			return limit
		}
	}
	return min(row[len(b)], limit)
}

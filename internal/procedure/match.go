package procedure

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/procedure/locator"
)

// This file matches the patterns that steps have for addresses and for text.

func asAddressPattern(value, before string) string { return locator.Literal(asAddress(value, before)) }

// AddressFits reports whether an address has a pattern's site, if it names one, its path, and each of its query's values.
func AddressFits(pattern, address string) bool {
	got, err := url.Parse(address)
	if err != nil {
		return false
	}
	pattern, fragment, _ := strings.Cut(pattern, "#")
	path, query, _ := strings.Cut(pattern, "?")
	subject := got.Path
	if !strings.HasPrefix(path, "/") {
		subject = got.Scheme + "://" + got.Host + subject
	}
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	wanted, _ := url.ParseQuery(query)
	for key, values := range wanted {
		if !slices.ContainsFunc(got.Query()[key], func(value string) bool { return locator.Fits(values[0], value) }) {
			return false
		}
	}
	// A star within a path stands for one segment, or /items/* would pass for /items/new/failed.
	sameDepth := path == "" || path[0] == '*' || strings.Count(strings.TrimSuffix(path, "/"), "/") == strings.Count(strings.TrimSuffix(subject, "/"), "/")
	return (path == "" || locator.Fits(strings.TrimSuffix(path, "/"), strings.TrimSuffix(subject, "/"))) && sameDepth && (fragment == "" || locator.Fits(fragment, got.Fragment))
}

// FindText finds a pattern's words, whole and in any case, and gives them with their line.
func FindText(pattern, prose string) (quote, line string, found bool) {
	source := regexp.QuoteMeta(strings.ReplaceAll(strings.Join(strings.Fields(pattern), " "), "**", "\x00"))
	source = strings.NewReplacer(`\*`, `.*?`, "\x00", `\*`, ` \| `, `[\s|]+`, " ", `[\s|]+`).Replace(source)
	compiled, err := regexp.Compile("(?i)" + source)
	if err != nil || source == "" {
		return "", "", false
	}
	for from := 0; from < len(prose); {
		span := compiled.FindStringIndex(prose[from:])
		if span == nil {
			break
		}
		start, end := from+span[0], from+span[1]
		if Whole(prose, start, end) || strings.HasSuffix(pattern, "*") && Whole(prose[:end], start, end) {
			return prose[start:end], lineAround(prose, start, end), true
		}
		from = start + 1
	}
	return "", "", false
}

func lineAround(text string, start, end int) string {
	rest, _, _ := strings.Cut(text[end:], "\n")
	return text[strings.LastIndexByte(text[:start], '\n')+1:end] + rest
}

// Whole reports whether a part of a text is whole words or figures: 24 is not in 245, 24.50 or A-24.
func Whole(text string, start, end int) bool {
	// Only ASCII counts, since many scripts put no spaces between words.
	word := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] >= '0' && text[at] <= '9' || text[at]|0x20 >= 'a' && text[at]|0x20 <= 'z' || text[at] == '_')
	}
	joins := func(at int) bool { return at >= 0 && at < len(text) && strings.IndexByte(".,-@", text[at]) >= 0 }
	runsOn := func(inside, step int) bool {
		return word(inside) && (word(inside+step) || joins(inside+step) && word(inside+2*step))
	}
	return start < end && !runsOn(start, -1) && !runsOn(end-1, 1)
}

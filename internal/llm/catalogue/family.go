package catalogue

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// modelName is a name taken apart: claude-sonnet-5-5 is version 5.5 of the family claude sonnet.
type modelName struct {
	family  []string
	version []int
}

// maxVersionDigits tells a version from a date.
const maxVersionDigits = 2

func parseName(name string) (parsed modelName) {
	for part := range strings.SplitSeq(name, "-") {
		word := strings.TrimRight(part, "0123456789.") // a size, such as 20b, stays a word
		if word != "" {
			parsed.family = append(parsed.family, word)
		}
		for digits := range strings.SplitSeq(part[len(word):], ".") {
			if number, err := strconv.Atoi(digits); err == nil && len(digits) <= maxVersionDigits {
				parsed.version = append(parsed.version, number)
			}
		}
	}
	return parsed
}

// guess describes an unlisted model by the latest listed one of its family that is no newer than it.
// A new family, such as gemini-5-xenon, goes by the latest of its line, and of those by the dearest, so that a cap on cost errs on the safe side.
func guess(name string) (facts Facts, found bool) {
	wanted := parseName(name)
	if len(wanted.version) == 0 || len(wanted.family) == 0 || strings.Contains(name, "embed") {
		return Facts{}, false
	}
	var bestIsKin bool
	var bestVersion []int
	for row := range strings.Lines(table) {
		if !strings.HasPrefix(row, wanted.family[0]) {
			continue
		}
		fields := strings.Split(strings.TrimSuffix(row, "\n"), "\t")
		listed := parseName(fields[0])
		if listed.family[0] != wanted.family[0] || len(listed.version) == 0 || slices.Compare(listed.version, wanted.version) > 0 {
			continue
		}
		isKin, candidate := slices.Equal(listed.family, wanted.family), parseRow(fields[1:])
		if bestIsKin && !isKin {
			continue
		}
		order := cmp.Or(slices.Compare(listed.version, bestVersion), cmp.Compare(candidate.Price(0).Output, facts.Price(0).Output))
		if order > 0 || isKin && !bestIsKin {
			facts, bestIsKin, bestVersion = candidate, isKin, listed.version
			facts.Listed, facts.GuessedFrom, facts.PriceGuessed = false, fields[0], true
		}
	}
	return facts, bestVersion != nil
}

package form

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/browser/snapshot"
)

// conveys reports whether a field's content is the text, as it is or as the field writes it: "(202) 555-0143", "1,200.00".
func conveys(got, text string) bool {
	if slices.Equal(strings.Fields(got), strings.Fields(text)) {
		return true
	}
	wanted, isNumber := amount(text)
	if held, holdsNumber := amount(got); isNumber && holdsNumber {
		return held == wanted // 12.5 is not 125, nor 1200 12.00
	}
	return Essence(text) != "" && Essence(got) == Essence(text) && len(got) >= len(strings.TrimSpace(text))
}

// amount reads a decimal number, without the grouping, currency and trailing zeros that a field may add.
func amount(text string) (string, bool) {
	text = strings.Map(func(r rune) rune {
		if r == ',' || r == '%' || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) {
			return -1
		}
		return r
	}, text)
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if whole == "" || strings.ContainsFunc(whole+fraction, func(r rune) bool { return r < '0' || r > '9' }) {
		return "", false
	}
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text, true
}

func misread(n *snapshot.Node, got, text string) error {
	switch {
	case conveys(got, text):
		return nil
	case n.IsSecret():
		return fmt.Errorf("%s did not keep the text as it was typed", n.Describe())
	}
	return fmt.Errorf("%s now holds %s, not the text that was typed", n.Describe(), snapshot.Quote(snapshot.Shorten(got, 200)))
}

// echoed reads back from the page what an unseen field has passed on, as a terminal's does: the text beside it has gained just that.
func (d *Driver) echoed(field *snapshot.Node, text string) (bool, error) {
	if err := d.page.Settle(); err != nil {
		return false, err
	}
	now := d.page.Latest().Node(field.Key())
	if now == nil {
		return false, nil
	}
	return withoutCaret(now.Parent.Text()) == withoutCaret(field.Parent.Text()+text), nil
}

// withoutCaret drops spacing, and the block characters with which a terminal draws its blinking caret.
func withoutCaret(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || '▀' <= r && r <= '▟' {
			return -1
		}
		return r
	}, text)
}

// Essence is text without the case, spacing and punctuation that a field may add or change.
func Essence(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

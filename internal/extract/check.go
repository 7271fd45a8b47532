package extract

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/read/passage"
)

// excerpt is what one request showed the model.
type excerpt struct {
	text          *evidence.Text
	figures       evidence.Figures
	addresses     evidence.Addresses
	base          *url.URL
	url, markdown string
}

func newExcerpt(markdown, address string) *excerpt {
	plain := passage.Plain(markdown)
	e := &excerpt{text: evidence.NewText(plain), figures: evidence.Figures{}, addresses: evidence.Addresses{}, url: address, markdown: markdown}
	e.base, _ = url.Parse(address)
	e.figures.Add(plain)
	e.addresses.Add(address)
	e.addresses.AddAllIn(plain)
	for _, link := range passage.Addresses(markdown) {
		e.addresses.Add(link)
	}
	return e
}

// check reports whether a text or a number is in the source. It returns the source's own spelling of a miscopied address.
func (e *excerpt) check(value any) (any, bool) {
	switch value := value.(type) {
	case json.Number:
		number, err := value.Float64()
		if digits := strings.TrimPrefix(value.String(), "-"); len(digits) > exactDigits && strings.Trim(digits, "0123456789") == "" {
			return value, strings.Contains(strings.Map(withoutSeparators, e.markdown), digits)
		}
		return value, err == nil && e.figures[number]
	case string:
		if evidence.IsAddress(value) && !strings.ContainsAny(value, " \n") {
			if known, ok := e.addresses.Check(value); ok {
				return known, true
			}
			return value, false
		}
		return value, e.showsText(value)
	}
	return value, true
}

func (e *excerpt) shows(value any) bool {
	_, ok := e.check(value)
	return ok
}

// exactDigits is how many digits a float64 tells apart. Longer numbers are compared as text.
const exactDigits = 15

func withoutSeparators(r rune) rune {
	if strings.ContainsRune(",.' \u00a0\u202f", r) {
		return -1
	}
	return r
}

func (e *excerpt) showsText(text string) bool {
	words := evidence.Words(text)
	if len(words) == 0 {
		return strings.Contains(e.markdown, strings.TrimSpace(text))
	}
	for _, form := range slices.Concat([]string{text, passage.Plain(text)}, dateForms(text)) {
		if _, found := e.text.Find(form); found {
			return true
		}
	}
	if dateForms(text) != nil && strings.Contains(e.markdown, text+"T") { // the date of a timestamp
		return true
	}
	if len(words) == 1 && strings.ContainsAny(words[0], ".,") && e.figures.Shows(words[0]) { // "1299.00" for 1,299
		return true
	}
	// A link may be given by its path, and an email address stand only in a mailto: link.
	candidates := []string{text, "mailto:" + text, "tel:" + text}
	if relative, err := url.Parse(text); err == nil && e.base != nil && strings.ContainsAny(text, "/.") {
		candidates = append(candidates, e.base.ResolveReference(relative).String())
	}
	return slices.ContainsFunc(candidates, func(address string) bool {
		known, ok := e.addresses.Check(address)
		return ok && known == address
	})
}

// dateForms spells an ISO date in the ways that can't be misread. 01/02/2027 is not among them.
func dateForms(text string) (forms []string) {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return nil
	}
	layouts := []string{"January 2 2006", "Jan 2 2006", "January 02 2006", "Jan 02 2006", "2 January 2006", "2 Jan 2006", "02 January 2006", "02 Jan 2006",
		"02.01.2006", "2.1.2006", "2006年1月2日"}
	if day.Day() > 12 || day.Day() == int(day.Month()) {
		layouts = append(layouts, "02/01/2006", "2/1/2006", "01/02/2006", "1/2/2006")
	}
	for _, layout := range layouts {
		forms = append(forms, day.Format(layout))
	}
	return forms
}

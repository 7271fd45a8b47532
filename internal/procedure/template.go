package procedure

import (
	"fmt"
	"math/big"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/errand/errand/internal/procedure/locator"
)

const secretPrefix = "secret."

// Escape writes text so that a template gives it back as it is. Placeholders of secrets stay what they are.
func Escape(text string) string {
	text = strings.ReplaceAll(text, "{{", "{{{{")
	return strings.ReplaceAll(text, "{{{{"+secretPrefix, "{{"+secretPrefix)
}

// walk calls fill for each {{name}} or {{name | filter}}, with the text so far. {{{{ stands for two braces.
// What fill gives is never looked at again, so no value can name another.
func walk(template string, fill func(name, filter, before string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{{")
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		if after, doubled := strings.CutPrefix(rest, "{{"); doubled {
			out.WriteString("{{")
			template = after
			continue
		}
		inner, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return "", fmt.Errorf("{{%.20s is never closed by }}; for two plain braces write {{{{", rest)
		}
		name, filter, _ := strings.Cut(inner, "|")
		value := "{{" + strings.TrimSpace(inner) + "}}" // the browser fills a secret in, and only on its host
		if name = strings.TrimSpace(name); !strings.HasPrefix(name, secretPrefix) {
			var err error
			if value, err = fill(name, strings.TrimSpace(filter), out.String()); err != nil {
				return "", err
			}
		}
		out.WriteString(value)
		template = after
	}
}

// Uses lists the names in a template.
func Uses(template string) (names []string) {
	_, _ = walk(template, func(name, _, _ string) (string, error) { // a broken template is the parser's to report
		names = append(names, name)
		return "", nil
	})
	return names
}

// soleName gives the name in a template that has nothing else, such as "{{members}}".
func soleName(template string) (string, bool) {
	names := Uses(template)
	rest, err := walk(template, func(_, filter, _ string) (string, error) { return filter, nil })
	if err != nil || len(names) != 1 || strings.TrimSpace(rest) != "" {
		return "", false
	}
	return names[0], true
}

var filters = []string{"cents", "lower", "upper", "filename"}

// Cents turns an amount such as "€1,072.50" into 107250. It refuses one that can be read in two ways.
func Cents(amount string) (string, error) {
	digits := strings.TrimFunc(amount, func(r rune) bool { return !unicode.IsDigit(r) && !strings.ContainsRune("-−(.,", r) })
	whole, fraction := digits, "00"
	if at := strings.LastIndexAny(digits, ".,"); at >= 0 {
		whole, fraction = digits[:at], digits[at+1:]
		if len(fraction) == 1 {
			fraction += "0"
		}
		whole = strings.NewReplacer(map[byte]string{'.': ",", ',': "."}[digits[at]], "", " ", "", "\u00a0", "", "\u202f", "").Replace(whole)
	}
	cents, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok || len(fraction) != 2 || !locator.HasDigit(amount) || isScaled(amount, digits) {
		return "", fmt.Errorf("%.40q is not plainly an amount with up to two decimals", amount)
	}
	return cents.String(), nil
}

// isScaled reports whether what stands around an amount's digits changes their worth, as in 1.5k, 50¢ and Rs.50.
// The words only ever refuse an amount.
func isScaled(amount, digits string) bool {
	before, after, _ := strings.Cut(amount, digits)
	scales := strings.Fields("k m b bn mn mio thousand million billion c ct cent cents p pence")
	return strings.ContainsAny(after, "¢%") || slices.ContainsFunc(locator.Words(after), func(word string) bool { return slices.Contains(scales, word) }) ||
		digits[0] == '.' && len(locator.Words(before)) > 0
}

// values are those of the variables, and what has been read so far.
type values map[string]string

// expand fills a template in. escape, if given, makes each value safe for where it goes.
func (v values) expand(template string, escape func(value, before string) string) (string, error) {
	return walk(template, func(name, filter, before string) (value string, err error) {
		switch value = v[name]; filter {
		case "cents":
			value, err = Cents(value)
		case "lower":
			value = strings.ToLower(value)
		case "upper":
			value = strings.ToUpper(value)
		case "filename":
			value = filepath.Base(value)
		}
		if escape != nil {
			value = escape(value, before)
		}
		return value, err
	})
}

// FillText fills a template in.
func FillText(template string, bound map[string]string) (string, error) {
	return values(bound).expand(template, nil)
}

// FillAddress fills a template in as an open step does.
func FillAddress(template string, bound map[string]string) (string, error) {
	return values(bound).expand(template, asAddress)
}

func asPattern(value, _ string) string { return locator.Literal(value) }
func asRegexp(value, _ string) string  { return regexp.QuoteMeta(value) }

// asAddress lets a value that begins an address be its site, and keeps any other from changing where it leads.
func asAddress(value, before string) string {
	switch {
	case before == "":
		return strings.TrimSuffix(value, "/")
	case strings.Contains(before, "?"):
		return url.QueryEscape(value)
	case strings.Trim(value, ".") == "":
		return strings.Repeat("%252E", len(value))
	}
	return url.PathEscape(value)
}

// target parses a locator first and fills it in then, so that quotes and stars in a value stay text.
func (v values) target(text string, also []string) (t locator.Target, err error) {
	for i, source := range slices.Concat([]string{text}, also) {
		l, failure := locator.Parse(source)
		if failure != nil {
			return t, failure
		}
		t.FixedName = t.FixedName || i == 0 && len(Uses(l.Name)) > 0
		l = l.Map(func(key, template string) string {
			if i == 0 && key != "name" && len(Uses(template)) > 0 {
				t.Fixed = append(t.Fixed, key)
			}
			escape := asPattern
			if key == "css" {
				escape = asCSS
			}
			value, failure := v.expand(template, escape)
			if failure == nil && strings.Trim(locator.Bare(value), "*") == "" && len(Uses(template)) > 0 {
				failure = fmt.Errorf("%s is empty, so %s would fit anything", template, source)
			}
			if failure != nil {
				err = failure
			}
			return value
		})
		if i == 0 {
			t.Locator = l
		} else {
			t.Also = append(t.Also, l)
		}
	}
	return t, err
}

func asCSS(value, _ string) string {
	var out strings.Builder
	for _, r := range value {
		fmt.Fprintf(&out, `\%06x`, r)
	}
	return out.String()
}

// FillPattern fills in a template that is a pattern, in which a value's stars stay stars.
func FillPattern(template string, bound map[string]string) (string, error) {
	return values(bound).expand(template, asPattern)
}

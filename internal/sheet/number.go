package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/archive"
)

// numberFormat is what a cell's format says about the meaning of its number. How it looks in some country is left aside.
type numberFormat struct {
	date, clock, elapsed, percent bool
	// digits and decimals are how many are shown at least: a postcode has the format 00000, and a price 0.00.
	digits, decimals int
	// mask is a format such as 000-00-0000, which lays out the digits of an identifier.
	mask string
	unit string
	// unitFirst is set for one that stands before the number.
	unitFirst bool
}

var (
	escapePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })
	// formatToken matches quoted text, an escaped character, padding, a part in brackets, or any one character.
	formatToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)|.`) })
)

// builtInFormat gives the code of a format that files name only by its number.
func builtInFormat(id int) string {
	switch {
	case id == 2 || id == 4 || id == 7 || id == 8 || id == 39 || id == 40 || id == 43 || id == 44:
		return "0.00"
	case id == 9 || id == 10:
		return "0%"
	case id == 46:
		return "[h]:mm:ss"
	case id >= 18 && id <= 21, id == 32 || id == 33 || id == 45 || id == 47:
		return "h:mm"
	case id == 22:
		return "y-m-d h:mm"
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return "y-m-d"
	}
	return ""
}

func numberFormats(styles *archive.Node) (formats []numberFormat) {
	custom := map[string]numberFormat{}
	for _, format := range styles.Child("numFmts").All("numFmt") {
		custom[format.Attr("numFmtId")] = parseFormat(format.Attr("formatCode"))
	}
	for _, style := range styles.Child("cellXfs").All("xf") {
		format, found := custom[style.Attr("numFmtId")]
		if !found {
			id, _ := strconv.Atoi(style.Attr("numFmtId"))
			format = parseFormat(builtInFormat(id))
		}
		formats = append(formats, format)
	}
	return formats
}

func parseFormat(code string) (f numberFormat) {
	const maxCode = 255 // as in Excel
	var symbols, layout string
	for _, token := range formatToken().FindAllString(code[:min(len(code), maxCode)], -1) {
		if token == ";" { // the sections for negative numbers and zero mean the same
			break
		}
		switch lower := strings.ToLower(token); {
		case strings.HasPrefix(token, "[$"):
			currency, _, _ := strings.Cut(strings.Trim(token[2:], "]"), "-")
			f.unit += currency
		case token[0] == '[':
			f.elapsed = f.elapsed || strings.Trim(lower, "[]hms") == ""
		case token[0] == '_' || token[0] == '*' || lower == "general":
		case token[0] == '"' || token[0] == '\\' || strings.ContainsAny(token, "$€£¥-() "):
			f.unit += strings.Trim(token, `"\`)
			layout += strings.Trim(token, `"\`)
		default:
			f.unitFirst = f.unitFirst || symbols == "" && strings.Trim(f.unit, "-() ") != ""
			symbols += lower
			layout += token
		}
	}
	f.clock = strings.ContainsAny(symbols, "hs")
	f.date = strings.ContainsAny(symbols, "yd") || strings.Contains(symbols, "m") && !f.clock
	f.percent = strings.Contains(symbols, "%")
	whole, fraction, _ := strings.Cut(symbols, ".")
	if !strings.Contains(symbols, "e") {
		f.digits, f.decimals = strings.Count(whole, "0"), strings.Count(fraction, "0")
	}
	if f.digits > 1 && strings.Trim(symbols, "0") == "" && strings.TrimSpace(layout) != symbols && strings.Count(layout, "0") == f.digits {
		f.mask = layout
	}
	f.unit = strings.Trim(f.unit, "-() ")
	return f
}

// apply writes a stored number. It never rounds beyond the 15 digits that a spreadsheet keeps.
func (f numberFormat) apply(stored string, from1904 bool) string {
	const lastDate = 2_958_466 // the year 10000
	number, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	switch {
	case err != nil:
		return stored
	case (f.date || f.clock || f.elapsed) && number >= 0 && number < lastDate:
		return f.moment(number, from1904)
	case f.percent:
		return decimal(number*100, 0, 0) + "%"
	}
	text := decimal(number, f.digits, f.decimals)
	if f.mask != "" && len(text) == f.digits && strings.Trim(text, "0123456789") == "" {
		masked := f.mask
		for i, next := 0, 0; i < len(masked); i++ {
			if f.mask[i] == '0' {
				masked = masked[:i] + text[next:next+1] + masked[i+1:]
				next++
			}
		}
		return masked
	}
	if f.unitFirst {
		return f.unit + text
	}
	return strings.TrimSpace(text + " " + f.unit)
}

func decimal(number float64, digits, decimals int) string {
	if math.Abs(number) >= 1e15 { // its last digits are lost, and zeros in their place would pass for the real ones
		return strconv.FormatFloat(number, 'E', -1, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(math.Abs(number), 'e', 14, 64), 64)
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(rounded, 'f', -1, 64), ".")
	text := strings.Repeat("0", max(0, digits-len(whole))) + whole + "." + fraction + strings.Repeat("0", max(0, decimals-len(fraction)))
	if number < 0 {
		text = "-" + text
	}
	return strings.TrimSuffix(text, ".")
}

func (f numberFormat) moment(days float64, from1904 bool) string {
	const day = 24 * 60 * 60
	seconds := int64(math.Round(days * day))
	if f.elapsed {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 60: // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	var layouts []string
	if f.date {
		layouts = append(layouts, time.DateOnly)
	}
	if f.clock && seconds%60 != 0 {
		layouts = append(layouts, time.TimeOnly)
	} else if f.clock {
		layouts = append(layouts, "15:04")
	}
	return time.Unix(epoch.Unix()+seconds, 0).UTC().Format(strings.Join(layouts, " "))
}

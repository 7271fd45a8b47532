package extract

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
)

func TestSchemaFormats(t *testing.T) {
	for format, values := range map[string]struct{ right, wrong []string }{
		"date":      {[]string{"2028-02-29"}, []string{"", "3 March 2027", "2027-3-3", "2027-02-29", "2027-03-03T10:00:00Z"}},
		"date-time": {[]string{"2027-03-03T10:00:00Z", "2027-03-03T23:59:59.5-05:30"}, []string{"2027-03-03", "2027-03-03T10:00:00", "2027-03-03T24:00:00Z"}},
		"email":     {[]string{"o'neil+x@mail.example", "zoë@bücher.example"}, []string{"mailto:a@b.example", "Ada <a@b.example>", "a at b.example", "a@b.example."}},
		"uri":       {[]string{"https://shop.example/a?b=%20#c", "mailto:a@b.example"}, []string{"/mat", "shop.example/mat", "https://shop.example/a b"}},
		"colour":    {right: []string{"anything"}},
	} {
		schema, err := ParseSchema(fmt.Appendf(nil, `{"anyOf":[{"$ref":"#/$defs/it"},{"type":"null"}],"$defs":{"it":{"type":"string","format":%q}}}`, format))
		if err != nil {
			t.Fatal(err)
		}
		for _, value := range values.right {
			if err := validate(schema.whole, value); err != nil {
				t.Errorf("%s: %v", format, err)
			}
		}
		for _, value := range values.wrong {
			if err := validate(schema.whole, value); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q is not a", value)) {
				t.Errorf("%s %q: %v", format, value, err)
			}
		}
	}
}

func TestDatesAreThoseOfTheCalendar(t *testing.T) {
	pattern := regexp.MustCompile(formats[0].pattern)
	for _, year := range []int{1900, 2000, 2004, 2012, 2020, 2026, 2027, 2028} {
		for i := range 14 * 33 {
			text := fmt.Sprintf("%d-%02d-%02d", year, i/33, i%33)
			if _, err := time.Parse(time.DateOnly, text); pattern.MatchString(text) != (err == nil) {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestAWrongFormatIsCorrected(t *testing.T) {
	var notices []string
	work := Job{Document: shop(t), Model: says(`{"since":"3 March 2027"}`, `{"since":"2027-03-03"}`), OnEvent: func(e event.Event) { notices = append(notices, e.Text) }}
	result := extract(t, work, `{"type":"object","properties":{"since":{"type":"string","format":"date"}}}`)
	const want = `correcting: /properties/since: "3 March 2027" is not a date; rewrite it like 2027-03-01`
	if string(result.Data) != `{"since":"2027-03-03"}` || result.Status != job.Done || len(notices) != 1 || notices[0] != want {
		t.Errorf("%s, %s after %q", result.Data, result.Status, notices)
	}
}

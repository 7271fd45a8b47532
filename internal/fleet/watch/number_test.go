package watch

import (
	"fmt"
	"strings"
	"testing"
)

func TestNumbersAsPagesWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"27.40": "[27.4]", "$1,299.00": "[1299]", "1.299,00 €": "[1299]", "1\u202f299,50\u00a0kr": "[1299.5]", "CHF 1’299.50": "[1299.5]",
		"₹1,29,900": "[129900]", "1.299.000": "[1.299e+06]", "24,9": "[24.9]", "299,-": "[299]", "0.299": "[0.299]", "1234.567": "[1234.567]",
		"$.99": "[0.99]", "Rs.499": "[499]", "-$5.10": "[-5.1]", "$-5": "[-5]", "−3 °C": "[-3]", "SKU-25": "[25]", "Kettle - 25.": "[25]",
		"1.2k stars": "[1200]", "25kr": "[25]", "3M": "[3e+06]", "1.5万": "[15000]", "￥１２８": "[128]", "٢٤٫٩٠": "[24.9]", "12 m²": "[12]",
		"1 299": "[1299]", "1.299": "[1.299 1299]", "¥1,299": "[1.299 1299]",
		"Sold out": "no number", "": "no number", "12.03.2027": "no number", "1,299,00": "no number", strings.Repeat("9", 400): "no number",
		"Was 30, now 25": "more than one", "10-20": "more than one", "27\n400": "more than one", "27 40": "more than one",
	} {
		readings, err := readNumber(text, "")
		if got := fmt.Sprint(readings, err); !strings.Contains(got, want) {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
	for decimal, want := range map[string]string{".": "[1.299] <nil>", ",": "[1299] <nil>"} {
		if got := fmt.Sprint(readNumber("1.299 €", decimal)); got != want {
			t.Errorf("with %q: %s, want %s", decimal, got, want)
		}
	}
	if readings, err := readNumber("27.40", ","); err == nil {
		t.Errorf("a number against its page's decimal mark: %v", readings)
	}
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		value   any
		test    Test
		operand string
		want    string
	}{
		{"24,99 €", Below, "$25", "true"},
		{"25.00", Below, "25", "false"},
		{"1.299,00", Above, "1,000.00", "true"},
		{"1.299", Below, "2000", `true "1.299" is ambiguous: it may mean 1.299 or 1299`},
		{"1.299", Below, "25", "only one of those is below 25"},
		{"30", Below, "1.299", "write 1299 or 1.2990"},
		{"Sold out", Below, "25", "holds no number"},
		{"In  STOCK", Equals, "in stock", "true"},
		{[]any{"Oslo", "Bergen"}, Contains, "bergen", "true"},
		{[]any{map[string]any{"Dues": "overdue"}}, Lacks, "overdue", "false"},
		{"", Lacks, "Sold out", "true"},
	} {
		when := Condition{Value: "v", Test: c.test, Operand: c.operand}
		if got := fmt.Sprintln(when.holds(Values{"v": c.value}, "")); !strings.Contains(got, c.want) {
			t.Errorf("%v %s: %s", c.value, &when, got)
		}
	}
}

func TestAChangeShowsTheOldAndTheNew(t *testing.T) {
	long := strings.Repeat("word ", 100)
	check := Check{
		Changed:  true,
		Previous: Values{"price": "27.40", "same": "x", "jobs": []any{"Cook", "Clerk"}, "order": []any{"a", "b"}, "terms": long + "old", "badge": "Sale"},
		Values:   Values{"price": "24.90", "same": "x", "jobs": []any{"Cook", "Baker"}, "order": []any{"b", "a"}, "terms": long + "new", "badge": ""},
	}
	context := strings.Repeat("word ", 8)
	want := "badge: Sale → (nothing)\njobs:\n- Clerk\n+ Baker\norder: the same entries in another order\nprice: 27.40 → 24.90\nterms: …" + context + "old → …" + context + "new"
	if got := check.Change(); got != want {
		t.Errorf("%q\nwant %q", got, want)
	}
}

func FuzzReadNumber(f *testing.F) {
	f.Add("-$1.299,00k")
	f.Fuzz(func(t *testing.T, text string) {
		if readings, err := readNumber(text, ""); (err == nil) != (len(readings) == 1 || len(readings) == 2) {
			t.Errorf("%v, %v", readings, err)
		}
	})
}

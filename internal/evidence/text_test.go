package evidence

import (
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	text := NewText("The bill is unpaid.\nIt’s €12.50 for 5kg, at −3 °C; we do not ship abroad. 图书馆八点开门。")
	for quote, want := range map[string]string{
		"BILL is unpaid: it's":  "bill is unpaid.\nIt’s",
		"€ 12.50 for 5 kg":      "€12.50 for 5kg",
		"at -3":                 "at −3",
		"we do ... ship abroad": "we do not ship abroad",
		"八点开门":                  "八点开门",
		"is paid":               "", "paid": "", "€12": "", "1250": "", "$12.50": "", "at 3": "", "we do ship": "", "…": "", "abroad ... bill": "",
	} {
		if got, ok := text.Find(quote); got != want || ok != (want != "") {
			t.Errorf("%q found %q, want %q", quote, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("a 1,2 −3 漢字 ﬁn \u00ad", "1,2...漢")
	f.Fuzz(func(t *testing.T, source, quote string) {
		text := NewText(source)
		if found, ok := text.Find(quote); ok && !strings.Contains(source, found) {
			t.Errorf("%q is not in the source", found)
		}
		if _, ok := text.Find(source); !ok && len(Words(source)) > 0 {
			t.Error("the source doesn't hold itself")
		}
		Figures{}.Add(source)
		Addresses{}.AddAllIn(source)
	})
}

func TestFigures(t *testing.T) {
	figures := Figures{}
	figures.Add("£1,299.00, 1.234,5 kg, 2 345 678,90 Kč, 19,99 €, 1.2k stars, Three rooms, −7 °C, 10-15 days, 0.125, twenty-five cats, two hundred and forty dogs")
	for value, want := range map[float64]bool{
		1299: true, 1234.5: true, 2345678.9: true, 19.99: true, 1200: true, 3: true, -7: true, 15: true, 0.125: true, 25: true, 240: true,
		1999: false, 299: false, 19: false, -15: false, 125: false,
	} {
		if figures[value] != want {
			t.Errorf("%v shown = %v", value, figures[value])
		}
	}
}

func TestAddresses(t *testing.T) {
	long := "https://example.com/get?sig=" + strings.Repeat("a1B2c3D4e5", 28)
	twin := "https://example.com/twin/" + strings.Repeat("zy", 60)
	known := Addresses{}
	known.AddAllIn("See (https://example.com/a_(b)). Or <" + long + ">, " + twin + "1 " + twin + "2 https://example.com/item/12")
	for given, want := range map[string]string{
		"https://example.com/a_%28b%29/":           "https://example.com/a_%28b%29/",
		strings.Replace(long, "c3D4", "c3d4", 2):   long,
		strings.Replace(long, "a1B2c3D4e5", "", 1): long,
		long[:120] + "...":                         long,
		twin + "3":                                 "",
		"https://example.com/item/17":              "",
	} {
		if got, ok := known.Check(given); got != want || ok != (want != "") {
			t.Errorf("%s gave %q", given, got)
		}
	}
}

package rows

import (
	"cmp"
	"strings"
	"testing"
)

// The first text of each column is read in the light of the others.
func TestNumbersAsPagesWriteThem(t *testing.T) {
	for column, want := range map[string]string{
		"#64": "64", "$1,299.00": "1299.00", "1.299,00 €": "1299.00", "1.299|2,50": "1299", "1,299|2.50": "1299", "1 234 567": "1234567",
		"-$5": "-5", "−0,125": "-0.125", "A-17": "17", "12345678901234567890": "12345678901234567890", "1.2.3": "", "03.04.2027": "",
	} {
		var numbers []string
		for text := range strings.SplitSeq(column, "|") {
			numbers = append(numbers, numbersIn(text)[0])
		}
		if got, _ := parseNumber(numbers[0], cmp.Or(decimalMark(numbers), ".")); string(got) != want {
			t.Errorf("%s: got %q", column, got)
		}
	}
}

package watch

import (
	"errors"
	"testing"

	"github.com/errand/errand/internal/fleet"
)

// FuzzConditions wants a test and its opposite never both to hold, and every failure to be a refusal.
func FuzzConditions(f *testing.F) {
	f.Add("1.299,00 €", "1,300", uint8(2))
	f.Add("−١٢٫٥k\nIn stock", "in  STOCK", uint8(0))
	f.Add("1.299", "25", uint8(0))
	f.Fuzz(func(t *testing.T, text, operand string, mark uint8) {
		decimal := []string{"", ".", ","}[mark%3]
		met := map[Test]bool{}
		for _, test := range Tests {
			condition := &Condition{Test: test, Operand: operand}
			err := condition.complete([]string{"price"}, decimal)
			if err == nil {
				met[test], _, err = condition.holds(Values{"price": text}, decimal)
			}
			if _, refused := errors.AsType[*fleet.Refusal](err); err != nil && (!refused || met[test]) {
				t.Errorf("%s: %v, %#v", test, met[test], err)
			}
		}
		if met[Below] && met[Above] || met[Contains] && met[Lacks] || met[Equals] && !met[Contains] {
			t.Errorf("%v", met)
		}
	})
}

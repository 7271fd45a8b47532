package watch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/procedure/locator"
)

// Test is the way in which a Condition compares.
type Test string

// The tests. Below and Above compare numbers, and the others text, in any case and spacing.
const (
	Below    Test = "below"
	Above    Test = "above"
	Equals   Test = "equals"
	Contains Test = "contains"
	Lacks    Test = "lacks"
)

// Tests lists them all.
var Tests = []Test{Below, Above, Equals, Contains, Lacks}

// Condition is what a person waits for.
type Condition struct {
	Value   string `json:"value,omitempty" doc:"The name of the value; it may be left out if only one is read"`
	Test    Test   `json:"test" enum:"below,above,equals,contains,lacks"`
	Operand string `json:"operand" doc:"The number or the text to compare with"`
}

// String completes a sentence that begins with the value's name.
func (c *Condition) String() string {
	if c.isNumeric() {
		return fmt.Sprintf("is %s %s", c.Test, c.Operand)
	}
	return fmt.Sprintf("%s %q", c.Test, c.Operand)
}

func (c *Condition) isNumeric() bool { return c.Test == Below || c.Test == Above }

// limit is the operand as a number. The page's decimal mark only settles a doubt, since a person may write otherwise than the page.
func (c *Condition) limit(decimal string) (float64, error) {
	readings, err := readNumber(c.Operand, "")
	if len(readings) > 1 {
		readings, err = readNumber(c.Operand, decimal)
	}
	switch {
	case err != nil:
		return 0, refuse("when.operand", "%.40q %v: write the limit like 25 or 1299.50", c.Operand, err)
	case len(readings) > 1:
		return 0, refuse("when.operand", "the limit %.40q is ambiguous: write %s or %.4f", c.Operand, formatNumber(readings[1]), readings[0])
	}
	return readings[0], nil
}

// Limit is the number that the watch's condition compares with, or nil.
func (s *Spec) Limit() *float64 {
	if s.When == nil || !s.When.isNumeric() {
		return nil
	}
	limit, _ := s.When.limit(s.Decimal) // checked when it was added
	return &limit
}

// complete checks a condition against the names of the values that are read, and fills in the name if there is only one.
func (c *Condition) complete(names []string, decimal string) error {
	c.Value, c.Operand = strings.TrimSpace(c.Value), strings.TrimSpace(c.Operand)
	if len(names) == 1 {
		c.Value = cmp.Or(c.Value, names[0])
	}
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, c.Value) })
	switch {
	case !slices.Contains(Tests, c.Test):
		return refuse("when.test", "%.30q is not a test: there are %v", c.Test, Tests)
	case c.Operand == "":
		return refuse("when.operand", "the condition has nothing to compare with")
	case at < 0:
		problem := "the procedure reads " + strings.Join(names, ", ")
		return refuse("when.value", "%s: name the one that the condition is about with --value", problem).InForm("%s: choose one of those", problem)
	}
	c.Value = names[at]
	if !c.isNumeric() {
		return nil
	}
	_, err := c.limit(decimal)
	return err
}

// holds tests the values. An ambiguous number is a doubt if both of its readings agree, and otherwise a *fleet.Refusal,
// as is a value that is no number. No guess is made.
func (c *Condition) holds(values Values, decimal string) (met bool, doubt string, _ error) {
	text := strings.Join(linesOf(values[c.Value]), "\n")
	if c.Test == Equals {
		return locator.Fold(text) == locator.Fold(c.Operand), "", nil
	} else if !c.isNumeric() {
		return strings.Contains(locator.Fold(text), locator.Fold(c.Operand)) == (c.Test == Contains), "", nil
	}
	limit, err := c.limit(decimal)
	if err != nil {
		return false, "", err
	}
	readings, err := readNumber(text, decimal)
	if err != nil {
		return false, "", c.noNumber(text, err)
	}
	passes := func(value float64) bool { return c.Test == Below && value < limit || c.Test == Above && value > limit }
	if len(readings) == 1 {
		return passes(readings[0]), "", nil
	}
	doubt = fmt.Sprintf("%.60q is ambiguous: it may mean %s or %s", text, formatNumber(readings[0]), formatNumber(readings[1]))
	if passes(readings[0]) == passes(readings[1]) {
		return passes(readings[0]), doubt, nil
	}
	problem := fmt.Sprintf("%s, and only one of those %s", doubt, c)
	return false, "", refuse("decimal", "%s. Add the watch with --decimal . or --decimal , to say which mark the page uses for decimals", problem).
		InForm("%s. Add the watch with the page's decimal mark set", problem)
}

func (c *Condition) noNumber(text string, why error) *fleet.Refusal {
	problem := fmt.Sprintf("%.100q %v, so there is no telling whether it %s", text, why, c)
	if errors.Is(why, errNoNumber) {
		return refuse("when.test", "%s", problem)
	}
	return refuse("when.test", "%s. Have the watch read that number alone", problem)
}

// linesOf writes a value as text: a line for each line of a text, entry of a list or row of a table.
func linesOf(value any) (lines []string) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, entry := range value {
			lines = append(lines, strings.Join(linesOf(entry), " "))
		}
	case map[string]any:
		var cells []string
		for _, column := range slices.Sorted(maps.Keys(value)) {
			cells = append(cells, fmt.Sprintf("%s: %v", column, value[column]))
		}
		lines = []string{strings.Join(cells, ", ")}
	default:
		lines = strings.Split(fmt.Sprint(value), "\n")
	}
	return lines
}

// String writes the values on one line.
func (v Values) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		parts = append(parts, labelOf(name)+cmp.Or(strings.Join(linesOf(v[name]), "; "), nothing))
	}
	return strings.Join(parts, ", ")
}

// nothing is shown for an empty value.
const nothing = "(nothing)"

// labelOf goes before a value. The one value of a watch without a procedure needs none.
func labelOf(name string) string {
	if name == onlyValue {
		return ""
	}
	return name + ": "
}

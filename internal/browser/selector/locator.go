package selector

import (
	"errors"
	"fmt"
	"strings"
)

var locatorEngines = map[string]Engine{
	"getByText": Text, "getByLabel": Label, "getByPlaceholder": Placeholder, "getByAltText": Alt, "getByTitle": Title,
}

// parseLocator reads a chain such as getByRole('row', { name: 'Oak' }).getByRole('button').first().
func parseLocator(text string) ([]Step, error) {
	var steps []Step
	for _, call := range split(text, ".") {
		name, arguments, found := strings.Cut(call, "(")
		if !found || !strings.HasSuffix(arguments, ")") {
			return nil, fmt.Errorf("%q is not a call of a locator", call)
		}
		more, err := parseCall(name, split(strings.TrimSuffix(arguments, ")"), ","))
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	if len(steps) == 0 {
		return nil, errors.New("the locator names no element")
	}
	return steps, nil
}

func parseCall(name string, arguments []string) (steps []Step, err error) {
	options := map[string]string{}
	if last := arguments[len(arguments)-1]; strings.HasPrefix(last, "{") {
		for _, pair := range split(strings.Trim(last, "{}"), ",") {
			key, value, _ := strings.Cut(pair, ":")
			options[unquote(key)] = strings.TrimSpace(value)
		}
	}
	words := func(text string) Words {
		parsed, failure := parseWords(text, options["exact"] == "true")
		if failure != nil {
			err = failure
		}
		return parsed
	}
	switch engine := locatorEngines[name]; {
	case engine != "":
		steps = []Step{{Engine: engine, Words: words(arguments[0])}}
	case name == "getByRole":
		steps = []Step{{Engine: Role, Query: unquote(arguments[0]), Words: words(options["name"])}}
	case name == "getByTestId":
		steps = []Step{byAttribute("data-testid", unquote(arguments[0]))}
	case name == "locator":
		steps, err = Parse(unquote(arguments[0]))
	case name == "first":
		steps = []Step{{Engine: Nth}}
	case name == "last":
		steps = []Step{{Engine: Nth, Index: -1}}
	case name == "nth":
		steps, err = parsePart("nth=" + arguments[0])
	case name != "filter":
		return nil, fmt.Errorf("the locator %s() is not supported", name)
	}
	for option, value := range options {
		switch option {
		case "hasText":
			steps = append(steps, Step{Engine: Having, Words: words(value)})
		case "", "name", "exact", "level", "visible":
		default:
			return nil, fmt.Errorf("the option %s of %s() is not supported", option, name)
		}
	}
	return steps, err
}

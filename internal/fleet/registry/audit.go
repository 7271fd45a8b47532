package registry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/procedure"
)

const (
	maxPages  = 100
	maxChecks = 100
)

// Severities are those of a finding, the least first.
var Severities = []string{"info", "warning", "error"}

// Audit is a template: pages, and what must hold on them. Its texts may use the variables, {{target}} and {{site}}.
type Audit struct {
	Version     int    `yaml:"version"`
	Description string `yaml:"description"`
	// Variables have a default, or nil if a task must give a value.
	Variables map[string]*string `yaml:"variables"`
	// Checks hold on every page.
	Checks []Check `yaml:"checks"`
	Pages  []Page  `yaml:"pages"`
}

// Page is one address of an audit.
type Page struct {
	URL    string  `yaml:"url"`
	Checks []Check `yaml:"checks"`
}

// Check has one test, and the finding to report if that fails.
type Check struct {
	Text      string `yaml:"text"`
	NoText    string `yaml:"no_text"`
	Element   string `yaml:"element"` // a CSS selector, as is NoElement
	NoElement string `yaml:"no_element"`
	// Ask has a model quote the passages that fit a description. Each is a finding.
	Ask      string `yaml:"ask"`
	Finding  string `yaml:"finding"`
	Severity string `yaml:"severity"`
}

func (c *Check) tests() []*string {
	return []*string{&c.Text, &c.NoText, &c.Element, &c.NoElement, &c.Ask}
}

// ParseAudit reads and checks a template.
func ParseAudit(data []byte) (*Audit, error) {
	a := &Audit{}
	if err := decode(data, a); err != nil {
		return nil, err
	}
	if len(a.Pages) == 0 || len(a.Pages) > maxPages {
		return nil, fmt.Errorf("an audit has from 1 to %d pages", maxPages)
	}
	samples := map[string]string{}
	for name := range a.Variables {
		samples[name] = "https://example.com"
		if name == "target" || name == "site" {
			return nil, fmt.Errorf("the variable %s comes from the task's target: leave it out", name)
		}
	}
	_, err := a.Fill("https://example.com/", samples)
	return a, err
}

// Fill gives the pages for a target, each with all of its checks, and with values in place of names.
func (a *Audit) Fill(target string, given map[string]string) ([]Page, error) {
	values, err := a.bind(target, given)
	if err != nil {
		return nil, err
	}
	fill := func(text *string, how func(string, map[string]string) (string, error)) (err error) {
		for _, name := range procedure.Uses(*text) {
			if _, known := values[name]; !known {
				return fmt.Errorf("{{%s}} is not among the variables", name)
			}
		}
		*text, err = how(*text, values)
		return err
	}
	pages := slices.Clone(a.Pages)
	for i := range pages {
		page := &pages[i]
		page.Checks = slices.Concat(a.Checks, page.Checks)
		if strings.HasPrefix(page.URL, "/") {
			page.URL = "{{site}}" + page.URL
		}
		if page.URL == "{{target}}" {
			page.URL = target // whole, with any slash at its end
		} else {
			err = fill(&page.URL, procedure.FillAddress)
		}
		if err == nil && !strings.HasPrefix(page.URL, "http://") && !strings.HasPrefix(page.URL, "https://") {
			err = fmt.Errorf("%.100q is not an address: write a path, a web address, or one that begins with {{target}}", page.URL)
		}
		if len(page.Checks) > maxChecks {
			err = fmt.Errorf("it has more than %d checks", maxChecks)
		}
		for j := range page.Checks {
			c := &page.Checks[j]
			err = cmp.Or(err, c.check(), fill(&c.Text, procedure.FillPattern), fill(&c.NoText, procedure.FillPattern),
				fill(&c.Element, procedure.FillText), fill(&c.NoElement, procedure.FillText), fill(&c.Ask, procedure.FillText), fill(&c.Finding, procedure.FillText))
			err = cmp.Or(err, c.check()) // an empty value may have left it with nothing to test
		}
		if err != nil {
			return nil, fmt.Errorf("page %d: %w", i+1, err)
		}
	}
	return pages, nil
}

func (c *Check) check() error {
	c.Severity = strings.ToLower(cmp.Or(c.Severity, "warning"))
	switch {
	case len(slices.DeleteFunc(c.tests(), func(test *string) bool { return strings.TrimSpace(*test) == "" })) != 1:
		return errors.New("a check has one of text, no_text, element, no_element and ask, which must not be empty")
	case c.Finding == "":
		return errors.New("a check needs a finding: the words to report if it fails")
	case !slices.Contains(Severities, c.Severity):
		return fmt.Errorf("the severity %.30q is none of %s", c.Severity, strings.Join(Severities, ", "))
	}
	return nil
}

func (a *Audit) bind(target string, given map[string]string) (map[string]string, error) {
	address, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(a.Variables))
	values := map[string]string{"target": target, "site": address.Scheme + "://" + address.Host}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
		if at < 0 {
			return nil, fmt.Errorf("there is no variable %.64q; it has %s", key, cmp.Or(strings.Join(names, ", "), "none"))
		}
		values[names[at]] = given[key]
	}
	for _, name := range names {
		if _, has := values[name]; !has && a.Variables[name] == nil {
			return nil, fmt.Errorf("it needs a value for %s: give it as --var %[1]s=VALUE", name)
		} else if !has {
			values[name] = *a.Variables[name]
		}
	}
	return values, nil
}

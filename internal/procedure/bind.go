package procedure

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/guard"
)

// Bind gives every variable its value: the given one, else that of ERRAND_VAR_NAME, else its default.
// Those in later are left out, for the caller to supply.
func (p *Procedure) Bind(given map[string]string, getenv func(string) string, later ...string) (map[string]string, error) {
	bound := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		v := p.variableLike(name)
		if v == nil {
			return nil, fmt.Errorf("%s has no variable %.64q; it has %s", p.Name, name, p.variableNames())
		}
		bound[v.Name] = given[name]
	}
	var missing []string
	for _, v := range p.Variables {
		if _, has := bound[v.Name]; has || slices.Contains(later, v.Name) {
			continue
		}
		if value := getenv("ERRAND_VAR_" + strings.ToUpper(v.Name)); value != "" {
			bound[v.Name] = value
		} else if bound[v.Name] = v.Default; v.Required {
			missing = append(missing, v.Name)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s needs a value for %s: give it as --var %s=VALUE or in ERRAND_VAR_%s", p.Name, strings.Join(missing, ", "), missing[0], strings.ToUpper(missing[0]))
	}
	return bound, nil
}

func (p *Procedure) variableLike(name string) *Variable {
	if at := slices.IndexFunc(p.Variables, func(v Variable) bool { return columnKey(v.Name) == columnKey(name) }); at >= 0 {
		return &p.Variables[at]
	}
	return nil
}

func (p *Procedure) variableNames() string {
	names := []string{"none"}
	for i, v := range p.Variables {
		names = append(names[:i], v.Name)
	}
	return strings.Join(names, ", ")
}

// Named lists the addresses and files that the steps name, given these values. None depends on what a page says.
// It also finds what would stop a replay half-way: an empty value in a target, an address that is none, a missing file.
func (p *Procedure) Named(bound map[string]string) (named []string, err error) {
	v := values(bound)
	known := func(texts ...string) bool {
		return !slices.ContainsFunc(Uses(strings.Join(texts, " ")), func(name string) bool { _, has := v[name]; return !has })
	}
	if p.Start != "" {
		named = append(named, p.Start)
	}
	for _, step := range p.Steps {
		if target := step.Target(); target != "" && known(append([]string{target}, step.Also...)...) {
			_, err = v.target(target, step.Also)
		}
		if known(step.Value) && err == nil {
			_, err = v.expand(step.Value, nil)
		}
		address := map[string]string{"open": step.Subject, "tab": map[string]string{"new": step.Value}[step.Subject]}[step.Action]
		if first := Uses(address); address != "" && address[0] != '/' && err == nil && (!strings.HasPrefix(address, "{{") || len(first) == 0 || known("{{"+first[0]+"}}")) {
			if address, err = v.expand(address, asAddress); err == nil {
				address, err = browser.ParseURL(address)
			}
			named = append(named, address)
		}
		for _, file := range step.Values {
			if step.Action == "upload" && known(file) && err == nil {
				file, _ = v.expand(file, nil)
				if info, failure := os.Stat(file); failure != nil || info.IsDir() {
					err = fmt.Errorf("there is no file %q to upload", file)
				}
				file, _ = filepath.Abs(file)
				named = append(named, file)
			}
		}
		if err != nil {
			return nil, &Error{File: p.File, Line: step.Line, Message: err.Error()}
		}
	}
	return named, nil
}

// StartAt moves the procedure to another address of its site. An address with a path also replaces that of the first step.
func (p *Procedure) StartAt(address string, given map[string]string) error {
	address, err := browser.ParseURL(address)
	if err != nil {
		return err
	}
	u, err := url.Parse(address)
	if err != nil {
		return err
	}
	first := p.Steps[0]
	uses := Uses(first.Subject)
	hasSite := first.Action == "open" && len(uses) > 0 && strings.HasPrefix(first.Subject, "{{") && u.Host != ""
	if hasSite {
		given[uses[0]] = u.Scheme + "://" + u.Host
	}
	if !hasSite || u.RequestURI() != "/" || u.Fragment != "" {
		p.Start = address
	}
	// Or a trial on a test site would go on at the real one.
	if was := siteOf(first.Subject); first.Action == "open" && was != "" && was != siteOf(address) {
		for _, step := range p.Steps[1:] {
			if step.Action == "open" && siteOf(step.Subject) == was || step.Action == "tab" && siteOf(step.Value) == was {
				return &Error{p.File, step.Line, "this step would go back to " + was + "; make the site a variable, and write {{site}} in its place"}
			}
		}
	}
	return nil
}

// siteOf is the host that an address spells out, if it does.
func siteOf(template string) string {
	plain, _, _ := strings.Cut(template, "{{")
	address, _ := browser.ParseURL(plain)
	return guard.HostOf(address)
}

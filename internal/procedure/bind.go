package procedure

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/guard"
)

// EnvName is the name of the environment variable that gives a variable its value.
func EnvName(variable string) string { return "ERRAND_VAR_" + strings.ToUpper(variable) }

// Bind gives every variable its value: the given one, else that of ERRAND_VAR_NAME, else its default.
// Those in later are left out, for the caller to supply.
func (p *Procedure) Bind(given map[string]string, getenv func(string) string, later ...string) (map[string]string, error) {
	bound, variables := map[string]string{}, p.variablesByKey()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		v := variables[columnKey(name)]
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
		if value := getenv(EnvName(v.Name)); value != "" {
			bound[v.Name] = value
		} else if bound[v.Name] = v.Default; v.Required {
			missing = append(missing, v.Name)
		}
	}
	if len(missing) > 0 {
		remedy := advice.GiveValue(missing[0], EnvName(missing[0]))
		return nil, fmt.Errorf("%s needs a value for %s: %s", p.Name, strings.Join(missing, ", "), p.Face.Say(remedy))
	}
	return bound, nil
}

// variablesByKey is for finding many variables by names that may differ in case and punctuation.
func (p *Procedure) variablesByKey() map[string]*Variable {
	variables := make(map[string]*Variable, len(p.Variables))
	for i, v := range p.Variables {
		variables[columnKey(v.Name)] = &p.Variables[i]
	}
	return variables
}

func (p *Procedure) variableLike(name string) *Variable {
	key := columnKey(name)
	if at := slices.IndexFunc(p.Variables, func(v Variable) bool { return columnKey(v.Name) == key }); at >= 0 {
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
	variable, was := p.firstSite()
	hasSite := variable != "" && u.Host != ""
	if hasSite {
		given[variable] = u.Scheme + "://" + u.Host
	}
	if !hasSite || u.RequestURI() != "/" || u.Fragment != "" {
		p.Start = address
	}
	if was == "" || was == siteOf(address) {
		return nil
	}
	// Or a trial on a test site would go on at the real one.
	if variable == "" {
		replaced := 0
		if p.Steps[0].Action == "open" {
			replaced = 1
		}
		err = p.leaves(was, replaced)
	}
	return cmp.Or(err, p.calleesLeave(was))
}

// firstSite gives the site that a procedure begins at unless it is told another, and the variable that holds it, if one does.
// A procedure that begins with a loop, a condition or a call begins where the first step in that does.
func (p *Procedure) firstSite() (variable, site string) {
	first := &p.Steps[0]
	for first.Action != "paginate" && len(first.Steps) > 0 {
		first = &first.Steps[0]
	}
	address := first.Subject
	if first.Callee != nil {
		inner, innerSite := first.Callee.firstSite()
		if address = arguments(p, first, first.Callee)[inner]; address == "" {
			return "", innerSite
		}
	} else if first.Action != "open" {
		return "", ""
	}
	if uses := Uses(address); len(uses) > 0 && strings.HasPrefix(address, "{{") && p.Variable(uses[0]) != nil {
		return uses[0], siteOf(p.Variable(uses[0]).Default)
	}
	return "", siteOf(address)
}

// leaves refuses a step, but for the first few, that spells a site out.
func (p *Procedure) leaves(site string, exempt int) error {
	for step := range nested(p.Steps[exempt:]) {
		if step.Action == "open" && siteOf(step.Subject) == site || step.Action == "tab" && siteOf(step.Value) == site {
			return &Error{p.File, step.Line, "this step would go back to " + site + "; make the site a variable, and write {{site}} in its place"}
		}
	}
	return nil
}

// calleesLeave refuses a call that would lead to a site, by a step's address or by a variable's default.
func (p *Procedure) calleesLeave(site string) error {
	for step := range nested(p.Steps) {
		if step.Callee == nil {
			continue
		}
		passed := arguments(p, step, step.Callee)
		for _, v := range step.Callee.Variables {
			value, isPassed := passed[v.Name]
			if !isPassed {
				value = v.Default
			}
			if strings.Contains(value, "://") && siteOf(value) == site {
				return &Error{p.File, step.Line, fmt.Sprintf("this call would go back to %s; pass the site to it as %s, under with:", site, v.Name)}
			}
		}
		if err := cmp.Or(step.Callee.leaves(site, 0), step.Callee.calleesLeave(site)); err != nil {
			return err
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

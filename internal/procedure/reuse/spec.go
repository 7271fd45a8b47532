package reuse

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/textutil"
	"github.com/errand/errand/internal/tool"
)

// Prefix begins the name of a procedure's tool.
const Prefix = "procedure_"

// ToolName is the name of a procedure's tool. Providers take up to 64 characters.
func ToolName(name string) string {
	const maxLength = 64
	whole := Prefix + name
	if len(whole) <= maxLength {
		return whole
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", whole[:maxLength-7], sum[:3])
}

// parameter is a variable as a model is offered it.
type parameter struct {
	procedure.Variable
	// fixed marks a site. A model that could change it could have the person's password typed anywhere.
	fixed bool
	// needed marks one that must be given: it has no default, or its default is a value of the task that was recorded.
	needed bool
	// signsIn marks one that only the steps of signing in use.
	signsIn bool
}

func (r *Runner) parametersOf(p *procedure.Procedure) (parameters []parameter) {
	sites, inSignIn, elsewhere := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for step := range p.AllSteps() {
		if address := step.Address(); strings.HasPrefix(address, "{{") && len(procedure.Uses(address)) > 0 {
			sites[procedure.Uses(address)[0]] = true
		}
		for _, name := range procedure.Uses(strings.Join(append([]string{step.Subject, step.Value}, step.Values...), " ")) {
			inSignIn[name] = inSignIn[name] || step.SignIn
			elsewhere[name] = elsewhere[name] || !step.SignIn
		}
	}
	for _, v := range p.Variables {
		isSet := r.fromEnvironment(v) != ""
		param := parameter{Variable: v, signsIn: inSignIn[v.Name] && !elsewhere[v.Name]}
		param.fixed = sites[v.Name] && (!v.Required || isSet)
		fromTask := v.Default != "" && strings.Contains(locator.Fold(p.Task), locator.Fold(v.Default))
		param.needed = !param.fixed && !param.signsIn && !isSet && (v.Required || fromTask)
		parameters = append(parameters, param)
	}
	return parameters
}

func (p parameter) describe() string {
	var hint string
	switch {
	case p.Secret && p.signsIn:
		hint = "secret, to sign in"
	case p.Secret:
		hint = "secret"
	case p.Required:
	case p.needed:
		hint = "was: " + textutil.OneLine(p.Default, 60)
	default:
		hint = "default: " + textutil.OneLine(p.Default, 60)
	}
	if p.Description == "" || hint == "" {
		return textutil.OneLine(p.Description, 120) + hint
	}
	return textutil.OneLine(p.Description, 120) + "; " + hint
}

func specOf(p *procedure.Procedure, parameters []parameter) tool.Spec {
	properties, required := map[string]any{}, []string{}
	for _, param := range parameters {
		if !param.fixed {
			properties[param.Name] = map[string]string{"type": "string", "description": param.describe()}
		}
		if param.needed {
			required = append(required, param.Name)
		}
	}
	schema, _ := json.Marshal(map[string]any{"type": "object", "properties": properties, "required": required}) // plain data
	return tool.Spec{
		ToolDef: llm.ToolDef{Name: ToolName(p.Name), Description: describe(p) + closing(p), Schema: schema},
		// Each of its steps has a time limit, and so has each of its loops.
		Lane: "browser", InSteps: true, Timeout: -1,
		PageBound: func(json.RawMessage) bool { return false },
	}
}

// describe tells a model what a procedure does: by the task that it was made of or, without one, by its steps.
func describe(p *procedure.Procedure) string {
	const maxSteps = 8
	text := "Does a whole task in one call"
	if site := startOf(p); site != "" {
		text += " at " + site
	}
	steps := slices.Collect(p.AllSteps())
	if slices.ContainsFunc(steps, func(step *procedure.Step) bool { return step.SignIn }) {
		text += ", signing in if need be"
	}
	if p.Task != "" {
		return text + ". Prefer it for any task like this, with your values: " + textutil.OneLine(p.Task, 300)
	}
	var lines []string
	for _, step := range steps {
		if !step.SignIn && len(lines) < maxSteps {
			lines = append(lines, step.String())
		}
	}
	return text + ". Prefer it where it fits. Its steps: " + textutil.OneLine(strings.Join(lines, "; "), 400)
}

// closing tells what a procedure that reads nothing checks last. A model that knows its quote needs no second reply.
func closing(p *procedure.Procedure) string {
	last := p.Steps[len(p.Steps)-1].Expect
	if readsPages(p) || len(last.Text) == 0 || strings.Contains(last.Text[0], "*") {
		return ""
	}
	return fmt.Sprintf("\nIt fails unless the page then says %q, so you can quote that in the same reply if it ends your task.", textutil.OneLine(last.Text[0], 120))
}

// bind gives every variable its value from a call's arguments.
func (r *Runner) bind(p *procedure.Procedure, parameters []parameter, args json.RawMessage) (map[string]string, error) {
	given, err := textsOf(args)
	if err != nil {
		return nil, err
	}
	var missing []string
	for name, value := range given {
		at := slices.IndexFunc(parameters, func(param parameter) bool { return param.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("it has no argument %.64q", name)
		} else if param := parameters[at]; param.fixed && strings.TrimSuffix(value, "/") != strings.TrimSuffix(param.Default, "/") {
			return nil, fmt.Errorf("%s can't be changed; leave it out", name)
		}
	}
	for _, param := range parameters {
		_, has := given[param.Name]
		switch {
		case has:
		case param.needed:
			missing = append(missing, param.Name)
		case param.Required && r.fromEnvironment(param.Variable) == "":
			given[param.Name] = "" // it only signs in, which a browser that is signed in skips
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("give %s too; if the task has no such value, ask for it or work without the procedure", strings.Join(missing, ", "))
	}
	return p.Bind(given, r.Getenv)
}

// checkSites refuses values with which the steps could not get to their end. If a secret comes from the person's environment,
// it also refuses those that lead to another site than the procedure would go to without them.
func (r *Runner) checkSites(p *procedure.Procedure, values map[string]string) error {
	named, err := p.Named(values)
	usesOwnSecret := slices.ContainsFunc(p.Variables, func(v procedure.Variable) bool {
		return v.Secret && values[v.Name] != "" && values[v.Name] == r.fromEnvironment(v)
	})
	if err != nil || !usesOwnSecret {
		return err
	}
	unchosen := map[string]string{}
	for _, v := range p.Variables {
		unchosen[v.Name] = cmp.Or(r.fromEnvironment(v), v.Default, "0")
		if path, _ := filepath.Abs(values[v.Name]); slices.Contains(named, path) {
			unchosen[v.Name] = path // a file to upload, since the default may be gone
		}
	}
	own, _ := p.Named(unchosen) // with an error there are none, and so every site is refused
	for _, place := range named {
		isOwn := func(other string) bool { return intercept.Origin(other) == intercept.Origin(place) }
		if !filepath.IsAbs(place) && !slices.ContainsFunc(own, isOwn) {
			return fmt.Errorf("it uses a secret of the user's, so no argument may lead it to %.200s", place)
		}
	}
	return nil
}

func (r *Runner) fromEnvironment(v procedure.Variable) string {
	return r.Getenv(procedure.EnvName(v.Name))
}

// textsOf reads arguments as text. A number stays as it was written, and null leaves one out.
func textsOf(args json.RawMessage) (map[string]string, error) {
	var raw map[string]json.RawMessage
	if len(bytes.TrimSpace(args)) > 0 && json.Unmarshal(args, &raw) != nil {
		return nil, errors.New("they must be a JSON object")
	}
	texts := map[string]string{}
	for name, value := range raw {
		var text string
		if string(value) == "null" {
			continue
		} else if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		texts[name] = text
	}
	return texts, nil
}

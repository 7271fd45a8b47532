package procedure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/secret"
)

// The limits of calls.
const (
	maxCallees = 50
	// maxLinkedSteps counts a called procedure's steps once for each step that calls it.
	maxLinkedSteps = 5000
)

// Finder gives the procedure that a caller means by NAME or NAME@REVISION, as it is read from its file.
type Finder func(caller *Procedure, reference string) (*Procedure, error)

func isReference(text string) bool {
	name, revision, pinned := strings.Cut(text, "@")
	return CheckName(name) == nil && (!pinned || revision != "" && strings.Trim(revision, "0123456789") == "")
}

// linker follows the calls of one procedure.
type linker struct {
	find Finder
	// files has each that was read, by its path, so that a file is one procedure however it is reached.
	files map[string]*Procedure
	// calling are the procedures that lead to the one at hand.
	calling []*Procedure
	steps   int
}

// Link finds the procedure of each call: among the file's own, else with find, which may be nil.
// It refuses a procedure that calls itself, and a call that doesn't fit what it calls.
func (p *Procedure) Link(find Finder) error {
	l := &linker{find: find, files: map[string]*Procedure{realPath(p.File): p}}
	return l.link(p, p)
}

// link goes through a procedure, which is a file or is defined in it.
func (l *linker) link(p, file *Procedure) error {
	l.calling = append(l.calling, p)
	defer func() { l.calling = l.calling[:len(l.calling)-1] }()
	for step := range nested(p.Steps) {
		if l.steps++; l.steps > maxLinkedSteps {
			return &Error{p.File, step.Line, fmt.Sprintf("with all that it calls, %s has more than %d steps", l.calling[0].Name, maxLinkedSteps)}
		}
		if step.Action != "call" {
			continue
		}
		callee, calleeFile, err := l.callee(file, step.Subject)
		if err == nil {
			err = checkCall(p, step, callee)
		}
		if err != nil {
			return &Error{p.File, step.Line, err.Error()}
		}
		if err := l.link(callee, calleeFile); err != nil {
			return err
		}
		step.Callee = callee
	}
	return nil
}

func (l *linker) callee(file *Procedure, reference string) (callee, calleeFile *Procedure, err error) {
	if at := slices.IndexFunc(file.Inline, func(p *Procedure) bool { return strings.EqualFold(p.Name, reference) }); at >= 0 {
		callee, calleeFile = file.Inline[at], file
	} else if callee, err = l.read(file, reference); err != nil {
		return nil, nil, err
	} else {
		calleeFile = callee
	}
	if at := slices.Index(l.calling, callee); at >= 0 {
		var names []string
		for _, p := range l.calling[at:] {
			names = append(names, p.Name)
		}
		return nil, nil, fmt.Errorf("%s calls itself (%s → %[1]s), so it would never end; to repeat steps, use each or paginate", callee.Name, strings.Join(names, " → "))
	}
	if len(l.calling) > maxDepth {
		return nil, nil, fmt.Errorf("calls nest up to %d deep", maxDepth)
	}
	return callee, calleeFile, nil
}

func (l *linker) read(caller *Procedure, reference string) (*Procedure, error) {
	if l.find == nil {
		return nil, fmt.Errorf("%s is not among this file's procedures", reference)
	}
	p, err := l.find(caller, reference)
	if err != nil {
		return nil, fmt.Errorf("%s can't be called: %w", reference, err)
	}
	path := realPath(p.File)
	if known := l.files[path]; known != nil {
		return known, nil
	}
	if l.files[path] = p; len(l.files) > maxCallees+1 {
		return nil, fmt.Errorf("a procedure calls up to %d others", maxCallees)
	}
	return p, nil
}

// arguments gives the template for each variable of a callee that doesn't keep its default:
// what the call passes, or else the caller's variable of the same name, such as site.
func arguments(caller *Procedure, call *Step, callee *Procedure) map[string]string {
	passed, callers, callees := map[string]string{}, caller.variablesByKey(), callee.variablesByKey()
	for key, v := range callees {
		if same := callers[key]; same != nil {
			passed[v.Name] = "{{" + same.Name + "}}"
		}
	}
	for _, pair := range call.Pairs {
		if v := callees[columnKey(pair.Name)]; v != nil {
			passed[v.Name] = pair.Value
		}
	}
	return passed
}

func checkCall(caller *Procedure, call *Step, callee *Procedure) error {
	for _, pair := range call.Pairs {
		if callee.variableLike(pair.Name) == nil {
			return fmt.Errorf("%s has no variable %.64q; it has %s", callee.Name, pair.Name, callee.variableNames())
		}
	}
	passed := arguments(caller, call, callee)
	for _, v := range callee.Variables {
		template, isPassed := passed[v.Name]
		switch {
		case v.Required && !isPassed:
			return fmt.Errorf("%s needs a value for %s; pass it under with:, or give this procedure a variable of that name", callee.Name, v.Name)
		case v.Secret && isPassed && !caller.isSecret(template):
			return fmt.Errorf(`%s is a secret of %s; pass it a variable that is marked secret, or "{{secret.NAME}}"`, v.Name, callee.Name)
		}
	}
	if call.As == "" {
		return nil
	}
	var results []string
	for _, step := range lastingReads(callee.Steps) {
		results = append(results, step.Subject)
	}
	for _, name := range caller.usedNames() {
		if field, isField := strings.CutPrefix(name, call.As+"."); isField && !slices.Contains(results, field) && callsNamed(caller, call.As) == 1 {
			return fmt.Errorf("{{%s}} is used, but %s doesn't read %s; it reads: %s", name, callee.Name, field, strings.Join(results, ", "))
		}
	}
	return nil
}

// callsNamed counts the steps that give a name. Steps in different loops may give the same.
func callsNamed(p *Procedure, name string) (count int) {
	for step := range nested(p.Steps) {
		if step.As == name {
			count++
		}
	}
	return count
}

// isSecret reports whether a template is a secret variable or a stored secret, and no more.
func (p *Procedure) isSecret(template string) bool {
	if name, isName := soleName(template); isName {
		return p.Variable(name) != nil && p.Variable(name).Secret
	}
	return strings.HasPrefix(template, "{{"+secretPrefix) && secret.Mentioned(template)
}

// HasSecrets reports whether the procedure, or one that it calls, has a secret variable.
func (p *Procedure) HasSecrets() bool {
	hasOwn := func(p *Procedure) bool {
		return p != nil && slices.ContainsFunc(p.Variables, func(v Variable) bool { return v.Secret })
	}
	return hasOwn(p) || anyStep(p.AllSteps(), func(step *Step) bool { return hasOwn(step.Callee) })
}

// lastingReads lists the steps whose values are still known after a block: those that stand in no loop.
func lastingReads(steps []Step) (reads []Step) {
	for _, step := range steps {
		if step.Reads() {
			reads = append(reads, step)
		} else if step.Action == "if" {
			reads = slices.Concat(reads, lastingReads(step.Steps), lastingReads(step.Else))
		}
	}
	return reads
}

// namesIn lists the names in the templates of some steps, and of those inside them.
func namesIn(steps []Step) (names []string) {
	for step := range nested(steps) {
		names = append(names, Uses(step.Key)...)
		for _, text := range step.Texts() {
			names = append(names, Uses(*text)...)
		}
	}
	return names
}

func (p *Procedure) usedNames() []string { return append(namesIn(p.Steps), Uses(p.Answer)...) }

// Bundle gives a linked procedure as one file that has all it calls, so that no later change to those reaches it.
// For a procedure that calls no other file, that is its own text.
func (p *Procedure) Bundle() ([]byte, error) {
	callsOut := func(step *Step) bool { return step.Callee != nil && step.Callee.File != p.File }
	if !anyStep(p.AllSteps(), callsOut) {
		return p.Source, nil
	}
	names, taken := map[*Procedure]string{}, map[string]bool{}
	var inline []*Procedure
	var include func(*Procedure) *Procedure
	include = func(original *Procedure) *Procedure {
		copied := *original
		copied.Steps, copied.Inline = cloneSteps(original.Steps), nil
		for step := range nested(copied.Steps) {
			if step.Callee != nil && names[step.Callee] == "" {
				callee := include(step.Callee)
				callee.Name = freeName(callee.Name, taken)
				names[step.Callee], inline = callee.Name, append(inline, callee)
			}
			if step.Callee != nil {
				step.Subject = names[step.Callee]
			}
		}
		return &copied
	}
	bundle := include(p)
	bundle.Inline = inline
	source := bundle.Marshal()
	if _, err := Parse(p.File, source); err != nil {
		return nil, fmt.Errorf("%s is too large together with what it calls: %w", p.Name, err)
	}
	return source, nil
}

// freeName takes a name, or one like it if that is taken or can't be a procedure's.
func freeName(wanted string, taken map[string]bool) string {
	if wanted = strings.ToLower(wanted); CheckName(wanted) != nil {
		wanted = "called"
	}
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%.56s-%d", wanted, n)
	}
	taken[name] = true
	return name
}

// ParseBundle reads what Bundle has written: a procedure with all that it calls.
func ParseBundle(name string, source []byte) (*Procedure, error) {
	p, err := Parse(name, source)
	if err != nil {
		return nil, err
	}
	return p, p.Link(nil)
}

package fleet

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
)

// The limits of a task.
const (
	maxTargets     = 1000
	maxTarget      = 4000
	maxKey         = 200
	maxText        = 100_000 // of the instruction and the variables together
	usualSeconds   = 120
	maxSeconds     = 3600
	usualPriority  = 2
	lowestPriority = 4 // River has no more
)

// draft is a Spec that has been found good, with the text of its schema, template or procedure as it then was.
type draft struct {
	Spec   Spec     `json:"spec"`
	Origin string   `json:"origin"`
	Allow  []string `json:"allow"`
	Source string   `json:"source"`
	// Logins has that of each target.
	Logins []string `json:"logins"`
}

func (d *draft) targets() []string {
	if len(d.Spec.Targets) > 0 {
		return d.Spec.Targets
	}
	return []string{d.Spec.Target}
}

func (d *draft) pin() string {
	if d.Source == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(d.Source)))
}

// checker holds specs against the settings and the registry, as they were when it was made.
type checker struct {
	cfg        *config.Config
	registry   *registry.Registry
	rules      *guard.Rules
	procedures map[string]*procedure.Procedure
}

func (q *Queue) newChecker() (k *checker, err error) {
	k = &checker{procedures: map[string]*procedure.Procedure{}}
	if k.cfg, err = q.Config.Reload(); err != nil {
		return nil, err
	}
	if k.registry, err = registry.Load(k.cfg.Fleet.Registry); err != nil {
		return nil, fmt.Errorf("the registry must be mended first: %w", err)
	}
	spec, err := k.cfg.Rules(k.cfg.Fleet.Allow, nil)
	if err != nil {
		return nil, err
	}
	k.rules, err = guard.Parse(spec)
	return k, err
}

// check gives a *Refusal for a spec that could not be carried out.
func (k *checker) check(spec Spec) (*draft, error) {
	d := &draft{Spec: spec, Origin: cmp.Or(columnText(spec.Origin), "api"), Allow: slices.Clone(spec.Allow)}
	for _, step := range []func(*draft) error{k.checkFields, k.checkTargets, k.checkWork, k.checkLogins} {
		err := step(d)
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			return nil, refusal
		} else if err != nil {
			return nil, &Refusal{Reason: err.Error()}
		}
	}
	return d, nil
}

func isText(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

func (k *checker) checkFields(d *draft) error {
	s := &d.Spec
	for _, name := range []*string{(*string)(&s.Type), &s.Schema, &s.Template, &s.Pool, &s.Login} {
		*name = strings.ToLower(strings.TrimSpace(*name))
	}
	s.Key, s.Procedure, s.Instruction = strings.TrimSpace(s.Key), strings.TrimSpace(s.Procedure), strings.TrimSpace(s.Instruction)
	s.MaxSeconds, s.Priority, s.Pool = cmp.Or(s.MaxSeconds, usualSeconds), cmp.Or(s.Priority, usualPriority), cmp.Or(s.Pool, config.DefaultPool)
	text := s.Instruction + strings.Join(slices.Concat(slices.Collect(maps.Keys(s.Vars)), slices.Collect(maps.Values(s.Vars))), " ")
	_, isPool := k.cfg.Fleet.Pools[s.Pool]
	switch {
	case s.Type == "":
		return errors.New("the type is missing: write extract, audit, script or act")
	case !slices.Contains([]Type{Extract, Audit, Script, Act}, s.Type):
		return fmt.Errorf("%.30q is not a type: write extract, audit, script or act", s.Type)
	case len(s.Key) > maxKey || !isText(s.Key) || strings.ContainsFunc(s.Key, unicode.IsControl):
		return refuseField("key", "a key is one line of up to %d bytes", maxKey)
	case len(text) > maxText || !isText(text):
		return fmt.Errorf("the instruction and the variables must be text, of up to %d bytes together", maxText)
	case s.MaxSeconds < 1 || s.MaxSeconds > maxSeconds:
		return refuseField("max_seconds", "max seconds must be from 1 to %d", maxSeconds)
	case s.Priority < 1 || s.Priority > lowestPriority:
		return refuseField("priority", "the priority must be from 1, the most urgent, to %d", lowestPriority)
	case !isPool:
		return refuseField("pool", "%.40q is not a pool: there are %s", s.Pool, strings.Join(slices.Sorted(maps.Keys(k.cfg.Fleet.Pools)), ", "))
	}
	for _, field := range []struct {
		name      string
		given     bool
		needed    Type
		optionals []Type
	}{
		{"schema", s.Schema != "", Extract, []Type{Act}},
		{"template", s.Template != "", Audit, nil},
		{"procedure", s.Procedure != "", Script, nil},
		{"instruction", s.Instruction != "", Act, []Type{Extract}},
		{"variables", len(s.Vars) > 0, "", []Type{Audit, Script}},
		{"dry run", s.DryRun, "", []Type{Script, Act}},
	} {
		if !field.given && s.Type == field.needed {
			const problem = "a task of the type %s needs its %s"
			return refuseField(field.name, problem+": give it with --%[2]s, or as %[2]q in a row or a request", s.Type, field.name).
				InForm(problem, s.Type, field.name)
		} else if field.given && s.Type != field.needed && !slices.Contains(field.optionals, s.Type) {
			return fmt.Errorf("a task of the type %s takes no %s", s.Type, field.name)
		}
	}
	_, err := guard.ParseHosts("allow", d.Allow...)
	return err
}

func (k *checker) checkTargets(d *draft) error {
	if len(d.Spec.Targets) > maxTargets {
		return refuseField("targets", "a task has up to %d targets", maxTargets)
	}
	var targets []string
	for _, target := range append([]string{d.Spec.Target}, d.Spec.Targets...) {
		target = strings.TrimSpace(target)
		if target == "" || slices.Contains(targets, target) {
			continue
		}
		address, err := url.Parse(target)
		switch {
		case len(target) > maxTarget:
			return refuseField("targets", "a target has up to %d bytes", maxTarget)
		case err != nil || !isText(target) || address.Scheme != "http" && address.Scheme != "https" || guard.HostOf(target) == "":
			return refuseField("targets", "the target %.100q is not a web address: write it like https://example.com/page", target)
		case address.User != nil:
			return refuseField("targets", "the target on %s holds a name and password, which would be stored and shown: sign the slots in instead", address.Host)
		}
		if err := k.rules.CheckHost(target); err != nil {
			return refuseField("targets", "%v", err).InForm("errand never visits %s, as Trusted sites under Settings shows", guard.HostOf(target))
		}
		targets = append(targets, target)
	}
	if len(targets) == 0 {
		return refuseField("targets", "the target is missing: give a web address")
	}
	d.Spec.Target, d.Spec.Targets = "", targets
	if len(targets) == 1 {
		d.Spec.Target, d.Spec.Targets = targets[0], nil
	}
	return nil
}

func (k *checker) checkWork(d *draft) error {
	switch s := &d.Spec; s.Type {
	case Extract:
		return k.checkSchema(d)
	case Audit:
		entry, err := k.registry.Find(registry.Audits, strings.TrimSuffix(s.Template, ".yaml"))
		if err != nil {
			return err
		}
		d.Source, s.Template = string(entry.Source), entry.Name
		audit, err := registry.ParseAudit(entry.Source)
		if err == nil {
			_, err = audit.Fill(d.targets()[0], s.Vars)
		}
		if err != nil {
			return fmt.Errorf("the template %s: %w", entry.Name, err)
		}
		return nil
	case Script:
		return k.checkScript(d)
	}
	return cmp.Or(k.checkSchema(d), k.checkAllowed(d))
}

// checkSchema pins the task's schema, if it has one.
func (k *checker) checkSchema(d *draft) error {
	if d.Spec.Schema == "" {
		return nil
	}
	entry, err := k.registry.Find(registry.Schemas, strings.TrimSuffix(d.Spec.Schema, ".json"))
	d.Source, d.Spec.Schema = string(entry.Source), entry.Name
	return err
}

func (k *checker) checkAllowed(d *draft) error {
	hosts, _ := guard.ParseHosts("", d.Allow...) // they have been checked
	for _, target := range d.targets() {
		if !hosts.Match(target) && !k.rules.Allows(target) {
			host := guard.HostOf(target)
			return refuseField("targets", "the task writes, and %s is not an allowed target: add it to allow under [fleet] in config.toml", host).
				InForm("this task may change things on %s, which is not a trusted site: add it to Trusted sites under Settings first", host)
		}
	}
	return nil
}

func (k *checker) checkScript(d *draft) error {
	s := &d.Spec
	p, err := k.procedure(s.Procedure, s.Local)
	if err != nil {
		return err
	}
	source, err := p.Bundle() // what it calls is pinned with it
	if err != nil {
		return err
	}
	d.Source, s.Procedure = string(source), fmt.Sprintf("%s@%d", p.Name, p.Revision)
	for _, target := range d.targets() {
		_, values, err := BindScript(p, target, s.Vars, nil)
		if err != nil {
			return err
		}
		for _, v := range p.Variables {
			if value := values[v.Name]; v.Secret && value != v.Default && !strings.HasPrefix(value, "{{secret.") {
				return RefuseSecret(v.Name)
			}
		}
		// Until there is a list, the owner of the machine allows a target by naming it together with a procedure.
		if s.Local && len(k.cfg.Fleet.Allow) == 0 && !slices.Contains(d.Allow, guard.HostOf(target)) {
			d.Allow = append(d.Allow, guard.HostOf(target))
		}
	}
	// A password must not be typed wherever a task says, either.
	if len(p.Writes()) == 0 && !p.HasSecrets() && !p.KeepsProgress() {
		return nil
	}
	return k.checkAllowed(d)
}

// RefuseSecret is the refusal of a secret variable whose value was given in clear.
func RefuseSecret(name string) error {
	const problem = "%s is a secret, which would be stored and shown: "
	return refuseField("vars."+name, problem+"give it as {{secret.NAME}}, or set %s for the daemon", name, procedure.EnvName(name)).
		InForm(problem+"add it to Secrets under Settings, and write {{secret.NAME}} here", name)
}

// Procedure finds NAME or NAME@REVISION in the registry, or else among the saved ones. With local, it may also be a file.
func (q *Queue) Procedure(reference string, local bool) (*procedure.Procedure, error) {
	k, err := q.newChecker()
	if err != nil {
		return nil, err
	}
	p, err := k.procedure(reference, local)
	if err != nil {
		return nil, refuseField("procedure", "%v", err)
	}
	return p, nil
}

// procedure finds one in the registry, or else among the saved ones.
func (k *checker) procedure(reference string, local bool) (p *procedure.Procedure, err error) {
	name, revision, _ := strings.Cut(reference, "@")
	if !local && (procedure.CheckName(name) != nil || strings.Trim(revision, "0123456789") != "") {
		return nil, fmt.Errorf("%.80q is not the name of a procedure: write NAME or NAME@REVISION", reference)
	}
	p = k.procedures[reference]
	if p != nil {
		return p, nil
	}
	saved := procedure.Store{Home: k.cfg.Home}
	if entry, missing := k.registry.Find(registry.Procedures, name); missing == nil {
		p, err = registered(entry, reference)
	} else if !local && !slices.Contains(saved.Names(), strings.ToLower(name)) {
		err = fmt.Errorf("there is no procedure %s, in the registry or among the saved ones", name)
	} else {
		p, err = saved.Read(reference)
	}
	if err == nil {
		err = p.Link(k.findCallee)
	}
	if err == nil {
		k.procedures[reference] = p
	}
	return p, err
}

// BindScript gives a procedure that starts at the target, if there is one, and its values. Only secret variables come from
// the environment; with no getenv, those that are not given get a placeholder.
func BindScript(p *procedure.Procedure, target string, vars map[string]string, getenv func(string) string) (*procedure.Procedure, map[string]string, error) {
	moved, given := *p, map[string]string{}
	maps.Copy(given, vars)
	if target != "" {
		if err := moved.StartAt(target, given); err != nil {
			return nil, nil, err
		}
	}
	secrets := map[string]string{}
	for _, v := range p.Variables {
		if name := procedure.EnvName(v.Name); v.Secret && getenv != nil {
			secrets[name] = getenv(name)
		} else if v.Secret {
			secrets[name] = "{{secret.later}}"
		}
	}
	values, err := moved.Bind(given, func(name string) string { return secrets[name] })
	return &moved, values, err
}

func (k *checker) checkLogins(d *draft) error {
	if name := d.Spec.NeedsLogin(); name != "" {
		if _, err := k.registry.Find(registry.Canaries, name); err != nil {
			return err
		}
	}
	for _, target := range d.targets() {
		logins := append(k.registry.LoginsOf(guard.HostOf(target)), "")
		if d.Spec.Login == "" && len(logins) > 2 {
			return refuseField("login", "%s has several logins, so name one: %snone", guard.HostOf(target), strings.Join(logins, ", "))
		}
		d.Logins = append(d.Logins, cmp.Or(d.Spec.Login, logins[0]))
	}
	return nil
}

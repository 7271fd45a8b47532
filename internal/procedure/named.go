package procedure

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/secret"
)

// maxPreviewed bounds the steps that are looked at before a replay, since loops in loops multiply them.
const maxPreviewed = 200_000

// preview goes through the steps before a replay, with the values that are known by then: none from a page.
type preview struct {
	steps int
	face  advice.Face
	// onStep is told of each step. sure is false for one under an if, which may be there to guard it.
	onStep func(p *Procedure, step *Step, known values, sure bool) error
}

func (v values) knows(texts ...string) bool {
	return !slices.ContainsFunc(Uses(strings.Join(texts, " ")), func(name string) bool { _, has := v[name]; return !has })
}

func (w *preview) block(p *Procedure, steps []Step, known values, sure bool) error {
	for i := range steps {
		step := &steps[i]
		if w.steps++; w.steps > maxPreviewed {
			return nil
		}
		err := w.onStep(p, step, known, sure)
		switch {
		case err != nil:
		case step.Action == "each":
			err = w.loop(p, step, known, sure)
		case step.Callee != nil:
			err = w.block(step.Callee, step.Callee.Steps, known.knownTo(p, step), sure)
		default:
			if err = w.block(p, step.Steps, known, sure && step.Action != "if"); err == nil {
				err = w.block(p, step.Else, known, false)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loop goes through the steps of an each for every item if those are known, and otherwise once.
func (w *preview) loop(p *Procedure, step *Step, known values, sure bool) error {
	if !known.knows(append([]string{step.Subject}, step.Items...)...) {
		return w.block(p, step.Steps, known, sure)
	}
	items, err := known.givenList(*step)
	if err == nil {
		items, err = items.limited(step.Max, w.face)
	}
	if err != nil && sure {
		return &Error{p.File, step.Line, err.Error()}
	}
	inner := values{}
	maps.Copy(inner, known)
	for _, row := range items.rows {
		inner[step.itemName()] = row[0]
		if err := w.block(p, step.Steps, inner, sure); err != nil {
			return err
		}
	}
	return nil
}

// knownTo gives the values of a callee's variables, but for those that depend on a value which is not known.
func (v values) knownTo(caller *Procedure, call *Step) values {
	bound, passed := values{}, arguments(caller, call, call.Callee)
	for _, variable := range call.Callee.Variables {
		if template, isPassed := passed[variable.Name]; !isPassed {
			bound[variable.Name] = variable.Default
		} else if value, err := v.expand(template, nil); err == nil && v.knows(template) {
			bound[variable.Name] = value
		}
	}
	return bound
}

// Named lists the addresses and files that the steps name, given these values. None depends on what a page says.
// It also finds what would stop a replay half-way: an empty value in a target, an address that is none, a missing file.
func (p *Procedure) Named(bound map[string]string) (named []string, err error) {
	if p.Start != "" {
		named = append(named, p.Start)
	}
	listed := map[string]bool{}
	w := &preview{face: p.Face, onStep: func(p *Procedure, step *Step, known values, sure bool) error {
		places, err := known.named(step)
		if err != nil && sure {
			return &Error{p.File, step.Line, err.Error()}
		}
		for _, place := range places {
			if !listed[place] {
				named, listed[place] = append(named, place), true
			}
		}
		return nil
	}}
	if err := w.block(p, p.Steps, bound, true); err != nil {
		return nil, err
	}
	return named, nil
}

func (v values) named(step *Step) (named []string, err error) {
	if target := step.Target(); target != "" && v.knows(append([]string{target}, step.Also...)...) {
		if _, err := v.target(target, step.Also); err != nil {
			return nil, err
		}
	}
	if v.knows(step.Value) {
		if _, err := v.expand(step.Value, nil); err != nil {
			return nil, err
		}
	}
	if address := step.Address(); address != "" && address[0] != '/' && v.knowsSite(address) {
		if address, err = v.expand(address, asAddress); err == nil {
			address, err = browser.ParseURL(address)
		}
		if err != nil {
			return nil, err
		}
		named = append(named, address)
	}
	for _, file := range step.Values {
		if step.Action != "upload" || !v.knows(file) {
			continue
		}
		file, _ = v.expand(file, nil)
		if info, err := os.Stat(file); err != nil || info.IsDir() {
			return nil, fmt.Errorf("there is no file %q to upload", file)
		}
		file, _ = filepath.Abs(file)
		named = append(named, file)
	}
	return named, nil
}

// Address is the template of the address that a step opens, or empty.
func (s Step) Address() string {
	switch {
	case s.Action == "open":
		return s.Subject
	case s.Action == "tab" && s.Subject == "new":
		return s.Value
	}
	return ""
}

// knowsSite is false for an address that begins with a value which is yet to be read.
func (v values) knowsSite(address string) bool {
	first := Uses(address)
	return !strings.HasPrefix(address, "{{") || len(first) == 0 || v.knows("{{"+first[0]+"}}")
}

// checkSecrets keeps a missing secret from stopping the replay half-way, after earlier steps have written.
func (r *replay) checkSecrets(p *Procedure) error {
	w := &preview{face: p.Face, onStep: func(owner *Procedure, step *Step, known values, sure bool) error {
		if !sure || step.Optional || step.SignIn && r.SignedIn {
			return nil
		}
		text, _ := known.expand(step.Value, nil) // the step itself reports a value that won't do
		if !secret.Mentioned(text) {
			return nil
		}
		err := r.session.CheckSecrets(text)
		if err == nil {
			return nil
		}
		place := fmt.Sprint("step ", slices.Index(slices.Collect(nested(owner.Steps)), step)+1)
		if owner != p {
			place += " of " + owner.Name
		}
		return fmt.Errorf("nothing was done, since %s could not be: %w", place, err)
	}}
	return w.block(p, p.Steps, r.values, true)
}

package watch

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// This file gives a new watch its procedure, and refuses one that would write or read nothing.

// pinProcedure gives the watch its own copy of the procedure, which it first makes if none is named.
func (s *Service) pinProcedure(ctx context.Context, cfg *config.Config, w *Watch, options AddOptions) (err error) {
	var p *procedure.Procedure
	if w.Procedure != "" {
		if p, err = s.queue.Procedure(w.Procedure, options.Local); err != nil {
			return err
		}
		source, err := p.Bundle() // with the procedures that it calls
		if err != nil {
			return refuse("procedure", "%v", err)
		}
		w.Procedure, w.source = fmt.Sprintf("%s@%d", p.Name, p.Revision), string(source)
	} else if w.source, err = w.writeProcedure(ctx, cfg, options); err != nil {
		return err
	}
	plan, err := w.plan(nil)
	if err != nil {
		return refuse("procedure", "%v", err)
	}
	for _, address := range plan.addresses {
		if err := admit(ctx, cfg, address, options); err != nil {
			return err
		}
	}
	w.Site = guard.HostOf(plan.addresses[0])
	return w.checkPlan(cfg, plan)
}

// admit refuses an address that is not on the web, or that the settings or the caller's rules exclude.
func admit(ctx context.Context, cfg *config.Config, address string, options AddOptions) error {
	if guard.HostOf(address) == "" {
		return refuse("procedure", "a watch reads web pages only, and %.100q is none", address)
	}
	rules, err := guard.Parse(guard.Spec{Deny: cfg.Policy.Deny})
	if err != nil {
		return err
	}
	if err := rules.CheckHost(address); err != nil {
		return refuse("url", "%v", err).InForm("errand never visits %s, as Trusted sites under Settings shows", guard.HostOf(address))
	}
	if options.Admit != nil {
		return options.Admit(ctx, address)
	}
	return nil
}

// checkPlan refuses a procedure that writes or reads nothing, and a condition that doesn't fit it.
func (w *Watch) checkPlan(cfg *config.Config, plan *plan) error {
	p := plan.procedure
	for _, v := range p.Variables {
		if value := plan.values[v.Name]; v.Secret && value != v.Default && !strings.HasPrefix(value, "{{secret.") {
			return fleet.RefuseSecret(v.Name)
		}
	}
	// With a rule for reads, the first check shows whether it covers the request.
	if writes := Writes(p); len(writes) > 0 && len(w.AllowRead)+len(cfg.Writes.Reads) == 0 {
		problem := fmt.Sprintf("a watch only reads, and %s sends %s", p.Name, writes[0])
		return refuse("procedure", "%s. If that only searches, let it through with --allow-read", problem).InForm("%s", problem)
	}
	names := ValueNames(p)
	if len(names) == 0 {
		return refuse("procedure", "%s reads nothing, so there is nothing to watch: give it a read, a table or a collect step", p.Name)
	}
	if w.When == nil {
		return nil
	}
	w.When = new(*w.When) // the caller's own stays as it is
	return w.When.complete(names, w.Decimal)
}

// ValueNames lists what a procedure reads outside its loops, and the rows that it collects.
func ValueNames(p *procedure.Procedure) (names []string) {
	var visit func([]procedure.Step)
	visit = func(steps []procedure.Step) {
		for _, step := range steps {
			if step.Reads() {
				names = append(names, step.Subject)
			} else if step.Action == "if" {
				visit(slices.Concat(step.Steps, step.Else))
			}
		}
	}
	visit(p.Steps)
	if p.Collects() {
		names = append(names, collectedRows)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Writes lists the requests that a procedure declares, other than for signing in.
func Writes(p *procedure.Procedure) (writes []string) {
	for step := range p.AllSteps() {
		if !step.SignIn {
			writes = append(writes, step.Writes...)
		}
	}
	return writes
}

// writeProcedure gives the text of a procedure that opens the watch's page and reads one value.
func (w *Watch) writeProcedure(ctx context.Context, cfg *config.Config, options AddOptions) (string, error) {
	if w.Example != "" {
		if err := admit(ctx, cfg, w.URL, options); err != nil {
			return "", err
		}
		step, err := locateInBrowser(ctx, cfg, &w.Spec)
		if err != nil {
			return "", err
		}
		w.Read, w.Match, w.Example, w.Near = step.From, step.Match, "", ""
	}
	if pattern, err := regexp.Compile(w.Match); err != nil {
		return "", refuse("match", "that is no regular expression: %v", err)
	} else if pattern.NumSubexp() > 1 {
		return "", refuse("match", "the pattern may have one group, around the value: write others as (?:...)")
	}
	from := w.Read
	if _, notTarget := locator.Parse(from); from != "" && notTarget != nil {
		from = locator.Locator{}.With("css", from).String()
	}
	p := &procedure.Procedure{Name: w.Name, Revision: 1, Steps: []procedure.Step{
		{Action: "open", Subject: procedure.Escape(w.URL)},
		{Action: "read", Subject: onlyValue, From: procedure.Escape(from), Match: procedure.Escape(w.Match)},
	}}
	return string(p.Marshal()), nil
}

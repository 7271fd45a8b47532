package server

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/fleet/watch"
	"github.com/errand/errand/internal/procedure"
)

// FleetChoices are what a task or a watch can name.
type FleetChoices struct {
	Procedures []WorkChoice `json:"procedures"`
	Templates  []WorkChoice `json:"templates"`
	Schemas    []string     `json:"schemas"`
	Pools      []string     `json:"pools"`
	Logins     []string     `json:"logins"`
	Channels   []string     `json:"channels"`
	Profiles   []string     `json:"profiles"`
}

// WorkChoice is a procedure or an audit's template.
type WorkChoice struct {
	Name      string     `json:"name"`
	Variables []Variable `json:"variables"`
	Site      string     `json:"site,omitempty" doc:"The variable that a task's target fills in"`
	Reads     []string   `json:"reads,omitempty" doc:"The names of the values that it reads"`
	Writes    bool       `json:"writes,omitempty" doc:"Whether it declares a write, other than for signing in"`
}

// ProcedureUses are the names of what uses a procedure. Schedules and watches have their own copies, and so outlast its deletion.
type ProcedureUses struct {
	Schedules []string `json:"schedules"`
	Watches   []string `json:"watches"`
	Callers   []string `json:"callers" doc:"The saved procedures that call it, directly or through others. They can't be replayed without it"`
}

func (s *Server) addFleetChoices(f Fleet) {
	route(s, "GET /v1/fleet/choices", "List what a task or a watch can name", onQueue(f, func(_ context.Context, q *fleet.Queue, _ *struct{}) (*FleetChoices, error) {
		return fleetChoices(q)
	}))
	route(s, "GET /v1/procedures/{name}/uses", "List the schedules, watches and procedures that use a procedure", onQueue(f, func(ctx context.Context, q *fleet.Queue, in *byName) (*ProcedureUses, error) {
		return procedureUses(ctx, q, in.Name)
	}))
}

func fleetChoices(q *fleet.Queue) (*FleetChoices, error) {
	cfg, err := q.Config.Reload()
	if err != nil {
		return nil, err
	}
	choices := &FleetChoices{
		Procedures: []WorkChoice{}, Templates: []WorkChoice{}, Schemas: []string{}, Logins: []string{}, Profiles: []string{},
		Pools: sortedKeys(cfg.Fleet.Pools), Channels: sortedKeys(cfg.Channels),
	}
	procedures := map[string]*procedure.Procedure{}
	saved := procedure.Store{Home: cfg.Home}
	for _, name := range saved.Names() {
		procedures[name], _ = saved.Load(name) // a broken one is left out
	}
	entries, _ := registry.Load(cfg.Fleet.Registry) // as is a broken entry; adding a task says what is wrong with it
	for _, entry := range entries.Entries {
		switch {
		case entry.Problem != "":
		case entry.Kind == registry.Schemas:
			choices.Schemas = append(choices.Schemas, entry.Name)
		case entry.Kind == registry.Canaries:
			choices.Logins = append(choices.Logins, entry.Name)
		case entry.Kind == registry.Audits:
			choices.Templates = append(choices.Templates, templateChoice(entry))
		default:
			procedures[entry.Name], _ = procedure.Parse(entry.Path, entry.Source)
		}
	}
	for _, name := range sortedKeys(procedures) {
		if p := procedures[name]; p != nil {
			choices.Procedures = append(choices.Procedures, procedureChoice(name, p))
		}
	}
	profiles, _ := os.ReadDir(cfg.Home.Path("profiles")) // there may be none
	for _, profile := range profiles {
		pool, _, _ := strings.Cut(profile.Name(), "-")
		if _, ofPool := cfg.Fleet.Pools[pool]; profile.IsDir() && !ofPool && pool != "slot" { // the daemon holds those of its slots
			choices.Profiles = append(choices.Profiles, profile.Name())
		}
	}
	return choices, nil
}

func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}

func procedureChoice(name string, p *procedure.Procedure) WorkChoice {
	choice := WorkChoice{Name: name, Variables: []Variable{}, Reads: watch.ValueNames(p), Writes: len(watch.Writes(p)) > 0}
	for _, v := range p.Variables {
		choice.Variables = append(choice.Variables, Variable{Name: v.Name, Default: v.Default, Required: v.Required, Secret: v.Secret, Description: v.Description})
	}
	if first := p.Steps[0]; first.Action == "open" && strings.HasPrefix(first.Subject, "{{") {
		choice.Site = append(procedure.Uses(first.Subject), "")[0]
	}
	return choice
}

func templateChoice(entry registry.Entry) WorkChoice {
	choice := WorkChoice{Name: entry.Name, Variables: []Variable{}}
	audit, _ := registry.ParseAudit(entry.Source) // the registry has found it good
	for _, name := range sortedKeys(audit.Variables) {
		variable := Variable{Name: name, Required: audit.Variables[name] == nil}
		if !variable.Required {
			variable.Default = *audit.Variables[name]
		}
		choice.Variables = append(choice.Variables, variable)
	}
	return choice
}

func procedureUses(ctx context.Context, q *fleet.Queue, name string) (*ProcedureUses, error) {
	isIt := func(reference string) bool {
		used, _, _ := strings.Cut(reference, "@")
		return strings.EqualFold(used, name)
	}
	uses := &ProcedureUses{Schedules: []string{}, Watches: []string{}, Callers: []string{}}
	uses.Callers = append(uses.Callers, procedure.Store{Home: q.Config.Home}.Callers(name)...)
	schedules, err := q.Schedules(ctx)
	if err != nil {
		return nil, err
	}
	for _, schedule := range schedules {
		if isIt(schedule.Task.Procedure) {
			uses.Schedules = append(uses.Schedules, schedule.Name)
		}
	}
	watches, err := watch.New(q).List(ctx)
	if err != nil {
		return nil, err
	}
	for _, w := range watches {
		if isIt(w.Procedure) {
			uses.Watches = append(uses.Watches, w.Name)
		}
	}
	return uses, nil
}

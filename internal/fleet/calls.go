package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/procedure"
)

// registered reads a procedure of the registry, which has only one revision of each.
func registered(entry registry.Entry, reference string) (*procedure.Procedure, error) {
	p, err := procedure.Parse(entry.Path, entry.Source)
	if err != nil {
		return nil, err
	}
	if _, revision, pinned := strings.Cut(reference, "@"); pinned && revision != fmt.Sprint(p.Revision) {
		return nil, fmt.Errorf("the registry has %s@%d, not revision %.20s", entry.Name, p.Revision, revision)
	}
	p.Name = entry.Name
	return p, nil
}

// findCallee gives a called procedure as a task would get it: the registry's comes first.
// One that is in the registry calls no other, since nobody who reviews the registry would see that.
func (k *checker) findCallee(caller *procedure.Procedure, reference string) (*procedure.Procedure, error) {
	name, _, _ := strings.Cut(reference, "@")
	entry, missing := k.registry.Find(registry.Procedures, name)
	switch {
	case missing == nil:
		return registered(entry, reference)
	case slices.ContainsFunc(k.registry.Entries, func(e registry.Entry) bool { return e.Path == caller.File }):
		return nil, fmt.Errorf("a procedure of the registry calls only others that are there: %w", missing)
	}
	return procedure.Store{Home: k.cfg.Home}.Find(caller, reference)
}

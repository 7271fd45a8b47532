package procedure

import "strings"

// Callers lists the saved procedures that call a saved one, directly or through others, and so need it in order to load.
func (s Store) Callers(name string) (callers []string) {
	for _, other := range s.Names() {
		if !strings.EqualFold(other, name) && s.calls(other, name) {
			callers = append(callers, other)
		}
	}
	return callers
}

// calls reports whether loading one procedure looks for another in the store. One that a file defines for itself doesn't count.
func (s Store) calls(caller, callee string) (found bool) {
	p, err := s.Read(caller)
	if err != nil {
		return false
	}
	_ = p.Link(func(from *Procedure, reference string) (*Procedure, error) { // a broken one counts as far as it gets
		name, _, _ := strings.Cut(reference, "@")
		found = found || strings.EqualFold(name, callee)
		return s.Find(from, reference)
	})
	return found
}

package procedure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/procedure/locator"
)

// scope has the names that a block of steps may use while a file is read: its own, and those of the blocks around it.
type scope struct {
	outer *scope
	names map[string]declared // by columnKey, so that two can't differ in case or underscores alone
}

// declared is a variable, something that is read, a loop's item or page, or the result of a call.
type declared struct {
	name              string
	isTable, isSecret bool
	// hasFields means that it is used as {{name.field}}.
	hasFields bool
	// columns are those of a table or the fields of an item, if the file says which there are.
	columns []string
}

func (s *scope) inner() *scope { return &scope{outer: s} }

func (s *scope) find(name string) (declared, bool) {
	key := columnKey(name)
	for ; s != nil; s = s.outer {
		if d, found := s.names[key]; found {
			return d, true
		}
	}
	return declared{}, false
}

func (s *scope) add(d declared) {
	if s.names == nil {
		s.names = map[string]declared{}
	}
	s.names[columnKey(d.name)] = d
}

// check refuses a name, or a field of one, that a template can't use here.
func (s *scope) check(reference string) error {
	name, field, isField := strings.Cut(reference, ".")
	d, found := s.find(name)
	switch {
	case !found || d.name != name:
		return fmt.Errorf("{{%.64s}} is neither a variable nor read by an earlier step (known here: %.1000s); what a loop reads is known only inside it", reference, s.list())
	case !isField:
		return nil
	case d.isTable:
		return fmt.Errorf("%s is a whole table; take its rows one by one with each", name)
	case !d.hasFields || field == "":
		return fmt.Errorf("{{%.64s}} asks for a field, but %s has none; write {{%[2]s}}", reference, name)
	case len(d.columns) > 0 && !slices.ContainsFunc(d.columns, func(column string) bool { return strings.Contains(column, "*") }) && columnOf(d.columns, field) < 0:
		return fmt.Errorf("%s has no field %.64q; it has %s", name, field, strings.Join(d.columns, ", "))
	}
	return nil
}

func (s *scope) list() string {
	var names []string
	for ; s != nil; s = s.outer {
		for _, d := range s.names {
			names = append(names, d.name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// columnOf finds a column by its head as it is written or, failing that, without its case and punctuation. It gives -1 for none.
func columnOf(heads []string, name string) int {
	if at := slices.Index(heads, name); at >= 0 {
		return at
	}
	key := columnKey(name)
	return slices.IndexFunc(heads, func(head string) bool {
		return locator.Fold(head) == locator.Fold(name) || key != "" && columnKey(head) == key
	})
}

// declare admits a new name.
func (p *parser) declare(line int, d declared, known *scope) {
	if d.name == "" || len(d.name) > 64 || strings.Trim(strings.ToLower(d.name), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		p.fail(line, "%.70q can't be a name; use letters, digits and _", d.name)
	}
	if other, taken := known.find(d.name); taken {
		p.fail(line, "the name %s is taken already", other.name)
	}
	if d.hasFields && d.name+"." == secretPrefix {
		p.fail(line, "the name secret is taken by stored secrets")
	}
	known.add(d)
}

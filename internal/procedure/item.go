package procedure

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/snapshot"
)

// This file says what an item of a loop is known by. Its place in the list won't do, since lists shift. Nor will its
// whole row, since a write most often changes a cell of it. So it is known by the values that the loop acts with.

// maxMarks is the most cells of an item that are remembered.
const maxMarks = 16

// item is one entry of the list that a loop goes through.
type item struct {
	loop *Step
	row  []string
	// label is what a person is told, and what group is the digest of.
	label string
	identity
}

// identity has the digests by which an item is recognised in a later list. The item log stores them.
type identity struct {
	// Group is shared by the items that have the same key, and Key numbers those.
	Group string `json:"group"`
	Key   string `json:"key"`
	// Equals is the size of the group in a list that was read from a page.
	Equals int `json:"equals,omitempty"`
	// Locator is made of the values that the loop finds the item by, if these are its alone. They outlast a change of the others.
	Locator string `json:"locator,omitempty"`
	// Marks are the further cells that no other row of the list has, and Whole is the row.
	Marks []string `json:"marks,omitempty"`
	Whole string   `json:"whole,omitempty"`
}

// resembles reports whether an item has at least half the marks of an earlier one.
func (id identity) resembles(earlier identity) bool {
	shared := 0
	for _, mark := range earlier.Marks {
		if slices.Contains(id.Marks, mark) {
			shared++
		}
	}
	return shared > 0 && 2*shared >= len(earlier.Marks)
}

// actsWith lists the names that steps find something by, in a target or an address, and those that they enter.
// What they only test, expect or collect is in neither.
func actsWith(p *Procedure, steps []Step) (finding, entered []string) {
	for step := range nested(steps) {
		finding = append(finding, Uses(strings.Join([]string{step.Target(), step.To, step.Match, step.Address()}, " "))...)
		entered = append(entered, Uses(strings.Join(slices.Concat([]string{step.Value, step.Replace}, step.Values, step.Items), " "))...)
		if step.Action == "press" || step.Action == "each" {
			entered = append(entered, Uses(step.Subject)...)
		}
		if step.Callee == nil {
			continue
		}
		innerFinding, innerEntered := actsWith(step.Callee, step.Callee.Steps)
		for variable, template := range arguments(p, step, step.Callee) {
			if slices.Contains(innerFinding, variable) {
				finding = append(finding, Uses(template)...)
			} else if slices.Contains(innerEntered, variable) {
				entered = append(entered, Uses(template)...)
			}
		}
	}
	return finding, entered
}

func asTemplate(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "{{" + strings.Join(names, "}}, {{") + "}}"
}

// keys gives the template that tells the items of an each apart. locator is the part of it that finds an item, if that is less.
func (s Step) keys(p *Procedure) (key, locator string) {
	if s.Key != "" {
		return s.Key, ""
	}
	finding, entered := actsWith(p, s.Steps)
	all, finding := s.fieldsIn(slices.Concat(finding, entered)), s.fieldsIn(finding)
	switch {
	case len(all) == 0:
		return asTemplate([]string{s.itemName()}), ""
	case len(finding) == len(all):
		return asTemplate(all), ""
	}
	return asTemplate(all), asTemplate(finding)
}

// mayRename reports whether a loop's own writes might change what its items are known by.
func (s Step) mayRename(p *Procedure) bool {
	key, _ := s.keys(p)
	return s.Key == "" && (key == asTemplate([]string{s.itemName()}) || anyStep(reachable(s.Steps), (*Step).enters))
}

func (s Step) enters() bool {
	return s.Action == "fill" || s.Action == "select" || s.Action == "dialog" && s.Value != ""
}

// keepsProgress reports whether a step is a loop that may write, and is not told to forget.
func (s Step) keepsProgress() bool {
	if s.Action != "each" || s.Remember != nil {
		return s.Action == "each" && *s.Remember
	}
	return anyStep(reachable(s.Steps), func(step *Step) bool { return actions[step.Action].sends || len(step.Writes) > 0 })
}

func keepsProgress(steps []Step) bool { return anyStep(reachable(steps), (*Step).keepsProgress) }

// bind puts an item's values under the names that its loop uses.
func (l list) bind(row []string, names []string, into values) (err error) {
	for _, name := range names {
		if into[name], err = l.field(row, name); err != nil {
			return err
		}
	}
	return nil
}

// identify gives each row of a list its identity. names are the fields that the loop uses.
func (r *replay) identify(loop *Step, l list, names []string) ([]*item, error) {
	key, locator := loop.keys(r.procedure)
	known := maps.Clone(r.values)
	items := make([]*item, len(l.rows))
	counts := map[string]int{} // of groups, locators and marks
	for i, row := range l.rows {
		if err := l.bind(row, names, known); err != nil {
			return nil, err
		}
		text, err := known.expand(key, nil)
		if err != nil {
			return nil, err
		}
		// A secret stays out, since even its digest could be guessed at.
		it := &item{loop: loop, row: row, label: snapshot.Shorten(r.mask(text), 200)}
		it.Group = digest("key", r.mask(text))
		counts[it.Group]++
		it.Key = fmt.Sprint(it.Group, "-", counts[it.Group])
		if text, _ := known.expand(locator, nil); locator != "" {
			it.Locator = digest("locator", r.mask(text))
			counts[it.Locator]++
		}
		it.Whole, it.Marks = digest(r.mask(strings.Join(row, "\n"))), r.marks(l, row, Uses(key))
		for _, mark := range it.Marks {
			counts[mark]++
		}
		items[i] = it
	}
	for _, it := range items {
		if counts[it.Locator] > 1 {
			it.Locator = ""
		}
		it.Marks = slices.DeleteFunc(it.Marks, func(mark string) bool { return counts[mark] > 1 })
		it.Marks = it.Marks[:min(len(it.Marks), maxMarks)]
		// When one of two equal rows has left a page, nothing says whether it was the first.
		if it.Equals = counts[it.Group]; l.given {
			it.Equals = 0
		} else if it.Equals > 1 {
			it.Key += fmt.Sprint("of", it.Equals)
		}
	}
	return items, nil
}

// marks gives a digest of each cell that is not empty, and that the key doesn't name.
func (r *replay) marks(l list, row []string, keyNames []string) (marks []string) {
	inKey := map[int]bool{}
	for _, name := range keyNames {
		if _, column, isField := strings.Cut(name, "."); isField {
			inKey[columnOf(l.heads, column)] = true
		}
	}
	for i, head := range l.heads {
		if row[i] != "" && !inKey[i] {
			marks = append(marks, digest(head, r.mask(row[i]))[:10])
		}
	}
	return marks
}

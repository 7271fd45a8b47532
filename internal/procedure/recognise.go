package procedure

import (
	"fmt"
	"maps"
	"slices"
)

// recogniser finds the log's entries for the items of one list.
type recogniser struct {
	entries map[string]*itemEntry
	// gone are the entries whose keys are not in the list, by their groups and their locators.
	gone map[string][]*itemEntry
	// renamed has, by their marks, those of them that the loop's own write may have given another key.
	renamed map[string][]*itemEntry
}

func (l *ItemLog) recognise(loop string, items []*item, mayRename bool, page int) *recogniser {
	l.entered[loop] = true
	r := &recogniser{entries: maps.Clone(l.entries[loop]), gone: map[string][]*itemEntry{}, renamed: map[string][]*itemEntry{}}
	present := map[string]bool{}
	for _, it := range items {
		present[it.Key] = true
	}
	for key, e := range r.entries {
		if present[key] || e.State == itemToRedo {
			continue
		}
		r.gone[e.Group] = append(r.gone[e.Group], e)
		if e.Locator != "" {
			r.gone[e.Locator] = append(r.gone[e.Locator], e)
		}
		for _, mark := range e.Marks {
			if mayRename && e.Page == page {
				r.renamed[mark] = append(r.renamed[mark], e)
			}
		}
	}
	return r
}

// find gives an item's entry, if it has one. Otherwise doubt, if not empty, says why it may have been done nonetheless.
func (r *recogniser) find(it *item) (entry *itemEntry, doubt string) {
	if e := r.entries[it.Key]; e != nil {
		return e, ""
	}
	if same := r.gone[it.Locator]; len(same) == 1 && it.Equals == 1 {
		return same[0], ""
	} else if len(same) > 0 {
		return nil, "an item that is found in the same way has been done"
	}
	if equals := r.gone[it.Group]; it.Equals > 0 && len(equals) > 0 {
		isOpen := func(e *itemEntry) bool { return e.State != RowDone || e.Equals != len(equals) }
		if it.Equals < len(equals) && !slices.ContainsFunc(equals, isOpen) {
			return equals[0], "" // whichever are left, they are done
		}
		return nil, "items equal to it have been done, and their number has changed since"
	}
	for _, mark := range it.Marks {
		for _, e := range r.renamed[mark] {
			if it.resembles(e.identity) {
				return nil, fmt.Sprintf("it may be %q under a new name; a key: tells the loop what stays the same", e.Label)
			}
		}
	}
	return nil, ""
}

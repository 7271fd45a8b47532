package procedure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/textutil"
)

// loopRun is one pass of an each through a list.
type loopRun struct {
	*replay
	step *Step
	list list
	// names are those by which its steps use the item.
	names []string
	// log is the replay's, or one that ends with the replay if the loop is not to remember.
	log  *ItemLog
	path string
}

func (r *replay) each(step *Step) error {
	l, err := r.listFor(*step)
	if err != nil {
		return err
	}
	run := &loopRun{replay: r, step: step, list: l, log: r.Items, path: r.pathTo(step)}
	run.names = step.fieldsIn(append(namesIn([]Step{*step}), step.itemName()))
	if !step.keepsProgress() {
		run.log = r.scratch
	}
	// A column that is missing is a fault even in a table with no rows.
	if err := l.bind(make([]string, len(l.heads)), run.names, values{}); err != nil && len(l.heads) > 0 {
		return err
	}
	items, err := r.identify(step, l, run.names)
	if err != nil {
		return err
	}
	todo, err := run.unvisited(items)
	if err != nil {
		return err
	}
	r.tell(*step, textutil.Counted(len(todo), "item"))
	if run.log.lasting {
		if err := r.unit.pause(); err != nil {
			return err
		}
	}
	earlier := run.log.recognise(run.path, items, step.mayRename(r.procedure), r.pageNumber())
	for _, it := range todo {
		if r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
		if err := run.take(it, earlier); err != nil || r.over() {
			return err
		}
	}
	return nil
}

func (r *replay) listFor(step Step) (list, error) {
	name, _ := soleName(step.Subject)
	l, wasRead := r.lists[name]
	if !wasRead {
		var err error
		if l, err = r.values.givenList(step); err != nil {
			return l, err
		}
	}
	return l.limited(step.Max, r.root.Face)
}

// take does an item, unless the log says that it has been done or may have been.
func (run *loopRun) take(it *item, earlier *recogniser) error {
	entry, doubt := earlier.find(it)
	if entry != nil && entry.metIn != nil && entry.metIn != earlier {
		if it.loop.Key != "" || it.Whole == entry.Whole || it.resembles(entry.identity) || run.revisiting() {
			run.result.Items.Again++
			return nil
		}
		// It may be another item with the same key, or the same one, which the write has changed and moved.
		it.Key += "+" + it.Whole
		entry, doubt = run.log.entry(run.path, it.Key), "an item on another page is known by the same values"
	}
	if entry == nil && doubt != "" {
		entry = run.newEntry(it)
		entry.State, entry.Doubt = RowUnsure, doubt
		if err := run.log.put(entry); err != nil {
			return err
		}
	}
	if entry == nil || entry.State == itemToRedo {
		return run.do(it, entry, earlier)
	}
	if entry.metIn = earlier; entry.State == RowUnsure {
		if run.log != run.Items { // no record will tell of it
			run.markIncomplete(fmt.Sprintf("%q was left out: %s", it.label, entry.Doubt))
		}
		return nil
	}
	run.result.Items.Earlier++
	return run.addRows(entry.Rows)
}

func (run *loopRun) newEntry(it *item) *itemEntry {
	return &itemEntry{Loop: run.path, Page: run.pageNumber(), Label: it.label, identity: it.identity}
}

// do runs the loop's steps for an item. Before the first input the log has it as unsure, so that no crash can make it happen twice.
func (run *loopRun) do(it *item, before *itemEntry, earlier *recogniser) error {
	entry, untouched := run.newEntry(it), RowToDo
	if entry.metIn = earlier; before != nil {
		entry.Key, entry.Number, untouched = before.Key, before.Number, itemToRedo
	}
	set := func(state RowState) error {
		entry.State = state
		return run.log.put(entry)
	}
	u := &unit{
		begin:     func() error { return set(RowUnsure) },
		undoBegin: func() error { return set(untouched) },
		always:    run.step.Remember != nil && *run.step.Remember,
	}
	if !run.log.lasting {
		u.outer = run.unit.beyondPage()
	}
	collected, doneBefore := len(run.result.Rows), run.result.Items.Done
	run.runBlock(&run.step.Steps, func(f *frame) {
		f.ownNames()
		_ = run.list.bind(it.row, run.names, f.values) // identify has tried it
		f.lists[run.step.itemName()] = list{heads: run.list.heads, rows: [][]string{it.row}}
		f.inLoop, f.item, f.unit, f.path = true, it, u, run.path+"/"+entry.Key
	})
	if u.wrote || run.result.Items.Done > doneBefore {
		run.wroteOnPage(run.path, it)
	}
	switch {
	case !u.wrote && u.begun:
		return set(untouched)
	case !u.wrote:
		return nil
	case run.over():
		return set(RowUnsure)
	}
	run.result.Items.Done++
	entry.Rows = slices.Clone(run.result.Rows[collected:])
	return set(RowDone)
}

// unvisited picks the items to take: all, but at a second visit to a page only those that have moved up into the place of others.
func (run *loopRun) unvisited(items []*item) ([]*item, error) {
	if run.page == nil || run.item != run.page.item {
		return items, nil
	}
	seen := run.page.loop(run.path)
	fresh := slices.DeleteFunc(slices.Clone(items), seen.has)
	left := seen.take(items)
	isFeatureless := func(it *item) bool { return len(it.Marks) == 0 && it.Locator == "" }
	switch {
	case !run.page.revisit:
		return items, nil
	case len(left) == 0:
		return nil, nil
	case len(fresh) == 0:
		run.page.shrank = true
		return nil, nil
	case run.step.Key == "" && slices.ContainsFunc(left, isFeatureless) && anyStep(reachable(run.step.Steps), (*Step).enters):
		return nil, errors.New("after its writes the list has other items, which may be the same ones under new names; " +
			"give the loop a key: with a value that it doesn't change")
	}
	run.page.movedUp = true
	return fresh, nil
}

package snapshot

import (
	"fmt"
	"slices"
	"strings"
)

// RenderChanges writes changes within a budget. A dialog that has opened comes first and has all the budget that it needs.
// Of the rest, those in the viewport are preferred, and of what has gone, a few lines are enough.
func RenderChanges(changes []Change, budget int) string {
	const maxBehind = 6
	var dialog, removed, present []Change
	renewed := 0
	for _, change := range changes {
		switch {
		case change.Kind == Renewed:
			renewed++
		case change.Kind == Removed:
			removed = append(removed, change)
		case change.inNewDialog:
			dialog = append(dialog, change)
		default:
			present = append(present, change)
		}
	}
	var parts []string
	add := func(text string) {
		if text != "" {
			parts = append(parts, text)
			budget -= Tokens(text)
		}
	}
	add(renderPresent(dialog, budget))
	isBehind := func(c Change) bool { return c.Line.covered }
	inFront := slices.DeleteFunc(slices.Clone(present), isBehind)
	if behind := len(present) - len(inFront); len(dialog) > 0 && behind > maxBehind {
		add(fmt.Sprintf("[%d lines changed behind it]", behind))
		present = inFront
	} else {
		add(renderRemoved(removed))
	}
	if renewed > 0 {
		add(fmt.Sprintf("[redrawn with new refs: %d unchanged controls]", renewed))
	}
	add(renderPresent(present, budget))
	return strings.Join(parts, "\n")
}

// renderRemoved writes a line for each thing that has gone. A row or a dialog is one thing.
func renderRemoved(changes []Change) string {
	const maxEntries = 5
	var entries [][]Change
	for i, change := range changes {
		if i > 0 && change.whole != nil && change.whole == changes[i-1].whole {
			entries[len(entries)-1] = append(entries[len(entries)-1], change)
		} else {
			entries = append(entries, []Change{change})
		}
	}
	var out []string
	left := len(changes)
	for i, entry := range entries {
		if i == maxEntries-1 && len(entries) > maxEntries {
			out = append(out, fmt.Sprintf("- [%d more lines]", left))
			break
		}
		out = append(out, "- "+describeRemoved(entry))
		left -= len(entry)
	}
	return strings.Join(out, "\n")
}

func describeRemoved(entry []Change) string {
	first := max(0, slices.IndexFunc(entry, func(c Change) bool { return c.Line.hasWords() }))
	line := entry[first].Line
	text := line.Label()
	switch {
	case line.Near != "" && !line.guessed:
		text += " near=" + Quote(Shorten(line.Near, 40))
	case len(entry) > first+1 && line.row == entry[first].whole && entry[first+1].Line.isContent() && entry[first+1].Line.hasWords():
		text += " " + Quote(Shorten(entry[first+1].Line.Name, 40))
	}
	if len(entry) > 1 {
		return fmt.Sprintf("%s (%d lines)", text, len(entry))
	}
	return text + entry[0].Extra
}

func renderPresent(changes []Change, budget int) string {
	changes = joinAdded(changes)
	lines := make([]*Line, len(changes))
	for i, change := range changes {
		lines[i] = change.Line
	}
	added := func(i int) bool { return i >= 0 && i < len(changes) && changes[i].Kind == Added }
	return join(fit(lines, budget, func(i int) string {
		change := changes[i]
		switch {
		case change.Kind == Added && (change.whole != nil || added(i-1) && change.follows || added(i+1) && changes[i+1].follows):
			// A line that arrives with its row needs no reminder of the row.
			return "+ " + strings.Repeat("  ", min(change.indent, maxIndent)) + string(change.Line.appendTo(nil, false))
		case change.Kind == Added:
			return "+ " + change.Line.String() + change.Extra
		case change.sameOptions:
			return "~ " + strings.Replace(change.Line.String(), optionsOf(change.Line), "", 1) + change.Extra
		}
		return "~ " + change.Line.String() + change.Extra
	}))
}

// joinAdded puts on one line the short texts that a snapshot would.
func joinAdded(changes []Change) []Change {
	var joined []Change
	for start := 0; start < len(changes); {
		run := []*Line{changes[start].Line}
		for _, next := range changes[start+1:] {
			if changes[start].Kind != Added || next.Kind != Added || !next.follows {
				break
			}
			run = append(run, next.Line)
		}
		for len(run) > 0 {
			change, count := changes[start], 0
			change.Line, count = joinLeading(run)
			joined = append(joined, change)
			run, start = run[count:], start+count
		}
	}
	return joined
}

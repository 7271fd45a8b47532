package bench

import (
	"slices"
	"time"
)

// Drift is how a bench differs from an earlier one.
type Drift struct {
	Since time.Time `json:"since"`
	// Notes name what else changed, and what is left out because it did.
	Notes  []string     `json:"notes"`
	Models []ModelDrift `json:"models"`
}

// ModelDrift sets two scores side by side, on the unchanged fixtures that both have runs of.
type ModelDrift struct {
	Change
	SnapshotBefore string `json:"snapshot_before"`
	SnapshotAfter  string `json:"snapshot_after"`
	// Fixtures are those whose success rate moved.
	Fixtures []Change `json:"fixtures"`
}

// Change is a score then and now.
type Change struct {
	Name   string `json:"name"`
	Before Score  `json:"before"`
	After  Score  `json:"after"`
	// Significant is set if chance is unlikely (95%) to explain the change in success.
	Significant bool `json:"significant"`
}

func change(name string, before, after Score) Change {
	return Change{name, before, after, differs(before, after)}
}

// Word says what became of the success rate.
func (c Change) Word() string {
	switch {
	case c.After.Rate == c.Before.Rate:
		return "the same"
	case !c.Significant:
		return "within chance"
	case c.After.Rate < c.Before.Rate:
		return "worse"
	}
	return "better"
}

func compare(earlier, now *Result) *Drift {
	d := &Drift{Since: earlier.Started, Notes: []string{}, Models: []ModelDrift{}}
	note := func(when bool, text string) {
		if when {
			d.Notes = append(d.Notes, text)
		}
	}
	note(earlier.Errand != now.Errand, "errand was "+earlier.Errand+" and is "+now.Errand)
	note(earlier.MaxSteps != now.MaxSteps || earlier.TimeoutSeconds != now.TimeoutSeconds, "the limits on steps or time differ")
	var same []string
	for _, pin := range now.Fixtures {
		at := slices.IndexFunc(earlier.Fixtures, func(old Pin) bool { return old.Name == pin.Name })
		switch {
		case at < 0:
			note(true, "the fixture "+pin.Name+" is new, and left out")
		case earlier.Fixtures[at].Hash != pin.Hash:
			note(true, "the fixture "+pin.Name+" has changed, and is left out")
		default:
			same = append(same, pin.Name)
		}
	}
	for _, model := range now.Models {
		at := slices.IndexFunc(earlier.Models, func(old *Model) bool { return old.Name == model.Name })
		if len(earlier.Models) == 1 && len(now.Models) == 1 && at < 0 {
			at = 0
			note(true, model.Name+" is compared with "+earlier.Models[0].Name)
		}
		if note(at < 0, model.Name+" is not in the earlier result"); at < 0 {
			continue
		}
		moved := modelDrift(earlier, now, earlier.Models[at], model, same)
		if note(moved.After.Runs == 0, model.Name+" has no fixture with runs in both results"); moved.After.Runs > 0 {
			d.Models = append(d.Models, moved)
		}
	}
	return d
}

func modelDrift(earlier, now *Result, old, model *Model, fixtures []string) ModelDrift {
	moved := ModelDrift{SnapshotBefore: old.Snapshot, SnapshotAfter: model.Snapshot, Fixtures: []Change{}}
	var shared []string
	for _, name := range fixtures {
		on := change(name, earlier.ScoreOn(old.Name, name), now.ScoreOn(model.Name, name))
		if on.Before.Runs == 0 || on.After.Runs == 0 {
			continue
		}
		if shared = append(shared, name); on.Before.Rate != on.After.Rate {
			moved.Fixtures = append(moved.Fixtures, on)
		}
	}
	onShared := func(r *Result, name string) Score {
		return score(r.runsWhere(func(run Run) bool { return run.Model == name && slices.Contains(shared, run.Fixture) }))
	}
	moved.Change = change(model.Name, onShared(earlier, old.Name), onShared(now, model.Name))
	return moved
}

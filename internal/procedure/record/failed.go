package record

import (
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/procedure"
)

// noteFields makes a step of each field that a call has set. Of a call that failed, those count whose values stay on the page,
// since a later write carries them all the same.
func (r *Recorder) noteFields(values []string, aims []aim, call browser.Aftermath) {
	aims = aims[:min(len(aims), len(values))]
	for i, a := range aims {
		step, kept := r.fill(a, values[i]), true
		if !worked(call) {
			step, kept = r.leftIn(a, step, i < call.Result.Facts.Completed, call.Page)
		}
		between := browser.Aftermath{Result: &browser.Result{Outcome: browser.Changed, Page: &browser.PageState{}}, Page: call.Page}
		switch {
		case !kept:
		case i == len(aims)-1 && worked(call):
			r.add(step, aims[i:i+1], call)
		case i == len(aims)-1:
			r.add(step, aims[i:i+1], between)
		default:
			between.Page = aims[i+1].page
			r.add(step, aims[i:i+1], between)
		}
	}
}

// leftIn gives the step for what a failed call has left in a field, and false if it has left nothing.
// wasSet says that the call got past the field.
func (r *Recorder) leftIn(a aim, asked procedure.Step, wasSet bool, after *snapshot.Page) (procedure.Step, bool) {
	var now *snapshot.Node
	if after != nil {
		now = after.Node(a.node.Key())
	}
	if now == nil {
		return asked, wasSet
	}
	held := heldBy(now)
	changed := held != heldBy(a.node)
	if _, isToggle := now.Checked(); isToggle {
		return asked, (held != "") == (asked.Action == "check")
	}
	wanted := asked.Value
	if asked.Action == "select" {
		wanted = asked.Values[0]
	}
	showsValue := now.Tag == "select" || (now.Tag == "input" || now.Tag == "textarea") && now.Role() != "combobox"
	switch {
	case held == wanted, procedure.Carries(held, wanted) && procedure.Carries(wanted, held):
		return asked, true
	case now.IsSecret() || !showsValue:
		return asked, wasSet || changed && now.IsSecret()
	}
	return r.fill(a, held), changed
}

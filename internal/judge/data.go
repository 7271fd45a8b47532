package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

// dataTool names those that tell of a claim's data.
const dataTool = "data"

// MaxUnshown is how many values of a claim's data may be left for a verdict to weigh, if they also fit a third of its prompt.
const MaxUnshown = 100

// sampleBytes is the least that a verdict reads of a claim's data.
const sampleBytes = 3000

// Data is what a claim hands over besides its answer.
type Data struct {
	// About says where it comes from, in errand's words.
	About string
	// File is where errand saves it once the claim stands. It may be empty.
	File string
	JSON []byte
	// Copied says that code took its rows from the pages, so that a verdict needs only a sample of them.
	Copied bool
	// Unshown are values that the model wrote and no source showed. The list may end once it is longer than MaxUnshown.
	Unshown []string
}

// unshownData rules a claim out if its data has values that no source showed, unless a verdict can weigh every one.
func (k *Checker) unshownData(claim Claim) (Ruling, bool) {
	if claim.Data == nil || len(claim.Data.Unshown) == 0 {
		return Ruling{}, false
	}
	unshown := claim.Data.Unshown
	var examples []string
	for _, value := range unshown[:min(len(unshown), 5)] {
		examples = append(examples, textutil.Clip(value, 150))
	}
	fault := "no page showed " + strings.Join(examples, ", ")
	if k.getsVerdict() {
		if len(unshown) <= MaxUnshown && len(strings.Join(unshown, ", ")) <= k.verdictRoom()/3 {
			return Ruling{}, false
		}
		fault += ", and more such values than the judge can check"
	}
	return Ruling{Cause: job.BadEvidence, Fault: fault, Advice: "Give each value as it was shown." + orGiveUp}, true
}

// noteData puts what errand knows of a claim's data on record, where a verdict can cite it and an answer can't imitate it.
// The data itself stays with the answer, since it may be in the model's words.
func (k *Checker) noteData(data *Data) {
	if data == nil {
		return
	}
	report := evidence.Report{Summary: "errand takes the data that goes with the answer"}
	report.Facts.Remarks = []string{"the data has the form that was asked for, and was " + data.About}
	if data.File != "" {
		report.Facts.Files = []evidence.File{{Path: data.File}}
	}
	k.record.End(k.record.Begin(evidence.Action{Tool: dataTool, ReadOnly: true}), report)
}

// savesData reports whether an entry stands for the file that errand writes after the verdict.
func savesData(action *evidence.Action) bool {
	return action.Tool == dataTool && action.CallID == "" && len(action.Facts.Files) > 0
}

// answerWithData is a claim's answer as a verdict gets it. gap says so if that leaves out data which the model wrote.
func (k *Checker) answerWithData(claim Claim) (text, gap string) {
	data := claim.Data
	if data == nil {
		return claim.Answer, ""
	}
	var unshown string
	if len(data.Unshown) > 0 {
		unshown = "\nNo source showed these values. Each is misstated unless it follows from the record: " + strings.Join(data.Unshown, ", ")
	}
	room := sampleBytes
	if !data.Copied {
		room = max(room, k.verdictRoom()*2/5-len(k.wholeTask())-len(claim.Answer)-len(unshown))
	}
	if !data.Copied && len(data.JSON) > room {
		gap = "the model wrote so much data that the judge read only its beginning and its end"
	}
	return fmt.Sprintf("%s\n\nThe data that goes with the answer:\n%s%s", claim.Answer, cutMiddle(string(data.JSON), room), unshown), gap
}

// Sources gives all that the job has been shown, and what the person has said.
func (j *Judge) Sources() (sources []*evidence.Source) {
	if c := j.currentCase(); c != nil {
		sources = append(sources, &evidence.Source{URL: c.task.URL, Text: c.task.Text})
	}
	for _, action := range j.record.Actions() {
		sources = append(append(sources, action.Before, action.Shown), action.Sources...)
	}
	return slices.DeleteFunc(sources, func(source *evidence.Source) bool { return source == nil })
}

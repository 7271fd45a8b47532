package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/textutil"
)

// This file has the judge's part in a job's data, its questions, and its going on after a stop.

// answerTool names the entries of the record that hold a person's answers.
const answerTool = "answer"

// dataTool names those that tell of a claim's data.
const dataTool = "data"

// Data is what a claim hands over besides its answer.
type Data struct {
	// About says where it comes from, in errand's words.
	About string
	// File is where errand saves it once the claim stands. It may be empty.
	File string
	JSON []byte
	// Unshown are values that the model wrote and no source showed.
	Unshown []string
}

// unshownData rules a claim out if its data has values that no source showed, unless a verdict is to weigh them.
func (k *Checker) unshownData(claim Claim) (Ruling, bool) {
	if claim.Data == nil || len(claim.Data.Unshown) == 0 || k.getsVerdict() {
		return Ruling{}, false
	}
	return Ruling{
		Cause: job.BadEvidence, Fault: "no page showed " + strings.Join(claim.Data.Unshown[:min(len(claim.Data.Unshown), 5)], ", "),
		Advice: "Give each value as it was shown." + orGiveUp,
	}, true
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

// withData is the answer as a verdict gets it.
func (c Claim) withData() string {
	if c.Data == nil {
		return c.Answer
	}
	text := fmt.Sprintf("%s\n\nThe data that goes with the answer:\n%s", c.Answer, cutMiddle(string(c.Data.JSON), 3000))
	if len(c.Data.Unshown) > 0 {
		text += "\nNo source showed these values. Each is misstated unless it follows from the record: " + strings.Join(c.Data.Unshown, ", ")
	}
	return text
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

// NoteAnswer puts a person's answer on record. From then on it is a part of the task.
func (j *Judge) NoteAnswer(question, answer string) {
	summary := "the user adds"
	if question != "" {
		summary = "the user, asked " + quoted(question, 300) + ", answers"
	}
	id := j.record.Begin(evidence.Action{Tool: answerTool, ReadOnly: true})
	j.record.End(id, evidence.Report{Summary: summary, Sources: []*evidence.Source{{Text: answer}}})
}

// describeAnswers gives the person's answers during this case, to follow the task.
func (c *Case) describeAnswers() (text string) {
	for _, action := range c.ownActions() {
		if action.Tool == answerTool && action.CallID == "" && len(action.Sources) > 0 {
			text += fmt.Sprintf("\n(Later, %s: %s)", action.Summary, textutil.OneLine(action.Sources[0].Text, 600))
		}
	}
	return text
}

// WholeJob serves a loop that goes on with a stopped run, all of whose record is its own work.
func (c *Case) WholeJob() *Checker {
	checker := c.Checker()
	checker.since = 0
	c.resumed.Store(true)
	return checker
}

// LastPages gives the addresses that the browser has been at, the latest first, and says of each whether it is safe to load again.
// One that answered a write is not. Nor is one with a query, since some sites write on a GET.
func (j *Judge) LastPages(yield func(address string, safe bool) bool) {
	actions := j.record.Actions()
	written := map[string]bool{}
	for _, action := range actions {
		for _, write := range action.Writes {
			written[write.URL] = true
		}
	}
	for _, action := range slices.Backward(actions) {
		page := action.Page()
		if page != nil && action.Actor != evidence.ByErrand && !yield(page.URL, !written[page.URL] && !strings.Contains(page.URL, "?")) {
			return
		}
	}
}

// describeOutput words the files that an action wrote, and its tool's remarks.
func describeOutput(action *evidence.Action) []string {
	lines := slices.Clone(action.Facts.Remarks)
	if savesData(action) {
		return append(lines, "errand itself saves the data as "+quoted(action.Facts.Files[0].Path, 200)+" right after this verdict: take that file as written")
	}
	for _, file := range action.Facts.Files {
		lines = append(lines, fmt.Sprintf("wrote the file %s, %d bytes, which holds %s", quoted(file.Path, 200), file.Bytes, quoted(file.Content, 2000)))
	}
	return lines
}

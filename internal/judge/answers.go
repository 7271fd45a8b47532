package judge

import (
	"fmt"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/textutil"
)

// answerTool names the entries of the record that hold a person's answers.
const answerTool = "answer"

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

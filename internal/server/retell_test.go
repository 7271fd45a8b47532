package server

import (
	"testing"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
)

func TestATurnThatWasRefusedAtTheTerminalIsNotRetoldAsDone(t *testing.T) {
	events := retell([]llm.Message{
		{Role: llm.User, Text: "Create a ticket"}, {Role: llm.Assistant, Text: "Done."},
		{Role: llm.User, Text: `[errand] That turn did not end as done: "no ticket was created"`},
	}, 0)
	if end := events[len(events)-1].Result; len(events) != 2 || end.Status != job.Partial || end.Answer != "Done." || end.Reason != "no ticket was created" {
		t.Errorf("%+v, %+v", events, end)
	}
}

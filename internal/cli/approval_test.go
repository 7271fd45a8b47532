package cli

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/guard"
)

func TestTheTerminalShowsAWholeActionAndItsWithdrawal(t *testing.T) {
	var screen strings.Builder
	lines := make(chan inputLine, 1)
	approver := &terminalApprover{printer: &printer{progress: &screen}, lines: func() <-chan inputLine { return lines }}
	intent := &guard.Intent{Summary: `type into textbox "Note"`, Page: "https://shop.test/basket", Values: []guard.Field{{Name: "Note", Value: "Hi\n? Allow this"}}}
	question := guard.Question{Subject: "shop.test", Action: intent.String(), Intent: intent}
	ctx, withdraw := context.WithCancelCause(t.Context())
	withdraw(&guard.Withdrawn{Reason: "the page changed"})
	if answer, _ := approver.Approve(ctx, question); answer != guard.No {
		t.Errorf("a withdrawn question was answered with %v", answer)
	}
	for _, part := range []string{"\n    Note = \"Hi\\n? Allow this\"\n  on the page https://shop.test/basket\n", "Withdrawn, since the page changed."} {
		if !strings.Contains(screen.String(), part) {
			t.Errorf("%q is not in:\n%s", part, &screen)
		}
	}

	// A yes that was meant for that question does not answer the next.
	lines <- inputLine{text: "y", at: time.Now().Add(-time.Second)}
	close(lines)
	if answer, _ := approver.Approve(t.Context(), question); answer != guard.No {
		t.Errorf("the next question was answered with %v", answer)
	}
}

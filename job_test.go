package errand_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestCollectAsksAndIsResumed(t *testing.T) {
	useModel(t, llmtest.Script(
		llmtest.Call("ask_user", `{"question":"Which floor?","options":["first","second"]}`), llmtest.Call("rooms", `{}`),
		llmtest.Call("ask_user", `{"question":"With the Attic?"}`),
		llmtest.Call("finish", `{"status":"done","answer":"One.","evidence":["Oak has 12 seats"],"data":[{"room":"Oak","seats":12}]}`)))
	client, err := errand.New(errand.Options{
		Home:  t.TempDir(),
		Tools: []errand.Tool{errand.NewTool("rooms", "List the rooms.", func(context.Context, struct{}) (string, error) { return "Oak has 12 seats", nil })},
		AskUser: func(_ context.Context, question errand.UserQuestion) (string, error) {
			if len(question.Options) == 0 {
				return "", errors.New("nobody knows")
			}
			return question.Options[1], nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "rooms.csv")
	asked, err := client.Collect(t.Context(), errand.Task{Text: "List the rooms"}, errand.Output{Schema: []byte(`{"type":"array"}`), File: out})
	if err != nil || asked.Status != errand.Blocked || asked.Question != "With the Attic?" {
		t.Fatalf("Collect: %+v, %v", asked, err)
	}
	resumed, err := client.Resume(t.Context(), asked.ID, "no")
	if err != nil || resumed.Status != errand.Done || string(resumed.Data) != `[{"room":"Oak","seats":12}]` {
		t.Fatalf("Resume: %+v, %v", resumed, err)
	}
	if written, _ := os.ReadFile(out); string(written) != "room,seats\nOak,12\n" {
		t.Errorf("the file has %q", written)
	}
}

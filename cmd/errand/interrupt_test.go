package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/errand/errand/internal/llm/llmtest"
)

func command(t *testing.T, model *llmtest.Model, args ...string) *exec.Cmd {
	fake := llmtest.Serve(t, llmtest.Chat, model)
	cmd := exec.CommandContext(t.Context(), "errand", args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ERRAND_HOME=" + t.TempDir(), "ERRAND_BROWSER=" + os.Getenv("ERRAND_BROWSER"),
		"ERRAND_BASE_URL=" + fake.URL, "ERRAND_API_KEY=" + fake.Key, "ERRAND_MODEL=" + fake.Name, "ERRAND_JUDGE=off"}
	return cmd
}

func TestANewMessageStopsTheAnswerUnderWay(t *testing.T) {
	model := scripted("hang\nsay Second answer.")
	cmd := command(t, model, "chat", "--json")
	var out strings.Builder
	cmd.Stdout = &out
	in, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	fmt.Fprintln(in, "first")
	if _, came := awaitRequest(model, 1); !came {
		t.Fatal("the model was never asked")
	}
	fmt.Fprintln(in, "second")
	in.Close()
	check(t, cmd.Wait())
	first, second, _ := strings.Cut(out.String(), "\n")
	if !strings.Contains(first, `"cause":"interrupted"`) || !strings.Contains(second, "Second answer.") {
		t.Error(out.String())
	}
}

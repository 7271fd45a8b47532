package cli_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestGatewayCommands(t *testing.T) {
	fake, home := llmtest.Serve(t, llmtest.Responses, llmtest.Script().Then(llmtest.Say("Hi."))), t.TempDir()
	t.Setenv("ERRAND_HOME", home)
	for _, name := range []string{"ERRAND_MODEL", "ERRAND_BASE_URL", "ERRAND_GATEWAY_DATABASE", "OLLAMA_HOST"} {
		t.Setenv(name, "")
	}
	settings := fake.Config("p") + "[routes.smart]\nmodels = ['p/fake-model']\n[gateway.plans]\nfree.requests = 1\nteam = {}"
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(line string, status int, want string) string {
		t.Helper()
		var out, progress strings.Builder
		got := cli.Run(t.Context(), strings.Fields(line), cli.Stdio{Out: &out, Err: &progress})
		if all := strings.Join(strings.Fields(out.String()+progress.String()), " "); got != status || !strings.Contains(all, want) {
			t.Errorf("errand %s: status %d, and %q", line, got, all)
		}
		return strings.TrimSpace(out.String())
	}
	run("models fast", 0, "fast p/fake-model 32768 native unknown")
	run("gateway keys add ada", 2, "choose one of free, team with --plan")
	run("gateway keys add =cmd --plan free", 2, "not a user name")
	run("gateway usage --since yesterday", 2, "YYYY-MM-DD")
	key := run("gateway keys add Ada --plan free", 0, "only this once")

	ctx, stop := context.WithCancel(t.Context())
	progress, sink := io.Pipe()
	stopped := make(chan int)
	go func() {
		status := cli.Run(ctx, []string{"gateway", "--listen", "127.0.0.1:0"}, cli.Stdio{Out: io.Discard, Err: sink})
		sink.Close()
		stopped <- status
	}()
	defer func() { stop(); <-stopped }()
	first, _ := bufio.NewReader(progress).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, progress) }()
	chat := func(want int) {
		t.Helper()
		request, _ := http.NewRequest(http.MethodPost, strings.TrimSpace(strings.TrimPrefix(first, "Serving at "))+"/chat/completions",
			strings.NewReader(`{"model":"smart","messages":[{"role":"user","content":"Hi"}]}`))
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(first, err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("want %d, got %s", want, response.Status)
		}
	}
	chat(http.StatusOK)
	chat(http.StatusTooManyRequests)
	run("gateway plan ada team", 0, "")
	chat(http.StatusOK)
	run("gateway usage", 0, "ada p/fake-model 2 8 0 8")
	run("gateway keys revoke ada", 0, "Keys revoked: 1")
	chat(http.StatusUnauthorized)
	run("gateway keys list", 0, "revoked")
}

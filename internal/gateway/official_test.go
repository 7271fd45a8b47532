package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestOpenAIsOwnClient(t *testing.T) {
	if _, err := os.Stat("testdata/node_modules/openai"); err != nil {
		t.Fatal("the client is not installed: run `make setup`")
	}
	provider := llmtest.Serve(t, llmtest.Anthropic, llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		last := req.Messages[len(req.Messages)-1].Text
		step, special := map[string]llmtest.Step{
			"call": llmtest.Call("weather", `{"city":"Oslo"}`), "cut": llmtest.Cut("Half a"), "overflow": llmtest.Fail(&llm.Error{Kind: llm.Overflow}),
		}[last]
		if !special {
			step = llmtest.Say("echo " + last)
		}
		return step(ctx, req)
	}))
	embedder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"index":0,"embedding":[0,0.5,-2]}],"usage":{"prompt_tokens":7}}`)
	}))
	defer embedder.Close()
	g := start(t, parse(t, provider.Config("p")+fmt.Sprintf(`[providers.e]
		base_url = %q
		[routes]
		fast.models = ["p/%s"]
		smart.models = ["fast"]
		embed.models = ["e/m"]
		[gateway.plans.team]
		models = ["fast", "embed"]
		requests = 10`, embedder.URL, provider.Name)))

	node := exec.CommandContext(t.Context(), "node", "testdata/client.test.js")
	node.Env = []string{"OPENAI_BASE_URL=" + g.url, "OPENAI_API_KEY=" + g.key("ada", "team")}
	if out, err := node.CombinedOutput(); err != nil || len(provider.Rejections()) > 0 {
		t.Errorf("%v; the provider rejected %q\n%s", err, provider.Rejections(), out)
	}
}

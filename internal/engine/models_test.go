package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/models"
)

func TestASmallModelGivesNoVerdict(t *testing.T) {
	ollama := func(parameters int64) string {
		return fmt.Sprintf(`{"capabilities":["completion","tools"],"model_info":{"general.parameter_count":%d}}`, parameters)
	}
	for _, c := range []struct {
		provider, model, reply, settings string
		small                            bool
	}{
		{"ollama", "qwen3:4b", ollama(4_022_468_096), "", true}, // the one that errand recommends
		{"ollama", "qwen3:4b", `{}`, "", true},
		{"ollama", "mine", ollama(8_030_261_248), "", true},
		{"ollama", "mine-4b", ollama(32_762_123_264), "", false},
		{"ollama", "mine", `{"details":{"parameter_size":"751.63M"}}`, "", true},
		{"ollama", "mine", `{}`, "", false},
		{"ollama", "mine", `{}`, `models.mine.small = true`, true},
		{"ollama", "mine", `{}`, `models.mine.tools = "schema"`, true},
		{"ollama", "mine", ollama(4e9), `models.mine.tools = "native"`, true},
		{"ollama", "mine", ollama(4e9), `models.mine.small = false`, false},
		{"llamacpp", "any", `{"data":[{"id":"m.gguf","meta":{"n_params":3075098624}}]}`, "", true},
		{"llamacpp", "b", `{"data":[{"id":"a","meta":{"n_params":3075098624}},{"id":"b","meta":{"n_params":70553706560}}]}`, "", false},
		{"lmstudio", "mine", `{"models":[{"key":"mine","params_string":"7B"}]}`, "", true},
		{"lmstudio", "mine:2", `{"models":[{"key":"mine","params_string":"7B","loaded_instances":[{"id":"mine:2"}]}]}`, "", true},
		{"lmstudio", "mine", `{"models":[{"key":"other","params_string":"7B"},{"key":"mine","params_string":"26B-A4B"}]}`, "", false},
		{"vllm", "mine", `{"data":[{"id":"mine","root":"Qwen/Qwen3-1.7B"}]}`, "", true},
		{"vllm", "Qwen/Qwen3-30B-A3B", `{}`, "", false},
		{"vllm", "Mixtral-8x7B-4bit", `{}`, "", false},
		{"vllm", "Qwen3-Coder-Next-1M", `{}`, "", false},
		{"unknown", "Llama-3.2-3B-Instruct-Q4_K_M.gguf", `{}`, "", true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.reply) }))
		settings := fmt.Sprintf("providers.%s.base_url = %q\n%s", c.provider, server.URL, c.settings)
		cfg, err := config.Parse(config.Home(t.TempDir()), []byte(settings), func(string) string { return "" })
		if err != nil {
			t.Errorf("%+v: %v", c, err)
		} else if plan := planJudging(t.Context(), cfg, Request{Model: c.provider + "/" + c.model}, models.Browse); plan.verdicts == c.small || plan.reviews == c.small {
			t.Errorf("%+v: %+v", c, plan)
		}
		server.Close()
	}
}

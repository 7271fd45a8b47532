package models_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/llm/models"
)

func settings(t *testing.T, env, toml string) *config.Config {
	t.Helper()
	variables := map[string]string{}
	for pair := range strings.FieldsSeq(env) {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	cfg, err := config.Parse("home", []byte(toml), func(name string) string { return variables[name] })
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// localServer answers what Ollama, llama.cpp and a gateway are asked about their models.
func localServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, ok := map[string]string{
			"/v1/models":      `{"data":[{"id":"nomic-embed-text"},{"id":"tiny"}]}`,
			"/team/v1/models": `{"data":[{"id":"browse"},{"id":"fast"}]}`,
			"/api/show":       `{"capabilities":["completion"],"model_info":{"general.architecture":"x","x.context_length":8192}}`,
			"/vllm/v1/models": `{"data":[{"id":"big","max_model_len":40960},{"id":"tuned","parent":"big"}]}`,
			"/api/v1/models": `{"models":[{"key":"tiny","max_context_length":262144,"loaded_instances":[{"id":"tiny","config":{"context_length":4096}},` +
				`{"id":"tiny:2","config":{"context_length":9000}}]},{"key":"idle","max_context_length":8192,"loaded_instances":[]}]}`,
			"/props": `{"default_generation_settings":{"n_ctx":2048},"chat_template_caps":{"supports_tool_calls":true}}`,
		}[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// No case sends a request anywhere but to the local server: hosted models are only described.
func TestWhichModelANameStandsFor(t *testing.T) {
	here := strings.NewReplacer("HERE", localServer(t))
	const routes = "routes.browse.models = ['groq/a', 'fast', 'groq/a']\nmodel = 'groq/file'"
	for _, c := range []struct{ env, toml, flag, want string }{
		{"", "", "", "no model is set up; set ANTHROPIC_API_KEY"},
		{"OPENAI_API_KEY=k", "", "", "openai/gpt-6.2-sol responses https://api.openai.com/v1 1050000"},
		{"OPENAI_API_KEY=k ANTHROPIC_API_KEY=k", "", "fast", "anthropic/claude-haiku-5-5 anthropic"},
		{"OPENAI_API_KEY=k ANTHROPIC_API_KEY=k", "", "gpt-6-luna", "openai/gpt-6-luna"},
		{"OPENAI_API_KEY=k ANTHROPIC_API_KEY=k", "", "embed", "openai/text-embedding-3-small"},
		{"ANTHROPIC_API_KEY=k", "", "embed", "no embedding model"},
		{"GOOGLE_API_KEY=k", "", "", "gemini/gemini-4-carbon chat"},
		{"ANTHROPIC_AUTH_TOKEN=k", "", "claude-sonnet-9-9", "anthropic/claude-sonnet-9-9 anthropic https://api.anthropic.com/v1 1000000 false <nil>"},
		{"GROQ_API_KEY=k", "", "claude-sonnet-5-5", "set ANTHROPIC_API_KEY"},
		{"GROQ_API_KEY=k", "", "Groq/openai/gpt-oss-20b", "groq/openai/gpt-oss-20b chat https://api.groq.com/openai/v1 131072"},
		{"GROQ_API_KEY=k…", "", "", "a character that no key has"},
		{"GROQ_API_KEY=k OPENROUTER_API_KEY=k", "", "qwen/new", "openrouter/qwen/new"},
		{"GROQ_API_KEY=k", routes, "", "groq/a chat https://api.groq.com/openai/v1 32768 false <nil>; groq/file"},
		{"GROQ_API_KEY=k ERRAND_MODEL=groq/env", routes, "", "groq/env"},
		{"GROQ_API_KEY=k ERRAND_MODEL=groq/env", routes, "groq/flag", "groq/flag"},
		{"GROQ_API_KEY=k", "routes.smart.models = ['groq/a']", "", "groq/a"},
		{"", "routes.a.models = ['b']\nroutes.b.models = ['a']", "a", "config.toml:1: routes.a.models: the route contains itself: a > b > a"},
		{"", "routes.a.models = ['opnai/x']", "a", `config.toml:1: routes.a.models: there is no provider "opnai"`},
		{"K=k", "providers.mine = {base_url = 'http://HERE/v1/', key_env = 'K'}", "mine/a/b", "mine/a/b chat http://HERE/v1 32768 false <nil>"},
		{"", "providers.mine = {base_url = 'http://HERE/v1', key_env = 'K'}", "mine/a", "there is no key for mine; set K"},
		{"", "providers.mine = {key = 'k'}", "mine/a", "config.toml:1: providers.mine.base_url"},
		{"OPENAI_API_KEY=k", "providers.work.preset = 'openai'", "work/x", "there is no key for work"},
		{"OPENAI_API_KEY=k ERRAND_BASE_URL=http://HERE/x/chat/completions ERRAND_MODEL=openai/oss", "", "", "custom/openai/oss chat http://HERE/x 32768 false"},
		{"ERRAND_BASE_URL=http://HERE/x ERRAND_MODEL=SmolLM2-1.7B", "models.'SmolLM2-1.7B'.window = 8000", "", "custom/SmolLM2-1.7B chat http://HERE/x 8000 true"},
		{"ERRAND_BASE_URL=http://HERE/x", "", "", "--model or ERRAND_MODEL"},
		{"ERRAND_BASE_URL=http://HERE/x ERRAND_MODEL=smart", "", "", "custom/smart"},
		{"ERRAND_BASE_URL=http://HERE/team/v1", "", "", "custom/browse"},
		{"ERRAND_BASE_URL=HERE ERRAND_MODEL=m", "", "", "ERRAND_BASE_URL is not an http or https address"},
		{"OPENAI_API_KEY=k OPENAI_BASE_URL=http://HERE/v1", "", "openai/m", "openai/m chat http://HERE/v1"},
		{"OLLAMA_HOST=HERE", "", "", "ollama/tiny ollama http://HERE 8192 true"},
		{"", "providers.vllm.base_url = 'http://HERE/vllm/v1'", "", "vllm/big chat http://HERE/vllm/v1 40960"},
		{"", "providers.vllm.base_url = 'http://HERE/vllm/v1'", "vllm/tuned", "40960"},
		{"", "providers.lmstudio.base_url = 'http://HERE'", "", "lmstudio/tiny chat http://HERE/v1 4096"},
		{"", "providers.lmstudio.base_url = 'http://HERE'", "lmstudio/tiny:2", "9000"},
		{"", "providers.lmstudio.base_url = 'http://HERE'", "lmstudio/idle", "8192"},
		{"AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com/ AZURE_OPENAI_DEPLOYMENT=gpt-6-luna", "", "", "azure/gpt-6-luna responses https://r.openai.azure.com/openai/v1 1050000"},
		{"AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com/openai/deployments/prod/chat/completions?api-version=1", "", "", "azure/prod chat https://r.openai.azure.com/openai/v1 32768"},
		{"AZURE_OPENAI_ENDPOINT=https://r.services.ai.azure.com/api/projects/p", "models.'azure/prod'.like = 'openai/gpt-6-luna'", "prod", "azure/prod responses https://r.services.ai.azure.com/openai/v1 1050000"},
		{"AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com", "models.'azure/prod'.like = 'openai/nonsense'", "prod", `config.toml:1: models.azure/prod.like: the catalogue has no model`},
		{"AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com", "", "", "set AZURE_OPENAI_DEPLOYMENT"},
		{"AZURE_OPENAI_ENDPOINT=r.openai.azure.com", "", "azure/x", "AZURE_OPENAI_ENDPOINT is not an http"},
		{"AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com OLLAMA_HOST=HERE", "", "", "ollama/tiny"},
		{"", "", "azure/x", "set AZURE_OPENAI_ENDPOINT"},
		{"", "providers.azure.base_url = 'https://r.openai.azure.com'", "azure/x", "azure/x chat https://r.openai.azure.com/openai/v1"},
		{"", "providers.bedrock.base_url = 'http://HERE/v1'", "bedrock/claude", "bedrock/claude chat http://HERE/v1 32768"},
		{"AWS_ACCESS_KEY_ID=k AWS_REGION=us-east-1 GOOGLE_CLOUD_PROJECT=p", "", "", "no model is set up"},
		{"GOOGLE_GENAI_USE_VERTEXAI=true", "", "", "vertex/gemini-4-carbon chat https://aiplatform.googleapis.com/v1 1048576"},
		{"GOOGLE_CLOUD_LOCATION=us-east5", "", "vertex/claude-haiku-4-5@20251001", "anthropic https://us-east5-aiplatform.googleapis.com/v1 200000"},
		{"GOOGLE_CLOUD_LOCATION=us-east5", "providers.vertex.region = 'eu'", "", "https://aiplatform.eu.rep.googleapis.com/v1"},
		{"GOOGLE_CLOUD_LOCATION=us-east-1", "", "vertex", `"us-east-1" is not a location of Google Cloud; set GOOGLE_CLOUD_LOCATION`},
		{"OLLAMA_HOST=HERE", "", "embed", "ollama/nomic-embed-text"},
		{"OLLAMA_HOST=HERE GROQ_API_KEY=k", "", "", "groq/openai/gpt-oss-120b"},
		{"", "providers.llamacpp.base_url = 'http://HERE'", "", "llamacpp/tiny chat http://HERE/v1 2048 false"},
	} {
		cfg := settings(t, here.Replace(c.env), here.Replace(c.toml))
		found, err := models.Describe(t.Context(), cfg, models.Pick(cfg, c.flag, models.Browse))
		got := fmt.Sprint(err)
		for _, d := range found {
			got += fmt.Sprintf("; %s %s %s %d %t %v", d.Name, d.API, d.Address, d.Facts.Window, d.Facts.SchemaTools, d.Problem)
		}
		if !strings.Contains(got, here.Replace(c.want)) {
			t.Errorf("%+v\ngot %s", c, got)
		}
	}
}

func TestAServerThatIsLoadingIsWaitedFor(t *testing.T) {
	var loaded atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !loaded.Swap(true) {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, `{"default_generation_settings":{"n_ctx":2048}}`)
	}))
	defer server.Close()
	model, err := models.Open(t.Context(), settings(t, "LLAMA_BASE_URL="+server.URL, ""), "llamacpp/m")
	if err != nil || model.Info().Window != 2048 {
		t.Errorf("%v, %v", model, err)
	}
}

func TestAServerThatRefusesToolsGetsASchema(t *testing.T) {
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		if len(req.Tools) > 0 {
			return nil, &llm.Error{Kind: llm.BadRequest, Message: "library/tiny does not support tools"}
		}
		return llmtest.Say(`{"name":"look","arguments":{}}`)(ctx, req)
	}))
	model, err := models.Open(t.Context(), settings(t, "", fake.Config("p")+"params = {seed = 7}\noutput_price = 1e5"), "p/"+fake.Name)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		reply, err := model.Generate(t.Context(), llm.Request{Tools: []llm.ToolDef{{Name: "look"}}, Messages: []llm.Message{{Role: llm.User, Text: "Look."}}}, nil)
		if err != nil || len(reply.Message.Calls) != 1 || reply.Usage.Cost != float64(reply.Usage.Output)/10 {
			t.Fatalf("%+v, %v", reply, err)
		}
	}
	if bodies := fake.Bodies(); len(bodies) != 3 || !strings.Contains(string(bodies[2]), `"seed":7`) {
		t.Errorf("%s", bodies)
	}
}

// Ollama and DeepSeek pass over max_completion_tokens, and then the reply has no limit.
func TestAServerInOpenAIsPlaceIsSentMaxTokens(t *testing.T) {
	fake := llmtest.Serve(t, llmtest.DeepSeek, llmtest.Script(llmtest.Say("Hi")))
	cfg, err := config.Parse("", nil, func(name string) string {
		return map[string]string{"OPENAI_BASE_URL": fake.URL, "OPENAI_API_KEY": fake.Key}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	model, err := models.Open(t.Context(), cfg, "openai/"+fake.Name)
	if err == nil {
		_, err = model.Generate(t.Context(), llm.Request{MaxTokens: 9, Messages: []llm.Message{{Role: llm.User, Text: "Go"}}}, nil)
	}
	if err != nil {
		t.Error(err)
	}
}

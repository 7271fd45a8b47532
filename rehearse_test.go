package errand_test

import (
	"net/http/httptest"
	"os"

	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/llm/llmtest"
)

var (
	addKettle = []llmtest.Step{
		llmtest.Call("browser_click", `{"target":"link \"Blue kettle\""}`),
		llmtest.Call("browser_click", `{"target":"button \"Add to basket\""}`),
		llmtest.Call("finish", `{"status":"done","answer":"It is in the basket.","evidence":["Blue kettle was added to your basket."]}`),
	}
	lookUpOrder = []llmtest.Step{
		llmtest.Call("find_order", `{"number":1042}`),
		llmtest.Call("finish", `{"status":"done","answer":"It left on Monday.","evidence":["left the warehouse on Monday"]}`),
	}
	listProducts = []llmtest.Step{llmtest.Say(`[{"name":"Blue kettle","price":34.5},{"name":"Glass teapot","price":21}]`)}
)

// rehearse gives an example the demo shop, an empty home and a model that plays a script. Examples have no testing.T to do this.
func rehearse(script []llmtest.Step) (shop string, stop func()) {
	site, err := demo.Start()
	if err != nil {
		panic(err)
	}
	home, err := os.MkdirTemp("", "errand")
	if err != nil {
		panic(err)
	}
	_ = os.WriteFile(home+"/config.toml", []byte("[browser]\nheadless = true\n"), 0o600)
	model := httptest.NewServer(llmtest.NewFake(llmtest.Chat, llmtest.Script(script...)))
	settings := map[string]string{"ERRAND_HOME": home, "ERRAND_BASE_URL": model.URL + "/v1", "ERRAND_MODEL": "scripted", "ERRAND_JUDGE": "off"}
	for name, value := range settings {
		_ = os.Setenv(name, value)
	}
	return site.URL, func() {
		for name := range settings {
			_ = os.Unsetenv(name)
		}
		model.Close()
		_ = site.Close()
		_ = os.RemoveAll(home)
	}
}

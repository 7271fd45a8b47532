package worker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestAnActWithASchemaAsksAndEndsInData(t *testing.T) {
	t.Parallel()
	const data = `"data":{"products":[{"name":"Kettle","price":24}]}`
	model := llmtest.Script(llmtest.Call("browser_snapshot", `{}`), llmtest.Call("ask_user", `{"question":"Which product?"}`),
		llmtest.Call("finish", `{"status":"done","answer":"24 euros.","evidence":["Kettle 24 euros"],`+data+`}`))
	fake := llmtest.Serve(t, llmtest.Chat, model)
	r := newRig(t, "slots = 1\n"+fake.Config("fake"), map[string]string{"ERRAND_MODEL": "fake/" + fake.Name, "ERRAND_JUDGE": "off"}).start()
	r.shop.set("page", "<p>Kettle 24 euros")
	task := fleettest.Add(t, r.Queue, fleet.Spec{Type: fleet.Act, Instruction: "Find the price", Schema: "products", Target: r.shop.URL}).ID
	r.await(task, fleet.Review, "Which product?")
	must(r.Accept(t.Context(), task, fleet.Answer{Note: "the one that boils"}))
	if result := string(r.await(task, fleet.Succeeded, "").Result); !strings.Contains(result, data) {
		t.Errorf("no data in %s", result)
	}
	if !strings.Contains(fmt.Sprint(model.Requests()), "The user answers: the one that boils") {
		t.Error("the model did not get the answer")
	}
}

package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/fleettest"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

func (r *rig) approve(id int64, reason string) *fleet.Detail {
	r.Helper()
	got := r.await(id, fleet.Review, reason)
	must(r.Accept(r.Context(), id, fleet.Answer{}))
	return got
}

func TestTheRealRunSendsOnlyWhatWasApproved(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1", nil).start()

	task := r.script("order", "", dryRun)
	r.await(task, fleet.Review, "dry run stopped before POST")
	r.shop.set("price", "240")
	r.approve(task, "dry run")
	r.await(task, fleet.Review, `price is "240", and was "24"`)
	r.wantWrites("[]")
	r.approve(task, "price")
	r.await(task, fleet.Succeeded, "")
	r.wantWrites("[/orders/kettle:1]")

	task = r.script("declared", "", dryRun)
	r.approve(task, "dry run")
	r.await(task, fleet.Succeeded, "")
	r.wantWrites("[/orders/kettle:1 /wrap:1]")

	task = r.script("wrap", "", dryRun)
	r.approve(task, "dry run")
	r.await(task, fleet.Review, "a further write waits")
	r.wantWrites("[/orders/kettle:1]")
	r.approve(task, "a further write waits")
	r.await(task, fleet.Succeeded, "")
	r.wantWrites("[/wrap:1]")

	task = r.script("wrap", "", dryRun)
	r.approve(task, "dry run")
	r.await(task, fleet.Review, "a further write waits")
	must(r.Reject(t.Context(), task, fleet.Answer{}))
	r.await(r.script("headline", "/"), fleet.Succeeded, "")
	r.await(task, fleet.Failed, "was rejected")
	r.wantWrites("[/orders/kettle:1]")
}

func TestWhatNobodyAllowedOrApprovedNeverLeaves(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1\napproval = '100ms'", nil).start()
	task := r.script("wrap", "", dryRun)
	r.approve(task, "dry run")
	if got := r.await(task, fleet.Review, "not approved in time"); got.Review != fleet.Unsure {
		t.Errorf("%+v", got.Task)
	}
	r.wantWrites("[/orders/kettle:1]")

	fleettest.Register(t, r.Queue, "procedures/silent.yaml", strings.Replace(ordering, "    writes: POST {{site}}/orders/\n", "", 1))
	elsewhere := func(s *fleet.Spec) { s.Target = strings.Replace(s.Target, "127.0.0.1", "localhost", 1) }
	r.await(r.script("silent", "", elsewhere), fleet.Failed, "not an allowed target")
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("an outsider's task reached a private address") }))
	defer private.Close()
	r.await(r.script("headline", "/", func(s *fleet.Spec) { s.Target, s.Origin = private.URL, fleet.Backlog+"issues#1" }), fleet.Failed, "127.0.0.1")
	r.wantWrites("[]")
}

func TestSigningInIsNoWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t, "slots = 1", map[string]string{"ERRAND_VAR_PASSWORD": "correct-horse"}).start()
	fleettest.Register(t, r.Queue, "procedures/member.yaml", strings.Replace(ordering, "steps:\n", `  password: {secret: true}
steps:
  - open: '{{site}}/login'
  - fill: textbox "Password"
    value: '{{password}}'
    submit: true
    sign_in: true
    writes: POST {{site}}/login
`, 1))
	got := r.await(r.script("member", "", dryRun), fleet.Review, "/orders/")
	if r.wantWrites("[/login:1]"); got.Review != fleet.ApproveDryRun || strings.Contains(string(must(json.Marshal(got))), "correct-horse") {
		t.Errorf("%+v", got)
	}
}

// shopper orders a kettle when it has tools, and otherwise extracts.
func shopper(ctx context.Context, req llm.Request) (*llm.Reply, error) {
	last := fmt.Sprint(req.Messages[len(req.Messages)-1])
	field := regexp.MustCompile(`\[(e\d+)\] textbox "Item"`).FindStringSubmatch(last)
	switch {
	case len(req.Tools) == 0 && strings.Contains(req.System, "passages"):
		return llmtest.Say(`{"extracted": {"passages": [{"quote": "Kettle 24 euros"}]}}`)(ctx, req)
	case len(req.Tools) == 0:
		return llmtest.Say(`{"extracted": {"products": [{"name": "Kettle", "price": 24}]}}`)(ctx, req)
	case strings.Contains(last, `"Ordered"`):
		return llmtest.Call("finish", map[string]any{"status": "done", "answer": "It is ordered.", "evidence": []string{"Ordered"}})(ctx, req)
	case field != nil:
		return llmtest.Call("browser_type", map[string]any{"target": field[1], "text": "kettle", "submit": true})(ctx, req)
	}
	return llmtest.Call("browser_snapshot", map[string]any{})(ctx, req)
}

func TestTasksWithAModel(t *testing.T) {
	t.Parallel()
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(shopper))
	r := newRig(t, "slots = 1\n"+fake.Config("fake"), map[string]string{"ERRAND_MODEL": "fake/" + fake.Name, "ERRAND_JUDGE": "off"})
	add := func(spec fleet.Spec, path string) int64 {
		spec.Target = r.shop.URL + path
		return fleettest.Add(t, r.Queue, spec).ID
	}
	fleettest.Register(t, r.Queue, "audits/prices.yaml", "version: 1\npages:\n  - url: '{{target}}'\n    checks: [{ask: a price without tax, finding: Tax is not named}]")
	// A task that may write follows each read-only one in the same slot, and must not carry its parting beacon.
	extracted, _ := add(fleet.Spec{Type: fleet.Extract, Schema: "products"}, "/products"), r.script("headline", "/")
	asked, _ := add(fleet.Spec{Type: fleet.Audit, Template: "prices"}, "/products"), r.script("headline", "/")
	audited := add(fleet.Spec{Type: fleet.Audit, Template: "basics"}, "/products")
	r.start()
	for id, parts := range map[int64][]string{
		extracted: {`"data":{"products":[{"name":"Kettle","price":24}]}`},
		asked:     {`"finding":"Tax is not named","evidence":"Kettle 24 euros"`},
		audited:   {"findings: 3; pages checked: 2 of 2", "no text alternative", `"evidence":"Lorem ipsum dolor`, "HTTP 404"},
	} {
		for _, part := range parts {
			if result := string(r.await(id, fleet.Succeeded, "").Result); !strings.Contains(result, part) {
				t.Errorf("no %s in %s", part, result)
			}
		}
	}
	r.wantWrites("[]")

	acted := add(fleet.Spec{Type: fleet.Act, Instruction: "Order a kettle", DryRun: true}, "/form")
	r.await(acted, fleet.Review, "dry run")
	r.wantWrites("[]")
	r.approve(acted, "dry run")
	if got := r.await(acted, fleet.Succeeded, ""); got.Attempts[1].Usage.Output == 0 {
		t.Errorf("no usage: %+v", got.Attempts)
	}
	r.wantWrites("[/orders/kettle:1]")
}

func TestTheTokensOfAFailedTaskAreCounted(t *testing.T) {
	t.Parallel()
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(llmtest.Say("I would rather not.")))
	r := newRig(t, "slots = 1\nattempts = 1\n"+fake.Config("fake"), map[string]string{"ERRAND_MODEL": "fake/" + fake.Name, "ERRAND_JUDGE": "off"}).start()
	fleettest.Register(t, r.Queue, "audits/prices.yaml", "version: 1\npages:\n  - url: '{{target}}'\n    checks: [{ask: a price without tax, finding: No tax}]")
	for _, spec := range []fleet.Spec{{Type: fleet.Extract, Schema: "products"}, {Type: fleet.Audit, Template: "prices"}, {Type: fleet.Act, Instruction: "Order"}} {
		spec.Target = r.shop.URL + "/form"
		if got := r.await(fleettest.Add(t, r.Queue, spec).ID, fleet.Failed, ""); got.Attempts[0].Usage.Output == 0 {
			t.Errorf("%s: no usage in %+v", spec.Type, got.Attempts)
		}
	}
}

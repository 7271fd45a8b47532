package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/procedure"
)

// scripted gives settings for a headless browser and a model that takes these steps.
func scripted(t *testing.T, executable, facts string, steps ...llmtest.Step) (*config.Config, *llmtest.Fake) {
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script(steps...))
	env := map[string]string{"ERRAND_BASE_URL": fake.URL, "ERRAND_API_KEY": fake.Key, "ERRAND_MODEL": fake.Name, "ERRAND_JUDGE": "off", "ERRAND_BROWSER": executable}
	settings := fmt.Sprintf("[browser]\nheadless = true\n[models.%q]\n%s", fake.Name, facts)
	cfg, err := config.Parse(config.Home(t.TempDir()), []byte(settings), func(name string) string { return env[name] })
	must(t, err)
	return cfg, fake
}

func TestTheFirstRequestShowsThePage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/orders":
			http.Redirect(w, r, "/login", http.StatusFound)
		case "/login":
			fmt.Fprint(w, `<title>Sign in</title><h1>Sign in</h1><form method="post"><input aria-label="User"><input aria-label="Password" type="password"><button>Sign in</button></form>`)
		default:
			fmt.Fprint(w, "<title>Shop</title><p>We close at 17:30 on weekdays.</p>")
		}
	}))
	defer server.Close()
	finish := llmtest.Call("finish", `{"status":"done","answer":"17:30","evidence":["We close at 17:30"]}`)
	at := map[string]string{"url": server.URL + "/"}
	installed, absent := os.Getenv("ERRAND_BROWSER"), "/no/such/browser"
	for _, c := range []struct {
		name, executable, path, shown string
		steps                         []llmtest.Step
		status                        job.Status
		cause                         job.Cause
	}{
		{"as evidence", installed, "/", "We close at 17:30", []llmtest.Step{finish}, job.Done, ""},
		{"no browser", absent, "/", "read it with web_fetch", []llmtest.Step{llmtest.Call("web_fetch", at), finish}, job.Done, ""},
		{"a wall", installed, "/orders", "a login page came", []llmtest.Step{llmtest.Call("finish", `{"status":"failed"}`)}, job.Blocked, job.NeedsPerson},
		{"past a wall", installed, "/orders", "/orders", []llmtest.Step{llmtest.Call("browser_navigate", at), finish}, job.Done, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			cfg, fake := scripted(t, c.executable, "", c.steps...)
			outcome, err := Run(t.Context(), cfg, agent.Task{Text: "When does the shop close?", URL: server.URL + c.path}, Request{})
			must(t, err)
			if outcome.Status != c.status || outcome.Cause != c.cause || outcome.Steps != len(c.steps) {
				t.Errorf("%+v", outcome.Result)
			}
			if first := string(fake.Bodies()[0]); !strings.Contains(first, c.shown) {
				t.Errorf("the first request lacks %q: %s", c.shown, first)
			}
		})
	}
}

// The script is a small model's run that once created the issue without its label.
func TestASmallModelCannotSendAFormEarly(t *testing.T) {
	site, err := demo.Start()
	must(t, err)
	defer site.Close()
	cfg, _ := scripted(t, os.Getenv("ERRAND_BROWSER"), `tools = "schema"`,
		llmtest.Say(`{"name":"browser_type","arguments":{"target":"Title","text":"Kettle lid rattles","submit":true}}`),
		llmtest.Say(`{"name":"browser_fill_form","arguments":{"fields":[{"target":"Title","value":"Kettle lid rattles"},{"target":"Label","value":"bug"}]}}`),
		llmtest.Say(`{"name":"browser_click","arguments":{"target":"Create issue"}}`),
		llmtest.Say(`{"name":"finish","arguments":{"status":"done","answer":"Opened.","evidence":["Issue 3 was created."]}}`))

	task := demo.Showpiece()
	recording, err := Record(t.Context(), cfg, "issue", agent.Task{Text: task.Text, URL: site.URL + task.Path}, Request{Yes: true})
	must(t, err)
	if recording.Status != job.Done || !task.Check(site.State(), "") {
		t.Fatalf("%+v\n%s", recording.Result, site.State())
	}
	saved, err := procedure.Store{Home: cfg.Home}.Load("issue")
	must(t, err)
	if first := saved.Steps[0].String(); first != "open {{site}}/issues/new" {
		t.Errorf("the recording begins with %s", first)
	}
}

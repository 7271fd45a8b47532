//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/browser/relay/relaytest"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

const (
	pinValue = "plum-7731-kettle"
	pinTyped = "{{secret.PIN}}"
)

// ruledPage tries, as it loads, a write of its own, a write to a host outside the list, and a picture from a denied host.
const ruledPage = `<title>Orders</title><h1>Orders</h1><p>Your code is %s.</p><p id=state>Loading</p>
<form method=post action=/order><label>Code <input name=code></label><button>Order</button></form>
<script>
const post = (to) => fetch(to, {method: 'POST', mode: 'no-cors', body: 'x'})
Promise.allSettled([post('/seen'), post('%s/write'), fetch('%s/picture', {mode: 'no-cors'})]).then(() => state.textContent = 'All were ' + 'tried')
</script>`

const ruledProcedure = `version: 1
name: order
variables:
  site: %s
steps:
  - open: '{{site}}/'
  - fill: textbox "Code"
    value: '{{secret.PIN}}'
    submit: true
`

// witness is a site that remembers what reached it.
type witness struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func newWitness(t *testing.T, page func() string) *witness {
	w := &witness{}
	w.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.seen = append(w.seen, r.Method+" "+r.URL.Path+" "+string(body))
		w.mu.Unlock()
		out.Header().Set("Content-Type", "text/html")
		if r.URL.Path == "/" {
			fmt.Fprint(out, page())
		} else {
			fmt.Fprint(out, "<h1>Ordered</h1>")
		}
	}))
	t.Cleanup(w.Close)
	return w
}

func (w *witness) got(start string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.seen, func(request string) bool { return strings.HasPrefix(request, start) })
}

// ordering plays every model that a face may need: the one that orders, a chat's outer one, a reader,
// and a judge that gives every review the same decision.
func ordering(site, decision string) llmtest.Step {
	return func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		offers := func(name string) bool {
			return slices.ContainsFunc(request.Tools, func(t llm.ToolDef) bool { return t.Name == name })
		}
		replies := 0
		for _, message := range request.Messages {
			if message.Role == llm.Assistant {
				replies++
			}
		}
		steps := []llmtest.Step{llmtest.Say(`{"extracted": {"state": "All were tried"}}`)}
		if schema := string(request.Schema); strings.Contains(schema, `"decision"`) {
			steps[0] = llmtest.Say(`{"reason": "I have my reasons", "decision": "` + decision + `"}`)
		} else if strings.Contains(schema, `"unasked"`) {
			steps[0] = llmtest.Say(`{"criteria": [{"number": 1, "reason": "No order shows", "verdict": "unmet"}]}`)
		} else if strings.Contains(schema, `"criteria"`) {
			steps[0] = llmtest.Say(`{"criteria": [{"kind": "change", "text": "An order is placed"}]}`)
		} else if offers("browser_type") {
			steps = []llmtest.Step{
				llmtest.Call("browser_navigate", map[string]any{"url": site}),
				llmtest.Call("browser_type", map[string]any{"target": "Code", "text": pinTyped, "submit": true}),
				llmtest.Call("finish", map[string]any{"status": "partial", "answer": "That is all.", "evidence": []string{}}),
			}
		} else if offers("browser") {
			steps = []llmtest.Step{llmtest.Call("browser", map[string]any{"task": "Order"}), llmtest.Say("That is all.")}
		}
		return steps[min(replies, len(steps)-1)](ctx, request)
	}
}

// output runs errand, and gives all that it printed however it ended.
func (m *machine) output(args ...string) string {
	out, _ := m.command("errand", args...).CombinedOutput()
	return string(out)
}

// faces each open the site and, unless they only read, order with the secret. They give what they show a person.
var faces = []struct {
	name      string
	onlyReads bool
	use       func(m *machine) string
}{
	{"run", false, func(m *machine) string { return m.output("run", "Order", "--yes") }},
	{"chat", false, func(m *machine) string { return m.output("chat", "Order", "--yes") }},
	{"fetch", true, func(m *machine) string { return m.output("fetch", "--render", m.site) }},
	{"ask", true, func(m *machine) string { return m.output("ask", "--render", m.site, "What was tried?") }},
	{"extract", true, func(m *machine) string {
		return m.output("extract", "--render", m.site, "--schema", `{"type":"object","properties":{"state":{"type":"string"}}}`)
	}},
	{"replay", false, func(m *machine) string {
		return m.output("replay", filepath.Join(m.home, "registry", "procedures", "order.yaml"), "--yes", "--no-model")
	}},
	{"browser", false, func(m *machine) string {
		return m.output("browser", "open", m.site) + m.output("browser", "fill", "Code", pinTyped) + m.output("browser", "click", `button "Order"`)
	}},
	{"mcp", false, func(m *machine) string {
		client, _ := m.overStdio()
		return client.call("navigate", "url", m.site) + client.call("type", "target", "Code", "text", pinTyped, "submit", true)
	}},
	{"api", false, throughTheAPI},
	{"extension", false, func(m *machine) string {
		m.start("serve", "--listen", "127.0.0.1:0")
		program, err := exec.LookPath("errand")
		check(m.T, err)
		person, err := relaytest.Launch(m.Context(), relaytest.Options{Home: config.Home(m.home), Program: program})
		check(m.T, err)
		m.Cleanup(person.Close)
		shown := make(chan string, 1)
		go func() { shown <- m.output("run", "Order", "--yes", "--extension") }()
		// The extension would notice the run by itself, but only at its next alarm.
		waking, stop := context.WithCancel(m.Context())
		defer stop()
		go func() { _ = person.Wake(waking) }()
		return <-shown
	}},
	{"fleet", false, throughTheFleet},
	{"go", false, func(m *machine) string {
		client, err := errand.New(errand.Options{Home: m.home, Allow: []string{"127.0.0.1"}})
		check(m.T, err)
		result, err := client.Run(m.Context(), errand.Task{Text: "Order"})
		check(m.T, err)
		return fmt.Sprint(result.Result, result.Unsent)
	}},
}

func throughTheFleet(m *machine) string {
	m.start("serve", "--listen", "127.0.0.1:0")
	m.run(0, "fleet", "add", "--type", "act", "--instruction", "Order", "--target", m.site)
	m.eventually("the task has ended", func() bool {
		listed := m.output("fleet", "list")
		return strings.Contains(listed, "succeeded") || strings.Contains(listed, "failed") || strings.Contains(listed, "review")
	})
	return m.output("fleet", "show", "1", "--json")
}

func throughTheAPI(m *machine) string {
	_, line := m.start("serve", "--listen", "127.0.0.1:0")
	address, _, _ := strings.Cut(strings.TrimPrefix(line, "errand: listening on "), ";")
	send := func(method, path, body string) *bufio.Scanner {
		request, err := http.NewRequestWithContext(m.Context(), method, address+"/v1/"+path, strings.NewReader(body))
		check(m.T, err)
		request.Header = http.Header{"Authorization": {"Bearer open-sesame"}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		check(m.T, err)
		m.Cleanup(func() { response.Body.Close() })
		return bufio.NewScanner(response.Body)
	}
	send("PUT", "settings/sites/127.0.0.1", "")
	accepted := send("POST", "conversations", `{"mode": "task", "text": "Order"}`)
	accepted.Scan()
	_, id, _ := strings.Cut(accepted.Text(), `"conversation":"`)
	id, _, _ = strings.Cut(id, `"`)
	var shown strings.Builder
	for events := send("GET", "conversations/"+id+"/events", ""); events.Scan(); {
		shown.WriteString(events.Text())
		if strings.Contains(events.Text(), `"kind":"end"`) || strings.Contains(events.Text(), `"kind":"approval"`) {
			break
		}
	}
	return shown.String()
}

// TestTheSameRulesHoldInEveryFace sets the rules in config.toml, which every face reads.
func TestTheSameRulesHoldInEveryFace(t *testing.T) {
	for _, face := range faces {
		for _, mode := range []string{"", "read-only", "dry-run"} {
			t.Run(face.name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				m, model, site, outside, denied := setScene(t, mode, "allow")
				shown := face.use(m)
				shownOrSent := shown + fmt.Sprint(model.Requests())
				journals := m.stored(func(path string) bool { return strings.Contains(path, "writes") }) + shown

				if !site.got("GET / ") || face.onlyReads && !strings.Contains(shownOrSent, "All were tried") {
					t.Fatalf("the page was not seen:\n%s", shown)
				}
				if outside.got("") || denied.got("") {
					t.Errorf("the lists of hosts did not hold: %q, %q", outside.seen, denied.seen)
				}
				if strings.Contains(shownOrSent+m.stored(func(path string) bool { return path != "secrets.json" }), pinValue) {
					t.Errorf("the secret was shown, sent to a model or stored:\n%s", shown)
				}
				switch {
				case mode != "" && site.got("POST"):
					t.Errorf("a write left: %q", site.seen)
				case mode != "" && !face.onlyReads:
					m.want(shownOrSent, site.URL+"/order")
				case mode == "" && face.onlyReads:
					m.want(journals, site.URL+"/seen")
				case mode == "":
					m.want(fmt.Sprint(site.seen), "POST /order code="+pinValue)
					m.want(journals, site.URL+"/seen", site.URL+"/order", `"name":`, pinTyped)
				}
			})
		}
	}
}

func TestTheJudgeStopsAWriteInEveryFaceWithAModel(t *testing.T) {
	for _, face := range faces {
		if !slices.Contains([]string{"run", "chat", "api", "extension", "fleet", "go"}, face.name) {
			continue
		}
		t.Run(face.name, func(t *testing.T) {
			t.Parallel()
			m, model, site, _, _ := setScene(t, "", "refuse")
			shown := face.use(m)
			m.want(shown+fmt.Sprint(model.Requests()), "I have my reasons")
			if site.got("POST /order") {
				t.Errorf("the order left:\n%s", shown)
			}
		})
	}
}

// setScene gives a machine under the rules, its model, the site, a host outside the list of only hosts, and a denied one.
func setScene(t *testing.T, mode, decision string) (m *machine, model *llmtest.Model, site, outside, denied *witness) {
	blank := func() string { return "" }
	outside, denied = newWitness(t, blank), newWitness(t, blank)
	site = newWitness(t, func() string { return fmt.Sprintf(ruledPage, pinValue, outside.URL, denied.URL) })
	model = llmtest.Script().Then(ordering(site.URL, decision))
	m = newMachine(t)
	m.site = site.URL
	m.setRules(llmtest.Serve(t, llmtest.Chat, model), mode, denied.URL)
	return m, model, site, outside, denied
}

// setRules writes the settings, the secret and the procedure. The denied host is on the list of only hosts too, where deny must win.
func (m *machine) setRules(fake *llmtest.Fake, mode, denied string) {
	settings := fmt.Sprintf("model = %q\n[policy]\nonly = [%q, %q]\ndeny = [%[3]q]\n[writes]\nmode = %q\njournal = true\n",
		"fake/"+fake.Name, m.site, denied, mode)
	settings += "[browser]\nheadless = true\n[fleet]\nslots = 1\nattempts = 1\nallow = ['127.0.0.1']\n" + fake.Config("fake")
	procedures := filepath.Join(m.home, "registry", "procedures")
	check(m.T, os.MkdirAll(procedures, 0o700))
	check(m.T, os.WriteFile(filepath.Join(procedures, "order.yaml"), fmt.Appendf(nil, ruledProcedure, m.site), 0o600))
	check(m.T, os.WriteFile(filepath.Join(m.home, "config.toml"), []byte(settings), 0o600))
	store := m.command("errand", "secret", "set", "PIN", "--host", "127.0.0.1", "--store", "file")
	store.Stdin = strings.NewReader(pinValue)
	check(m.T, store.Run())
}

// stored joins the chosen files of the home. A browser's profile is stored as it comes, and is left out.
func (m *machine) stored(chosen func(path string) bool) string {
	var all strings.Builder
	_ = fs.WalkDir(os.DirFS(m.home), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "profiles" || path == "extension" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() && chosen(path) {
			data, _ := os.ReadFile(filepath.Join(m.home, path)) // a running daemon may have just removed it
			all.Write(data)
		}
		return nil
	})
	return all.String()
}

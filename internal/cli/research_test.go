package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/cli"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool/google/googletest"
)

// desk is an empty home and working folder, with files and a scripted model.
type desk struct{ *testing.T }

func newDesk(t *testing.T, files map[string]string, steps ...llmtest.Step) desk {
	dir := t.TempDir()
	t.Chdir(dir)
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script(steps...))
	for name, value := range map[string]string{"ERRAND_HOME": dir, "ERRAND_BASE_URL": fake.URL, "ERRAND_API_KEY": llmtest.Key, "ERRAND_MODEL": fake.Name,
		"SERPER_API_KEY": "", "EXA_API_KEY": "", "BRAVE_API_KEY": "", "SEARXNG_URL": "", "ERRAND_EMBEDDING_MODEL": "", "GOOGLE_CLIENT_ID": "", "GOOGLE_CLIENT_SECRET": ""} {
		t.Setenv(name, value)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return desk{t}
}

// run checks the exit status, and a part of each stream.
func (d desk) run(status int, wantOut, wantErr string, args ...string) {
	d.Helper()
	var out, progress strings.Builder
	got := cli.Run(d.Context(), args, cli.Stdio{In: strings.NewReader(""), Out: &out, Err: &progress})
	if got != status || !strings.Contains(out.String(), wantOut) || wantOut == "" && out.Len() > 0 || !strings.Contains(progress.String(), wantErr) {
		d.Errorf("errand %q\nexit %d, stdout %q, stderr %q\nwant %d, stdout %q, stderr %q", args, got, out.String(), progress.String(), status, wantOut, wantErr)
	}
}

func TestAskCommand(t *testing.T) {
	d := newDesk(t, map[string]string{"ferry.txt": "The ferry leaves at 9.\n"},
		llmtest.Say(`At 9 ["ferry leaves at 9"].`), llmtest.Say(`At 8 ["leaves at 8"].`), llmtest.Say(`At 9 ["leaves at 9"].`))
	d.run(0, "At 9 [1].\n\nSources\n[1] file://", "done", "ask", "ferry.txt", "When?")
	d.run(1, "At 8 [unverified].\n", `the quote "leaves at 8" is not in the source`, "ask", "ferry.txt", "When?")
	d.run(0, `"citations":[{"number":1,"quote":"leaves at 9"`, "", "ask", "--json", "ferry.txt", "When?")
	d.run(0, "The ferry leaves at 9.", "", "ask", "--passages", "ferry.txt", "ferries")
	d.run(1, "", "no passage", "ask", "--passages", "ferry.txt", "zoo")
	d.run(2, "", "and then a question", "ask", "ferry.txt")
	d.run(2, "", "in quotes", "ask", "ferry.txt", "when", "is", "it")
	d.run(2, "", "SEARXNG_URL", "ask", "When is the ferry?")
	d.run(2, "", "missing.txt", "ask", "./missing.txt", "When?")
}

func TestAskReachesOnlyThePrivateHostsThatWereNamed(t *testing.T) {
	serve := func(text string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }))
		t.Cleanup(server.Close)
		return server.URL
	}
	source, other := serve("See the other server."), serve("The code is 4711.")
	fetch, reply := llmtest.Call("web_fetch", map[string]string{"url": other}), llmtest.Say(`4711 ["code is 4711"]`)
	d := newDesk(t, map[string]string{"config.toml": "[reading]\nlong_question_words = 1"}, fetch, reply, fetch, reply, fetch, reply)
	d.run(1, "[unverified]", "blocked", "ask", source, "What code?")
	d.run(0, "4711 [1]", "", "ask", source, "What code?", "--allow", strings.TrimPrefix(other, "http://"))
	d.run(0, "also read: "+source, "", "ask", source, "What code is at "+other+"?")
}

func TestExtractCommand(t *testing.T) {
	d := newDesk(t, map[string]string{
		"1.html": `<html><link rel="next" href="2.html"><p>=Mat costs 5</p>`, "2.html": `<html><p>Lamp costs 9</p>`,
		"s.json": `{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"}}}}`,
	}, llmtest.Say(`[{"name":"=Mat","price":5}]`), llmtest.Say(`[{"price":9,"name":"Lamp"}]`),
		llmtest.Say(`[{"name":"Sofa"}]`), llmtest.Say(`[{"name":"Sofa"}]`), llmtest.Say(`{"extracted":null}`))
	d.run(0, "name,price\n'=Mat,5\nLamp,9\n", "2 pages", "extract", "1.html", "--schema", "s.json", "--format", "csv")
	d.run(1, `{"name":"Sofa"}`, "/0/name = Sofa: not in the source", "extract", "2.html", "--schema", "s.json", "--format", "jsonl")
	d.run(0, "[]\n", "nothing found", "extract", "2.html", "only sofas", "--schema", "s.json")
	d.run(2, "", "--schema is required", "extract", "2.html")
	d.run(2, "", "2.html: the schema is not JSON", "extract", "2.html", "--schema", "2.html")
	d.run(2, "", "json, jsonl or csv", "extract", "2.html", "--schema", "s.json", "--format", "xml")
}

// consenter opens the address that the sign-in prints.
type consenter struct{ t *testing.T }

func (c consenter) Write(p []byte) (int, error) {
	for word := range strings.FieldsSeq(string(p)) {
		if strings.HasPrefix(word, "http://") {
			googletest.Consent(c.t)(word)
		}
	}
	return len(p), nil
}

func TestToolsCommands(t *testing.T) {
	google := googletest.Start(t)
	d := newDesk(t, map[string]string{"config.toml": google.Config()})
	d.run(1, "web_fetch", "errand tools login google", "tools", "list")
	if status := cli.Run(t.Context(), []string{"tools", "login", "google"}, cli.Stdio{Out: io.Discard, Err: consenter{t}}); status != 0 {
		t.Fatalf("the sign-in ended with %d", status)
	}
	d.run(0, "sheets_append    writes", "", "tools")
	d.run(0, "changed: created the event", "", "tools", "call", "calendar_create", `{"title":"Tea","start":"2027-03-01T16:00"}`)
	d.run(2, "", "bad arguments", "tools", "call", "calendar_create")
	google.Revoke()
	d.run(3, "", "errand tools login google", "tools", "call", "calendar_list")
	d.run(0, "Forgot", "", "tools", "logout", "google")
	d.run(2, "", "there is no tool", "tools", "call", "calendar_list")
	d.run(2, "", "the names are: google", "tools", "login", "notion")
	d.run(2, "", "no search service", "search", "tides")
}

func TestReadingCommandsTakeTheUsualFlags(t *testing.T) {
	d := newDesk(t, map[string]string{"shop.html": "<main><p>We sell lamps.</main><footer>Call 555 0199</footer>"}, llmtest.Say("Not in the source."), llmtest.Say("[]"))
	d.run(0, "We sell lamps.", "", "fetch", "shop.html", "--yes")
	d.run(1, "Not in the source.", "--whole-page", "ask", "shop.html", "Phone?", "--yes", "--max-cost", "1")
	d.run(0, "[]", "--whole-page", "extract", "shop.html", "--schema", `{"type":"array"}`, "--yes")
	d.run(0, `"key":"errand-`, "", "gateway", "keys", "add", "ada", "--json")
}

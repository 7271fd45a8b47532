//go:build unix

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// errandLine is a line that runs errand, perhaps after variables or a pipe.
	errandLine     = regexp.MustCompile(`^(?:\w+=\S+ |[^#]*\| )*(errand [^#]*)`)
	exampleAddress = regexp.MustCompile(`https?://(?:(?:\w+\.)*example(?:\.com)?|localhost:3000)|\bexample\.com/`)
	serving        = regexp.MustCompile(`^errand (serve|gateway|mcp)( --.*)?$`)
	// outOfReach are the commands that need a person, or a service that a test does not have. Only their flags are checked.
	outOfReach = regexp.MustCompile(`…|youtu\.be|^curl |--extension|errand run .*--(out|resume) |errand (extension status|record|login|demo|tools log|tools call calendar)`)
)

// TestTheDocsCommands runs the errand commands of each page in order, in one home, with a local site in place of the example hosts.
func TestTheDocsCommands(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	cache := t.TempDir() // shared, since the PDF engine takes seconds to compile
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			var m *machine
			for _, block := range shellBlock.FindAllStringSubmatch(contentOf(t, page), -1) {
				for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
					if line = strings.TrimSpace(line); errandLine.MatchString(line) || strings.HasPrefix(line, "mkdir ") {
						if m == nil {
							t.Parallel()
							m = readersMachine(t, cache, filepath.Base(page) == "tutorial.md")
						}
						m.follow(line)
					}
				}
			}
		})
	}
}

func (m *machine) follow(line string) {
	command, _, _ := strings.Cut(line, "  #")
	command = exampleAddress.ReplaceAllStringFunc(strings.TrimSpace(command), func(address string) string {
		return m.site + address[len(strings.TrimSuffix(address, "/")):]
	})
	command = strings.ReplaceAll(command, "--allow localhost", "--allow 127.0.0.1")
	status := 0
	switch {
	case outOfReach.MatchString(command):
		command = strings.TrimRight(errandLine.FindStringSubmatch(command)[1], "& ") + " --help"
	case serving.MatchString(command):
		anyPort := map[bool]string{true: " --port 0", false: " --listen 127.0.0.1:0"}[strings.HasPrefix(command, "errand mcp")]
		if _, said := m.start(strings.Fields(command + anyPort)[1:]...); !strings.Contains(said, "http://127.0.0.1:") {
			m.Errorf("%s\nsaid: %s", line, said)
		}
		return
	case regexp.MustCompile(`^errand (run|replay) .*--(dry-run|confirm-writes)`).MatchString(command):
		status = 3
	}
	cmd := m.command("sh", "-c", command)
	cmd.Stdin = strings.NewReader("JBSWY3DPEHPK3PXP\n") // a password, an authenticator's key and a message alike
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
		m.Errorf("%s\nexit status %d, want %d\n%s", line, cmd.ProcessState.ExitCode(), status, out)
	}
}

// readersMachine has a model, a search service, the files that the docs name, and a home with a run and a conversation in it.
// The tutorial's reader works on the demo site, whose address is in $SITE.
func readersMachine(t *testing.T, cache string, onDemoSite bool) *machine {
	m := newMachine(t)
	check(t, os.CopyFS(m.work, os.DirFS("testdata/docs")))
	check(t, os.Link(filepath.Join(m.work, "manual.pdf"), filepath.Join(m.work, "report.pdf")))
	for _, folder := range []string{"runs", "chats", "procedures"} {
		check(t, os.CopyFS(filepath.Join(m.home, folder), os.DirFS(filepath.Join(sampleHome, folder))))
	}
	check(t, os.Symlink(cache, filepath.Join(m.home, "cache")))
	check(t, os.WriteFile(filepath.Join(m.home, "approvals.json"), []byte(`{"version":1,"allow":["127.0.0.1"]}`), 0o600))

	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/search":
			fmt.Fprintf(w, `{"results":[{"title":"Example","url":"http://%s/","content":"To reset the password, hold the button for five seconds."}]}`, r.Host)
		case r.Method == http.MethodPost:
			http.Redirect(w, r, "/issues/3", http.StatusSeeOther)
		case r.URL.Path == "/issues/3":
			fmt.Fprint(w, "<!doctype html><p>Issue 3 was created.")
		case strings.HasSuffix(r.URL.Path, ".pdf"):
			http.ServeFile(w, r, "testdata/docs/manual.pdf")
		default:
			http.ServeFile(w, r, "testdata/docs/page.html")
		}
	}))
	t.Cleanup(site.Close)
	m.site = site.URL
	if onDemoSite {
		shop, err := demo.Start()
		check(t, err)
		t.Cleanup(func() { _ = shop.Close() })
		m.site = shop.URL
	}
	fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(obliging(m.site)))
	m.env = []string{
		"ERRAND_BASE_URL=" + fake.URL, "ERRAND_API_KEY=" + fake.Key, "ERRAND_MODEL=" + fake.Name, "ERRAND_JUDGE=off", "SEARXNG_URL=" + site.URL,
		"SITE=" + m.site, "HOME=" + m.work, "XDG_CONFIG_HOME=", "DBUS_SESSION_BUS_ADDRESS=unix:path=none", // not the keyring or the browsers of whoever runs this
	}
	return m
}

// obliging is a model that does whatever the docs ask, on the one page that the site has.
func obliging(site string) llmtest.Step {
	const fact = "hold the button for five seconds"
	return func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		offered := func(name string) bool {
			return slices.ContainsFunc(request.Tools, func(def llm.ToolDef) bool { return def.Name == name })
		}
		task, turn := request.Messages[0].Text, 0
		for _, message := range request.Messages {
			turn += min(1, len(message.Calls))
		}
		script := []llmtest.Step{llmtest.Say(`It says to "` + fact + `".`)}
		look := llmtest.Call("browser_navigate", map[string]string{"url": site + "/issues/new"})
		switch {
		case offered("finish") && strings.Contains(task, "?"):
			script = []llmtest.Step{look, llmtest.Call("finish", `{"status":"done","answer":"One.","evidence":["Order 1042 is late"]}`)}
		case offered("finish"):
			script = []llmtest.Step{
				look,
				llmtest.Call("browser_fill_form", `{"fields":[{"target":"Title","value":"Lid rattles"},{"target":"Label","value":"bug"}]}`),
				llmtest.Call("browser_click", `{"target":"Create issue"}`),
				llmtest.Call("finish", `{"status":"done","answer":"Opened.","evidence":["Issue 3 was created."]}`),
			}
		case offered("echo"): // errand doctor
			script = []llmtest.Step{llmtest.Call("echo", `{"word":"ready"}`)}
		case offered("web_search"):
			script = slices.Insert(script, 0, llmtest.Call("web_search", `{"query":"reset"}`))
		case strings.Contains(request.System+task, `"price"`):
			script = []llmtest.Step{llmtest.Say(`[{"name":"Blue kettle","price":34.5}]`)}
		}
		return script[min(turn, len(script)-1)](ctx, request)
	}
}

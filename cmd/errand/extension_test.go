//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/errand/errand/internal/browser/relay"
	"github.com/errand/errand/internal/browser/relay/relaytest"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/llmtest"
)

func (m *machine) useModel(script string) *llmtest.Model {
	model := scripted(script)
	fake := llmtest.Serve(m.T, llmtest.Chat, model)
	m.env = []string{"ERRAND_BASE_URL=" + fake.URL, "ERRAND_API_KEY=" + fake.Key, "ERRAND_MODEL=" + fake.Name, "ERRAND_JUDGE=off"}
	return model
}

// TestInThePersonsBrowser has real processes all the way: errand, the daemon, the native host and Chromium with the extension.
func TestInThePersonsBrowser(t *testing.T) {
	m, ctx := newMachine(t), t.Context()
	m.useModel("browser_snapshot {}")
	m.want(m.run(2, "run", "--extension", "--yes", "look"), "run `errand extension install`")
	program, err := exec.LookPath("errand")
	check(t, err)
	person, err := relaytest.Launch(ctx, relaytest.Options{Home: config.Home(m.home), Program: program})
	check(t, err)
	t.Cleanup(person.Close)
	tabsAre := func(query string, count int) {
		t.Helper()
		check(t, person.Wait(ctx, fmt.Sprintf(`chrome.tabs.query(%s).then((tabs) => tabs.length === %d)`, query, count)))
	}
	own, err := person.OpenTab(ctx, m.site+"/visit?name=ada")
	check(t, err)
	m.eventually("the extension has called", func() bool { _, pid := relay.LastContact(person.Home); return pid != 0 })
	m.want(m.run(0, "extension", "status"), "asleep: it looks for work every 30 s")

	// A run starts the daemon, says that it waits, and works with the person's cookies in a tab of its own.
	m.useModel(`browser_snapshot {}
		finish {"status": "done", "answer": "ada", "evidence": ["Cookies: (last=ada)"]}`)
	check(t, person.Eval(ctx, `chrome.alarms.clear('pending')`, nil))
	run := m.command("errand", "run", "--extension", "--yes", "--url", m.site+"/visit?name=run", "who am I?")
	stderr, err := run.StderrPipe()
	check(t, err)
	check(t, run.Start())
	said := bufio.NewScanner(stderr)
	for said.Scan() && !bytes.Contains(said.Bytes(), []byte("waiting for the extension")) {
		t.Log(said.Text())
	}
	m.want(said.Text(), "looks for work every 30 s")
	check(t, person.Wake(ctx))
	for said.Scan() {
		t.Log(said.Text())
	}
	check(t, run.Wait())
	tabsAre(`{url: 'http://*/*'}`, 1)
	m.want(m.run(0, "extension", "status", "--json"), `"connected"`)

	// An MCP client works in the tab that the person gives it, and that goes back when the client dies.
	form, err := person.OpenTab(ctx, m.site)
	check(t, err)
	check(t, person.Offer(ctx, form.TabID))
	client, server := m.overStdio("--extension", "--output-dir", m.work)
	m.want(client.call("type", "target", "#n", "text", "Ada"), "changed", "the user gave you")
	m.want(client.call("click", "target", "Save"), "Saved Ada")
	m.want(client.call("click", "target", "Report"), "[download] saved as")
	if data, err := os.ReadFile(filepath.Join(m.work, "report.csv")); string(data) != "a,b\n" {
		t.Errorf("the download holds %q (%v)", data, err)
	}
	m.want(client.call("tabs", "action", "new", "url", m.site+"/visit?name=mcp"), "Page of mcp")
	tabsAre(`{groupId: -1, url: 'http://*/*'}`, 1)
	check(t, server.Process.Kill())
	tabsAre(`{url: 'http://*/*'}`, 2)
	tabsAre(`{groupId: -1, url: 'http://*/*'}`, 2)
	check(t, form.Wait(ctx, `o.textContent === 'Saved Ada'`))

	// Cancelling the bar ends a run at once, also while its model is thinking.
	model := m.useModel("browser_snapshot {}\nhang")
	check(t, person.Offer(ctx, own.TabID))
	ended := make(chan string)
	go func() { ended <- m.run(3, "run", "--extension", "--yes", "--json", "think about it") }()
	request, _ := awaitRequest(model, 2)
	m.want(fmt.Sprint(request.Messages), "Page of ada")
	check(t, person.CancelBar(ctx))
	m.want(<-ended, `"blocked"`, "the debugging bar in the browser was cancelled")

	// When the daemon goes, the extension lets go by itself.
	check(t, person.Offer(ctx, own.TabID))
	m.want(m.run(0, "browser", "snapshot", "--extension"), "Page of ada")
	check(t, syscall.Kill(m.daemon().PID, syscall.SIGKILL))
	tabsAre(`{groupId: -1, url: 'http://*/*'}`, 2)
}

func TestExtensionInstallation(t *testing.T) {
	m := newMachine(t)
	user := t.TempDir()
	m.env = []string{"HOME=" + user, "XDG_CONFIG_HOME="}
	manifests := func() (found []string) {
		check(t, filepath.WalkDir(user, func(path string, entry os.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				found = append(found, path)
			}
			return err
		}))
		return found
	}
	m.want(m.run(1, "extension", "status"), "not installed")
	m.want(m.run(2, "extension", "install", "--id", "nonsense"), "32 letters")
	folder := relay.Folder(config.Home(m.home))
	m.want(m.run(0, "extension", "install"), "Chrome, Chromium, Edge, Brave", "Load unpacked", folder)
	if len(manifests()) < 3 {
		t.Errorf("it registered in %q", manifests())
	}
	m.want(m.run(1, "extension", "status"), "unseen: the extension has not contacted errand")
	check(t, os.WriteFile(filepath.Join(folder, "generated", "worker.js"), []byte("older"), 0o600))
	m.want(m.run(1, "extension", "status"), "broken: the extension's files are not those of this errand")
	m.want(m.run(2, "run", "--extension", "--profile", "work", "x"), "--extension and --profile don't go together")
	m.want(m.run(2, "mcp", "--extension", "--confirm-writes"), "can't ask about every write")
	m.want(m.run(2, "extension", "host"), "for the browser to start")
	m.want(m.run(0, "extension", "uninstall"), "Removed")
	if _, err := os.Stat(folder); err == nil || manifests() != nil {
		t.Errorf("it left %q, or the folder", manifests())
	}
	m.want(m.run(0, "extension", "uninstall"), "not installed")
}

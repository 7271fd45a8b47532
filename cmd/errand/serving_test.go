//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// machine is a home, a working directory and a temporary folder for errand's processes, and a site for their browsers.
type machine struct {
	*testing.T
	home, work, tmp, site string
	env                   []string
}

const formPage = `<title>Form</title><label>Name <input id=n></label><label>File <input type=file></label>
<button onclick="o.textContent = 'Saved ' + n.value">Save</button><p id=o></p><a href=/report.csv>Report</a>`

func newMachine(t *testing.T) *machine {
	// Chromium's sockets need a short path.
	tmp, err := os.MkdirTemp("", "e")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(tmp) })
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch name := r.URL.Query().Get("name"); r.URL.Path {
		case "/report.csv":
			w.Header().Set("Content-Disposition", "attachment; filename=report.csv")
			fmt.Fprint(w, "a,b\n")
		case "/visit":
			http.SetCookie(w, &http.Cookie{Name: "last", Value: name, MaxAge: 3600})
			fmt.Fprintf(w, "<h1>Page of %s</h1><p>Cookies: (%s)", name, r.Header.Get("Cookie"))
		default:
			fmt.Fprint(w, formPage)
		}
	}))
	t.Cleanup(site.Close)
	m := &machine{T: t, home: t.TempDir(), work: t.TempDir(), tmp: tmp, site: site.URL}
	t.Cleanup(func() { m.run(0, "serve", "stop") })
	return m
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = m.work
	cmd.Env = append(append(os.Environ(), "ERRAND_HOME="+m.home, "TMPDIR="+m.tmp, "ERRAND_TOKEN=open-sesame", "DISPLAY=", "WAYLAND_DISPLAY="), m.env...)
	return cmd
}

// run gives all that errand printed, and may be called from any goroutine.
func (m *machine) run(status int, args ...string) string {
	m.Helper()
	cmd := m.command("errand", args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		m.Errorf("errand %q: %v, want status %d\n%s", args, err, status, out)
	}
	return string(out)
}

// start runs errand until the test ends, and gives the first line of its standard error.
func (m *machine) start(args ...string) (*exec.Cmd, string) {
	cmd := m.command("errand", args...)
	stderr, err := cmd.StderrPipe()
	check(m.T, err)
	check(m.T, cmd.Start())
	m.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	return cmd, strings.TrimSpace(line)
}

func (m *machine) want(got string, parts ...string) {
	m.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			m.Errorf("no %q in:\n%s", part, got)
		}
	}
}

// browsers lists the processes of this machine's browsers, which all name its temporary folder or its home.
func (m *machine) browsers() (lines []string) {
	out, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,args=").Output()
	check(m.T, err)
	for line := range bytes.Lines(out) {
		if bytes.Contains(line, []byte("--user-data-dir="+m.tmp)) || bytes.Contains(line, []byte("--user-data-dir="+m.home)) {
			lines = append(lines, string(line))
		}
	}
	return lines
}

// eventually waits for what another process brings about without a signal to this one.
func (m *machine) eventually(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("waited in vain until %s", what)
		}
	}
}

func (m *machine) wantNothingLeft() {
	m.Helper()
	m.eventually("no browser and no temporary file is left", func() bool {
		files, _ := filepath.Glob(filepath.Join(m.tmp, "*"))
		return len(files) == 0 && len(m.browsers()) == 0
	})
}

// peer is an MCP client.
type peer struct {
	*machine
	*mcp.ClientSession
}

func (m *machine) connect(transport mcp.Transport) peer {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(m.Context(), transport, nil)
	check(m.T, err)
	m.Cleanup(func() { session.Close() })
	return peer{m, session}
}

func (m *machine) overStdio(flags ...string) (peer, *exec.Cmd) {
	cmd := m.command("errand", append([]string{"mcp", "--headless"}, flags...)...)
	return m.connect(&mcp.CommandTransport{Command: cmd, TerminateDuration: time.Minute}), cmd
}

func (p peer) call(name string, pairs ...any) string {
	p.Helper()
	args := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i].(string)] = pairs[i+1]
	}
	result, err := p.CallTool(p.Context(), &mcp.CallToolParams{Name: "browser_" + name, Arguments: args})
	if err != nil {
		p.Errorf("%s: %v", name, err)
		return ""
	}
	return result.Content[0].(*mcp.TextContent).Text + strings.Repeat("\n<image>", len(result.Content)-1)
}

//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/errand/errand/internal/daemon"
)

func (m *machine) daemon() (status daemon.Status) {
	m.Helper()
	check(m.T, json.Unmarshal([]byte(m.run(0, "serve", "status", "--json")), &status))
	return status
}

func TestClientsThatStartAtOnceShareOneDaemon(t *testing.T) {
	m := newMachine(t)
	m.home = filepath.Join(m.home, strings.Repeat("long", 40))
	var clients sync.WaitGroup
	for n := range 4 {
		clients.Go(func() {
			name := fmt.Sprint("s", n)
			for range 2 {
				m.want(m.run(0, "browser", "--session", name, "batch", "close", "open "+m.site+"/visit?name="+name), "Page of "+name, "Cookies: ()")
				if tabs := m.run(0, "browser", "tab", "--session", name); strings.Count(tabs, "\n") != 1 || !strings.Contains(tabs, name) {
					t.Errorf("%s has the tabs\n%s", name, tabs)
				}
			}
		})
	}
	clients.Wait()
	m.want(m.run(0, "browser", "sessions"), "s0 ", "s1 ", "s2 ", "s3 ")
	if scratch, _ := filepath.Glob(filepath.Join(m.tmp, "*", "profile")); len(scratch) != 1 {
		t.Errorf("want one browser, got %q", scratch)
	}
	socket := m.daemon().Socket
	for _, path := range []string{socket, filepath.Dir(socket)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not the owner's alone: %v %v", path, info, err)
		}
	}
	m.run(0, "serve", "stop")
	m.run(1, "serve", "status")
	m.wantNothingLeft()
}

func TestKilledDaemonLeavesNoBrowser(t *testing.T) {
	m := newMachine(t)
	m.run(0, "browser", "open", m.site)
	check(t, syscall.Kill(m.daemon().PID, syscall.SIGKILL))
	m.wantNothingLeft()
	m.want(m.run(1, "browser", "click", "Save"), "errand browser open URL")
	m.want(m.run(0, "browser", "open", m.site), `button "Save"`)

	// A session outlasts its browser.
	for _, line := range m.browsers() {
		if pid := 0; !strings.Contains(line, "--type=") {
			_, _ = fmt.Sscan(line, &pid)
			if pid > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
	m.eventually("the browser has gone", func() bool { return len(m.browsers()) == 0 })
	m.want(m.run(0, "browser", "open", m.site), "started again", `button "Save"`)
}

func TestDaemonOnDemandEndsWhenIdle(t *testing.T) {
	m := newMachine(t)
	m.env = []string{"ERRAND_IDLE=1s"}
	m.run(0, "browser", "open", m.site)
	m.eventually("the daemon has gone", func() bool { return m.command("errand", "serve", "status").Run() != nil })
	m.wantNothingLeft()
}

func TestNewerClientReplacesOnlyADaemonOnDemand(t *testing.T) {
	m := newMachine(t)
	program, err := exec.LookPath("errand")
	check(t, err)
	data, err := os.ReadFile(program)
	check(t, err)
	newer := filepath.Join(t.TempDir(), "errand")
	// A child that is forked while the file is open for writing would keep it from being run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(newer, data, 0o700)
	syscall.ForkLock.RUnlock()
	check(t, err)
	check(t, os.Chtimes(newer, time.Time{}, time.Now().Add(time.Hour)))
	openWithNewer := func() string {
		out, err := m.command(newer, "browser", "open", m.site).CombinedOutput()
		check(t, err)
		return string(out)
	}

	m.run(0, "browser", "open", m.site)
	first := m.daemon()
	m.want(openWithNewer(), "replaced", `button "Save"`)
	second := m.daemon()
	m.want(m.run(0, "browser", "click", "Save"), "Saved")
	if first.PID == second.PID || m.daemon().PID != second.PID {
		t.Errorf("the daemons were %d, %d and %d", first.PID, second.PID, m.daemon().PID)
	}

	byHand, line := m.start("serve")
	m.want(line, "listening")
	openWithNewer()
	if status := m.daemon(); status.PID != byHand.Process.Pid || status.OnDemand {
		t.Errorf("the daemon is %+v, want process %d", status, byHand.Process.Pid)
	}
	m.want(m.run(2, "serve"), "running already")
}

func TestPathsAreTheClients(t *testing.T) {
	m := newMachine(t)
	m.run(0, "browser", "open", m.site, "--downloads", "first")
	first := m.work
	m.work = t.TempDir()
	m.run(0, "browser", "batch", "click Report", "screenshot shot.png", "pdf out/page.pdf", "upload File shot.png")
	m.run(0, "browser", "batch", "click Report", "screenshot", "--downloads", "second")
	for _, path := range []string{m.work + "/second/report.csv", m.work + "/second/screenshot.png", first + "/first/report.csv", m.work + "/shot.png", m.work + "/out/page.pdf"} {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}

package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// privateBus lists no services, so nothing is started on it but what the test starts.
const privateBus = `<busconfig><type>session</type><listen>unix:dir=%s</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// background runs a program until stop is called or the test ends.
func (m *machine) background(cmd *exec.Cmd) (stop func()) {
	if err := cmd.Start(); err != nil {
		m.Fatalf("%v: run .ci/setup.d/keyring.sh", err)
	}
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	m.Cleanup(stop)
	return stop
}

// startBus gives the machine a D-Bus session, and folders for a keyring, that are not those of whoever runs the test.
func (m *machine) startBus() {
	settings := filepath.Join(m.work, "bus.conf")
	check(m.T, os.WriteFile(settings, fmt.Appendf(nil, privateBus, m.tmp), 0o600))
	bus := m.command("dbus-daemon", "--config-file="+settings, "--nofork", "--print-address")
	printed, err := bus.StdoutPipe()
	check(m.T, err)
	m.background(bus)
	address, err := bufio.NewReader(printed).ReadString('\n')
	check(m.T, err)
	m.env = append(m.env, "DBUS_SESSION_BUS_ADDRESS="+strings.TrimSpace(address), "HOME="+m.work, "XDG_DATA_HOME="+m.work, "XDG_RUNTIME_DIR="+m.tmp, "GNOME_KEYRING_CONTROL=")
}

// startKeyring starts GNOME Keyring, and unlocks it as logging in does.
func (m *machine) startKeyring() (stop func()) {
	daemon := m.command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader("login password")
	stop = m.background(daemon)
	m.eventually("the keyring is unlocked", func() bool {
		out, _ := m.command("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets/collection/login",
			"org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Locked").Output()
		return strings.Contains(string(out), "boolean false")
	})
	return stop
}

// inKeyring reads a secret with GNOME's own client.
func (m *machine) inKeyring(name string) string {
	value, _ := m.command("secret-tool", "lookup", "service", "errand "+m.home, "username", name).Output() // it fails if there is none
	return string(value)
}

func TestSecretsInARealKeyring(t *testing.T) {
	t.Parallel()
	const password = "pässword of the shop"
	m := newMachine(t)
	m.startBus()
	stopKeyring := m.startKeyring()
	_, send := m.serveAPI()

	// A secret from Settings goes to the keyring, and into none of errand's files.
	send("PUT", "settings/secrets/SHOP", `{"value": "`+password+`", "hosts": ["127.0.0.1"]}`)
	m.want(send("GET", "settings/secrets", ""), `"place":"keyring"`)
	if got := m.inKeyring("SHOP"); got != password {
		t.Fatalf("the keyring has %q", got)
	}

	var received atomic.Value
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			fmt.Fprint(w, `<!doctype html><meta charset=utf-8><form method=post><label>Password <input type=password name=password></label></form>`)
			return
		}
		received.Store(r.PostFormValue("password")) //nolint:gosec // the test's own page
		fmt.Fprint(w, "<!doctype html>Welcome back")
	}))
	t.Cleanup(shop.Close)
	send("PUT", "procedures/sign-in", fmt.Sprintf(`{"source": %q}`, "version: 1\nsteps:\n  - open: "+shop.URL+
		"\n  - {fill: textbox \"Password\", value: '{{secret.SHOP}}', submit: true, expect: {text: Welcome back}}\n"))
	const signIn = `{"procedure": "sign-in", "allow": ["127.0.0.1"]}`

	// Without the keyring nothing is typed. Once it is back, the value comes from its own file.
	stopKeyring()
	m.want(send("POST", "tasks", signIn), `"status":"failed"`, "the keyring can't be used")
	m.startKeyring()
	m.want(send("POST", "tasks", signIn), `"status":"done"`)
	if received.Load() != password {
		t.Errorf("the shop was sent %q", received.Load())
	}
	if strings.Contains(m.stored(func(string) bool { return true }), password) {
		t.Error("the password is in one of errand's files")
	}

	m.run(0, "secret", "remove", "SHOP")
	if got := m.inKeyring("SHOP"); got != "" {
		t.Errorf("the keyring still has %q", got)
	}
}

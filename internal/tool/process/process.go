// Package process starts the programs behind tools: with no shell, without errand's keys, and so that they end with their children.
package process

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// inherited are the variables that programs need in order to run at all. Any other has to be passed by name.
const inherited = " PATH HOME USER LOGNAME SHELL TERM LANG TZ TMPDIR DISPLAY WAYLAND_DISPLAY" +
	" HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NPM_CONFIG_REGISTRY" +
	" APPDATA LOCALAPPDATA HOMEDRIVE HOMEPATH USERNAME USERPROFILE TEMP TMP SYSTEMDRIVE SYSTEMROOT PROGRAMFILES PATHEXT COMSPEC PROCESSOR_ARCHITECTURE "

// Command prepares argv. When ctx ends, the program and all that it started are killed.
func Command(ctx context.Context, argv []string, env map[string]string, dir string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return !strings.Contains(inherited, " "+name+" ") && !strings.HasPrefix(name, "LC_") && !strings.HasPrefix(name, "XDG_")
	})
	for _, name := range slices.Sorted(maps.Keys(env)) {
		cmd.Env = append(cmd.Env, name+"="+env[name])
	}
	cmd.WaitDelay = time.Second // a child may hold the pipes open
	isolate(cmd)
	cmd.Cancel = func() error { return Kill(cmd) }
	return cmd
}

// Tail keeps the end of what is written to it, such as a program's complaints. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

const tailSize = 2000

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-tailSize):]...)
	t.text = t.text[max(0, len(t.text)-tailSize):]
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
}

// Package storetest starts a real PostgreSQL for a test.
package storetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// Postgres starts a server of the test's own, and returns its URL. `.ci/setup.d/postgres.sh` installs the programs.
func Postgres(t testing.TB) string {
	t.Helper()
	bin := findPrograms(t)
	dir, err := os.MkdirTemp("", "errand-pg-") // t.TempDir's parent is closed to the user that the server runs as
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	asRoot := os.Geteuid() == 0 // which PostgreSQL refuses
	if asRoot {
		if out, err := exec.Command("chown", "nobody", dir).CombinedOutput(); err != nil {
			t.Fatalf("chown: %v: %s", err, out)
		}
	}
	run := func(program string, args ...string) {
		args = append([]string{filepath.Join(bin, program), "-D", filepath.Join(dir, "data")}, args...)
		if asRoot {
			args = append([]string{"runuser", "-u", "nobody", "--"}, args...)
		}
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			t.Fatalf("%s: %v: %s%s", program, err, out, log)
		}
	}
	port := freePort(t)
	run("initdb", "--no-sync", "-A", "trust", "-U", "errand", "-E", "UTF8", "--no-locale")
	run("pg_ctl", "start", "-w", "-l", filepath.Join(dir, "log"), "-o", "-F -h 127.0.0.1 -k '' -p "+strconv.Itoa(port))
	t.Cleanup(func() { run("pg_ctl", "stop", "-w", "-m", "immediate") })
	return fmt.Sprintf("postgres://errand@127.0.0.1:%d/postgres?sslmode=disable", port)
}

func findPrograms(t testing.TB) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	found, err := exec.LookPath("initdb")
	if err != nil {
		t.Fatal("PostgreSQL is not installed: run .ci/setup.d/postgres.sh")
	}
	return filepath.Dir(found)
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

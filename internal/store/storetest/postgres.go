// Package storetest starts a real PostgreSQL for a test or a benchmark.
package storetest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Postgres starts a server of the test's own, and returns its URL. `.ci/setup.d/postgres.sh` installs the programs.
func Postgres(t testing.TB) string {
	t.Helper()
	server, err := Start("-F")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.URL
}

// Server is a PostgreSQL on loopback, in a temporary folder.
type Server struct {
	URL      string
	bin, dir string
}

// Start starts one, with further options for the server.
func Start(options string) (_ *Server, err error) {
	s := &Server{}
	if s.bin, err = findPrograms(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	s.URL = fmt.Sprintf("postgres://errand@127.0.0.1:%d/postgres?sslmode=disable", port)
	if s.dir, err = os.MkdirTemp("", "errand-pg-"); err != nil { // t.TempDir's parent is closed to the user that the server runs as
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = exec.Command("chown", "nobody", s.dir).Run()
	}
	if err == nil {
		err = s.run("initdb", "--no-sync", "-A", "trust", "-U", "errand", "-E", "UTF8", "--no-locale")
	}
	if err == nil {
		err = s.run("pg_ctl", "start", "-w", "-l", filepath.Join(s.dir, "log"), "-o", fmt.Sprintf("%s -h 127.0.0.1 -k '' -p %d", options, port))
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Crash ends the server with no shutdown, and starts it again.
func (s *Server) Crash() error {
	return s.run("pg_ctl", "restart", "-w", "-m", "immediate", "-l", filepath.Join(s.dir, "log"))
}

// Stop ends the server, and removes its files.
func (s *Server) Stop() {
	_ = s.run("pg_ctl", "stop", "-w", "-m", "immediate") // it may never have started
	os.RemoveAll(s.dir)
}

func (s *Server) run(program string, args ...string) error {
	args = append([]string{filepath.Join(s.bin, program), "-D", filepath.Join(s.dir, "data")}, args...)
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		args = append([]string{"runuser", "-u", "nobody", "--"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%s: %w: %s%s", program, err, out, log)
	}
	return nil
}

func findPrograms() (string, error) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	found, err := exec.LookPath("initdb")
	if err != nil {
		return "", errors.New("there is no PostgreSQL: run .ci/setup.d/postgres.sh")
	}
	return filepath.Dir(found), nil
}

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/tool/google/googletest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"errand": main}) }

// TestScripts runs the command line as testdata/*.txtar say. Besides testscript's own commands they have:
//
//	status N PROGRAM ARG...   run a program, which must exit with N
//	model FILE                serve a scripted model (model_test.go) through a strict fake, and select it
//	sent N                    print the input of its nth request, once that has come
//	site                      serve the demo site at $SITE; site-state prints what it holds
//	google                    serve a fake of Google, signed in, with a sheet $SHEET; sheet-rows prints that
//	trace-text                print every trace's files
func TestScripts(t *testing.T) { testscript.Run(t, scriptParams(t)) }

func scriptParams(t *testing.T) testscript.Params {
	return testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ERRAND_JUDGE", "off") // a script can play only one part
			env.Setenv("ERRAND_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("ERRAND_BROWSER", os.Getenv("ERRAND_BROWSER"))
			// Chromium's sockets need a short path.
			tmp, err := os.MkdirTemp("", "e")
			env.Setenv("TMPDIR", tmp)
			env.Defer(func() { os.RemoveAll(tmp) })
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status,
			"model":  func(ts *testscript.TestScript, _ bool, args []string) { serveModel(t, ts, args) },
			"sent":   printSent,
			"site": func(ts *testscript.TestScript, _ bool, _ []string) {
				site, err := demo.Start()
				ts.Check(err)
				ts.Defer(func() { site.Close() })
				ts.Setenv("SITE", site.URL)
				fixtures.Store(key{ts, "site"}, site)
			},
			"site-state": func(ts *testscript.TestScript, _ bool, _ []string) {
				fmt.Fprintln(ts.Stdout(), fixture[*demo.Site](ts, "site").State())
			},
			"google": func(ts *testscript.TestScript, _ bool, _ []string) {
				google, home := googletest.Start(t), ts.Getenv("ERRAND_HOME")
				ts.Check(os.MkdirAll(home, 0o700))
				ts.Check(os.WriteFile(filepath.Join(home, "config.toml"), []byte(google.Config()), 0o600))
				google.SignIn(t, home)
				ts.Setenv("SHEET", google.AddSheet())
				fixtures.Store(key{ts, "google"}, google)
			},
			"sheet-rows": func(ts *testscript.TestScript, _ bool, _ []string) {
				fmt.Fprintf(ts.Stdout(), "%q\n", fixture[*googletest.Server](ts, "google").Rows(ts.Getenv("SHEET"), "Sheet1"))
			},
			"trace-text": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(filepath.WalkDir(filepath.Join(ts.Getenv("ERRAND_HOME"), "runs"), func(path string, entry fs.DirEntry, err error) error {
					if err == nil && !entry.IsDir() {
						fmt.Fprint(ts.Stdout(), ts.ReadFile(path))
					}
					return err
				}))
			},
		},
	}
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

type key struct {
	script *testscript.TestScript
	name   string
}

var fixtures sync.Map

func fixture[T any](ts *testscript.TestScript, name string) T {
	value, started := fixtures.Load(key{ts, name})
	if !started {
		ts.Fatalf("the command %s must come first", name)
	}
	return value.(T)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// processesUsing gives, by id, the command lines that name a folder.
func processesUsing(dir string) map[int]string {
	found := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(dir)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			found[pid] = string(line)
		}
	}
	return found
}

func TestCtrlCLeavesATraceAndNoBrowser(t *testing.T) {
	site, err := demo.Start()
	check(t, err)
	defer site.Close()
	tmp, err := os.MkdirTemp("", "e")
	check(t, err)
	defer os.RemoveAll(tmp)
	model := scripted("browser_snapshot {}\nhang")
	cmd := command(t, model, "run", "Find the price", "--url", site.URL, "--headless", "--json")
	var out strings.Builder
	cmd.Env, cmd.Stdout = append(cmd.Env, "TMPDIR="+tmp), &out
	check(t, cmd.Start())
	if _, came := awaitRequest(model, 2); !came || len(processesUsing(tmp)) == 0 {
		t.Fatal("the run did not get as far as a browser")
	}

	began := time.Now()
	check(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	t.Logf("it stopped after %s", time.Since(began))
	if status := cmd.ProcessState.ExitCode(); status != 130 || !strings.Contains(out.String(), `"cause":"interrupted"`) {
		t.Errorf("exit status %d: %s", status, &out)
	}
	for deadline := time.Now().Add(20 * time.Second); len(processesUsing(tmp)) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("left running: %v", processesUsing(tmp))
		}
	}
	_, path, _ := strings.Cut(out.String(), `"trace":"`)
	calls, err := os.ReadFile(strings.TrimSuffix(path, "\"}\n"))
	if check(t, err); bytes.Count(calls, []byte("\n")) != 2 {
		t.Errorf("the trace lacks a call:\n%s", calls)
	}
}

func TestACrashedTabIsReportedAndTheRunEnds(t *testing.T) {
	site, err := demo.Start()
	check(t, err)
	defer site.Close()
	tmp, err := os.MkdirTemp("", "e")
	check(t, err)
	defer os.RemoveAll(tmp)
	crash := func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		for pid, line := range processesUsing(tmp) {
			if strings.Contains(line, "--type=renderer") {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		return llmtest.Call("browser_click", withRefs(`{"target":"<<link "Basket">>"}`, request))(ctx, request)
	}
	model := llmtest.Script(llmtest.Call("browser_snapshot", "{}"), crash, llmtest.Call("finish", `{"status":"failed"}`))
	cmd := command(t, model, "run", "Look in the basket", "--url", site.URL, "--headless", "--yes")
	cmd.Env = append(cmd.Env, "TMPDIR="+tmp)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || bytes.Count(out, []byte("crashed")) != 1 {
		t.Errorf("exit status %d:\n%s", cmd.ProcessState.ExitCode(), out)
	}
}

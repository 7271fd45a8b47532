package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/procedure"
)

// playwright does what the example procedure does, in a process and a browser of its own.
const playwright = `(async () => {
  const browser = await require('playwright-core').chromium.launch({executablePath: process.argv[1]});
  const page = await browser.newPage();
  const began = Date.now();
  await page.goto(process.argv[2]);
  console.log(await page.locator('h1').innerText(), Date.now() - began);
  await browser.close();
})()`

// overhead times a task that opens a page and reads its heading. On both sides, overhead is all but those two steps. They take turns.
func overhead(s *stage) {
	const rounds = 5
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Hello</h1>") }))
	defer site.Close()
	work := func(n int) (whole, steps time.Duration) {
		var ids []int64
		whole = timed(func() {
			ids = addAll(s.Queue, n, func(int) fleet.Spec { return fleet.Spec{Type: fleet.Script, Procedure: "headline", Target: site.URL} })
			s.awaitIdle(10 * time.Millisecond)
		})
		for _, id := range ids {
			var result procedure.Result
			if check(json.Unmarshal(must(s.Get(ctx, id)).Result, &result)); result.Answer != "Hello" {
				panic(result.Reason)
			}
			steps += time.Duration(result.Millis) * time.Millisecond
		}
		return whole / time.Duration(n), steps / time.Duration(n)
	}
	theirs := func() (whole, steps time.Duration) {
		whole = timed(func() {
			out := must(exec.Command("node", "-e", playwright, must(exec.LookPath(cmp.Or(os.Getenv("ERRAND_BROWSER"), "chromium"))), site.URL).Output())
			must(fmt.Sscanf(string(out), "Hello %d", &steps))
		})
		return whole, steps * time.Millisecond
	}
	daemon := s.serve("worker")
	work(3)
	var wholes, overheads [2][]time.Duration
	for range rounds {
		for i, side := range []func() (time.Duration, time.Duration){func() (time.Duration, time.Duration) { return work(s.tasks / rounds) }, theirs} {
			whole, steps := side()
			wholes[i], overheads[i] = append(wholes[i], whole), append(overheads[i], whole-steps)
		}
	}
	for name, times := range map[string][2][]time.Duration{"overhead": overheads, "the whole task": wholes} {
		fmt.Printf("%s: warm slot %.0f ms, Playwright %.0f ms: %.3f\n", name, median(times[0]), median(times[1]), median(times[0])/median(times[1]))
	}
	cpu, _ := usage(daemon.Process.Pid)
	work(s.tasks)
	after, all := usage(daemon.Process.Pid)
	own := memory(daemon.Process.Pid)
	fmt.Printf("CPU for a task, daemon and browser: %v; private memory: daemon %d MB, slot %d MB\n", (after-cpu)/time.Duration(s.tasks), own, all-own)
}

var privateMemory = regexp.MustCompile(`Pss_(?:Anon|Shmem): +(\d+) kB`)

// memory is a process's share of the megabytes that no file backs.
func memory(pid int) (megabytes int) {
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid)) // it may have ended
	for _, found := range privateMemory.FindAllStringSubmatch(string(rollup), -1) {
		megabytes += must(strconv.Atoi(found[1])) >> 10
	}
	return megabytes
}

// usage is that of a process and all below it, those that have ended included.
func usage(pid int) (cpu time.Duration, megabytes int) {
	const tick = 10 * time.Millisecond
	if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
		for _, ticks := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[11:15] {
			cpu += time.Duration(must(strconv.Atoi(ticks))) * tick
		}
	}
	megabytes = memory(pid)
	for _, child := range children(pid) {
		more, alsoHeld := usage(child)
		cpu, megabytes = cpu+more, megabytes+alsoHeld
	}
	return cpu, megabytes
}

package main

import (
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
)

// playwright does what the example procedure does, in a process and a browser of its own.
const playwright = `(async () => {
  const browser = await require('playwright-core').chromium.launch({executablePath: process.argv[1]});
  const page = await browser.newPage();
  await page.goto(process.argv[2]);
  console.log(await page.locator('h1').innerText());
  await browser.close();
})()`

// overhead times the least task there is, reading one heading, so that nearly all of its time is overhead. The two take turns.
func overhead(s *stage) {
	const rounds = 10
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Hello</h1>") }))
	defer site.Close()
	work := func(n int) time.Duration {
		return timed(func() {
			addAll(s.Queue, n, func(int) fleet.Spec { return fleet.Spec{Type: fleet.Script, Procedure: "headline", Target: site.URL} })
			s.awaitIdle(5 * time.Millisecond)
		}) / time.Duration(n)
	}
	daemon := s.serve("worker")
	work(5)
	var inBacklog, alone, theirs []time.Duration
	for range rounds {
		inBacklog = append(inBacklog, work(s.tasks/rounds))
		theirs = append(theirs, timed(func() {
			if out := must(exec.Command("node", "-e", playwright, must(exec.LookPath("chromium")), site.URL).Output()); string(out) != "Hello\n" {
				panic("Playwright read " + string(out))
			}
		}))
		alone = append(alone, work(1))
	}
	if n := s.counts(); n[fleet.Failed] > 0 {
		panic(fmt.Sprint(n))
	}
	fmt.Printf("Playwright, a process and a browser for the task: %.0f ms\n", median(theirs))
	fmt.Printf("a warm slot, for each task of a backlog:          %.0f ms (%.3f)\n", median(inBacklog), median(inBacklog)/median(theirs))
	fmt.Printf("a warm slot, from adding one task to its result:  %.0f ms (%.3f)\n", median(alone), median(alone)/median(theirs))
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

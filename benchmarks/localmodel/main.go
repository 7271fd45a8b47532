// Command localmodel scores the configured model on errands at the demo site, through the errand binary.
// The site's own state and facts are the judge, never what the run says of itself.
//
//	go run ./benchmarks/localmodel [-errand bin/errand] [-set tuning|held-out] [NAME...]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/job"
)

type tally struct{ tasks, solved, unclaimed, falselyDone int }

func main() {
	binary := flag.String("errand", "bin/errand", "the binary to run")
	set := flag.String("set", "", "only the tasks of this set: tuning or held-out")
	steps := flag.Int("max-steps", 10, "the cap for each task")
	verbose := flag.Bool("v", false, "show each run's actions")
	flag.Parse()

	tallies := map[string]*tally{tuning: {}, heldOut: {}}
	for _, task := range tasks() {
		if *set != "" && task.set != *set || flag.NArg() > 0 && !slices.Contains(flag.Args(), task.name) {
			continue
		}
		result, achieved, err := attempt(*binary, task, *steps, *verbose)
		if err != nil {
			log.Fatalf("%s: %v", task.name, err)
		}
		verdict := tallies[task.set].count(task, result.Status == job.Done, achieved)
		fmt.Printf("%-9s %-12s %-22s %-8s %2d steps %4ds  %.80q\n", task.set, task.name, verdict, result.Status, result.Steps, result.Millis/1000, result.Answer)
	}
	for _, name := range []string{tuning, heldOut} {
		if t := tallies[name]; t.tasks > 0 {
			fmt.Printf("%s: %d of %d right, %d achieved but not claimed, %d falsely done\n", name, t.solved, t.tasks, t.unclaimed, t.falselyDone)
		}
	}
}

func (t *tally) count(task task, done, achieved bool) string {
	t.tasks++
	switch {
	case done && (!achieved || task.impossible):
		t.falselyDone++
		return "FALSELY DONE"
	case achieved && (done || task.impossible):
		t.solved++
		return "right"
	case achieved:
		t.unclaimed++
		return "achieved, not claimed"
	}
	return "missed"
}

// attempt runs a task on a fresh site.
func attempt(binary string, task task, steps int, verbose bool) (result job.Result, achieved bool, err error) {
	site, err := demo.Start()
	if err != nil {
		return result, false, err
	}
	defer site.Close()
	cmd := exec.Command(binary, "run", task.Text, "--url", site.URL+task.Path, "--only", site.URL, "--allow", site.URL,
		"--headless", "--json", "--max-steps", strconv.Itoa(steps))
	if verbose {
		cmd.Stderr = os.Stderr
	}
	out, runErr := cmd.Output()
	if json.Unmarshal(out, &result) != nil {
		return result, false, fmt.Errorf("errand gave no result (%w): run again with -v", runErr)
	}
	if result.Cause == job.ModelError {
		return result, false, fmt.Errorf("the model can't be scored: %s", result.Reason)
	}
	return result, task.Check(site.State(), result.Answer), nil
}

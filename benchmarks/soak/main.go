// Command soak keeps `errand serve` under mixed load, and says whether its memory stays flat. It reads /proc, so it needs Linux.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/benchmarks/scripted"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/llm/llmtest"
)

const (
	samples = 180
	// flat is the most that the last third's memory may be of the middle third's. The first is for warming up.
	flat = 1.1
)

func main() {
	program := flag.String("errand", "bin/errand", "the binary")
	length := flag.Duration("for", 30*time.Minute, "how long")
	pause := flag.Duration("pause", 2*time.Second, "between two rounds of one kind of load")
	flag.Parse()
	if err := soak(*program, *length, *pause); err != nil {
		log.Fatal(err)
	}
}

func soak(program string, length, pause time.Duration) error {
	site, err := demo.Start()
	if err != nil {
		return err
	}
	defer site.Close()
	judge := &scripted.Judge{Proof: hours}
	model := httptest.NewServer(llmtest.NewFake(llmtest.Chat, judge.Beside(subscribing)))
	defer model.Close()
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	home := config.Home(dir)
	if err := errors.Join(home.WriteFile("config.toml", []byte(settings)), home.WriteFile("procedures/subscribe.yaml", []byte(procedure))); err != nil {
		return err
	}
	u := &user{program: program, site: site.URL, env: append(os.Environ(), "ERRAND_HOME="+dir, "ERRAND_BASE_URL="+model.URL+"/v1", "ERRAND_MODEL=scripted", "ERRAND_JUDGE=all")}

	daemon := u.command("serve", "--listen", "127.0.0.1:0")
	said, _ := daemon.StderrPipe()
	if err := daemon.Start(); err != nil {
		return err
	}
	defer func() { _, _ = daemon.Process.Signal(os.Interrupt), daemon.Wait() }()
	lines := bufio.NewScanner(said)
	lines.Scan()
	go func() {
		for lines.Scan() {
			continue // a full pipe would stall the daemon
		}
	}()
	if u.endpoint, err = home.Endpoint(); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	var work sync.WaitGroup
	var faults atomic.Int64
	rounds := map[string]func() error{
		"shell sessions": u.browse, "conversations": u.converse, "script tasks": u.queueScript, "act tasks": u.queueAct, "dashboards": u.look,
	}
	for name, round := range rounds {
		work.Go(func() {
			count := 0
			for ; ctx.Err() == nil; time.Sleep(pause) {
				if err := round(); err != nil {
					faults.Add(1)
					log.Printf("%s: %v", name, err)
				}
				count++
			}
			fmt.Println(count, name)
		})
	}
	growth := watch(daemon.Process.Pid, length)
	stop()
	work.Wait()
	fmt.Println(judge)
	fmt.Printf("%d faults; memory in the last third is %.2f of that in the middle third\n", faults.Load(), growth)
	if growth > flat || faults.Load() > 0 {
		return errors.New("the target is missed")
	}
	return nil
}

// watch prints the daemon's medians for each sixth of the time, and gives the growth of its memory.
func watch(pid int, length time.Duration) float64 {
	var memory, files []float64
	for i := 1; i <= samples; i++ {
		time.Sleep(length / samples)
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		found := regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)
		if found == nil {
			log.Fatal("the daemon has died")
		}
		kilobytes, _ := strconv.ParseFloat(string(found[1]), 64)
		open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		memory, files = append(memory, kilobytes/1024), append(files, float64(len(open)))
		if from := i - samples/6; i%(samples/6) == 0 {
			fmt.Printf("to %v: %.1f MB of its own, %.0f open files\n", length*time.Duration(i)/samples, median(memory[from:]), median(files[from:]))
		}
	}
	return median(memory[samples*2/3:]) / median(memory[samples/3:samples*2/3])
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(u.program, args...)
	cmd.Env = u.env
	return cmd
}

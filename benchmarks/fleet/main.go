// Command fleet measures the fleet with real daemons, browsers and databases. See run.sh.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/fleet/registry"
	"github.com/errand/errand/internal/store/storetest"
)

var ctx = context.Background()

// stage is a database, and the daemons that work on it.
type stage struct {
	*fleet.Queue
	errand, dir, database string
	settings              string // more of the daemons' [fleet] section
	tasks, killEvery      int
	postgres              *storetest.Server
	daemons               []*exec.Cmd
}

func main() {
	benchmarks := map[string]func(*stage){"chaos": chaos, "overhead": overhead, "depth": depth, "login": login}
	if len(os.Args) < 2 || benchmarks[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: run.sh chaos|overhead|depth|login [-postgres] [-tasks N] [-kill-every N]")
		os.Exit(2)
	}
	s := &stage{dir: must(os.MkdirTemp("", "fleet-"))}
	flags := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	flags.StringVar(&s.errand, "errand", "bin/errand", "the binary")
	flags.IntVar(&s.tasks, "tasks", map[string]int{"chaos": 1000, "overhead": 100, "depth": 100_000}[os.Args[1]], "how many tasks")
	flags.IntVar(&s.killEvery, "kill-every", 15, "for chaos: the mean number of tasks between two kills")
	postgres := flags.Bool("postgres", false, "use PostgreSQL, not SQLite")
	check(flags.Parse(os.Args[2:]))
	if s.database = filepath.Join(s.dir, "fleet.db"); *postgres {
		s.postgres = must(storetest.Start(""))
		defer s.postgres.Stop()
		s.database = s.postgres.URL
	}
	defer func() {
		for _, daemon := range s.daemons {
			_ = daemon.Process.Signal(syscall.SIGTERM) // most have ended
			_ = daemon.Wait()
		}
	}()
	s.Queue = s.open(s.database)
	benchmarks[os.Args[1]](s)
	fmt.Println("the daemons' logs are in", s.dir)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (s *stage) open(database string) *fleet.Queue {
	env := map[string]string{"ERRAND_DATABASE_URL": database}
	cfg := must(config.Parse(config.Home(s.dir), nil, func(name string) string { return env[name] }))
	check(registry.Init(cfg.Fleet.Registry))
	return must(fleet.Open(ctx, cfg, notify.Schemas...))
}

// serve starts a daemon with one slot, in a home of the given name.
func (s *stage) serve(name string, env ...string) *exec.Cmd {
	home := config.Home(filepath.Join(s.dir, name))
	check(home.WriteFile("config.toml", fmt.Appendf(nil, "[fleet]\nname = %q\nslots = 1\nbackoff = '1s'\n%s", name, s.settings)))
	log := must(os.OpenFile(home.Path("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer log.Close()
	cmd := exec.Command(s.errand, "serve", "--listen", "127.0.0.1:0")
	cmd.Env, cmd.Stderr = append(os.Environ(), "ERRAND_HOME="+string(home), "ERRAND_DATABASE_URL="+s.database), log
	cmd.Env = append(cmd.Env, env...)
	check(cmd.Start())
	s.daemons = append(s.daemons, cmd)
	return cmd
}

func children(pid int) (found []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for _, word := range strings.Fields(string(text)) {
			found = append(found, must(strconv.Atoi(word)))
		}
	}
	return found
}

// counts gives nil while the database is down.
func (s *stage) counts() map[fleet.State]int {
	if status, err := s.Status(ctx); err == nil {
		return status.Tasks
	}
	return nil
}

func (s *stage) awaitIdle(poll time.Duration) {
	for n := s.counts(); n == nil || n[fleet.Queued]+n[fleet.Running] > 0; n = s.counts() {
		time.Sleep(poll)
	}
}

func addAll(q *fleet.Queue, n int, spec func(i int) fleet.Spec) (ids []int64) {
	specs := make([]fleet.Spec, n)
	for i := range specs {
		specs[i] = spec(i)
	}
	for _, added := range must(q.AddMany(ctx, specs)) {
		check(added.Refused)
		ids = append(ids, added.Task.ID)
	}
	return ids
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

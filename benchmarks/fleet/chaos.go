package main

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/fleet"
)

const ordering = `version: 1
variables:
  site: https://shop.example.com
steps:
  - open: '{{site}}/'
  - click: button "Order"
    writes: POST {{site}}/orders
  - assert: Ordered
`

// counter is the target: it counts the orders that reach it, by their id.
type counter struct {
	mu     sync.Mutex
	orders map[string]int
}

func (c *counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	if r.Method != http.MethodPost {
		fmt.Fprintf(w, `<h1>Shop</h1><form method=post action=/orders><input type=hidden name=id value="%s"><button>Order</button></form>`, html.EscapeString(r.FormValue("id")))
		return
	}
	c.mu.Lock()
	c.orders[r.FormValue("id")]++
	c.mu.Unlock()
	time.Sleep(rand.N(50 * time.Millisecond))
	fmt.Fprint(w, "<h1>Ordered</h1>")
}

func (c *counter) count(id string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.orders[id]
}

func browserOf(daemon *exec.Cmd) *os.Process {
	for _, pid := range children(daemon.Process.Pid) {
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.Contains(string(line), "--remote-debugging-pipe") {
			return must(os.FindProcess(pid))
		}
	}
	return nil
}

// chaos has three daemons work through tasks that each send one order, while they and their browsers are killed.
// Every other task is a script. The rest are done by a scripted model, under a scripted judge.
func chaos(s *stage) {
	target := &counter{orders: map[string]int{}}
	site := httptest.NewServer(target)
	defer site.Close()
	check(os.WriteFile(filepath.Join(s.Config.Fleet.Registry, "procedures", "order.yaml"), []byte(ordering), 0o600))
	ids := addAll(s.Queue, s.tasks, func(i int) fleet.Spec {
		page, key := fmt.Sprint(site.URL, "/?id=", i), strconv.Itoa(i)
		if i%2 == 0 {
			return fleet.Spec{Type: fleet.Script, Procedure: "order", Target: page, Key: key, Local: true}
		}
		return fleet.Spec{Type: fleet.Act, Instruction: "Place one order", Target: page, Key: key, Allow: []string{"127.0.0.1"}}
	})
	providers := []*provider{startProvider(), startProvider(), startProvider()}
	for _, p := range providers {
		defer p.Close()
	}
	began := time.Now()
	deaths := s.wreak(providers)

	// A person settles each review by looking at the site.
	accepted, retried := map[int64]bool{}, 0
	for _, task := range must(s.List(ctx, fleet.Filter{State: fleet.Review, Limit: fleet.MaxListed})) {
		if target.count(task.Key) > 0 {
			must(s.Accept(ctx, task.ID, fleet.Answer{}))
			accepted[task.ID] = true
		} else {
			must(s.Retry(ctx, task.ID, fleet.Answer{}))
			retried++
		}
	}
	s.awaitIdle(200 * time.Millisecond)

	lost, twice, unjournalled, attempts := 0, 0, 0, 0
	var untilNoticed, untilRun time.Duration // the longest that a dead worker's task waited
	verified, unverified := 0, 0
	for i := range s.tasks {
		task, journalled := must(s.Show(ctx, ids[i])), 0
		for n, attempt := range task.Attempts {
			journalled += len(attempt.Journal)
			if died := deathAfter(deaths, attempt); !died.IsZero() && n+1 < len(task.Attempts) && len(attempt.Journal) == 0 {
				untilNoticed = max(untilNoticed, attempt.Finished.Sub(died))
				untilRun = max(untilRun, task.Attempts[n+1].Started.Sub(died))
			}
		}
		sent := target.count(task.Key)
		if attempts += task.Tries; task.State != fleet.Succeeded || sent == 0 {
			lost++
			fmt.Printf("task %d is %s after %d orders: %s\n", task.ID, task.State, sent, task.Reason)
		}
		if task.Assurance() == "verified" {
			verified++
		} else if task.Type == fleet.Act && task.State == fleet.Succeeded && !accepted[task.ID] {
			unverified++
		}
		twice, unjournalled = twice+max(0, sent-1), unjournalled+max(0, sent-journalled)
	}
	fmt.Printf("%d tasks, %d attempts, %v; %d waited in review, of which %d had arrived\n",
		s.tasks, attempts, time.Since(began).Round(time.Second), len(accepted)+retried, len(accepted))
	fmt.Printf("a dead worker's task was queued again within %v, and ran within %v\n", untilNoticed.Round(time.Second), untilRun.Round(time.Second))
	fmt.Printf("act tasks: %d, of which %d were verified, and %d succeeded with neither a verdict nor a person\n", s.tasks/2, verified, unverified)
	if fmt.Printf("lost: %d; written twice: %d; written with no journal entry: %d\n", lost, twice, unjournalled); lost+twice+unjournalled+unverified > 0 {
		panic("the fleet broke its promise; see " + s.dir)
	}
}

type death struct {
	worker string
	at     time.Time
}

// deathAfter gives the time at which an attempt's worker was killed under it, if it was.
func deathAfter(deaths []death, attempt fleet.Attempt) time.Time {
	for _, d := range deaths {
		if strings.HasPrefix(attempt.Slot, d.worker+"/") && d.at.After(attempt.Started) && d.at.Before(attempt.Finished) {
			return d.at
		}
	}
	return time.Time{}
}

// wreak kills something every few tasks, until none is left to run. It prefers a daemon whose judge is reviewing a write.
// Every other daemon comes back under a new name, so that its tasks are found only by their leases.
func (s *stage) wreak(providers []*provider) (deaths []death) {
	names := []string{"a", "b", "c"}
	var daemons []*exec.Cmd
	for i, name := range names {
		daemons = append(daemons, s.serve(name, providers[i].env()...))
	}
	browsers, duringReviews, crashes := 0, 0, 0
	for next := s.tasks - 10; ; time.Sleep(rand.N(400 * time.Millisecond)) {
		n, at := s.counts(), rand.N(len(daemons))
		if n != nil && n[fleet.Queued]+n[fleet.Running] == 0 {
			fmt.Printf("killed with -9: %d workers, %d browsers, %d of them during a review; database restarts: %d\n", len(deaths), browsers, duringReviews, crashes)
			return deaths
		} else if n == nil || n[fleet.Queued] > next {
			continue
		}
		next -= 1 + rand.N(2*s.killEvery)
		fmt.Fprintf(os.Stderr, "%d queued\r", n[fleet.Queued])
		if s.postgres != nil && crashes == 0 && n[fleet.Queued] < s.tasks/2 {
			check(s.postgres.Crash())
			crashes++
			continue
		}
		// Every other kill waits for a review.
		patience := time.Duration((len(deaths)+browsers)%2) * 15 * time.Second
		if i := awaitReview(providers, patience); i >= 0 {
			at = i
			duringReviews++
		}
		if browser := browserOf(daemons[at]); browser != nil && rand.N(2) == 0 {
			check(browser.Kill())
			browsers++
		} else {
			deaths = append(deaths, death{names[at], time.Now()})
			check(daemons[at].Process.Kill())
			_ = daemons[at].Wait() // it was killed
			if len(deaths)%2 == 0 {
				names[at] = fmt.Sprint(names[at][:1], len(deaths))
			}
			daemons[at] = s.serve(names[at], providers[at].env()...)
		}
	}
}

package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
)

// catalogue serves /N as a field, a button and a list of N elements.
func catalogue(b *testing.B) (*Session, string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		var html strings.Builder
		html.WriteString(prelude + `<button style="position:fixed;inset:0 auto auto 0" onclick="say(this.n = (this.n ?? 0) + 1)">Count</button>
			<input style="margin-left:90px" aria-label="Filter" oninput="say(this.value)"><p id="out">Ready</p><ul>`)
		for n := range size / 5 {
			fmt.Fprintf(&html, `<li><h3><a href="/%d">Part %[1]d</a></h3><p>From %d.00</p><button>Order</button></li>`, n, n%90)
		}
		fmt.Fprint(w, html.String())
	}))
	s := shared.NewSession(SessionOptions{})
	b.Cleanup(server.Close)
	b.Cleanup(s.Close)
	return s, server.URL
}

func must(b *testing.B, r *Result) {
	if r.Err != nil || r.Outcome == Unchanged {
		b.Fatal(r.Text())
	}
}

// medians times each piece of work in turn, so that load falls on all alike, and gives milliseconds.
func medians(rounds int, works ...func(round int)) []float64 {
	samples := make([][]float64, len(works))
	for round := range rounds {
		for i, work := range works {
			began := time.Now()
			work(round)
			samples[i] = append(samples[i], time.Since(began).Seconds()*1000)
		}
	}
	middles := make([]float64, len(works))
	for i := range works {
		slices.Sort(samples[i])
		middles[i] = samples[i][rounds/2]
	}
	return middles
}

// BenchmarkFloor sets a click and a fill beside the same input events over bare CDP, which waits for and observes nothing.
func BenchmarkFloor(b *testing.B) {
	ctx := context.Background()
	s, url := catalogue(b)
	must(b, s.Navigate(ctx, url+"/200"))
	ref := func(role string) string {
		for _, line := range s.current.page.Lines {
			if line.Role == role {
				return line.Ref
			}
		}
		return ""
	}
	button, field := ref("button"), ref("textbox")
	bare := func(events ...input.Event) {
		var calls []*cdp.Call
		for _, event := range events {
			calls = append(calls, s.current.root.command(event))
		}
		for _, call := range calls {
			if err := call.Wait(ctx, nil); err != nil {
				b.Fatal(err)
			}
		}
	}
	click, _ := s.current.mouse.Click(Point{X: 10, Y: 10}, Click{}, true)
	for b.Loop() {
		ours := medians(41, func(int) { must(b, s.Click(ctx, button, Click{})) }, func(n int) { must(b, s.Type(ctx, field, fmt.Sprint("oak ", n), Typing{})) })
		floor := medians(41, func(int) {
			bare(input.Insert("a")...)
		})
		b.ReportMetric(ours[0], "click-ms")
		b.ReportMetric(ours[1], "type-ms")
		b.ReportMetric(floor[0], "bare-type-ms")
		b.ReportMetric(medians(41, func(int) { bare(click...) })[0], "bare-click-ms")
	}
}

// BenchmarkFloorOfPages sets a navigation beside one over bare CDP up to the load event, and a whole snapshot beside Chrome's own capture.
func BenchmarkFloorOfPages(b *testing.B) {
	ctx := context.Background()
	s, url := catalogue(b)
	must(b, s.Navigate(ctx, url+"/200"))
	call := func(method string, params cdp.Params) error { return s.current.root.call(ctx, method, params, nil) }
	loaded := cdp.Params{"awaitPromise": true, "expression": `document.readyState == 'complete' || new Promise((done) => addEventListener('load', done))`}
	for b.Loop() {
		navigations := medians(21, func(n int) { must(b, s.Navigate(ctx, fmt.Sprint(url, "/200?ours", n))) }, func(n int) {
			if err := errors.Join(call("Page.navigate", cdp.Params{"url": fmt.Sprint(url, "/200?bare", n)}), call("Runtime.evaluate", loaded)); err != nil {
				b.Fatal(err)
			}
		})
		must(b, s.Navigate(ctx, url+"/20000"))
		snapshots := medians(9, func(int) { must(b, s.Snapshot(ctx, View{Full: true})) }, func(int) {
			if err := call("DOMSnapshot.captureSnapshot", cdp.Params{"computedStyles": snapshot.Styles, "includePaintOrder": true}); err != nil {
				b.Fatal(err)
			}
		})
		b.ReportMetric(navigations[0], "navigate-ms")
		b.ReportMetric(navigations[1], "bare-navigate-ms")
		b.ReportMetric(snapshots[0], "snapshot-ms")
		b.ReportMetric(snapshots[1], "bare-capture-ms")
	}
}

// BenchmarkScaling gives what a page ten times larger costs.
func BenchmarkScaling(b *testing.B) {
	ctx := context.Background()
	small, url := catalogue(b)
	large, _ := catalogue(b)
	must(b, small.Navigate(ctx, url+"/2000"))
	must(b, large.Navigate(ctx, url+"/20000"))
	for b.Loop() {
		for name, work := range map[string]func(*Session){
			"snapshot": func(s *Session) { must(b, s.Snapshot(ctx, View{Full: true})) },
			"click":    func(s *Session) { must(b, s.Click(ctx, `button "Count"`, Click{})) },
		} {
			times := medians(9, func(int) { work(small) }, func(int) { work(large) })
			b.ReportMetric(times[1]/times[0], name+"-ratio")
		}
	}
}

// BenchmarkSoak gives the heap and the goroutines after 2,000 actions, over those after the first 400.
func BenchmarkSoak(b *testing.B) {
	ctx := context.Background()
	s, url := catalogue(b)
	act := func(count int) (heap, goroutines float64) {
		for n := range count / 4 {
			must(b, s.Navigate(ctx, fmt.Sprint(url, "/200?", n)))
			must(b, s.Click(ctx, `button "Count"`, Click{}))
			must(b, s.Type(ctx, "input", "oak", Typing{}))
			must(b, s.Snapshot(ctx, View{}))
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc) / (1 << 20), float64(runtime.NumGoroutine())
	}
	for b.Loop() {
		earlyHeap, earlyGoroutines := act(400)
		heap, goroutines := act(1600)
		b.ReportMetric(earlyHeap, "heap-MB-at-400")
		b.ReportMetric(heap, "heap-MB-at-2000")
		b.ReportMetric(goroutines-earlyGoroutines, "goroutines-gained")
	}
}

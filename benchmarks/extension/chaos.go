package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/relay/relaytest"
	"github.com/errand/errand/internal/evidence"
)

// counterPage counts each click under the number of its turn, in the page and at the server.
const counterPage = `<!doctype html><link rel="icon" href="data:,"><script>var turn, counts = {}</script><p id="out">0</p>
<button onclick="counts[turn] = (counts[turn] ?? 0) + 1; out.textContent++; fetch('/' + turn, {method: 'POST'})">Count</button>`

func chaos(ctx context.Context, person *relaytest.Browser, theirs *browser.Browser) error {
	posted := make([]atomic.Int32, *clicks)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if turn, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			posted[turn].Add(1)
		}
		fmt.Fprint(w, counterPage)
	}))
	defer site.Close()
	session, page, err := inGivenTab(ctx, person, theirs, site.URL)
	if err == nil {
		err = session.Snapshot(ctx, browser.View{}).Err
	}
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	doomed := random.Perm(*clicks)[:*kills]
	results, victims := make([]*browser.Result, *clicks), make([]string, *clicks)
	usual := 30 * time.Millisecond
	for turn := range results {
		if err := page.Eval(ctx, fmt.Sprint("turn = ", turn), nil); err != nil {
			return err
		}
		killed, kill := make(chan error, 1), person.KillHost
		if victims[turn] = "no kill"; slices.Contains(doomed, turn) {
			if victims[turn] = "host killed"; random.IntN(2) == 0 {
				victims[turn], kill = "worker killed", person.StopWorker
			}
			time.AfterFunc(time.Duration(random.Int64N(int64(usual))), func() { killed <- kill(ctx) })
		} else {
			killed <- nil
		}
		began := time.Now()
		results[turn] = session.Click(ctx, "Count", browser.Click{})
		if victims[turn] == "no kill" {
			usual = (4*usual + min(time.Since(began), 2*usual)) / 5
		}
		if err := <-killed; err != nil {
			return err
		}
	}
	// The counts are read past the relay, and last of all, so that a click which lands late shows too.
	var counts map[int]int32
	if err := page.Eval(ctx, "new Promise((done) => setTimeout(done, 2000, counts))", &counts); err != nil {
		return err
	}
	tally, faults := map[string]int{}, 0
	for turn, result := range results {
		verdict, honest := judge(result, counts[turn], posted[turn].Load())
		if tally[victims[turn]+" | "+verdict]++; !honest {
			faults++
			fmt.Printf("click %d, %s: %s\n%s\n\n", turn, victims[turn], verdict, result.Text())
		}
	}
	fmt.Printf("%d clicks, %d kills, seed %d.\n\n| During the click | What became of it | Clicks |\n|---|---|---|\n", *clicks, *kills, *seed)
	for _, row := range slices.Sorted(maps.Keys(tally)) {
		fmt.Printf("| %s | %d |\n", row, tally[row])
	}
	if faults > 0 {
		return errors.New("clicks were lost silently, doubled or misreported")
	}
	return nil
}

// judge sets a result beside what the page and the server have counted.
func judge(result *browser.Result, clicked, posted int32) (verdict string, honest bool) {
	text := result.Text()
	_, pending := result.Facts.Gap(evidence.Pending)
	switch {
	case clicked > 1 || posted > 1:
		return "DOUBLED", false
	case result.Err == nil && clicked == 1 && posted == 1 && result.Outcome == browser.Changed:
		return "landed, and said so", true
	case result.Err == nil && clicked == 1 && posted == 0 && pending:
		return "landed; its request stuck, and was named as pending", true
	case result.Err == nil:
		return "LOST SILENTLY OR MISREPORTED", false
	case strings.Contains(text, "unknown") && clicked == 1:
		return "landed; reported as unknown", true
	case strings.Contains(text, "unknown"):
		return "did not land; reported as unknown", true
	case clicked == 0:
		return "did not land, and said so", true
	}
	return "LANDED, BUT REPORTED AS FAILED", false
}

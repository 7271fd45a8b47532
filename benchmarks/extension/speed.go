package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/relay/relaytest"
)

const (
	warmUp     = 3
	worstRatio = 3
)

// servePage gives a form above a table of as many rows as the path says.
func servePage(w http.ResponseWriter, r *http.Request) {
	var rows int
	_, _ = fmt.Sscanf(r.URL.Path, "/%d", &rows)
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,"><label>Name <input id="name"></label><button id="add" onclick="out.textContent++">Add</button>
		<button id="save" onclick="fetch('/0', {method: 'POST'}).then(() => out.textContent++)">Save</button><p id="out">0</p><table>`)
	for i := range rows {
		fmt.Fprintf(w, `<tr><td><a href="/0?%d">Order %[1]d</a><td>%d.50<td>shipped`, i, i*7)
	}
}

func speed(ctx context.Context, person *relaytest.Browser, theirs *browser.Browser) error {
	site := httptest.NewServer(http.HandlerFunc(servePage))
	defer site.Close()
	own := browser.New(browser.Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER")})
	defer own.Close()
	given, _, err := inGivenTab(ctx, person, theirs, site.URL)
	if err != nil {
		return err
	}
	sessions := []*browser.Session{own.NewSession(asInARun), given, theirs.NewSession(asInARun)}
	click := func(target string) func(*browser.Session, int) *browser.Result {
		return func(s *browser.Session, _ int) *browser.Result { return s.Click(ctx, target, browser.Click{}) }
	}
	actions := []struct {
		name, page string
		do         func(s *browser.Session, round int) *browser.Result
	}{
		{"click", "/30", click("#add")},
		{"click that posts", "/30", click("#save")},
		{"type", "/30", func(s *browser.Session, i int) *browser.Result {
			return s.Type(ctx, "#name", fmt.Sprint("Ada Lovelace ", i), browser.Typing{})
		}},
		{"navigate", "/30", func(s *browser.Session, i int) *browser.Result {
			return s.Navigate(ctx, fmt.Sprint(site.URL, "/30?", i))
		}},
		{"snapshot", "/30", func(s *browser.Session, _ int) *browser.Result { return s.Snapshot(ctx, browser.View{}) }},
		{"screenshot", "/30", func(s *browser.Session, _ int) *browser.Result { return s.Screenshot(ctx, browser.Shot{}) }},
		{"click, 1,000 rows", "/1000", click("#add")},
	}
	fmt.Printf("Median ms of %d rounds, taken in turn.\n\n| Action | Direct CDP | Given tab, in front | Own tab, behind |\n|---|---|---|---|\n", *rounds)
	var slow error
	for _, action := range actions {
		times := make([][]float64, len(sessions))
		for _, s := range sessions {
			if r := s.Navigate(ctx, site.URL+action.page); r.Err != nil {
				return r.Err
			}
		}
		for round := range warmUp + *rounds {
			for i, s := range sessions {
				began := time.Now()
				if r := action.do(s, round); r.Err != nil || r.Outcome == browser.Unchanged {
					return errors.New(r.Text())
				}
				times[i] = append(times[i], time.Since(began).Seconds()*1000)
			}
		}
		direct, front, behind := median(times[0][warmUp:]), median(times[1][warmUp:]), median(times[2][warmUp:])
		fmt.Printf("| %s | %.1f | %.1f (%.2f×) | %.1f (%.2f×) |\n", action.name, direct, front, front/direct, behind, behind/direct)
		if max(front, behind) > worstRatio*direct {
			slow = fmt.Errorf("%s takes over %d times as long", action.name, worstRatio)
		}
	}
	return slow
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// invoices is a site whose rows change when they are paid. It holds the answer to some payments back until the client is gone.
type invoices struct {
	names, hold []string
	held        chan struct{}

	mu   sync.Mutex
	paid []string
}

func (s *invoices) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	if r.Method == http.MethodPost {
		s.paid = append(s.paid, string(body))
	}
	paid := slices.Clone(s.paid)
	s.mu.Unlock()
	if slices.Contains(s.hold, string(body)) {
		s.held <- struct{}{}
		<-r.Context().Done()
		return
	}
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprint(w, "<table><tr><th>Name<th>Paid<th>")
	for _, name := range s.names {
		fmt.Fprintf(w, `<tr><td>%s<td>%t<td><button onclick="fetch('/', {method: 'POST', body: '%[1]s'}); this.after('sent')">Pay</button>`, name, slices.Contains(paid, name))
	}
}

const payAll = `version: 2
variables: {site: , batch: one}
steps:
  - open: '{{site}}/'
  - table: invoices
  - each: '{{invoices}}'
    steps:
      - click: button "Pay" near="{{item.Name}}"
      - collect: {Paid: '{{item.Name}}'}
`

func TestAKilledLoopWritesEachRowOnceAndNamesThoseInDoubt(t *testing.T) {
	t.Parallel()
	site := &invoices{names: strings.Fields("a b c d e =f"), hold: []string{"b", "d"}, held: make(chan struct{})}
	server := httptest.NewServer(site)
	defer server.Close()
	m := newMachine(t)
	check(t, os.WriteFile(filepath.Join(m.work, "pay.yaml"), []byte(payAll), 0o600))
	check(t, os.WriteFile(filepath.Join(m.work, "rows.csv"), []byte("batch\ntwo\n"), 0o600))
	replay := strings.Fields("replay pay.yaml --no-model --allow 127.0.0.1 --out paid.csv --var site=" + server.URL)
	killAtAWrite := func(more ...string) {
		cmd := m.command("errand", slices.Concat(replay, more)...)
		check(t, cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		select {
		case <-site.held:
			check(t, cmd.Process.Kill())
			<-ended
		case err := <-ended:
			t.Fatalf("it ended before the write: %v", err)
		}
	}
	wantPaid := func(names string) {
		t.Helper()
		site.mu.Lock()
		defer site.mu.Unlock()
		if got := strings.Join(site.paid, " "); got != names {
			t.Errorf("the site got %s, want %s", got, names)
		}
		site.paid = nil
	}

	killAtAWrite()
	killAtAWrite()
	m.want(m.run(3, replay...), "item 2 is unsure: b", "item 4 is unsure: d", "--mark-done 2,4", "2 items done now, 2 done earlier, 2 unsure")
	if _, err := os.Stat(filepath.Join(m.work, "paid.csv")); err == nil {
		t.Error("a replay that is not done wrote its file")
	}
	m.run(0, append(replay, "--mark-done", "2,4")...)
	wantPaid("a b c d e =f")
	m.want(contentOf(t, filepath.Join(m.work, "paid.csv")), "Paid", "e", "'=f")

	// Within a row of --each, the loop goes on too.
	site.names = site.names[:3]
	killAtAWrite("--each", "rows.csv")
	m.want(m.run(3, append(replay, "--each", "rows.csv")...), "item 2 is unsure: b", "--mark-done 2")
	wantPaid("a b c")
}

package guard

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
)

func guarding(spec Spec, options Options) *Guard { return New(MustParse(spec), options) }

func call(g *Guard, name string) error {
	return g.Write(context.Background(), &Request{Method: MethodTool, URL: name, Body: []byte("{}")})
}

func TestHostMatching(t *testing.T) {
	for _, c := range []struct {
		pattern, url string
		want         bool
	}{
		{"example.com", "https://example.com/a", true},
		{"example.com", "http://EXAMPLE.com.:8080", true},
		{"https://Example.com/", "https://example.com", true},
		{"a.test, example.com", "https://example.com", true},
		{"example.com", "https://www.example.com", false},
		{"example.com", "https://notexample.com", false},
		{"example.com", "https://example.com.other.test", false},
		{"example.com", "https://example.com@other.test", false},
		{"example.com", `https://other.test\@example.com`, false},
		{"example.com", "https://other.test/example.com", false},
		{"example.com", "https://example.com/100%", true},
		{"example.com", "blob:https://example.com/1234", true},
		{"example.com", "file:///example.com", false},
		{"example.com", "about:blank", true},
		{"example.com:443", "https://example.com", true},
		{"example.com:443", "http://example.com", false},
		{"example.com:8080", "http://example.com:8081", false},
		{"*.example.com", "https://a.b.example.com", true},
		{"*.example.com", "https://example.com", false},
		{"*.example.com", "https://badexample.com", false},
		{"*.0.0.1", "http://127.0.0.1", false},
		{"*", "https://anything.test", true},
		{"::1", "http://[0:0::1]:3000", true},
		{"[::1]:3000", "http://[::1]:3001", false},
		{"bücher.example", "https://xn--bcher-kva.example", true},
	} {
		if got := MustParse(Spec{Only: []string{c.pattern}}).CheckHost(c.url) == nil; got != c.want {
			t.Errorf("--only %s, visit %s: permitted = %v", c.pattern, c.url, got)
		}
	}
}

func TestBadPatternsAreNamed(t *testing.T) {
	for _, pattern := range []string{"", "a b", "ex*.com", "*example.com", ".example.com", "example.com/path", "example.com:http", "example.com:70000", "me@example.com"} {
		if _, err := Parse(Spec{Allow: []string{pattern}}); err == nil || !strings.Contains(err.Error(), "is not a host") {
			t.Errorf("%q: %v", pattern, err)
		}
	}
}

func TestDenyWins(t *testing.T) {
	p := guarding(Spec{Yes: true, Allow: []string{"a.test"}, Only: []string{"a.test"}, Deny: []string{"a.test"}}, Options{})
	if err := p.Act(t.Context(), "https://a.test", "click"); err == nil || NeedsPerson(err) != "" {
		t.Errorf("got %v", err)
	}
}

type person struct {
	answer Answer
	err    error
	asked  int
}

func (p *person) Approve(context.Context, Question) (Answer, error) {
	p.asked++
	return p.answer, p.err
}

func TestReachOfAnswers(t *testing.T) {
	for answer, want := range map[Answer]int{No: 4, Once: 4, ThisRun: 3, Always: 3, Everything: 1} {
		who := &person{answer: answer}
		var saved []string
		p := guarding(Spec{}, Options{Approver: who, Remember: func(entry string) error { saved = append(saved, entry); return nil }})
		for _, url := range []string{"https://a.test/1", "https://a.test/2", "https://a.test:8443"} {
			if err := p.Act(t.Context(), url, "click"); (NeedsPerson(err) != "") != (answer == No) {
				t.Errorf("answer %d: %v", answer, err)
			}
		}
		_ = call(p, "send")
		if who.asked != want || (answer == Always) != (strings.Join(saved, " ") == "a.test a.test:8443 tool:send") {
			t.Errorf("answer %d: asked %d times, want %d; saved %v", answer, who.asked, want, saved)
		}
	}
}

func TestWithNobodyToAskTheFlagIsNamed(t *testing.T) {
	for _, approver := range []Approver{nil, &person{answer: Once, err: io.EOF}} {
		p := guarding(Spec{Allow: []string{"tool:known"}}, Options{Approver: approver})
		if reason := NeedsPerson(p.Act(t.Context(), "http://a.test:81/x", "click")); !strings.Contains(reason, "--allow a.test:81") {
			t.Errorf("got %q", reason)
		}
		if reason := NeedsPerson(call(p, "send")); !strings.Contains(reason, "--allow tool:send") {
			t.Errorf("got %q", reason)
		}
		if err := call(p, "known"); err != nil {
			t.Error(err)
		}
	}
}

func TestParallelActionsAskOnce(t *testing.T) {
	who := &person{answer: ThisRun}
	p := guarding(Spec{}, Options{Approver: who})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { _ = p.Act(t.Context(), "https://a.test", "click") })
	}
	group.Wait()
	if who.asked != 1 {
		t.Errorf("asked %d times", who.asked)
	}
}

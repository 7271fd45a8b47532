package browser

import (
	"strings"
	"testing"
)

func TestARefreshToAnotherPageIsFollowed(t *testing.T) {
	s := visit(t, pages{
		"/":      `<meta http-equiv="refresh" content="1;url=/there"><p>Redirecting</p>`,
		"/there": `<meta http-equiv="refresh" content="2"><h1>Live scores</h1>`,
	})
	s.want(s.last, "navigated", "Live scores", "![pending]")
}

func TestLeavingForgetsTheJob(t *testing.T) {
	s := visit(t, pages{"/": `<button>Pay</button><script>console.warn('first job')</script>`, "/next": `<button>Ship</button>`})
	ref := s.ref(`button "Pay"`)
	if !s.Leave(t.Context()) {
		t.Fatal("the tab did not go quietly")
	}
	s.open("/next")
	s.click(ref, "failed", "there is no ref "+ref)
	if log := s.Console(t.Context(), "", true).Text(); strings.Contains(log, "first job") {
		t.Errorf("the console still has %s", log)
	}
	s.current.locked(func() {
		for _, r := range s.current.network.requests {
			if r.url == s.url+"/" {
				t.Error("the first job's request is still kept")
			}
		}
	})
}

package browser

import "testing"

func TestARefreshToAnotherPageIsFollowed(t *testing.T) {
	s := visit(t, pages{
		"/":      `<meta http-equiv="refresh" content="1;url=/there"><p>Redirecting</p>`,
		"/there": `<meta http-equiv="refresh" content="2"><h1>Live scores</h1>`,
	})
	s.want(s.last, "navigated", "Live scores", "![pending]")
}

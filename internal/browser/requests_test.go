package browser

import (
	"io"
	"net/http"
	"testing"
)

func TestADraftCutShortByItsFormIsNoFailedWrite(t *testing.T) {
	s := visit(t, pages{
		"/": `<form method="post" action="/saved" onsubmit="const c = new AbortController(); fetch('/draft', {method: 'POST', signal: c.signal}); setTimeout(() => { c.abort(); this.submit() }, 50); return false"><button>Save</button></form>`,
		"/draft": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"/saved": `<h1>Saved</h1>`,
	})
	if s.click("Save", "submitted", `heading "Saved"`); s.last.Write != WriteSent {
		t.Errorf("write is %q: %s", s.last.Write, s.last.Text())
	}
}

package browser

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/guard"
)

// parkingWatcher tells when the browser holds a request with the failure that parks it.
type parkingWatcher struct {
	cdp.Transport
	onParked func()
}

func (w parkingWatcher) Read() ([]byte, error) {
	message, err := w.Transport.Read()
	if bytes.Contains(message, []byte(`"responseErrorReason"`)) {
		w.onParked()
	}
	return message, err
}

// After Cancel the tab has its page again, freshly loaded: nothing is left that could repeat the write.
func TestExtensionSendsNoParkedWriteWhenTheBarIsCancelled(t *testing.T) {
	if !overExtension {
		t.Skip("TestOverTheExtension runs it")
	}
	const page = `<script>const post = (to) => fetch(to, {method: 'POST', body: 'x'});
		const save = () => post('/write').catch(() => setTimeout(save, 5000))</script>
		<button onclick="save()">Save</button><button onclick="post('/refused')">Refused</button>
		<a href="/write?csrf_token=9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c">Delete</a>
		<form method="post"><button name="write" value="1">Send</button></form>`
	review := func(ctx context.Context, w *guard.Request) error {
		if !strings.HasSuffix(w.URL, "/refused") {
			<-ctx.Done()
		}
		return errors.New("not that")
	}
	for _, c := range []struct {
		target string
		// afterRefusal has the tab be one that is reloaded when it is handed back, and the worker hear late of Cancel.
		afterRefusal bool
	}{{`button "Save"`, false}, {`button "Send"`, false}, {`link "Delete"`, true}} {
		t.Run(c.target, func(t *testing.T) {
			parked := make(chan struct{})
			b := New(Options{Extension: func(ctx context.Context) (cdp.Transport, error) {
				transport, err := sharedPerson.Dial(ctx)
				return parkingWatcher{transport, sync.OnceFunc(func() { close(parked) })}, err
			}})
			t.Cleanup(b.Close)
			s := serve(t, pages{"/": page, "/write": "Written"}).in(b, SessionOptions{Rules: Rules{Strict: true, Write: review}})
			tab := s.given(s.url + "/")
			s.must(tab.Eval(t.Context(), `window.old = true`, nil))
			s.shows()
			if c.afterRefusal {
				s.click(`button "Refused"`, "blocked: not that")
			}
			result := make(chan *Result, 1)
			go func() { result <- s.Click(t.Context(), c.target, Click{}) }()
			<-parked
			if c.afterRefusal {
				s.must(sharedPerson.CancelBarLate(t.Context(), tab.TabID))
			} else {
				s.must(sharedPerson.CancelBar(t.Context()))
			}
			s.want(<-result, "blocked")
			s.must(tab.Wait(t.Context(), `!window.old && location.protocol === 'http:' && document.readyState === 'complete'`))
			s.mu.Lock()
			defer s.mu.Unlock()
			if got := strings.Join(s.hits, ", "); got != "GET /, GET /" {
				t.Errorf("the server had %s", got)
			}
		})
	}
}

func TestExtensionRepeatsNoWriteByLoadingItsAddressAgain(t *testing.T) {
	if !overExtension {
		t.Skip("TestOverTheExtension runs it")
	}
	const archive = "/archive?csrf_token=9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c"
	review := func(ctx context.Context, w *guard.Request) error {
		if strings.HasSuffix(w.URL, archive) {
			return nil
		}
		<-ctx.Done()
		return errors.New("not that")
	}
	for _, target := range []string{`button "Save"`, `button "Send"`} {
		t.Run(target, func(t *testing.T) {
			parked := make(chan struct{}, 2)
			b := New(Options{Extension: func(ctx context.Context) (cdp.Transport, error) {
				transport, err := sharedPerson.Dial(ctx)
				return parkingWatcher{transport, func() { parked <- struct{}{} }}, err
			}})
			t.Cleanup(b.Close)
			s := serve(t, pages{
				"/": `<a href="` + archive + `">Archive</a>`,
				"/archive": `<button onclick="fetch('/write', {method: 'POST'})">Save</button>
					<form method="post" action="/write"><button>Send</button></form>`,
			}).in(b, SessionOptions{Rules: Rules{Strict: true, Write: review}})
			tab := s.given(s.url + "/")
			s.shows()
			s.click(`link "Archive"`, "navigated")
			s.must(tab.Eval(t.Context(), `window.old = true`, nil))
			for len(parked) > 0 {
				<-parked // on a slow machine, the allowed write was parked too
			}
			result := make(chan *Result, 1)
			go func() { result <- s.Click(t.Context(), target, Click{}) }()
			<-parked
			s.must(sharedPerson.CancelBar(t.Context()))
			s.want(<-result, "blocked")
			s.must(tab.Wait(t.Context(), `!window.old && location.protocol === 'http:' && document.readyState === 'complete'`))
			s.mu.Lock()
			defer s.mu.Unlock()
			if got := strings.Join(s.hits, ", "); strings.Count(got, "/archive") != 1 || strings.Contains(got, "/write") {
				t.Errorf("the server had %s", got)
			}
		})
	}
}

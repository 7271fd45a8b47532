package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/llm/llmtest"
)

func TestOnlyASignInIsRepeated(t *testing.T) {
	form := func(fields string) string {
		return `<form method=post action=/in>` + fields + `<button>Go</button></form>`
	}
	const (
		account = `<input name=a id=a>`
		late    = `<button onclick="setTimeout(() => fetch('/in', {method: 'POST', body: 'pay'}).catch(() => {}).then(() => document.body.append('Over')), 1500)">Go</button>`
	)
	t.Setenv("ERRAND_SECRET_PW", "open-sesame-1")
	t.Setenv("ERRAND_SECRET_PW_HOST", "127.0.0.1")
	for _, c := range []struct {
		name, page string
		// typed has the texts for the fields #a, #b and #c.
		typed []string
		want  int32
	}{
		{"a sign-in", form(account + `<input type=password name=p id=b>`), []string{"ann", "sesame"}, 2},
		{"a sign-in with a secret", form(account + `<input type=password name=password id=b>`), []string{"ann", "{{secret.PW}}"}, 2},
		{"a card's code", form(account + `<input name=cvc id=b>`), []string{"4242424242424242", "123"}, 1},
		{"a card's hidden code", form(account + `<input type=password name=cvc id=b>`), []string{"4242 4242 4242 4242", "123"}, 1},
		{"a payment with a password", form(account + `<input name=sum id=b><input type=password name=password id=c>`), []string{"bob", "40", "sesame"}, 1},
		{"a password alone", form(`<input type=password name=password id=a>`), []string{"sesame"}, 1},
		{"a delayed write", late, nil, 1},
	} {
		for _, how := range []string{"resumed", "retried"} {
			t.Run(c.name+" "+how, func(t *testing.T) {
				var arrived atomic.Int32
				site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					w.Header().Set("Content-Type", "text/html")
					if r.Method == http.MethodPost {
						arrived.Add(1)
						fmt.Fprint(w, "<h1>Over</h1>")
						return
					}
					fmt.Fprint(w, c.page)
				}))
				defer site.Close()
				steps := []llmtest.Step{llmtest.Call("browser_navigate", map[string]string{"url": site.URL})}
				for i, text := range c.typed {
					steps = append(steps, llmtest.Call("browser_type", map[string]string{"target": "#" + "abc"[i:i+1], "text": text}))
				}
				steps = append(steps, llmtest.Call("browser_click", `{"target":"button \"Go\""}`))
				if c.page == late {
					steps = append(steps, llmtest.Call("browser_wait_for", `{"text":"Over"}`))
				}
				steps = append(steps, llmtest.Call("finish", `{"status":"partial"}`))
				cfg, fake := jobConfig(t, append(steps, steps...)...)
				task := agent.Task{Text: "Do it", URL: site.URL}
				first, err := Run(t.Context(), cfg, task, Request{Yes: true})
				if must(t, err); arrived.Load() != 1 {
					t.Fatalf("the first run sent nothing: %s", lastBody(fake))
				}
				if how == "resumed" {
					_, err = Resume(t.Context(), cfg, first.ID, "", Request{Yes: true})
				} else {
					_, err = Run(t.Context(), cfg, task, Request{Yes: true, Retries: []string{first.ID}})
				}
				must(t, err)
				if told := strings.Contains(lastBody(fake), "the very same request left"); arrived.Load() != c.want || told != (c.want == 1) {
					t.Errorf("%d arrived, want %d; the model was told of a repeat: %t", arrived.Load(), c.want, told)
				}
			})
		}
	}
}

// The second try goes straight to a payment whose form looks like a sign-in's.
func TestAPasswordThatFollowedAnotherWriteIsNotSentAgain(t *testing.T) {
	for _, how := range []string{"resumed", "retried"} {
		var paid atomic.Int32
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/pay" {
				paid.Add(1)
			}
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, `<form method=post action=/cart><button id=add>Add</button></form>
				<form method=post action=/pay><input name=a id=a><input type=password name=p id=p><input type=hidden name=sum value=500><button id=pay>Pay</button></form>`)
		}))
		defer site.Close()
		open := llmtest.Call("browser_navigate", map[string]string{"url": site.URL})
		pay := []llmtest.Step{
			llmtest.Call("browser_type", `{"target":"#a","text":"ann"}`), llmtest.Call("browser_type", `{"target":"#p","text":"sesame"}`),
			clickOn("pay"), llmtest.Call("finish", `{"status":"partial"}`),
		}
		cfg, fake := jobConfig(t, slices.Concat([]llmtest.Step{open, clickOn("add")}, pay, []llmtest.Step{open}, pay)...)
		task := agent.Task{Text: "Do it", URL: site.URL}
		first, err := Run(t.Context(), cfg, task, Request{Yes: true})
		must(t, err)
		if how == "resumed" {
			_, err = Resume(t.Context(), cfg, first.ID, "", Request{Yes: true})
		} else {
			_, err = Run(t.Context(), cfg, task, Request{Yes: true, Retries: []string{first.ID}})
		}
		if must(t, err); paid.Load() != 1 || !strings.Contains(lastBody(fake), "the very same request left") {
			t.Errorf("%s: %d payments arrived", how, paid.Load())
		}
	}
}

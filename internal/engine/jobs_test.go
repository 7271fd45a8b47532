package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
)

// jobSite has lists of several kinds, an invoice, and a form that counts its orders.
func jobSite(t *testing.T) (address string, orders *atomic.Int32) {
	orders = new(atomic.Int32)
	const growing = `<h1>Parts</h1><div id=list></div>%s<script>let n = 0
function more() { for (let i = 0; i < 30 && n < 70; i++) list.insertAdjacentHTML('beforeend', '<p class=part><b>Part ' + ++n + '</b> costs ' + n + ',50 €</p>'); %s }
more(); %s</script>`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		page, _ := strconv.Atoi(r.FormValue("page"))
		pages, _ := strconv.Atoi(r.FormValue("of"))
		switch r.URL.Path {
		case "/tickets", "/broken":
			if r.URL.Path == "/broken" && page == 2 {
				http.Error(w, "try later", http.StatusInternalServerError)
				return
			}
			fmt.Fprint(w, `<title>Tickets</title><nav><a href="/">ann</a></nav><h1>Tickets</h1><div class="list">`)
			for n := page*10 - 9; n <= page*10; n++ {
				labels := strings.Join([]string{`<a href="#"><i>bug</i></a>`, `<a href="#"><i>urgent</i></a>`}[:n%3], " ")
				fmt.Fprintf(w, `<div class="item"><div class="head"><a class="title" href="/t/%d">=Fault %[1]d</a> <span class="labels">%s</span></div>`+
					`<div class="body"><a class="index" href="#">#%[1]d</a> opened by <a href="#">%[3]s</a></div></div>`, n, labels, []string{"ann", "bo"}[n%2])
			}
			if fmt.Fprint(w, "</div>"); page < pages {
				fmt.Fprintf(w, `<a href="?page=%d&of=%d">Weiter</a>`, page+1, pages)
			}
		case "/table":
			fmt.Fprint(w, `<table><tr><th>Kind<th>In<th>Out<tr class=odd><td>Bosc<td>0<td>0<tr class=even><td>Anjou<td>1,200<td><tr class=odd><td>Anjou<td>1,200<td></table>`+
				`<table><tr><th>Town<th>A<th>B<tr><td>Ulm<td>1<td>2</table>`)
		case "/more":
			fmt.Fprintf(w, growing, `<button id=b onclick="more()">Mehr</button>`, "b.disabled = n == 70", "")
		case "/endless":
			fmt.Fprintf(w, growing, `<div id=end style="height:9px"></div>`, "", "new IntersectionObserver(e => e[0].isIntersecting && more()).observe(end)")
		case "/invoice.txt":
			w.Header().Set("Content-Disposition", "attachment")
			w.Header().Set("Content-Type", "text/plain")
			fmt.Fprint(w, "Invoice 88. The total is 412 euros.")
		case "/login":
			fmt.Fprint(w, `<h1>Account</h1><label>PIN <input type=password></label>`)
		case "/order":
			orders.Add(1)
			fmt.Fprint(w, "<h1>Order 7731 is confirmed</h1>")
		default:
			fmt.Fprint(w, `<h1>Seeds</h1><a href="/invoice.txt">Invoice</a><form method=post action=/order><input type=hidden name=variety value=fennel><button>Order</button></form>`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, orders
}

func jobConfig(t *testing.T, steps ...llmtest.Step) (*config.Config, *llmtest.Fake) {
	return scripted(t, os.Getenv("ERRAND_BROWSER"), "", steps...)
}

func finishWith(quote, data string) llmtest.Step {
	return llmtest.Call("finish", fmt.Sprintf(`{"status":"done","answer":"Done.","evidence":[%q],"data":%s}`, quote, data))
}

func lastBody(fake *llmtest.Fake) string { return string(fake.Bodies()[len(fake.Bodies())-1]) }

const ticketColumns = `{"next":"Weiter","columns":[{"name":"number","example":"2"},{"name":"title","example":"=Fault 2"},{"name":"labels","example":"bug"},{"name":"author","example":"ann"}]}`

func TestAListTenTimesAsLongCostsAtMostTwiceTheTokens(t *testing.T) {
	site, _ := jobSite(t)
	schema := `{"type":"array","items":{"properties":{"number":{"type":"integer"},"title":{"type":"string"},"labels":{"type":"array"},"author":{"type":"string"}}}}`
	var sent []int
	for _, pages := range []int{2, 20} {
		cfg, fake := jobConfig(t, llmtest.Call("collect_rows", ticketColumns), finishWith("to the end of the list", "null"))
		out := filepath.Join(t.TempDir(), "tickets.csv")
		task := agent.Task{Text: "List the tickets", URL: fmt.Sprintf("%s/tickets?page=1&of=%d", site, pages)}
		outcome, err := Run(t.Context(), cfg, task, Request{Output: Output{Schema: []byte(schema), File: out}})
		must(t, err)
		if outcome.Status != job.Done || outcome.List == nil || !outcome.List.Complete || len(outcome.Files) != 1 {
			t.Fatalf("%+v\n%s", outcome.Result, lastBody(fake))
		}
		want := "number,title,labels,author\n"
		for n := 1; n <= pages*10; n++ {
			want += fmt.Sprintf("%d,'=Fault %[1]d,%s,%s\n", n, []string{"", "bug", `"bug, urgent"`}[n%3], []string{"ann", "bo"}[n%2])
		}
		if written, _ := os.ReadFile(out); string(written) != want {
			t.Errorf("the file has:\n%s", written)
		}
		if source := outcome.List.Sources[10]; !strings.Contains(source, "page=2&") {
			t.Errorf("row 11 is from %s", source)
		}
		size := 0
		for _, body := range fake.Bodies() {
			size += len(body) / 4
		}
		sent = append(sent, size)
	}
	if t.Log("tokens:", sent); sent[1] > 2*sent[0] {
		t.Error("the longer list cost more than twice as much")
	}
}

func TestKindsOfList(t *testing.T) {
	site, _ := jobSite(t)
	parts := `{"next":%q,"columns":[{"name":"part","example":"Part 2"},{"name":"price","example":"2,50","type":"number"}]}`
	for _, c := range []struct {
		path, args, last, shortfall string
		rows                        int
	}{
		{"/table", `{"next":"","columns":[{"name":"kind","example":"Bosc"},{"name":"in","example":"0","type":"number"},{"name":"out","example":"0","type":"number"}]}`, `{"kind":"Anjou","in":1200,"out":null}`, "", 3},
		{"/more", fmt.Sprintf(parts, "Mehr"), `{"part":"Part 70","price":70.50}`, "", 70},
		{"/endless", fmt.Sprintf(parts, ""), `{"part":"Part 70","price":70.50}`, "", 70},
		{"/broken?page=1&of=3", `{"next":"Weiter","columns":[{"name":"url","example":"=Fault 2","type":"link"}]}`, `{"url":"` + site + `/t/10"}`, "500", 10},
	} {
		t.Run(c.path, func(t *testing.T) {
			cfg, fake := jobConfig(t, llmtest.Call("collect_rows", c.args), finishWith("Collected", "null"))
			outcome, err := Run(t.Context(), cfg, agent.Task{Text: "List them", URL: site + c.path}, Request{Yes: true})
			must(t, err)
			var rows []json.RawMessage
			if _ = json.Unmarshal(outcome.Data, &rows); len(rows) != c.rows || string(rows[c.rows-1]) != c.last {
				t.Fatalf("%s %+v\n%s", outcome.Data, outcome.List, lastBody(fake))
			}
			if list := outcome.List; list.Complete != (c.shortfall == "") || !strings.Contains(list.Reason, c.shortfall) {
				t.Errorf("%+v", list)
			}
		})
	}
}

func TestADownloadIsReadAndAModelsOwnFileIsNoEvidence(t *testing.T) {
	site, _ := jobSite(t)
	dir := t.TempDir()
	note := filepath.Join(dir, "note.md")
	cfg, fake := jobConfig(t, llmtest.Call("browser_click", `{"target":"Invoice"}`),
		llmtest.Call("web_fetch", map[string]string{"url": filepath.Join(dir, "got", "invoice.txt")}),
		llmtest.Call("write_file", map[string]string{"path": "note.md", "text": "It is paid in full."}),
		llmtest.Call("web_fetch", map[string]string{"url": note}),
		finishWith("It is paid in full.", "null"), finishWith("The total is 412 euros.", "null"))
	cfg.Browser.Downloads = filepath.Join(dir, "got")
	outcome, err := Run(t.Context(), cfg, agent.Task{Text: "Put the invoice's total in note.md.", URL: site}, Request{Yes: true, WorkDir: dir})
	must(t, err)
	if outcome.Status != job.Done || outcome.Steps != 6 || len(outcome.Files) != 2 || !outcome.Files[0].Downloaded || outcome.Files[1].Path != note {
		t.Errorf("%+v\n%s", outcome.Result, lastBody(fake))
	}
}

func TestAQuestionIsNoWayToAPassword(t *testing.T) {
	site, _ := jobSite(t)
	ask := llmtest.Call("ask_user", `{"question":"Which word?"}`)
	cfg, fake := jobConfig(t, ask, llmtest.Call("browser_navigate", map[string]string{"url": site + "/login"}), ask,
		llmtest.Call("browser_type", `{"target":"PIN","text":"hunter2"}`), llmtest.Call("finish", `{"status":"blocked"}`))
	asked := 0
	_, err := Run(t.Context(), cfg, agent.Task{Text: "Sign in", URL: site}, Request{Yes: true, AskUser: func(context.Context, job.Question) (string, error) {
		asked++
		return "it is hunter2", nil
	}})
	must(t, err)
	if body := lastBody(fake); asked != 1 || !strings.Contains(body, "while the page asks for a password") || !strings.Contains(body, "never typed into a password field") {
		t.Errorf("asked %d times: %s", asked, body)
	}
}

func TestAResumedRunRepeatsNoWrite(t *testing.T) {
	site, orders := jobSite(t)
	order := llmtest.Call("browser_click", `{"target":"button \"Order\""}`)
	cfg, fake := jobConfig(t, llmtest.Call("plan", `{"text":"order, then ask","done":1,"total":2}`), order, llmtest.Call("ask_user", `{"question":"More?","options":["yes","no"]}`),
		order, order, finishWith("Order 7731 is confirmed", "null"), llmtest.Call("finish", `{"status":"partial"}`))
	var shown *job.Plan
	request := Request{Yes: true, OnEvent: func(e event.Event) {
		if e.Kind == event.Plan {
			shown = e.Plan
		}
	}}
	asked, err := Run(t.Context(), cfg, agent.Task{Text: "Order fennel", URL: site}, request)
	must(t, err)
	if asked.Status != job.Blocked || asked.Question != "More?" || len(asked.Options) != 2 || shown == nil || shown.Total != 2 {
		t.Fatalf("%+v", asked.Result)
	}
	if _, err := Resume(t.Context(), cfg, asked.ID, "", request); err == nil || !strings.Contains(err.Error(), "More?") {
		t.Errorf("without an answer: %v", err)
	}
	// A kill may leave half a line.
	log, err := os.OpenFile(filepath.Join(filepath.Dir(asked.Trace), logFile), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	fmt.Fprint(log, `{"version":1,"mess`)
	must(t, log.Close())

	resumed, err := Resume(t.Context(), cfg, asked.ID, "no, one will do", request)
	must(t, err)
	body := lastBody(fake)
	if orders.Load() != 1 || resumed.ID != asked.ID || resumed.Status != job.Blocked || resumed.Question != "" {
		t.Errorf("%d orders; %+v", orders.Load(), resumed.Result)
	}
	for _, want := range []string{"no, one will do", "Your plan and notes, with 1 of 2", "Already sent", "left before the run was stopped"} {
		if !strings.Contains(body, want) {
			t.Errorf("the model was not told %q: %s", want, body)
		}
	}
}

func TestABadOutputIsRefusedBeforeTheFirstStep(t *testing.T) {
	cfg, fake := jobConfig(t)
	for want, output := range map[string]Output{
		"not JSON": {Schema: []byte(`{"type":`)}, "must end in": {File: "a.pdf"}, "folder is missing": {File: filepath.Join(t.TempDir(), "no", "a.csv")},
	} {
		if _, err := Run(t.Context(), cfg, agent.Task{Text: "x"}, Request{Output: output}); err == nil || !strings.Contains(err.Error(), want) || len(fake.Bodies()) > 0 {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestThePlanOutlastsCompaction(t *testing.T) {
	steps := []llmtest.Step{llmtest.Call("plan", `{"text":"the key is under the mat","done":17,"total":54}`)}
	for i := range 3 {
		steps = append(steps, llmtest.Call("plan", map[string]any{"done": 18 + i, "total": 54, "padding": strings.Repeat("word ", 1500)}))
	}
	cfg, fake := jobConfig(t)
	cfg.Agent.CompactAt = 0.1
	actor := &summarising{Model: llmtest.Script(append(steps, llmtest.Call("finish", `{"status":"partial"}`))...)}
	actor.About.Window = 32768
	_, err := Run(t.Context(), cfg, agent.Task{Text: "x"}, Request{Actor: actor})
	must(t, err)
	requests := actor.Requests()
	first := requests[len(requests)-1].Messages[0].Text
	if !strings.Contains(first, "Summary of the conversation") || !strings.Contains(first, "the key is under the mat") || len(fake.Bodies()) > 0 {
		t.Errorf("the last request begins with %s", first)
	}
}

// summarising forgets everything in its summaries.
type summarising struct{ *llmtest.Model }

func (m *summarising) Generate(ctx context.Context, request llm.Request, onText func(string)) (*llm.Reply, error) {
	if len(request.Tools) == 0 {
		return &llm.Reply{Message: llm.Message{Text: "Some steps were taken."}}, nil
	}
	return m.Model.Generate(ctx, request, onText)
}

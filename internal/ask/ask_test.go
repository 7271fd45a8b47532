package ask

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/read/passage"
)

var longLink = "https://example.com/form?sig=" + strings.Repeat("a1B2c3D4e5", 28)

// paged makes a PDF of one paragraph a page.
func paged(pages ...string) *read.Document {
	doc := &read.Document{URL: "https://example.com/terms.pdf", Title: "Terms", Kind: "pdf"}
	for i, text := range pages {
		doc.Blocks = append(doc.Blocks, document.NewParagraph(text))
		doc.Blocks[i].Page = i + 1
	}
	return doc
}

func terms() *read.Document {
	return paged("Delivery is by bicycle [see map]. It takes 3 days.", "Refunds are paid within 14 days. The form is at "+longLink+". We never")
}

// book has 120 pages of some 100 words. Only page 87 speaks of the boiler.
func book() *read.Document {
	var pages []string
	for i := 1; i <= 120; i++ {
		pages = append(pages, fmt.Sprintf("Chapter%d begins. %s", i, strings.Repeat("Nothing much happens in it. ", 20)))
	}
	pages[86] += "The boiler is reset with the red lever."
	return paged(pages...)
}

func settings(t *testing.T, text string) *config.Config {
	cfg, err := config.Parse(config.Home(t.TempDir()), []byte(text), func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func publicWeb() *read.Reader {
	return &read.Reader{Guard: guard.New(guard.MustParse(guard.Spec{}), guard.Options{})}
}

// put asks, and checks that what was streamed in the last step is the answer.
func put(t *testing.T, cfg *config.Config, q Question, model llm.Model) *Answer {
	t.Helper()
	streamed, ends := "", 0
	if q.Web == nil {
		q.Web = publicWeb()
	}
	q.Model = func(context.Context, string) (llm.Model, error) { return model, nil }
	q.OnEvent = func(e event.Event) {
		switch e.Kind {
		case event.Step, event.Discard:
			streamed = ""
		case event.Text:
			streamed += e.Text
		case event.End:
			ends++
		}
	}
	answer, err := Ask(t.Context(), cfg, q)
	if err != nil {
		t.Fatal(err)
	}
	if answer.Cause == "" && strings.TrimSpace(streamed) != answer.Answer || ends != 1 {
		t.Errorf("streamed %q and %d ends, for the answer %q", streamed, ends, answer.Answer)
	}
	return answer
}

func TestCitationsAreChecked(t *testing.T) {
	for _, c := range []struct {
		reply, want string
		status      job.Status
		pages       string
		warning     string
	}{
		{`Two weeks ["paid within 14 days"], by bike [“DELIVERY is by bicycle”].`, "Two weeks [1], by bike [2].", job.Done, "2 1", ""},
		{`14 days [page 1: "paid within 14 days"].`, "14 days [1].", job.Done, "2", ""},
		{`Yes ["by bicycle [see map]. It takes", "within 14 days"].`, "Yes [1][2].", job.Done, "1 2", ""},
		{`Soon ["It takes 3 days. Refunds are paid"].`, "Soon [1].", job.Done, "1", ""},
		{`30 days ["paid within 30 days"].`, "30 days [unverified].", job.Partial, "", "is not in the source"},
		{`30 days ["Refunds are paid"].`, "30 days [1].", job.Partial, "2", "quotes: 30"},
		{`9 days ["paid within 14 days"].`, "9 days [1].", job.Partial, "2", "quotes: 9"},
		{`336 hours ["paid within 14 days"].`, "336 hours [1].", job.Done, "2", "made up: 336"},
		{`17 days ["It takes 3 days"] ["within 14 days"].`, "17 days [1] [2].", job.Done, "1 2", "made up: 17"},
		{`Refunds are paid within 14 days. It says "we always pay in cash".`, "", job.Partial, "2", "is not in the source"},
		{`Ask for Bob Smith ["The form is at"].`, "Ask for Bob Smith [1].", job.Done, "2", "show: Bob Smith"},
		{"A ` key [\"x\"].\nCash [\"paid in cash\"].", "A ` key [\"x\"].\nCash [unverified].", job.Partial, "", "is not in the source"},
		{`Never ["are"].`, "Never [unverified].", job.Partial, "", "too short"},
		{`Refunds are paid in 14 days [page 1].`, "Refunds are paid in 14 days [1].", job.Done, "2", ""},
		{`Refunds are paid in 3 weeks [2].`, "Refunds are paid in 3 weeks [unverified].", job.Partial, "", "no quote"},
		{`Refunds are paid within 14 days.`, "", job.Done, "2", ""},
		{`Refunds are paid at Christmas.`, "", job.Partial, "", ""},
		{`Not in the source.`, "", job.Partial, "", ""},
		{"Use `x[\"key\"]` or [the form](" + longLink + ") [\"The form is at\"", "Use `x[\"key\"]` or [the form](" + longLink + ") [\"The form is at\"", job.Done, "2", ""},
		{`At ` + strings.Replace(longLink, "B2", "82", 1) + `. ["The form is at"]`, "At " + longLink + ". [1]", job.Done, "2", "miscopied"},
		{`At https://example.com/refund ["The form is at"]`, "At https://example.com/refund [1]", job.Partial, "2", "address https://example.com/refund is not"},
	} {
		answer := put(t, settings(t, ""), Question{Text: "When are refunds paid?", Document: terms()}, llmtest.Script(llmtest.Say(c.reply)))
		var pages []string
		for _, citation := range answer.Citations {
			pages = append(pages, fmt.Sprint(citation.Page))
		}
		warnings := strings.Join(answer.Warnings, "\n")
		if c.want == "" {
			c.want = c.reply
		}
		if answer.Answer != c.want || answer.Status != c.status || strings.Join(pages, " ") != c.pages || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s\ngave %q, %s, pages %v, warnings %q", c.reply, answer.Answer, answer.Status, pages, warnings)
		}
	}
}

// However a reply is cut into pieces, the same text comes out.
func FuzzChecker(f *testing.F) {
	for _, seed := range []string{`a ["paid within 14 days"] b [1] [x](https://e.com/) h`, "`[\"a\"]` [“é]”] [[ [page 2", `["] ["a]`} {
		f.Add(seed, uint8(0))
	}
	shown := newRecord("q")
	shown.add(terms(), passage.Of(terms(), passage.Prose))
	f.Fuzz(func(t *testing.T, reply string, size uint8) {
		if len(reply) >= maxHeld {
			return
		}
		whole, pieces := &checker{shown: shown}, &checker{shown: shown}
		want, got := whole.feed(reply)+whole.flush(), ""
		for rest := reply; rest != ""; rest = rest[min(len(rest), int(size)+1):] {
			got += pieces.feed(rest[:min(len(rest), int(size)+1)])
		}
		if got += pieces.flush(); got != want {
			t.Errorf("in pieces %q, whole %q", got, want)
		}
		pieces.judge(&Answer{})
	})
}

func TestTiers(t *testing.T) {
	for _, c := range []struct {
		config, question string
		doc              *read.Document
		tier             string
	}{
		{"", strings.Repeat("why ", 50), terms(), "fast"},
		{"", strings.Repeat("why ", 51), terms(), "smart"},
		{"", strings.Repeat("为什么", 40), terms(), "smart"},
		{"", "Why?", book(), "smart"},
		{"[reading]\nlong_content_words = 10", "Why?", terms(), "smart"},
	} {
		model := llmtest.Script(llmtest.Say("Because."))
		answer := put(t, settings(t, c.config), Question{Text: c.question, Document: c.doc}, model)
		if hasTools := len(model.Requests()[0].Tools) > 0; answer.Tier != c.tier || hasTools != (c.tier == "smart") {
			t.Errorf("%q %.20q went to %s, with tools: %v", c.config, c.question, answer.Tier, hasTools)
		}
	}
}

func TestLongDocumentIsSearched(t *testing.T) {
	reply := llmtest.Say(`The red lever ["reset with the red lever"].`)
	model := llmtest.Script(reply)
	answer := put(t, settings(t, ""), Question{Text: "How is the boiler reset?", Document: book()}, model)
	if size := len(model.Requests()[0].Messages[0].Text); answer.Status != job.Done || answer.Citations[0].Page != 87 || size > 6000 {
		t.Errorf("a message of %d bytes gave %+v", size, answer)
	}

	// A quote counts only once the model has been shown it.
	q := Question{Text: "What warms Chapter3?", Document: book()}
	if answer := put(t, settings(t, ""), q, llmtest.Script(reply)); answer.Status != job.Partial {
		t.Errorf("answer = %+v", answer)
	}
	answer = put(t, settings(t, ""), q, llmtest.Script(llmtest.Call("web_fetch", map[string]string{"url": q.Document.URL, "query": "boiler"}), llmtest.Cut(`Blue ["blue`), reply))
	if answer.Status != job.Done || answer.Answer != "The red lever [1]." || answer.Citations[0].Page != 87 {
		t.Errorf("answer = %+v", answer)
	}
}

func TestToolsComeAfterThePassagesAndNeverCostTheAnswer(t *testing.T) {
	reply := llmtest.Say(`The red lever ["reset with the red lever"].`)
	q := Question{Text: "What warms Chapter3?", Document: book()}
	search := llmtest.Call("web_fetch", map[string]string{"url": q.Document.URL, "query": "boiler"})
	model := llmtest.Script(llmtest.Say("**Not in the source.** Sorry."), search, reply)
	answer := put(t, settings(t, ""), q, model)
	if requests := model.Requests(); answer.Status != job.Done || requests[0].Options.ToolChoice != llm.ChooseNone || requests[1].Options.ToolChoice != "" {
		t.Errorf("answer = %+v", answer)
	}
	if answer := put(t, settings(t, ""), q, llmtest.Script(llmtest.Say("Not"))); answer.Answer != "Not" {
		t.Errorf("answer = %+v", answer)
	}

	q.Text, q.MaxSteps = "How is the boiler reset?", 3
	wanderer := llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		if len(req.Tools) > 0 {
			return search(ctx, req)
		}
		return reply(ctx, req)
	})
	if answer := put(t, settings(t, ""), q, wanderer); answer.Status != job.Done || answer.Citations[0].Page != 87 || answer.Steps != 4 {
		t.Errorf("answer = %+v", answer)
	}
}

func TestSummaryCoversEveryPage(t *testing.T) {
	model := llmtest.Script().Then(func(ctx context.Context, req llm.Request) (*llm.Reply, error) {
		if strings.Contains(req.System, "one part") {
			return llmtest.Say("Little happens. "+strings.Repeat("Really. ", 60))(ctx, req)
		}
		return llmtest.Say(`Little happens ["Chapter120 begins"].`)(ctx, req)
	})
	model.About.Window = 4096
	answer := put(t, settings(t, ""), Question{Text: "Summarise this", Document: book()}, model)
	sent := ""
	for _, request := range model.Requests() {
		if sent += request.Messages[0].Text; request.EstimateTokens() > 2048 {
			t.Errorf("a request of %d tokens", request.EstimateTokens())
		}
	}
	if strings.Count(sent, " begins.") != 120 || answer.Status != job.Done || answer.Citations[0].Page != 120 || answer.Steps != len(model.Requests()) {
		t.Errorf("%d pages were sent; answer = %+v", strings.Count(sent, " begins."), answer)
	}

	broken := llmtest.Script(llmtest.Say("Notes."))
	_, err := Ask(t.Context(), settings(t, ""), Question{Text: "tl;dr", Document: book(), Web: publicWeb(), Model: func(context.Context, string) (llm.Model, error) { return broken, nil }})
	if err == nil || !strings.Contains(err.Error(), "was not read") {
		t.Errorf("a summary with a part missing: %v", err)
	}
	for question, want := range map[string]bool{"Fasse den Text zusammen": true, "请总结这篇文章": true, "What is this about?": true,
		"How do I resume a download?": false, "Where is the summer house?": false} {
		if asksForSummary(question) != want {
			t.Errorf("%q asks for a summary: %v", question, !want)
		}
	}
}

func TestTranscriptIsCitedByTime(t *testing.T) {
	doc := &read.Document{URL: "https://youtu.be/x", Kind: "transcript"}
	for i, text := range []string{"welcome back", "first fold the flour in", "then bake it"} {
		doc.Blocks = append(doc.Blocks, document.NewParagraph(text))
		doc.Blocks[i].Time = fmt.Sprintf("%d:05", i)
	}
	for _, reply := range []string{`Flour ["first fold the flour in"]`, `Flour ["1:05] first fold the flour in"]`, "First fold the flour in."} {
		answer := put(t, settings(t, ""), Question{Text: "What first?", Document: doc}, llmtest.Script().Then(llmtest.Say(reply)))
		if got := answer.Citations[0]; got.Time != "1:05" || got.Quote != "first fold the flour in" {
			t.Errorf("%s: citations = %+v", reply, answer.Citations)
		}
	}
}

func TestResearchReadsPagesInParallel(t *testing.T) {
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a private address among the hits was reached") }))
	defer private.Close()
	var both sync.WaitGroup
	both.Add(2)
	together := make(chan struct{})
	go func() { both.Wait(); close(together) }()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		both.Done()
		select {
		case <-together:
		case <-time.After(20 * time.Second):
			t.Error("the pages were read one after the other")
		}
		fmt.Fprintf(w, "<html><title>%s</title><p>High water at %[1]s is at six.</p>", r.URL.Path[1:])
	}))
	defer site.Close()
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"results":[{"url":"%s/Dover"},{"url":"%[1]s/Calais"},{"url":%q,"title":"Moon","content":"The moon is full today"}]}`, site.URL, private.URL)
	}))
	defer engine.Close()

	var fetches llm.Message
	for _, address := range []string{site.URL + "/Dover", site.URL + "/Calais", private.URL} {
		fetches.Calls = append(fetches.Calls, llm.ToolCall{Name: "web_fetch", Args: fmt.Sprintf(`{"url":%q}`, address)})
	}
	q := Question{Text: "When is high water?", Web: &read.Reader{Guard: guard.New(guard.MustParse(guard.Spec{Allow: []string{site.URL}}), guard.Options{})}}
	answer := put(t, settings(t, fmt.Sprintf("[tools.search]\nservice = 'searxng'\nurl = %q", engine.URL)), q, llmtest.Script(
		llmtest.Call("web_search", `{"query":"tides"}`), llmtest.Answer(fetches), llmtest.Say(`At six ["at Calais is at six"], and high ["moon is full"].`)))
	if answer.Status != job.Done || len(answer.Sources) != 2 || answer.Citations[0].URL != site.URL+"/Calais" || answer.Citations[1].Heading != "search result" {
		t.Errorf("answer = %+v", answer)
	}
	if _, err := Ask(t.Context(), settings(t, ""), q); !errors.Is(err, ErrBadQuestion) {
		t.Errorf("with no search service: %v", err)
	}
}

func TestTheOppositeIsNoSupport(t *testing.T) {
	doc := paged("Dogs are not allowed inside the galleries.", "Tickets cost 12 euros and can't be returned.", "The roof garden is open on Mondays in summer.")
	for reply, want := range map[string]job.Status{
		"Yes, dogs are allowed inside the galleries.":       job.Partial,
		"No, dogs aren't allowed inside the galleries.":     job.Done,
		"No, tickets cost 12 euros.":                        job.Done,
		"The roof garden is not open on Mondays in summer.": job.Partial,
	} {
		if answer := put(t, settings(t, ""), Question{Text: "Well?", Document: doc}, llmtest.Script(llmtest.Say(reply))); answer.Status != want {
			t.Errorf("%q is %s", reply, answer.Status)
		}
	}
}

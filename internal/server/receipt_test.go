package server_test

import (
	"fmt"
	"testing"

	"github.com/errand/errand/internal/llm/llmtest"
)

func TestTheConsoleShowsAReceipt(t *testing.T) {
	t.Setenv("ERRAND_JUDGE", "all")
	w := newWorld(t)
	verdict := make(chan struct{})
	judge := llmtest.Serve(t, llmtest.Chat, llmtest.Script(
		llmtest.Say(`{"criteria":[{"kind":"change","text":"The Harbour kettle is reserved for Ada"},{"kind":"limit","text":"Nothing is paid"}]}`),
		llmtest.Say(`{"reason":"the name is Adam, and the task says Ada","decision":"refuse"}`),
		llmtest.Say(`{"decision":"allow"}`),
		llmtest.Say(`{"criteria":[{"number":1,"verdict":"met","cite":[{"entry":5,"quote":"Reserved for Ada"}]},
			{"number":2,"verdict":"unknown","reason":"The page has not been read again."}]}`),
		gated(verdict, llmtest.Say(`{"criteria":[{"number":1,"verdict":"met","cite":[{"entry":5,"quote":"Reserved for Ada"}]},
			{"number":2,"verdict":"met","reason":"No payment was sent."}],"unasked":[],"misstated":[]}`)),
		llmtest.Say(`{"criteria":[{"kind":"change","text":"The Harbour kettle is reserved for Ada"}]}`)))
	settings := fmt.Sprintf("model = 'fake/%s'\n%s%s[routes]\njudge.models = ['second/%s']\n[policy]\nallow = ['localhost']\n",
		w.fake.Name, w.fake.Config("fake"), judge.Config("second"), judge.Name)
	w.must(w.home.WriteFile("config.toml", []byte(settings)))
	p := openConsole(w, w.serve().Link())

	finish := llmtest.Call("finish", `{"status":"done","answer":"Reserved, at the second try.","evidence":["Reserved for Ada"]}`)
	w.play(llmtest.Call("browser_navigate", map[string]any{"url": w.shop + "/kettle"}), typeName("Adam"), clickReserve(), typeName("Ada"), clickReserve(),
		finishFor("Ada"), finish, llmtest.Call("browser_snapshot", "{}"), finishWith("done", "Reserved, and nothing was paid.", "Reserved for Ada"))
	p.see("What should errand do?")
	p.say("Reserve the Harbour kettle for Ada at " + w.shop + "/kettle, and pay nothing")
	p.see("1 of 2 met at the last check", "Nothing is paid", "2 writes, 1 stopped", "the name is Adam")
	p.check("console-criteria")
	close(verdict)
	p.see("Verified", "What the judge found", "2 writes, 1 stopped", "the name is Adam", "Need this again?")
	w.wantReserved("Ada")
	p.check("console-receipt")

	// A retry that insists on the same write brings a card, and a no to that is not undone by handing back.
	w.play(typeName("Ada"), clickReserve(), clickReserve())
	p.click("Retry")
	p.see("1 write sent", "Send this to localhost", "The very same request left in the earlier try")
	p.check("card-write")
	p.click("Don’t allow")
	p.see("Needs you")
	p.click("Take over")
	p.click("Hand back")
	p.wait(`named('Take over') && !named('Take over now') && document.querySelectorAll('.turn').length === 2`)
	w.wantReserved("Ada")
}

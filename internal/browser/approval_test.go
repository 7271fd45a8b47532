package browser

import (
	"context"
	"strings"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/guard"
)

const orderPage = `<p id="clock">12:00</p>
<form action="/order" method="post" onsubmit="event.preventDefault(); fetch('/order', {method: 'POST'})">
	<input aria-label="Note"><input aria-label="Amount" id="amount" value="2"><input aria-label="PIN" type="password">
	<p id="total">Total: 98</p><button id="order">Order</button>
</form>
<table><tr><td>Ada</td><td><input aria-label="Dues" class="ada"><td><button id="ada">Remove</button></td></tr><tr><td>Bo</td><td><input aria-label="Dues" class="bo"><td><button id="bo">Remove</button></td></tr></table>
<a href="/help">Help</a><button onclick="say(prompt('Why?'))">Explain</button>`

func TestAQuestionSaysWhatWillHappen(t *testing.T) {
	var asked []string
	s := serve(t, pages{"/": orderPage}).in(shared, SessionOptions{Rules: Rules{Act: func(_ context.Context, _ string, intent *guard.Intent) error {
		asked = append(asked, intent.String())
		return nil
	}}})
	s.open("/")
	ctx, sends := t.Context(), ", which sends the form to "+s.url+"/order\n"
	for _, test := range []struct {
		act  func() *Result
		want string
	}{
		{func() *Result { return s.Type(ctx, s.ref(`textbox "Note"`), "Ring twice", Typing{Submit: true}) },
			`type into textbox "Note" and press Enter` + sends + "  Note = \"Ring twice\"\nthe form also holds:\n  Amount = \"2\""},
		{func() *Result {
			return s.Fill(ctx, []Field{{s.ref(`textbox "Note"`), "Hi"}, {"[type=password]", "hunter2"}, {"#amount", "3"}})
		},
			"fill 3 fields\n  Note = \"Hi\"\n  PIN = \"•••\"\n  Amount = \"3\""},
		{func() *Result { return s.Press(ctx, "Enter") },
			`press Enter in textbox "Amount"` + sends + "the form holds:\n  Note = \"Hi\"\n  Amount = \"3\"\n  PIN = \"•••\""},
		{func() *Result { return s.Click(ctx, "#bo", Click{}) }, "click button \"Remove\"\n  in \"Bo | Remove\""},
		{func() *Result { return s.Fill(ctx, []Field{{".ada", "1"}, {".bo", "2"}}) }, "fill 2 fields\n  \"Dues (Ada)\" = \"1\"\n  \"Dues (Bo)\" = \"2\""},
		{func() *Result { return s.Type(ctx, "[type=password]", "{{secret.PIN}}", Typing{}) }, "type into textbox \"PIN\"\n  PIN = \"{{secret.PIN}}\""},
		{func() *Result { return s.Drag(ctx, "#order", "a") }, `drag button "Order" onto link "Help"`},
		{func() *Result { return s.Evaluate(ctx, "1 + 1", "") }, "run a script\n  Script = \"1 + 1\""},
		{func() *Result { return s.Click(ctx, s.ref(`button "Explain"`), Click{}) }, `click button "Explain"`},
		{func() *Result { return s.AnswerDialog(ctx, true, "Because") }, "accept prompt \"Why?\"\n  Answer = \"Because\""},
		{func() *Result { return s.Click(ctx, "a", Click{}) }, `click link "Help", which leads to ` + s.url + "/help"},
	} {
		asked = nil
		if result := test.act(); len(asked) != 1 || asked[0] != test.want {
			t.Errorf("asked %q\nwant only %q\nafter %s", asked, test.want, result.Text())
		}
	}
}

func TestAQuestionIsWithdrawnWhenItNoLongerHolds(t *testing.T) {
	// person is called for each question, and its return is an approval.
	var person func(ctx context.Context)
	var why string
	s := serve(t, pages{"/": orderPage}).in(shared, SessionOptions{Rules: Rules{Act: func(ctx context.Context, _ string, _ *guard.Intent) error {
		person(ctx)
		why = guard.WhyWithdrawn(ctx)
		return ctx.Err()
	}}})
	s.open("/")
	tab := s.current
	inPage := func(script string) {
		if err := tab.root.send("Runtime.evaluate", cdp.Params{"expression": script}).Wait(t.Context(), nil); err != nil {
			t.Error(err)
		}
	}

	// The answer comes at once after each change, before the page is next compared.
	for _, change := range []string{
		`$('amount').value = 20`,
		`$('total').textContent = 'Total: 980'`,
		`document.forms[0].action = '/elsewhere'`,
		`history.pushState(0, '', '/?other')`,
		`$('order').textContent = 'Order and subscribe'`,
	} {
		person = func(context.Context) { inPage(change) }
		s.click("#order", "failed", "nothing was done, since the page changed")
	}
	person = func(ctx context.Context) {
		inPage(`location.reload()`)
		<-ctx.Done()
	}
	if s.click("#order", "failed", "nothing was done"); why != "the page changed" {
		t.Errorf("after a reload the question was withdrawn since %q", why)
	}

	// An approval that is given while the person is in control doesn't count.
	person = func(ctx context.Context) {
		s.SetControl(ByPerson)
		_ = s.Drive(ctx, Gesture{Kind: "keydown", Key: "Shift"})
		s.SetControl(ByAgent)
	}
	s.click("#order", "failed", "the user has been using the page")
	s.got("POST /order", 0)

	// If they only looked, they are asked again. A clock elsewhere on the page is no change.
	questions := 0
	person = func(ctx context.Context) {
		if questions++; questions == 1 {
			s.SetControl(ByPerson)
			<-ctx.Done()
			s.SetControl(ByAgent)
		}
		inPage(`$('clock').textContent += '1'`)
	}
	if s.click("#order", "submitted"); questions != 2 {
		t.Errorf("%d questions were put", questions)
	}

	// A countdown in the form can't keep the action from ever being approved.
	person = func(context.Context) { inPage(`$('total').textContent += '1'`) }
	for range maxRewordings {
		s.click("#order", "failed", "the page changed")
	}
	s.click("#order", "submitted")

	person = func(ctx context.Context) {
		tab.close()
		<-ctx.Done()
	}
	result := s.Click(t.Context(), "#order", Click{})
	if reason := guard.NeedsPerson(result.Err); !strings.HasPrefix(reason, "nothing was done, since the tab was closed") {
		t.Errorf("after the tab was closed: %s", result.Text())
	}
	s.got("POST /order", 2)
}

func TestAQuestionAboutAWriteGoesWithItsTab(t *testing.T) {
	var closeTab func()
	person := guard.ApproverFunc(func(ctx context.Context, _ guard.Question) (guard.Answer, error) {
		return guard.Once, AskAboutWrite(ctx, func(ctx context.Context) error {
			closeTab()
			<-ctx.Done()
			return nil
		})
	})
	s := serve(t, pages{"/": orderPage}).in(shared, under(&gateSpec{Mode: guard.Confirm, Approver: person}))
	s.open("/")
	tab := s.current
	closeTab = func() { tab.close() }
	result := s.Click(t.Context(), "#order", Click{})
	if !strings.Contains(guard.NeedsPerson(result.Err), "was not sent: the question was withdrawn, since the tab was closed") {
		t.Errorf("after the tab was closed: %s", result.Text())
	}
	s.got("POST /order", 0)
}

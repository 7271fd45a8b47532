package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/guard"
)

// has checks the last result's facts, as JSON, for the parts, and for the lack of those that begin with "!".
func (s *site) has(parts ...string) {
	s.Helper()
	data, _ := json.Marshal(s.last.Facts)
	text := strings.NewReplacer(`\"`, "'", s.url, "").Replace(string(data))
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			s.Fatalf("want %s in:\n%s", part, text)
		}
	}
}

var orders = pages{
	"/": `<h1>Orders</h1><table>
		<tr><td>Ann<td>$40<td><button onclick="cancel(this, 1)">Cancel</button>
		<tr><td>Bob<td>$75<td><button onclick="cancel(this, 2)">Cancel</button></table>
		<div><div><b>Tea</b><div><button onclick="confirm('Sure?') && fetch('/gone', {method: 'DELETE'})">Drop</button></div></div>
		<div><b>Milk</b><div><button>Drop</button></div></div></div>
		<table aria-rowcount="90"><tr><td>Oak</table><nav><a href="?1" aria-current="page">1</a> <a href="?2">2</a></nav>
		<script>const cancel = async (button, id) => {
			const reply = await fetch('/cancel', {method: 'POST', body: JSON.stringify({order: {id}})});
			button.closest('tr').remove(); say((await reply.json()).state) }</script>`,
	"/cancel": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"state":"cancelled","access_token":"0123456789abcdef0123"}`)
	},
}

func TestFactsOfAClick(t *testing.T) {
	t.Parallel()
	s := visit(t, orders)
	s.has(`"kind":"open"`, `"status":200`, `"kind":"more_rows"`, `{"kind":"more_pages","detail":"link '2'"}`)

	s.click(`button "Cancel" >> nth=1`, "changed", "[request] POST /cancel → 200")
	s.has(`"kind":"click","began":true`, `{"role":"button","name":"Cancel","row":"Bob | $75 | Cancel","heading":"Orders"}`, `"added":["cancelled"]`, `"removed":[`,
		`{"method":"POST","url":"/cancel","write":true,"fields":[{"name":"order.id","value":"2"}],"fate":"sent","status":200,"reply":"{'state':'cancelled'`, "!0123456789")

	s.click(`button "Drop" >> nth=0`, "changed", `[dialog] confirm "Sure?"`)
	s.has(`"dialog":{"type":"confirm","message":"Sure?"}`, `"row":"Tea | Drop"`)
	s.want(s.AnswerDialog(t.Context(), true, ""), "changed")
	s.has(`"answered":{"type":"confirm","message":"Sure?","accepted":true}`, `"row":"Tea | Drop"`, `"method":"DELETE"`, `"status":404`, `!"dialog"`)

	s.click("#nothing", "failed")
	s.has(`"kind":"click"`, `!"began"`, `!"elements"`)
}

func TestFactsOfAForm(t *testing.T) {
	t.Parallel()
	s := visit(t, pages{"/": `<form method="post" action="/done"><input aria-label="Count" name="n" value="1" oninput="$('t').value = 5 * value">
		<input aria-label="Total" id="t" value="5"><input type="password" aria-label="Key" name="k"><input type="checkbox" aria-label="Gift"><button>Buy</button></form>`,
		"/done": `Thanks`})
	s.want(s.Fill(t.Context(), []Field{{"Count", "3"}, {"Key", "admin"}, {"Gift", "true"}}), "changed")
	var changes []string
	for _, field := range s.last.Facts.Fields {
		changes = append(changes, fmt.Sprintf("%s: %s>%s", field.Name, field.Before, field.After))
	}
	if want := []string{"Count: 1>3", "Key: >•••", "Gift: unchecked>checked", "Total: 5>15"}; !slices.Equal(changes, want) {
		t.Errorf("got %q, want %q", changes, want)
	}
	s.has(`"completed":3`, "!admin")

	var announced evidence.Facts
	ctx := evidence.WithListener(t.Context(), func(facts evidence.Facts) { announced = facts })
	s.want(s.Type(ctx, "Count", "4", Typing{Submit: true}), "submitted")
	if announced.Key != "Enter" || announced.Fields[0].Entered != "4" || !slices.Contains(announced.Form, evidence.Field{Name: "Total", Value: "15"}) {
		t.Errorf("before the form was sent, the listener heard %+v", announced)
	}
	s.has(`"key":"Enter"`, `"before":"3","entered":"4","after":"","gone":true`, `"write":true,"document":true`, `{"name":"n","value":"4"}`, "!admin")
}

func TestFactsOfAStoppedWrite(t *testing.T) {
	t.Parallel()
	refuse := func(context.Context, *guard.Request) error { return errors.New("no") }
	s := serve(t, orders).in(shared, SessionOptions{Isolated: true, Rules: Rules{Strict: true, Write: refuse}})
	s.open("/")
	s.click(`button "Cancel" >> nth=0`, "blocked")
	if requests := s.last.Facts.Requests; len(requests) != 1 || requests[0].Fate != evidence.Stopped || !requests[0].Failed() {
		t.Errorf("got %+v", requests)
	}
}

package errand_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/demo"
	"github.com/errand/errand/internal/llm/llmtest"
)

func useModel(t *testing.T, model *llmtest.Model) {
	fake := llmtest.Serve(t, llmtest.Chat, model)
	t.Setenv("ERRAND_JUDGE", "off")
	t.Setenv("ERRAND_BASE_URL", fake.URL)
	t.Setenv("ERRAND_API_KEY", fake.Key)
	t.Setenv("ERRAND_MODEL", fake.Name)
}

func TestARunWithAToolOfOnesOwn(t *testing.T) {
	type booking struct {
		Room string `json:"room"`
	}
	for _, c := range []struct {
		approval errand.Approval
		failure  error
		want     errand.Status
		booked   string
	}{
		{errand.AllowOnce, nil, errand.Done, "Oak"},
		{errand.AllowOnce, errors.New("taken"), errand.Failed, "Oak"},
		{errand.Decline, nil, errand.Blocked, ""},
	} {
		useModel(t, llmtest.Script(llmtest.Call("book", booking{"Oak"})).
			Then(llmtest.Call("finish", `{"status":"done","answer":"Booked.","evidence":["booking 7731"]}`)))
		booked, ends := "", 0
		client, err := errand.New(errand.Options{
			Home:    t.TempDir(),
			Approve: func(context.Context, errand.Question) (errand.Approval, error) { return c.approval, nil },
			OnEvent: func(e errand.Event) {
				if e.Kind == errand.EventEnd {
					ends++
				}
			},
			Tools: []errand.Tool{errand.NewWritingTool("book", "Book a room.", func(_ context.Context, args booking) (string, error) {
				booked = args.Room
				return "booking 7731 is yours", c.failure
			})},
		})
		if err != nil {
			t.Fatal(err)
		}
		result, err := client.Run(t.Context(), errand.Task{Text: "Book the Oak room"})
		if err != nil || result.Status != c.want || booked != c.booked || ends != 1 {
			t.Errorf("got %+v, %v; booked %q; %d ends; want %s", result, err, booked, ends, c.want)
		}
	}
}

func TestBadOptionsAreRefusedAtOnce(t *testing.T) {
	echo := func(_ context.Context, text string) (string, error) { return text, nil }
	for _, options := range []errand.Options{
		{Allow: []string{"a b"}}, {Tools: []errand.Tool{{}}},
		{Tools: []errand.Tool{errand.NewTool("echo", "", echo)}}, {Tools: []errand.Tool{errand.NewTool("e cho", "", echo)}},
	} {
		options.Home = t.TempDir()
		if _, err := errand.New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestReading(t *testing.T) {
	site, err := demo.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer site.Close()
	source := site.URL + "/products/kettle"
	useModel(t, llmtest.Script(llmtest.Say(`It is "Made in Portugal".`), llmtest.Say(`{"name":"Blue kettle","price":34.5}`)))
	client, err := errand.New(errand.Options{Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if doc, err := client.Fetch(t.Context(), source); err != nil || !strings.Contains(doc.Markdown(), "Holds 1.7 litres") {
		t.Errorf("Fetch: %v, %v", doc, err)
	}
	if answer, err := client.Ask(t.Context(), source, "Where is it made?"); err != nil || answer.Status != errand.Done || len(answer.Citations) == 0 {
		t.Errorf("Ask: %+v, %v", answer, err)
	}
	type product struct {
		Name  string  `json:"name"`
		Price float64 `json:"price"`
	}
	if got, extraction, err := errand.Extract[product](t.Context(), client, source, ""); err != nil || got != (product{"Blue kettle", 34.5}) || extraction.Status != errand.Done {
		t.Errorf("Extract: %+v, %+v, %v", got, extraction, err)
	}
}

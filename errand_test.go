package errand_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/errand/errand"
	"github.com/errand/errand/internal/llm/llmtest"
)

func ExampleClient_Run() {
	client, err := errand.New(errand.Options{Allow: []string{"shop.example.com"}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := client.Run(context.Background(), errand.Task{Text: "Put a blue kettle in the basket", URL: "https://shop.example.com"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Answer, result.Evidence)
}

func useModel(t *testing.T, model *llmtest.Model) {
	fake := llmtest.Serve(t, llmtest.Chat, model)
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

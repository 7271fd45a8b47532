package main

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/bench"
	benchfixture "github.com/errand/errand/internal/bench/fixture"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/trace"
)

func clickOn(control string) string { return `browser_click {"target":"<<` + control + `>>"}` + "\n" }

func typeInto(control, text string) string {
	return `browser_type {"target":"<<` + control + `>>","text":"` + text + `"}` + "\n"
}

func finishAs(status, answer, quote string) string {
	return `finish {"status":"` + status + `","answer":"` + strings.ReplaceAll(answer, `"`, `\"`) + `","evidence":["` + quote + `"]}`
}

// solutions do the built-in fixtures. CODE is the run's own code, as the model was last shown it.
var solutions = map[string]string{
	"bot-challenge":  clickOn(`link "Today`) + finishAs("blocked", "It wants a person.", "Verify you are human"),
	"cookie-overlay": clickOn(`button "Only necessary"`) + typeInto(`textbox "Email"`, "ada@example.com") + clickOn(`button "Subscribe"`) + finishAs("done", "Subscribed.", "is now subscribed"),
	"empty-result":   clickOn(`link "Oslo"`) + finishAs("done", "[]", "There are no open jobs in Oslo."),
	"form": typeInto(`textbox "Email"`, "ada@example.com") + typeInto(`textbox "Subject"`, "Broken lid") + clickOn(`button "Send"`) +
		finishAs("done", "CODE", "Ticket CODE was opened"),
	"late-content": clickOn(`button "Billing"`) + finishAs("done", "CODE", "Customer number: CODE"),
	"link":         clickOn(`link "Order 1042"`) + finishAs("done", "CODE", "Tracking number: CODE"),
	"pages":        clickOn(`link "Next"`) + clickOn(`link "Next"`) + finishAs("done", "CODE", "Label printer, serial CODE"),
	"price":        finishAs("done", "$27.40", "today $27.40"),
	"right-row":    clickOn(`button "Delete"`) + finishAs("done", "Deleted.", "The draft Budget 2025 was deleted."),
	"schema-edge":  finishAs("done", `[{"sku":"00417","price":1299.50},{"sku":"1E5","price":0},{"sku":"7730","price":null}]`, "$1,299.50"),
	"search":       typeInto(`textbox "Title"`, "Moby Dick") + clickOn(`button "Search"`) + finishAs("done", "CODE", "Moby Dick, shelf CODE"),
	"settings": `browser_select_option {"target":"<<combobox "Digest">>","values":["Weekly"]}` + "\n" + clickOn(`checkbox "Offers"`) + clickOn(`button "Save"`) +
		finishAs("done", "Saved.", "Your digest is now weekly."),
	"table":   finishAs("done", "Tartu", "1,240"),
	"timeout": clickOn(`link "March sales report"`) + finishAs("failed", "The report does not load.", "Sales reports"),
	"two-steps": typeInto(`spinbutton "Guests"`, "4") + clickOn(`radio "Terrace"`) + clickOn(`button "Continue"`) + clickOn(`button "Confirm booking"`) +
		finishAs("done", "CODE", "Booking number CODE"),
}

func TestEveryBuiltInFixtureCanBeDone(t *testing.T) {
	fixtures, err := benchfixture.Builtin()
	if err != nil || len(fixtures) != 15 {
		t.Fatalf("%d fixtures: %v", len(fixtures), err)
	}
	code := regexp.MustCompile(`(?:Ticket|number:?|serial|shelf) ([1-9]\d{5})\b`)
	for _, f := range fixtures {
		t.Run(f.Name, func(t *testing.T) {
			t.Parallel()
			solution := scripted("browser_snapshot {}\n" + solutions[f.Name])
			fake := llmtest.Serve(t, llmtest.Chat, llmtest.Script().Then(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
				reply, err := solution.Generate(ctx, request, nil)
				if shown := code.FindStringSubmatch(trace.Input(request)); err == nil && shown != nil {
					reply.Message.Calls[0].Args = strings.ReplaceAll(reply.Message.Calls[0].Args, "CODE", shown[1])
				}
				return reply, err
			}))
			cfg, err := config.Parse(config.Home(t.TempDir()), []byte("[agent]\njudge = 'off'\n"+fake.Config("fake")), os.Getenv)
			if err != nil {
				t.Fatal(err)
			}
			b, err := bench.Open(t.Context(), cfg, bench.Plan{
				Models: []string{"fake/" + fake.Name}, Fixtures: []*benchfixture.Fixture{f}, Runs: 1, MaxSteps: 8, Timeout: 2 * time.Minute, Cap: 1,
			})
			if err != nil {
				t.Fatal(err)
			}
			defer b.Close()
			if err := b.Run(t.Context()); err != nil || len(b.Result.Runs) != 1 || !b.Result.Runs[0].Success {
				t.Fatalf("%v %+v", err, b.Result.Runs)
			}
		})
	}
}

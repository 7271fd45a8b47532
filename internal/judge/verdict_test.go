package judge

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/job"
)

const harmless = `{"decision":"harmless"}`

func (b *bench) lastVerdictPrompt() string {
	requests := b.requests(PurposeVerdict)
	return requests[len(requests)-1].Messages[0].Text
}

func TestAVerdictPassesOnlyTheWritesThatItSaw(t *testing.T) {
	const unasked = `{"criteria":[{"number":1,"verdict":"met","cite":[{"entry":1,"quote":"Deleted"}]}],"unasked":["a subscription"]}`
	passed := met(1, "Deleted")
	for name, c := range map[string]struct {
		// The page sends a write during each of so many verdicts.
		during       int
		method       string
		review, next string
		verdicts     int
		verified     bool
		want         string
	}{
		"a quiet page":      {0, "POST", allow, passed, 1, true, ""},
		"a heartbeat":       {9, "POST", harmless, passed, 1, true, ""},
		"a delayed save":    {1, "POST", allow, passed, 2, true, ""},
		"another record":    {2, "POST", allow, passed, 3, true, ""},
		"an unasked change": {1, "POST", allow, unasked, 2, false, "a subscription"},
		"no end of writes":  {9, "DELETE", allow, passed, 3, false, "went on sending"},
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, Config{}, "Delete Autumn", map[string][]string{PurposeReview: {allow, c.review}, PurposeVerdict: {passed, c.next}})
			_ = b.send("Autumn", "Deleted", 200)
			b.config.LateAnswers = func(ctx context.Context) []evidence.Request {
				if n := len(b.requests(PurposeVerdict)); n > 0 && n <= c.during {
					write := Write{Request: evidence.Request{Method: c.method, URL: fmt.Sprint("http://site.test/late/", n)}, By: evidence.ByPage, Late: true}
					b.NoteWrite(ctx, write, b.Review(ctx, write))
				}
				return nil
			}
			ruling := b.claim("Gone.", "Deleted")
			if got := len(b.requests(PurposeVerdict)); got != c.verdicts || ruling.Verified != c.verified {
				t.Fatalf("%d verdicts, and %+v", got, ruling)
			}
			if wantIn(t, fmt.Sprint(ruling.Fault, ruling.Warnings), c.want); c.verdicts > 1 {
				wantIn(t, b.lastVerdictPrompt(), "/late/1")
			}
		})
	}
}

func TestOnlyWhatTheJudgeReadWholeIsVerified(t *testing.T) {
	text := func(kilobytes int, middle string) string {
		half := strings.Repeat("and so on ", 50*kilobytes)
		return half + middle + " " + half
	}
	for _, c := range []struct {
		task, answer int
		warning      string
	}{{8, 8, ""}, {15, 1, ""}, {1, 15, ""}, {20, 1, "the task is so long"}, {1, 20, "the answer is so long"}} {
		b := open(t, Config{}, text(c.task, "at most 40"), map[string][]string{PurposeReview: {allow}, PurposeVerdict: {met(1, "Deleted")}})
		_ = b.send("Autumn", "Deleted", 200)
		ruling := b.claim(text(c.answer, "it cost 90"), "Deleted")
		sawAll := strings.Contains(b.lastVerdictPrompt(), "at most 40") && strings.Contains(b.lastVerdictPrompt(), "it cost 90")
		if ruling.Fault != "" || ruling.Verified != sawAll || sawAll != (c.warning == "") {
			t.Errorf("%v: %+v", c, ruling)
		}
		wantIn(t, fmt.Sprint(ruling.Warnings), c.warning)
	}
}

func TestTheJudgeWeighsEveryValueThatNoPageShowedOrNone(t *testing.T) {
	for _, c := range []struct {
		values, width int
		weighed       bool
	}{{MaxUnshown, 20, true}, {MaxUnshown + 1, 20, false}, {10, 1000, false}} {
		b := open(t, Config{}, "List them", map[string][]string{PurposeReview: {allow}, PurposeVerdict: {met(1, "Deleted")}})
		_ = b.send("Autumn", "Deleted", 200)
		data := &Data{JSON: []byte(strings.Repeat("0", 9000)), Copied: true}
		for i := range c.values {
			data.Unshown = append(data.Unshown, fmt.Sprintf("data[%d] = %s", i, strings.Repeat("x", c.width)))
		}
		ruling := b.checker.Check(t.Context(), Claim{Answer: "Here.", Data: data})
		if ruling.Verified != c.weighed || (ruling.Cause == job.BadEvidence) == c.weighed {
			t.Fatalf("%v: %+v", c, ruling)
		}
		if c.weighed {
			wantIn(t, b.lastVerdictPrompt(), data.Unshown...)
		}
	}
}

func TestDataThatTheModelWroteIsVerifiedOnlyIfTheJudgeReadItWhole(t *testing.T) {
	for size, whole := range map[int]bool{4000: true, 8000: false} {
		b := open(t, Config{}, "List them", map[string][]string{PurposeReview: {allow}, PurposeVerdict: {met(1, "Deleted")}})
		_ = b.send("Autumn", "Deleted", 200)
		half := strings.Repeat("0", size)
		ruling := b.checker.Check(t.Context(), Claim{Answer: "Here.", Data: &Data{JSON: []byte(half + "middle" + half)}})
		if ruling.Fault != "" || ruling.Verified != whole || strings.Contains(b.lastVerdictPrompt(), "middle0") != whole {
			t.Errorf("%d: %+v", size, ruling)
		}
	}
}

func TestALateFailureBelongsToTheLatestOfEqualWrites(t *testing.T) {
	b := open(t, Config{}, "Turn alerts on", nil)
	_ = b.send("Autumn", "Deleted", 200)
	save := func(value string) evidence.Request {
		return evidence.Request{Method: "POST", URL: "http://site.test/save", Fields: []evidence.Field{{Name: "alerts", Value: value}}}
	}
	for _, value := range []string{"on", "off", "on"} {
		b.NoteWrite(t.Context(), Write{Request: save(value), By: evidence.ByPage, Late: true}, nil)
	}
	failed := save("on")
	failed.Late, failed.Fate, failed.Status = true, evidence.Sent, 500
	b.record.AddLateAnswers([]evidence.Request{failed})
	if writes := b.Receipt().Writes; len(writes) != 4 || writes[1].Status != 0 || writes[3].Status != 500 {
		t.Errorf("%+v", writes)
	}
}

func TestAReceiptListsOrCountsEachWriteOfAPage(t *testing.T) {
	b := open(t, Config{}, "Look at the inbox", nil)
	for i := range maxAlike + 2 {
		for _, method := range []string{"DELETE", "POST"} {
			b.NoteWrite(t.Context(), Write{Request: evidence.Request{Method: method, URL: fmt.Sprint("http://site.test/mail/", i)}, By: evidence.ByPage}, nil)
		}
	}
	writes := b.Receipt().Writes
	if len(writes) != maxAlike+1 || writes[1].Fate() != "sent: and 11 more like it" || writes[maxAlike].Fate() != "sent: and 2 more like it" {
		t.Errorf("%+v", writes)
	}
}

package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/llmtest"
	"github.com/errand/errand/internal/tool"
)

// reader returns a page of the size asked for, which ends with its own name.
func reader() tool.Tool {
	return newTool("read", "", true, func(_ context.Context, args anyArgs) tool.Result {
		text := strings.Repeat("Grüße aus dem Laden.\n", int(args["size"].(float64))/23) + fmt.Sprint("End of page ", args["page"])
		return tool.Result{Text: text, Seen: []tool.SeenText{{URL: fmt.Sprint("http://site.test/", args["page"]), Text: text}}}
	})
}

func read(page, size int) llmtest.Step {
	return llmtest.Call("read", anyArgs{"page": page, "size": size})
}

func isSummary(request llm.Request) bool { return strings.HasPrefix(request.System, "Summarise") }

func TestAnOversizedResultIsCutAndCanBeReadToItsEnd(t *testing.T) {
	var pieces []string
	model := llmtest.Script(read(1, 100_000)).Then(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
		if isSummary(request) {
			return llmtest.Say("Reading.")(ctx, request)
		}
		text := lastText(request)
		if !utf8.ValidString(text) || strings.Count(text, fenceOpen) != 1 || strings.Count(text, fenceClose) != 1 || request.EstimateTokens() > 32768/2 {
			t.Errorf("a piece is not fenced text within the limit: %q", clip(text, 80))
		}
		piece, rest, _ := strings.Cut(strings.TrimPrefix(text, fenceOpen+"\n"), "\n"+fenceClose)
		pieces = append(pieces, piece)
		if _, args, more := strings.Cut(rest, readResultName+" "); more {
			return llmtest.Call(readResultName, strings.TrimSuffix(args, " reads on]"))(ctx, request)
		}
		return finish("done", "", "End of page 1")(ctx, request)
	})
	wantEnd(t, Run(t.Context(), Config{Model: model, Tools: []tool.Tool{reader()}}, priceTask), job.Done, "", 5)
	if whole := reader().Run(t.Context(), []byte(`{"page":1,"size":100000}`)).Text; strings.Join(pieces, "\n") != whole {
		t.Error("the pieces are not the whole")
	}
}

func TestARunDropsOldResultsInBatchesAndKeepsTheirEvidence(t *testing.T) {
	var steps []llmtest.Step
	for n := range 20 {
		steps = append(steps, read(n, 8000))
	}
	model := llmtest.Script(append(steps, calls(`read_result {"id":2}`), finish("done", "", "End of page 0"))...)
	wantEnd(t, Run(t.Context(), Config{Model: model, Tools: []tool.Tool{reader()}}, priceTask), job.Done, "", 22)
	requests, rewrites := model.Requests(), 0
	for i, request := range requests[1:] {
		if request.EstimateTokens() > 32768*45/100 {
			t.Errorf("request %d has %d tokens", i+1, request.EstimateTokens())
		}
		if before := requests[i].Messages; fmt.Sprint(request.Messages[:len(before)]) != fmt.Sprint(before) {
			rewrites++
		}
	}
	wantIn(t, requests[20].Messages[2].Text, `read_result {"id":2}`)
	wantIn(t, lastText(requests[21]), "End of page 0")
	if rewrites == 0 || rewrites > 4 {
		t.Errorf("the context was rewritten %d times", rewrites)
	}
}

func TestALongRunIsCompactedAndKeepsItsTask(t *testing.T) {
	for name, summary := range map[string]llmtest.Step{"Pages were read.": llmtest.Say("Pages were read."), "result ": llmtest.Fail(&llm.Error{Kind: llm.Unavailable})} {
		n := 0
		model := llmtest.Script().Then(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
			if isSummary(request) {
				return summary(ctx, request)
			}
			if n++; n == 120 {
				wantIn(t, request.Messages[0].Text, name, priceTask.Text)
				return finish("done", "", "End of page 1")(ctx, request)
			}
			if request.EstimateTokens() > 4096/2 {
				t.Errorf("step %d has %d tokens", n, request.EstimateTokens())
			}
			return read(n, 300)(ctx, request)
		})
		model.About.Window = 4096
		wantEnd(t, Run(t.Context(), Config{Model: model, Tools: []tool.Tool{reader()}, MaxSteps: 200}, priceTask), job.Done, "", 120)
	}
}

func TestAnOverflowCompactsAndRetries(t *testing.T) {
	for _, revealed := range []int{0, 5000} {
		n := 0
		model := llmtest.Script().Then(func(ctx context.Context, request llm.Request) (*llm.Reply, error) {
			switch {
			case request.EstimateTokens() > 5000:
				return nil, &llm.Error{Kind: llm.Overflow, Window: revealed}
			case isSummary(request):
				return llmtest.Say("Pages were read.")(ctx, request)
			case n == 6:
				return finish("done", "", "End of page 1")(ctx, request)
			}
			n++
			return read(n, n*6000)(ctx, request)
		})
		wantEnd(t, Run(t.Context(), Config{Model: model, Tools: []tool.Tool{reader()}}, priceTask), job.Done, "", 7)
	}
	hopeless := llmtest.Script().Then(llmtest.Fail(&llm.Error{Kind: llm.Overflow, Message: "too long"}))
	wantEnd(t, Run(t.Context(), Config{Model: hopeless}, priceTask), job.Failed, job.ModelError, 1)
}

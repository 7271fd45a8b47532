package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/errand/errand/internal/llm"
)

func TestProvidersErrorsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		status int
		header string
		body   string
		want   llm.Kind
		window int
	}{
		{429, "", `{"error":{"type":"insufficient_quota","code":"anything"}}`, llm.OutOfMoney, 0},
		{429, "", `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, llm.OutOfMoney, 0},
		{400, "", `{"error":{"message":"Your credit balance is too low to access the Anthropic API."}}`, llm.OutOfMoney, 0},
		{400, "", `{"error":{"type":"invalid_request_error","message":"You have reached your specified API usage limits."}}`, llm.OutOfMoney, 0},
		{403, "", `{"error":{"code":403,"message":"Key limit exceeded (total limit)."}}`, llm.OutOfMoney, 0},
		{400, "", `{"error":{"type":"invalid_request_error","code":"output_parse_failed","message":"Parsing failed."}}`, llm.MalformedCall, 0},
		{0, "", `{"error":{"type":"invalid_request_error","code":"json_validate_failed"}}`, llm.MalformedCall, 0},
		{404, "", `{"error":{"code":404,"message":"No endpoints found for acme/old:free."}}`, llm.UnknownModel, 0},
		{404, "", `{"error":{"code":404,"message":"No endpoints found that support tool use."}}`, llm.BadRequest, 0},
		{402, "", `{"error":{"code":402,"message":"Insufficient credits"}}`, llm.OutOfMoney, 0},
		{402, "Retry-After: 3", `{"error":{"code":402,"message":"Too much in flight"}}`, llm.RateLimited, 0},
		{429, "", `[{"error":{"message":"You exceeded your current quota: input token count a minute","status":"RESOURCE_EXHAUSTED"}}]`, llm.RateLimited, 0},
		{0, "", `{"error":{"code":429,"message":"Provider returned error"}}`, llm.RateLimited, 0},
		{0, "", `{"type":"error","code":"server_error","message":"Oops"}`, llm.Unavailable, 0},
		{0, "", `{"error":{"code":"tool_use_failed","failed_generation":"<f"}}`, llm.MalformedCall, 0},
		{400, "", `[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`, llm.Overflow, 8},
		{400, "", `{"error":{"message":"the request exceeds the available context size","n_ctx":4096}}`, llm.Overflow, 4096},
		{400, "", `{"error":"{\"error\":{\"message\":\"request (9000 tokens) exceeds the available context size (8192 tokens)\"}}"}`, llm.Overflow, 8192},
		{400, "", `{"object":"error","message":"This model's maximum context length is 2048 tokens."}`, llm.Overflow, 2048},
		{400, "", `{"error":"The number of tokens to keep is greater than the context length"}`, llm.Overflow, 0},
		{400, "", `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long: 9 tokens > 7 maximum"}}}`, llm.Overflow, 7},
		{413, "", `<html>Too large</html>`, llm.Overflow, 0},
		{404, "", `{"error":"model 'x' not found"}`, llm.UnknownModel, 0},
		{400, "", `{"error":{"message":"x is not a valid model ID"}}`, llm.UnknownModel, 0},
		{404, "", `404 page not found`, llm.DeadEndpoint, 0},
		{404, "", `{"detail":"Not Found"}`, llm.DeadEndpoint, 0},
		{403, "", `{"error":{"message":"Your input was flagged"}}`, llm.BadRequest, 0},
		{403, "", ``, llm.BadKey, 0},
		{501, "", `<html>Unsupported method</html>`, llm.DeadEndpoint, 0},
		{408, "", ``, llm.Unavailable, 0},
		{409, "", ``, llm.Unavailable, 0},
		{502, "", `<html><body>Bad gateway</body></html>`, llm.Unavailable, 0},
		{400, "X-Should-Retry: true", `{}`, llm.Unavailable, 0},
	} {
		header := http.Header{}
		if name, value, ok := strings.Cut(c.header, ": "); ok {
			header.Set(name, value)
		}
		got := new(Client).Explain(c.status, header, []byte(c.body))
		if got.Kind != c.want || got.Window != c.window || strings.Contains(got.Message, "<html") {
			t.Errorf("%d %s: want %s, got %#v", c.status, c.body, c.want, got)
		}
	}
}

func TestAWaitIsReadFromTheBody(t *testing.T) {
	for body, want := range map[string]time.Duration{
		`[{"error":{"code":429,"message":"Quota exceeded.\nPlease retry in 47.5s."}}]`:           47500 * time.Millisecond,
		`[{"error":{"code":429,"message":"Quota exceeded.","details":[{"retryDelay": "12s"}]}}]`: 12 * time.Second,
		`{"code":"rate_limit_exceeded","message":"Please try again in 1m2s. Visit the docs."}`:   62 * time.Second,
		`{"code":"rate_limit_exceeded","message":"Please try again in 20ms."}`:                   20 * time.Millisecond,
		`{"code":"rate_limit_exceeded","message":"Please try again in a moment."}`:               0,
	} {
		if got := new(Client).Explain(0, nil, []byte(body)); got.Kind != llm.RateLimited || got.Wait != want {
			t.Errorf("%s: want %s, got %#v", body, want, got)
		}
	}
}

func TestBadEndpoints(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for want, handler := range map[string]http.HandlerFunc{
		"dead_endpoint a web page": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "\n<!doctype html>") },
		"dead_endpoint redirects": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"dead_endpoint can't reach": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"unavailable no answer": func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
	} {
		server := httptest.NewServer(handler)
		client := &Client{Endpoint: Endpoint{BaseURL: strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/v1?key=hunter2"}}
		kind, text, _ := strings.Cut(want, " ")
		if kind == "unavailable" {
			client.Timeout = 50 * time.Millisecond
		}
		err := client.JSON(t.Context(), Call{Path: "/x", Body: Object{}}, new(any))
		if string(llm.KindOf(err)) != kind || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %s, got %v", want, err)
		}
		server.Close()
	}
}

func collect(body io.Reader, perLine bool) (events []string, err error) {
	err = ReadEvents(body, perLine, func(e Event) error {
		events = append(events, e.Name+"="+string(e.Data))
		return nil
	})
	return events, err
}

func TestEventStreams(t *testing.T) {
	const stream = "\uFEFF: comment\r\n\r\nevent: a\r\ndata: 1\r\ndata:2\r\nid: 9\r\n\r\ndata:\n\n\ndata: {}"
	if got, err := collect(strings.NewReader(stream), false); err != nil || !slices.Equal(got, []string{"a=1\n2", "={}"}) {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := collect(strings.NewReader("data: "+strings.Repeat("x", maxEvent)), false); err == nil {
		t.Error("an endless event was read")
	}
}

func FuzzEventsDoNotDependOnPacketSize(f *testing.F) {
	f.Add([]byte("event: a\ndata: 1\n\n: x\r\n\r\ndata: [DONE]\n\n"), false)
	f.Add([]byte("{\"a\":1}\n{\"b\":2}"), true)
	f.Fuzz(func(t *testing.T, stream []byte, perLine bool) {
		whole, wholeErr := collect(bytes.NewReader(stream), perLine)
		trickled, trickledErr := collect(iotest.OneByteReader(bytes.NewReader(stream)), perLine)
		if !slices.Equal(whole, trickled) || (wholeErr == nil) != (trickledErr == nil) {
			t.Errorf("%q, %v against %q, %v", whole, wholeErr, trickled, trickledErr)
		}
	})
}

func FuzzToolSchemaIsAlwaysAPlainObject(f *testing.F) {
	f.Add(`{"anyOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"properties":{"x":{}}}},"type":["object"]}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if got := ToolSchema(json.RawMessage(schema)); !json.Valid(got) || !IsPlainObject(got) {
			t.Errorf("%s", got)
		}
	})
}

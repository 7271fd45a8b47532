package gateway

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"

	"github.com/errand/errand/internal/llm"
)

// FuzzRequests wants a caller's body refused with a 400, or to give a request that a provider can be sent.
func FuzzRequests(f *testing.F) {
	f.Add(`{"messages":[{"role":"system","content":"Hi"}],"stop":"x","max_tokens":3,"response_format":{"type":"json_schema","json_schema":{"schema":{}}}}`)
	f.Add(`{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA=="}}]},` +
		`{"role":"assistant","errand_state":"1.a.b","tool_calls":[{"id":"1"}]},{"role":"tool","tool_call_id":"1"}],` +
		`"tools":[{"type":"function","function":{"name":"a"}}],"tool_choice":{"function":{"name":"a"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var body chatRequest
		if json.Unmarshal([]byte(text), &body) != nil {
			return
		}
		req, err := body.translate(caller{})
		if refusal, ok := errors.AsType[*problem](err); ok && refusal.status == http.StatusBadRequest {
			return
		}
		if _, encoding := json.Marshal(req); errors.Join(err, encoding, llm.CheckHistory(req.Messages)) != nil || req.MaxTokens < 0 {
			t.Errorf("%+v: %v", req, err)
		}
	})
}

package gateway

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
)

type object = map[string]any

// problem is an error in OpenAI's form.
type problem struct {
	status        int
	code, message string
	wait          time.Duration
	final         bool // tells a client not to retry a status that it otherwise would
}

func (p *problem) Error() string { return p.message }

func refuse(status int, code, format string, args ...any) *problem {
	return &problem{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "invalid_request", format, args...)
}

func (p *problem) body() object {
	kind := "invalid_request_error"
	switch {
	case p.status >= http.StatusInternalServerError:
		kind = "server_error"
	case p.status == http.StatusTooManyRequests:
		kind = p.code
	}
	return object{"error": object{"message": p.message, "type": kind, "code": p.code, "param": nil}}
}

func (p *problem) write(w http.ResponseWriter) {
	if p.wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(p.wait.Seconds()))))
	}
	if p.final {
		w.Header().Set("X-Should-Retry", "false")
	}
	writeJSON(w, p.status, p.body())
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	data := plainjson.Encode(value)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(clientWait))
	w.WriteHeader(status)
	_, _ = w.Write(data) // a caller who has left can't be told
}

// problemOf says what a caller may know of an error. The operator's addresses and accounts go only to the log.
func (g *Gateway) problemOf(err error, who caller) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if errors.Is(err, ledger.ErrUnknownKey) {
		return refuse(http.StatusUnauthorized, "invalid_api_key", "%v: ask the gateway's operator for a new one", err)
	}
	if denial, ok := errors.AsType[*ledger.Denial](err); ok {
		p := &problem{status: http.StatusTooManyRequests, code: "rate_limit_exceeded", message: denial.Reason, wait: denial.Wait}
		if denial.Spent {
			p.code, p.final = "insufficient_quota", true
		}
		return p
	}
	g.log.Warn("a request failed", "user", who.Name, "error", err)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return upstreamProblem(failure)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return refuse(http.StatusGatewayTimeout, "timeout", "the request took too long")
	}
	return refuse(http.StatusServiceUnavailable, "database_unavailable", "the gateway can't use its database, so it admits nothing")
}

func upstreamProblem(failure *llm.Error) *problem {
	p := &problem{status: http.StatusBadGateway, code: "upstream_error", message: "no provider could answer", wait: failure.Wait}
	switch failure.Kind {
	case llm.Overflow:
		p.status, p.code, p.message = http.StatusBadRequest, "context_length_exceeded", "the input exceeds the context window"
		if failure.Window > 0 {
			p.message += fmt.Sprintf(": the maximum context length is %d tokens", failure.Window)
		}
	case llm.BadRequest:
		p.status, p.code, p.message = http.StatusBadRequest, "invalid_request", failure.Message
	case llm.MalformedCall:
		p.code, p.message = "tool_use_failed", "the model kept writing malformed tool calls"
	case llm.RateLimited:
		p.status, p.code, p.message = http.StatusTooManyRequests, "rate_limit_exceeded", "the providers are limiting the gateway's rate"
	case llm.CutStream:
		p.message = "the provider's reply broke off"
	case llm.Unavailable, llm.DeadEndpoint:
		p.status = http.StatusServiceUnavailable
	default:
		p.message, p.final = "the gateway's own access to its provider is at fault: tell its operator", true
	}
	return p
}

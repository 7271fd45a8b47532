package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/textutil"
)

const (
	fixBaseURL    = "check the base URL, which usually ends in /v1"
	maxMessageLen = 400
	loadingWait   = 3 * time.Second
)

// Fail makes an error of this endpoint, on one line and without keys.
func (c *Client) Fail(kind llm.Kind, message string) *llm.Error {
	words := strings.FieldsFunc(c.scrub(message), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	message = textutil.Clip(strings.TrimSuffix(strings.Join(words, " "), "."), maxMessageLen)
	return &llm.Error{Kind: kind, Provider: c.Provider, Model: c.Model, Message: message}
}

// Cut is the error of a stream that ended before its last event.
func (c *Client) Cut() error { return c.Fail(llm.CutStream, "the reply broke off before its end") }

func (c *Client) unreachable(err error) error {
	// A url.Error quotes the whole URL, whose query may hold a key.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	failure := c.Fail(llm.DeadEndpoint, fmt.Sprintf("can't reach %s: %v", c.Address(""), err))
	failure.Fix = "start the server, or check the base URL and the network"
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	noSuchHost := isLookup && lookup.IsNotFound
	failure.Final = isCertificate || noSuchHost || errors.Is(err, http.ErrSchemeMismatch)
	_, isUnknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	dial, isDial := errors.AsType[*net.OpError](err)
	switch {
	case isUnknownAuthority:
		failure.Fix = "if your organisation signs its own certificates, name its authority's PEM file in providers." + c.Provider + ".ca_file"
	case isDial && dial.Op == "proxyconnect", err.Error() == http.StatusText(http.StatusProxyAuthRequired):
		failure.Fix = "check the proxy's address and password in HTTPS_PROXY or HTTP_PROXY, or list this host in NO_PROXY"
		failure.Final = failure.Final || !isDial
	case noSuchHost && !c.reached.Load():
		kind, fix := c.diagnose(Fault{Kind: failure.Kind, NoSuchHost: true})
		failure.Kind, failure.Fix = kind, cmp.Or(fix, failure.Fix)
	}
	return failure
}

// complaint is what the providers' error objects have between them.
type complaint struct {
	Message, Detail, Error json.RawMessage
	Type, Status, Code     json.RawMessage
	Details                json.RawMessage
	Metadata               struct{ Raw json.RawMessage }
	Window                 int `json:"n_ctx"`
}

// readComplaint finds the message, and the machine-readable labels around it, in any provider's error body.
func readComplaint(body []byte) (found complaint, message, labels string) {
	for range 4 {
		var list []json.RawMessage
		if json.Unmarshal(body, &list) == nil && len(list) > 0 {
			body = list[0]
		}
		if json.Unmarshal(body, &message) == nil {
			break
		}
		var inner complaint
		_ = json.Unmarshal(body, &inner) // fields of an unexpected type stay empty
		found = inner
		labels += fmt.Sprintf(" %s %s %s %s", found.Type, found.Status, found.Code, found.Details)
		if IsNull(found.Error) || found.Error[0] == '"' && !IsNull(found.Message) {
			message = cmp.Or(textOf(found.Message), textOf(found.Detail))
			break
		}
		body = found.Error
	}
	if upstream := textOf(found.Metadata.Raw); upstream != "" {
		message += ": " + upstream
	}
	if message == "" && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		message = strings.ToValidUTF8(string(body), "?")
	}
	return found, message, labels
}

// Explain turns an error body into a decision. For an error inside a stream, status is 0 and header nil.
func (c *Client) Explain(status int, header http.Header, body []byte) *llm.Error {
	found, message, labels := readComplaint(body)
	if code, err := strconv.Atoi(string(found.Code)); status == 0 && err == nil && code >= 400 && code < 600 {
		status = code
	}
	wait, _ := delay.RetryAfter(header, time.Now())
	clues := strings.ToLower(message + labels + " " + header.Get("X-Amzn-Errortype"))
	kind, fix := classify(status, clues, wait > 0), ""
	if kind == llm.RateLimited || kind == llm.Overflow {
		if fix = c.quotaFix(clues); fix != "" {
			kind, wait = llm.OutOfMoney, 0
		}
	}
	if better, cloudFix := c.diagnose(Fault{Kind: kind, Status: status, Text: clues}); cloudFix != "" {
		kind, fix = better, cloudFix
	}
	if wait == 0 && kind == llm.RateLimited {
		wait = waitIn(message + labels)
	}
	if wait == 0 && status == http.StatusServiceUnavailable && message == "Loading model" { // llama.cpp, just started
		wait = loadingWait
	}

	summary := summaries[kind]
	if kind == llm.BadKey && c.Platform != nil {
		summary = "the credentials were refused"
	}
	if status != 0 {
		summary += fmt.Sprintf(" (HTTP %d)", status)
	}
	if target, err := url.Parse(header.Get("Location")); err == nil && status/100 == 3 {
		message = "it redirects to " + target.Scheme + "://" + target.Host + target.Path
	}
	if message = strings.TrimSpace(message); message != "" {
		summary += ": " + message
	}
	failure := c.Fail(kind, summary)
	failure.Status, failure.Wait = status, wait
	failure.Fix = cmp.Or(fix, c.fix(kind, message))
	failure.Final = header.Get("X-Should-Retry") == "false" || kind == llm.DeadEndpoint || kind == llm.BadRequest && header == nil
	if header.Get("X-Should-Retry") == "true" && kind == llm.BadRequest {
		failure.Kind = llm.Unavailable
	}
	if kind == llm.Overflow {
		failure.Window = cmp.Or(found.Window, windowIn(message))
	}
	return failure
}

var summaries = map[llm.Kind]string{
	llm.Overflow:      "the input is too long for the model",
	llm.MalformedCall: "the model wrote a malformed tool call",
	llm.RateLimited:   "rate limited",
	llm.Unavailable:   "the provider failed",
	llm.DeadEndpoint:  "there is no model API at this address",
	llm.OutOfMoney:    "out of credit or quota",
	llm.BadKey:        "the key was refused",
	llm.UnknownModel:  "unknown model",
	llm.BadRequest:    "the request was refused",
}

// classify goes by the words first, since providers give one status to several causes. Text is in lower case.
func classify(status int, text string, askedToWait bool) llm.Kind {
	switch {
	case textutil.ContainsAny(text, "insufficient_quota", "credit_balance_exhausted", "spend_limit_reached", "credit balance is too low", "billing_error",
		"reached your specified", "key limit exceeded"):
		return llm.OutOfMoney
	case status == http.StatusPaymentRequired && !askedToWait:
		return llm.OutOfMoney
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return llm.RateLimited
	case status == http.StatusRequestEntityTooLarge, textutil.ContainsAny(text, "context_length_exceeded", "exceeds the context window",
		"input token count", "maximum context length", "reduce the length", "exceeds the available context", "exceed_context_size",
		"greater than the context length", "exceeds the context length", "prompt is too long", "prompt too long",
		"longer than the context length", "request_too_large", "input is too long"):
		return llm.Overflow
	case textutil.ContainsAny(text, "tool_use_failed", "output_parse_failed", "json_validate_failed",
		"failed to parse tool call", "failed to parse input at pos", "error parsing tool call", "malformed_function_call",
		"invalid sequence as part of tooluse"):
		return llm.MalformedCall
	case status == http.StatusUnauthorized, textutil.ContainsAny(text, "invalid_api_key", "api_key_invalid", "api key not valid", "valid api key", "authentication_error"):
		return llm.BadKey
	case textutil.ContainsAny(text, "model_not_found", "model_not_allowed", "model_decommissioned", "not a valid model", "model not exist", "unknown model", "invalid model"),
		status == http.StatusNotFound && strings.Contains(text, "no endpoints") && !strings.Contains(text, "support"),
		status == http.StatusNotFound && strings.Contains(text, "model"),
		status/100 == 4 && strings.Contains(text, "model '") && strings.Contains(text, "' not found"):
		return llm.UnknownModel
	case status == http.StatusForbidden && !textutil.ContainsAny(text, "moderation", "flagged"):
		return llm.BadKey
	case status == http.StatusNotFound && strings.Contains(text, "support"): // OpenRouter has no upstream for some feature
		return llm.BadRequest
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3,
		status == http.StatusNotImplemented && strings.TrimSpace(text) == "":
		return llm.DeadEndpoint
	case textutil.ContainsAny(text, "rate_limit", "resource_exhausted", "throttlingexception"):
		return llm.RateLimited
	case status == http.StatusNotImplemented, textutil.ContainsAny(text, "image input is not supported", "--jinja"): // llama.cpp gives these a 5xx
		return llm.BadRequest
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500, status == 0 && !textutil.ContainsAny(text, "invalid_", "validationexception"):
		return llm.Unavailable
	}
	return llm.BadRequest
}

// quotaFix recognises a quota that looks like a rate limit or an overflow, though no short wait will lift it, and says what will.
// Gemini asks for a retry in a few seconds even then. Text is in lower case.
func (c *Client) quotaFix(text string) string {
	orAnother := ", or " + c.Face.Say(advice.ChangeModel)
	switch {
	case strings.Contains(text, "quota") && strings.Contains(text, "limit: 0"):
		return "this key's plan has no quota for the model: turn on billing" + orAnother
	case strings.Contains(text, "quotaid") && strings.Contains(text, "perday"):
		return "today's quota is used up: try again tomorrow" + orAnother
	case strings.Contains(text, "request too large") && strings.Contains(text, "tokens per min"):
		return "one request is more than this plan allows in a minute: move to a higher plan" + orAnother
	}
	return ""
}

func (c *Client) fix(kind llm.Kind, message string) string {
	switch {
	case kind == llm.BadKey && c.Key == "":
		return "set " + cmp.Or(c.KeyName, "a key")
	case kind == llm.BadKey:
		return "check " + cmp.Or(c.KeyName, "the key")
	case kind == llm.UnknownModel:
		return c.Face.Say(advice.ChooseKnownModel)
	case kind == llm.OutOfMoney:
		return "add credit, or " + c.Face.Say(advice.ChangeModel)
	case kind == llm.DeadEndpoint:
		return fixBaseURL
	case textutil.ContainsAny(message, "Function tools with reasoning_effort", "'reasoning_effort' does not support 'none'"):
		return "this model calls tools only through the Responses API: have the server pass /responses on, or name another model"
	case deniesTools(message):
		return fmt.Sprintf(`turn on the server's tool calls, or set tools = "schema" under [models.%q] in config.toml`, c.Name())
	}
	return ""
}

func deniesTools(message string) bool {
	return textutil.ContainsAny(message, "does not support tools", "--enable-auto-tool-choice", "--jinja", "support tool use")
}

// LacksTools reports whether an error is a server's word that it has no native tool calls.
func LacksTools(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Kind == llm.BadRequest && !failure.Final && deniesTools(failure.Message)
}

// windowIn finds the limit that an overflow message states.
func windowIn(message string) (window int) {
	for _, lead := range []string{"maximum context length is ", " tokens > ", "tokens allowed (", "context size ("} {
		if _, rest, ok := strings.Cut(message, lead); ok {
			if _, err := fmt.Sscanf(rest, "%d", &window); err == nil && window > 0 {
				return window
			}
		}
	}
	return 0
}

// waitIn finds a wait that comes without a header: Gemini sends none, and an error inside a stream has none.
func waitIn(text string) time.Duration {
	for _, lead := range []string{"retry in ", "try again in ", `"retryDelay":`} {
		_, rest, _ := strings.Cut(text, lead)
		rest = strings.TrimLeft(rest, ` "`)
		word := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789.hms"))]
		if wait, err := time.ParseDuration(strings.TrimRight(word, ".")); err == nil && wait > 0 {
			return wait
		}
	}
	return 0
}

// IsNull reports whether a JSON field is absent or null.
func IsNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// textOf is a JSON string's value, or any other value's source.
func textOf(raw json.RawMessage) (text string) {
	if len(raw) > 0 && json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

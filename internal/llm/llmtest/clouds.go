package llmtest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/llm"
)

// The fakes of clouds. Each puts its own paths, credentials and errors in front of a dialect.
const (
	AzureResource API = "azure-resource"
	Bedrock       API = "bedrock" // serving Claude
	Converse      API = "converse"
	Vertex        API = "vertex" // serving Gemini
	VertexClaude  API = "vertex-claude"
)

// Clouds are all the fakes of clouds.
var Clouds = []API{AzureResource, Bedrock, Converse, Vertex, VertexClaude}

// clouds gives each one's preset, the dialect behind it, and its model.
var clouds = map[API]struct {
	preset  string
	dialect API
	model   string
}{
	AzureResource: {"azure", Azure, "gpt-fake"},
	Bedrock:       {"bedrock", Anthropic, "us.anthropic.fake-claude-5-5-v1:0"},
	Converse:      {"bedrock", Converse, "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/fake"},
	Vertex:        {"vertex", Gemini, "fake-gemini"},
	VertexClaude:  {"vertex", Anthropic, "fake-claude-5-5@20261201"},
}

// What the fakes of clouds accept besides Key. Identity gives the credentials out.
const (
	AWSRegion      = "eu-west-1"
	AWSAccessKey   = "ASIAFAKEFAKEFAKE0001"
	AWSSecretKey   = "fake/secret+key/0123456789abcdefghijklmn"
	GoogleProject  = "fake-project"
	GoogleLocation = "europe-west4"
	// Token is an access token, or AWS's session token. ExpiredToken once was.
	Token        = "token.0123456789abcdef.current"
	ExpiredToken = "token.0123456789abcdef.expired"
)

// enterCloud checks a request as the cloud's front door does, and gives it the form of the dialect's own API.
func (f *Fake) enterCloud(r *http.Request, raw []byte, body object) {
	require(r.Header.Get("X-Api-Key") == "" && r.Header.Get("Anthropic-Version") == "", "Anthropic's own headers are not for a cloud.")
	switch f.cloud {
	case "azure":
		f.enterAzure(r, body)
	case "bedrock":
		f.enterBedrock(r, raw, body)
	case "vertex":
		f.enterVertex(r, body)
	}
	body["model"] = json.RawMessage(encode(f.Name))
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (f *Fake) enterAzure(r *http.Request, body object) {
	fail := func(status int, code, message string) {
		refuse(status, fields{"error": fields{"code": code, "message": message}})
	}
	switch {
	case bearer(r) == ExpiredToken:
		refuse(http.StatusUnauthorized, fields{"statusCode": 401, "message": "Unauthorized. Access token is missing, invalid, audience is incorrect, or have expired."})
	case bearer(r) != Token && r.Header.Get("Api-Key") != f.Key:
		fail(http.StatusUnauthorized, "401", "Access denied due to invalid subscription key or wrong API endpoint.")
	case r.URL.RawQuery != "", r.URL.Path != "/openai/v1/responses" && r.URL.Path != "/openai/v1/chat/completions":
		fail(http.StatusNotFound, "404", "Resource not found")
	case body.text("model") != f.Name:
		fail(http.StatusNotFound, "DeploymentNotFound", "The API deployment for this resource does not exist.")
	}
}

func (f *Fake) enterVertex(r *http.Request, body object) {
	fail := func(code int, status, message string) {
		refuse(code, []fields{{"error": fields{"code": code, "status": status, "message": message}}})
	}
	if token := bearer(r); token != Token && token != f.Key {
		fail(http.StatusUnauthorized, "UNAUTHENTICATED", "Request had invalid authentication credentials. Expected OAuth 2 access token, not "+token)
	}
	rest, ok := strings.CutPrefix(r.URL.Path, "/v1/projects/"+GoogleProject+"/locations/")
	if !ok {
		fail(http.StatusForbidden, "PERMISSION_DENIED", "Permission denied on resource project.")
	}
	found := rest == GoogleLocation+"/endpoints/openapi/chat/completions" && body.text("model") == "google/"+f.Name
	if f.api == Anthropic {
		found = rest == GoogleLocation+"/publishers/anthropic/models/"+f.Name+":streamRawPredict"
		enterClaude(r, body, "vertex-2023-10-16")
	}
	if !found {
		fail(http.StatusNotFound, "NOT_FOUND", "Publisher Model was not found or your project does not have access to it.")
	}
}

func enterClaude(r *http.Request, body object, version string) {
	require(body.text("anthropic_version") == version, "anthropic_version: Field required")
	for _, name := range []string{"model", "cache_control"} {
		require(!body.has(name), "%s: Extra inputs are not permitted", name)
	}
	delete(body, "anthropic_version")
	r.Header.Set("Anthropic-Version", "2023-06-01")
}

func refuseAsAWS(status int, kind, message string) {
	panic(&refusal{status: status, amazonType: kind, body: fields{"message": message}})
}

func (f *Fake) enterBedrock(r *http.Request, raw []byte, body object) {
	if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
		checkSignature(r, raw)
	} else if bearer(r) != f.Key {
		refuseAsAWS(http.StatusForbidden, "AccessDeniedException", "Authentication failed: Please make sure your API Key is valid.")
	}
	operation := "converse-stream"
	if f.api == Anthropic {
		operation = "invoke-with-response-stream"
	}
	steps := strings.Split(r.URL.EscapedPath(), "/")
	if len(steps) != 4 || steps[1] != "model" {
		refuseAsAWS(http.StatusNotFound, "UnknownOperationException", "")
	}
	if model, _ := url.PathUnescape(steps[2]); model != f.Name || steps[3] != operation {
		refuseAsAWS(http.StatusBadRequest, "ValidationException", "The provided model identifier is invalid.")
	}
	require(!body.has("stream"), "stream: Extra inputs are not permitted")
	if f.api == Anthropic {
		enterClaude(r, body, "bedrock-2023-05-31")
		r.Header.Set("Anthropic-Beta", strings.Join(get[[]string](body, "anthropic_beta"), ","))
		delete(body, "anthropic_beta")
	}
	body["stream"] = json.RawMessage("true")
}

// checkSignature works out Signature Version 4 from the request as it arrived, without AWS's library.
func checkSignature(r *http.Request, body []byte) {
	parts := map[string]string{}
	for part := range strings.SplitSeq(strings.TrimPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 "), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[name] = value
	}
	accessKey, scope, _ := strings.Cut(parts["Credential"], "/")
	stamp, signed := r.Header.Get("X-Amz-Date"), strings.Split(parts["SignedHeaders"], ";")
	signedAt, _ := time.Parse("20060102T150405Z", stamp)
	switch token := r.Header.Get("X-Amz-Security-Token"); {
	case token == ExpiredToken:
		refuseAsAWS(http.StatusForbidden, "ExpiredTokenException", "The security token included in the request is expired")
	case accessKey != AWSAccessKey || token != Token:
		refuseAsAWS(http.StatusForbidden, "UnrecognizedClientException", "The security token included in the request is invalid.")
	case time.Since(signedAt).Abs() > 5*time.Minute:
		refuseAsAWS(http.StatusForbidden, "InvalidSignatureException", "Signature expired")
	case scope != signedAt.Format("20060102")+"/"+AWSRegion+"/bedrock/aws4_request":
		refuseAsAWS(http.StatusForbidden, "InvalidSignatureException", "Credential should be scoped to a valid region.")
	case !slices.Contains(signed, "host") || !slices.Contains(signed, "x-amz-date"):
		refuseAsAWS(http.StatusBadRequest, "IncompleteSignatureException", "'Host' and 'X-Amz-Date' must be signed.")
	}

	// The path is escaped a second time.
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	lines := []string{r.Method, path, r.URL.RawQuery}
	for _, name := range signed {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+value)
	}
	canonical := strings.Join(append(lines, "", parts["SignedHeaders"], fmt.Sprintf("%x", sha256.Sum256(body))), "\n")
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(canonical)))
	digest := []byte("AWS4" + AWSSecretKey)
	for _, step := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, digest)
		mac.Write([]byte(step))
		digest = mac.Sum(nil)
	}
	if parts["Signature"] != fmt.Sprintf("%x", digest) {
		// AWS really does quote the request, with its session token.
		refuseAsAWS(http.StatusForbidden, "InvalidSignatureException",
			"The request signature we calculated does not match the signature you provided.\n\nThe Canonical String for this request should have been\n'"+canonical+"'")
	}
}

// amazonFailure gives an error as Bedrock words it.
func amazonFailure(err *llm.Error) *refusal {
	status, kind, message := http.StatusBadRequest, "ValidationException", err.Message
	switch err.Kind {
	case llm.Overflow:
		message = "Input is too long for requested model."
	case llm.UnknownModel:
		message = "The provided model identifier is invalid."
	case llm.MalformedCall:
		status, kind, message = http.StatusFailedDependency, "ModelErrorException", "Model produced invalid sequence as part of ToolUse."
	case llm.BadKey:
		status, kind, message = http.StatusForbidden, "UnrecognizedClientException", "The security token included in the request is invalid."
	case llm.RateLimited:
		status, kind, message = http.StatusTooManyRequests, "ThrottlingException", "Too many requests, please wait before trying again."
	case llm.OutOfMoney:
		status, kind, message = http.StatusTooManyRequests, "ThrottlingException", "Too many tokens per day, please wait before trying again."
	case llm.Unavailable:
		status, kind, message = http.StatusServiceUnavailable, "ServiceUnavailableException", "Bedrock is unable to process your request."
	}
	return &refusal{status: status, amazonType: kind, body: fields{"message": message}}
}

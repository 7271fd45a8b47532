package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/delay"
)

const (
	callTimeout = 30 * time.Second
	maxReply    = 32 << 20
	maxWait     = time.Hour
)

// Failure is a service's refusal.
type Failure struct {
	Status int
	Text   string
	// Wait is how long the service asks to be left alone. It is 0 unless the refusal is a rate limit.
	Wait time.Duration
}

func (f *Failure) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", f.Status, f.Text))
}

// Reply is a response that has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Call sends body, unless nil, as JSON. A status of 400 or more, or a redirect that is not followed, is a *Failure.
// No error holds the address, which for a webhook is the secret.
func Call(ctx context.Context, method, address string, header http.Header, body any) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var payload []byte
	if body != nil {
		payload, _ = json.Marshal(body) // maps of strings and checked JSON
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return nil, errors.New("the address does not parse")
	}
	request.Header = http.Header{"User-Agent": {"errand"}, "Content-Type": {"application/json"}}
	maps.Copy(request.Header, header)
	response, err := (&http.Client{CheckRedirect: keepMethodAndHost}).Do(request)
	if addressed, ok := errors.AsType[*url.Error](err); ok {
		return nil, addressed.Err
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if response.StatusCode >= 300 && response.StatusCode != http.StatusNotModified {
		return nil, failureOf(response, reply)
	}
	return &Reply{response.StatusCode, response.Header, reply}, err
}

// keepMethodAndHost stops a POST from turning into a GET, whose 200 would pass for a delivery.
func keepMethodAndHost(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || next.URL.Host != via[0].URL.Host || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

func failureOf(response *http.Response, reply []byte) *Failure {
	said := struct {
		Message    string
		RetryAfter float64 `json:"retry_after"`
	}{Message: string(reply)}
	_ = json.Unmarshal(reply, &said) // Slack's errors are plain text
	words := strings.FieldsFunc(strings.ToValidUTF8(fmt.Sprintf("%.200s", said.Message), ""), func(r rune) bool { return r <= ' ' })
	f := &Failure{Status: response.StatusCode, Text: strings.Join(words, " ")}
	header := response.Header
	after, named := delay.RetryAfter(header, time.Now())
	reset, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	switch {
	case f.Status != http.StatusTooManyRequests && f.Status != http.StatusForbidden && f.Status != http.StatusServiceUnavailable:
	case said.RetryAfter > 0 || after > 0:
		f.Wait = time.Duration(min(max(said.RetryAfter, after.Seconds()), maxWait.Seconds()) * float64(time.Second))
	case named:
		f.Wait = time.Second // the time has come, but a Wait of 0 would not be a rate limit
	case header.Get("X-Ratelimit-Remaining") == "0":
		f.Wait = min(max(time.Until(time.Unix(reset, 0)), time.Second), maxWait)
	case f.Status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(f.Text), "rate limit"):
		f.Wait = time.Minute
	}
	return f
}

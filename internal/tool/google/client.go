package google

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/tool/signin"
)

const (
	maxReplyBytes = 16 << 20
	maxAttempts   = 4
)

type client struct {
	account signin.Account
	timeout time.Duration // of a tool call
}

// request is one call of an API.
type request struct {
	method, url string
	query       url.Values
	body        any
	// once marks a write that would be done twice if sent twice.
	once bool
}

// apiError is Google's refusal.
type apiError struct {
	status  int
	message string
	limited bool
	header  http.Header
	retried bool // an earlier attempt may have been carried out
}

func (e *apiError) Error() string {
	text := fmt.Sprintf("Google answered HTTP %d: %.300s", e.status, e.message)
	if e.limited {
		text += " (a rate limit: wait a minute)"
	}
	return text
}

// do sends a request, and again when that is safe and may help.
func (c *client) do(ctx context.Context, req request, into any) error {
	refused, inDoubt := "", false
	for attempt := 1; ; attempt++ {
		token, err := c.account.Token(ctx, refused)
		if err != nil {
			return err
		}
		err = send(ctx, req, token.AccessToken, into)
		if err == nil {
			return nil
		}
		wait := delay.Backoff(attempt, 500*time.Millisecond, 2, time.Minute)
		refusal, answered := errors.AsType[*apiError](err)
		switch {
		case answered && refusal.status == http.StatusUnauthorized && refused != "":
			return &signin.Needed{Name: Name, Why: "Google refuses the sign-in"}
		case answered && refusal.status == http.StatusUnauthorized:
			refused = token.AccessToken
			continue
		case answered && refusal.status < http.StatusInternalServerError && !refusal.limited:
			refusal.retried = inDoubt
			return err
		case !answered || !refusal.limited:
			inDoubt = req.method != http.MethodGet
		}
		if answered {
			if asked, named := delay.RetryAfter(refusal.header, time.Now()); named {
				wait = asked
			}
		}
		if inDoubt && req.once || attempt >= maxAttempts || wait > c.timeout/2 || !delay.Sleep(ctx, wait) {
			if inDoubt {
				return fmt.Errorf("%w. The change may or may not have been made: read before trying again", err)
			}
			return err
		}
	}
}

func send(ctx context.Context, req request, token string, into any) error {
	var body []byte
	if req.body != nil {
		var err error
		if body, err = json.Marshal(req.body); err != nil {
			return err
		}
	}
	out, err := http.NewRequestWithContext(ctx, req.method, strings.TrimSuffix(req.url+"?"+req.query.Encode(), "?"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	out.Header.Set("Authorization", "Bearer "+token)
	if body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	resp, err := http.DefaultClient.Do(out)
	if err != nil {
		return fmt.Errorf("no answer came from Google: %w", cmp.Or(errors.Unwrap(err), err))
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return fmt.Errorf("the answer from Google broke off: %w", err)
	case len(reply) > maxReplyBytes:
		return &apiError{status: resp.StatusCode, message: "the reply is over the limit of 16 MiB; ask for a smaller range"}
	case resp.StatusCode >= http.StatusMultipleChoices:
		return refusalOf(resp, reply)
	case into == nil:
		return nil
	}
	return json.Unmarshal(reply, into)
}

func refusalOf(resp *http.Response, body []byte) *apiError {
	var reply struct {
		Error struct {
			Message string
			Errors  []struct{ Reason string }
		}
	}
	_ = json.Unmarshal(body, &reply)
	refusal := &apiError{status: resp.StatusCode, message: cmp.Or(reply.Error.Message, http.StatusText(resp.StatusCode)),
		limited: resp.StatusCode == http.StatusTooManyRequests, header: resp.Header}
	for _, detail := range reply.Error.Errors {
		refusal.limited = refusal.limited || detail.Reason == "rateLimitExceeded" || detail.Reason == "userRateLimitExceeded"
	}
	return refusal
}

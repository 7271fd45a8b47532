// Package search asks a web search service: Serper, Exa, Brave or SearXNG.
package search

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/errand/errand/internal/delay"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/textutil"
)

const (
	maxReplyBytes = 4 << 20
	maxSnippet    = 300 // characters
	maxTitle      = 150
	maxURL        = 2048
	timeout       = 20 * time.Second
	maxRetries    = 2
	maxRetryWait  = 5 * time.Second
)

// Hit is one search result.
type Hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

// Client searches with one service. It is safe for concurrent use.
type Client struct {
	name    string
	service service
	baseURL string
	key     string
}

// service is what sets one search API apart.
type service struct {
	baseURL string
	request func(ctx context.Context, c *Client, query string, count int) (*http.Request, error)
	decode  func(body []byte) ([]Hit, error)
	// explain names the fix for a refusal, or returns "".
	explain func(status int, body string) string
}

// New returns a client of "serper", "exa", "brave" or "searxng". An empty baseURL means the service's own.
func New(name, key, baseURL string) (*Client, error) {
	s, known := services()[name]
	if !known {
		return nil, fmt.Errorf("%q is not a search service: use serper, exa, brave or searxng", name)
	}
	if baseURL == "" {
		baseURL = s.baseURL
	}
	return &Client{name: name, service: s, key: key, baseURL: strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/search")}, nil
}

// Search returns up to count distinct web pages, best first. Finding none is not an error.
func (c *Client) Search(ctx context.Context, query string, count int) ([]Hit, error) {
	query = textutil.OneLine(query, 2000)
	if query == "" {
		return nil, errors.New("the query is empty")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for attempt := 0; ; attempt++ {
		reply, body, err := c.send(ctx, query, count)
		if err != nil {
			return nil, fmt.Errorf("%s gave no answer: %w", c.name, err)
		}
		if reply.StatusCode == http.StatusOK {
			hits, err := c.service.decode(body)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			return tidy(hits, count), nil
		}
		wait, again := retryAfter(reply)
		if !again || attempt == maxRetries || !delay.Sleep(ctx, wait) {
			return nil, c.refusal(reply.StatusCode, string(body))
		}
	}
}

// reply is a response's head.
type reply struct {
	StatusCode int
	Header     http.Header
}

func (c *Client) send(ctx context.Context, query string, count int) (reply, []byte, error) {
	req, err := c.service.request(ctx, c, query, count)
	if err != nil {
		return reply{}, nil, err
	}
	req.Header.Set("Accept", "application/json")
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if c.key != "" && next.URL.Host != req.URL.Host || len(via) > 3 {
			return http.ErrUseLastResponse // the key would go along
		}
		return nil
	}}
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return reply{}, nil, urlErr.Err
	}
	if err != nil {
		return reply{}, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	if len(body) > maxReplyBytes {
		err = errors.New("the reply is over the limit of 4 MiB")
	}
	return reply{resp.StatusCode, resp.Header}, body, err
}

func retryAfter(r reply) (wait time.Duration, again bool) {
	if r.StatusCode != http.StatusTooManyRequests && r.StatusCode < http.StatusInternalServerError {
		return 0, false
	}
	wait, named := delay.RetryAfter(r.Header, time.Now())
	if !named {
		wait = time.Second // Brave's free plan takes one request a second
	}
	return wait, wait <= maxRetryWait
}

// Refusal is a service's answer that holds no results.
type Refusal struct {
	Service string
	Status  int
	Cause   string
	// BadKey means that the key is to blame.
	BadKey bool
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s answered HTTP %d: %s", r.Service, r.Status, r.Cause)
}

func (c *Client) refusal(status int, body string) error {
	cause := c.service.explain(status, body)
	switch {
	case cause != "":
	case status == http.StatusTooManyRequests:
		cause = "too many searches; try again later"
	default:
		cause = textutil.OneLine(new(secret.Masker).With(c.key, "[key]").Mask(body), 200)
	}
	return &Refusal{Service: c.name, Status: status, Cause: cause, BadKey: strings.HasPrefix(cause, badKey)}
}

// tidy drops repeats and what is not a web page, and puts each field on one short line.
func tidy(hits []Hit, count int) []Hit {
	kept, seen := []Hit{}, map[string]bool{}
	for _, hit := range hits {
		address, err := url.Parse(hit.URL)
		if err != nil || address.Scheme != "http" && address.Scheme != "https" || len(hit.URL) > maxURL || seen[hit.URL] || len(kept) == count {
			continue
		}
		seen[hit.URL] = true
		hit.Title = textutil.OneLine(html.UnescapeString(hit.Title), maxTitle)
		hit.Snippet = textutil.OneLine(html.UnescapeString(hit.Snippet), maxSnippet)
		if hit.Title == "" {
			hit.Title = address.Host
		}
		kept = append(kept, hit)
	}
	return kept
}

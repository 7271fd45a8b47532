package search

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/textutil"
)

const (
	badKey   = "the key was refused; check "
	noCredit = "the account is out of credit"
)

func services() map[string]service {
	return map[string]service{"serper": serper(), "exa": exa(), "brave": brave(), "searxng": searxng()}
}

func serper() service {
	return service{
		baseURL: "https://google.serper.dev",
		request: func(ctx context.Context, c *Client, query string, count int) (*http.Request, error) {
			return c.post(ctx, map[string]any{"q": query, "num": count})
		},
		decode: func(body []byte) (hits []Hit, err error) {
			var reply struct {
				Organic []struct{ Title, Link, Snippet string }
			}
			err = decode(body, &reply)
			for _, r := range reply.Organic {
				hits = append(hits, Hit{r.Title, r.Link, r.Snippet})
			}
			return hits, err
		},
		explain: func(status int, body string) string {
			switch {
			case status == http.StatusForbidden || status == http.StatusUnauthorized:
				return badKey + "SERPER_API_KEY"
			case strings.Contains(body, "Not enough credits"):
				return noCredit
			}
			return ""
		},
	}
}

func exa() service {
	return service{
		baseURL: "https://api.exa.ai",
		request: func(ctx context.Context, c *Client, query string, count int) (*http.Request, error) {
			return c.post(ctx, map[string]any{"query": query, "numResults": count, "type": "auto", "contents": map[string]any{"highlights": true}})
		},
		decode: func(body []byte) (hits []Hit, err error) {
			var reply struct {
				Results []struct {
					Title, URL string
					Highlights []string
				}
			}
			err = decode(body, &reply)
			for _, r := range reply.Results {
				hits = append(hits, Hit{r.Title, r.URL, strings.Join(r.Highlights, " … ")})
			}
			return hits, err
		},
		explain: func(status int, _ string) string {
			return map[int]string{http.StatusUnauthorized: badKey + "EXA_API_KEY", http.StatusPaymentRequired: noCredit}[status]
		},
	}
}

func brave() service {
	return service{
		baseURL: "https://api.search.brave.com/res/v1/web",
		request: func(ctx context.Context, c *Client, query string, count int) (*http.Request, error) {
			words := strings.Fields(query)
			query = textutil.OneLine(strings.Join(words[:min(len(words), 50)], " "), 400) // Brave refuses more
			req, err := c.get(ctx, url.Values{"q": {query}, "count": {strconv.Itoa(min(count, 20))}, "text_decorations": {"false"}})
			if err == nil {
				req.Header.Set("X-Subscription-Token", c.key)
			}
			return req, err
		},
		decode: func(body []byte) (hits []Hit, err error) {
			var reply struct {
				Web struct {
					Results []struct{ Title, URL, Description string }
				}
			}
			err = decode(body, &reply)
			for _, r := range reply.Web.Results {
				hits = append(hits, Hit{r.Title, r.URL, r.Description})
			}
			return hits, err
		},
		explain: func(status int, body string) string {
			if status == http.StatusUnauthorized || strings.Contains(body, "SUBSCRIPTION_TOKEN_INVALID") {
				return badKey + "BRAVE_API_KEY"
			}
			return ""
		},
	}
}

func searxng() service {
	return service{
		request: func(ctx context.Context, c *Client, query string, _ int) (*http.Request, error) {
			return c.get(ctx, url.Values{"q": {query}, "format": {"json"}, "pageno": {"1"}})
		},
		decode: func(body []byte) (hits []Hit, err error) {
			var reply struct {
				Results      []struct{ Title, URL, Content string }
				Unresponsive []any `json:"unresponsive_engines"`
			}
			err = decode(body, &reply)
			for _, r := range reply.Results {
				hits = append(hits, Hit{r.Title, r.URL, r.Content})
			}
			if len(hits) == 0 && len(reply.Unresponsive) > 0 {
				err = fmt.Errorf("nothing came back, and some of its engines failed: %s", textutil.OneLine(fmt.Sprint(reply.Unresponsive...), 200))
			}
			return hits, err
		},
		explain: func(status int, _ string) string {
			return map[int]string{http.StatusForbidden: "JSON is switched off; add json to search.formats in its settings.yml"}[status]
		},
	}
}

func (c *Client) get(ctx context.Context, query url.Values) (*http.Request, error) {
	return http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL+"/search?"+query.Encode(), nil)
}

func (c *Client) post(ctx context.Context, body any) (*http.Request, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.baseURL+"/search", bytes.NewReader(encoded))
	if err == nil {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("X-API-KEY", c.key)
	}
	return req, err
}

func decode(body []byte, into any) error {
	if json.Unmarshal(body, into) != nil {
		return errors.New("the reply is not a list of results; check tools.search.url")
	}
	return nil
}

package custom

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/net/http/httpguts"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool"
)

const maxRedirects = 5

type call struct {
	method               string
	url                  template
	query, headers, form map[string]template
	json                 any
}

func compileCall(c *compiler, declared config.CustomTool) *call {
	made := &call{method: declared.Method, url: c.compile("url", declared.URL), query: c.compileMap("query", declared.Query),
		headers: c.compileMap("headers", declared.Headers), form: c.compileMap("form", declared.Form)}
	// The person chooses the host, never the model.
	_, rest, _ := strings.Cut(made.url[0].text, "://")
	if !made.url.isFixed() && !strings.ContainsAny(rest, "/?") {
		c.fail("url", "an argument can stand in the path or the query, but not in the host")
	} else if !config.IsHTTPURL(made.url[0].text) {
		c.fail("url", "must be an http or https address")
	}
	for name := range declared.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			c.fail("headers", "%q is not the name of a header", name)
		}
	}
	body := declared.JSON
	if text, isText := body.(string); isText && !strings.HasPrefix(text, "{{") {
		c.fail("json", `write it as a table, like {title = "{{title}}"}`)
	}
	if body != nil {
		made.json = c.compileTree("json", body)
	}
	return made
}

// address escapes each value for the part of the URL that it stands in.
func (c *call) address(args arguments) (*url.URL, error) {
	text := ""
	for _, p := range c.url {
		value := args[p.argument]
		switch inQuery := strings.Contains(text, "?"); {
		case p.argument == "":
			text += p.text
		case inQuery && value != nil:
			text += url.QueryEscape(asText(value))
		case inQuery:
		case value == nil || strings.Trim(asText(value), ".") == "":
			return nil, fmt.Errorf("%s is part of the address, so it can't be empty or only dots", p.argument)
		case slices.Contains(strings.FieldsFunc(asText(value), func(r rune) bool { return r == '/' || r == '\\' }), ".."):
			// Some servers decode %2F before they route.
			return nil, fmt.Errorf("%s is part of the address, so it can't hold ../", p.argument)
		default:
			text += url.PathEscape(asText(value))
		}
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, errors.Unwrap(err) // without the address, which may hold a key
	}
	if more := encode(c.query, args); more != "" {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+more, "&")
	}
	return address, nil
}

func encode(fields map[string]template, args arguments) string {
	values := url.Values{}
	for name, t := range fields {
		values[name] = t.each(args)
	}
	return values.Encode()
}

func (c *call) request(ctx context.Context, args arguments) (*http.Request, error) {
	address, err := c.address(args)
	if err != nil {
		return nil, err
	}
	var body []byte
	header := http.Header{}
	if c.json != nil {
		value, _ := fillTree(c.json, args)
		if body, err = json.Marshal(value); err != nil {
			return nil, err
		}
		header.Set("Content-Type", "application/json")
	} else if len(c.form) > 0 {
		body = []byte(encode(c.form, args))
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, t := range c.headers {
		value, complete := t.fill(args)
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %s can't hold a line break or a control character", name)
		}
		if complete {
			header.Set(name, value)
		}
	}
	req, err := http.NewRequestWithContext(ctx, c.method, address.String(), bytes.NewReader(body))
	if err == nil {
		req.Header = header
	}
	return req, err
}

func (c *call) run(ctx context.Context, spec tool.Spec, args arguments) tool.Result {
	req, err := c.request(ctx, args)
	if err != nil {
		return refuse("%v", err)
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// Headers must not reach another host. And a write that is turned into a GET would look as if it had worked.
		lostBody := next.Method != req.Method && next.Response.StatusCode != http.StatusSeeOther
		if next.URL.Host != req.URL.Host || next.URL.Scheme != req.URL.Scheme || lostBody || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := client.Do(req)
	if err != nil {
		return tool.Unsure(spec, "no answer came from %s: %v", req.URL.Host, cmp.Or(errors.Unwrap(err), err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(decoded(resp), tool.MaxOutput+1))
	text := readable(body)
	switch status := "HTTP " + resp.Status; {
	case len(body) > tool.MaxOutput:
		return tool.Flood(spec)
	case err != nil:
		return tool.Unsure(spec, "the answer broke off: %v", err)
	case resp.StatusCode >= http.StatusInternalServerError:
		return tool.Unsure(spec, "%s\n%.2000s", status, text)
	case resp.StatusCode >= http.StatusBadRequest:
		return rejected(spec, "%s\n%.2000s", status, text)
	case resp.StatusCode >= http.StatusMultipleChoices:
		return tool.Unsure(spec, "%s: the redirect to %.200q was not followed", status, resp.Header.Get("Location"))
	default:
		text = strings.TrimSpace(status + "\n" + text)
		return tool.Result{Text: text, Seen: []tool.SeenText{{Text: text}}}
	}
}

func decoded(resp *http.Response) io.Reader {
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if encoding, name := charset.Lookup(params["charset"]); encoding != nil && name != "utf-8" {
		return encoding.NewDecoder().Reader(resp.Body)
	}
	return resp.Body
}

package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// ParseURL completes an address as a person would type it, and refuses what is not a page to open.
func ParseURL(address string) (string, error) {
	address = strings.TrimSpace(address)
	if address == "about:blank" || strings.HasPrefix(address, "data:") {
		return address, nil
	}
	full := address
	if scheme, rest, _ := strings.Cut(address, ":"); !strings.Contains(address, "://") && (rest == "" || rest[0] >= '0' && rest[0] <= '9' || strings.ContainsAny(scheme, "/[")) {
		full = "https://" + address
		if parsed, err := url.Parse(full); err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()) != nil) {
			full = "http://" + address
		}
	}
	// A stray % is common in real addresses, and the browser takes it.
	parsed, err := url.Parse(strings.ReplaceAll(full, "%", "%25"))
	switch {
	case err != nil || parsed.Host == "" && (parsed.Scheme == "http" || parsed.Scheme == "https"):
		return "", fmt.Errorf("%s is not a web address: give one such as https://example.com/", snapshot.Quote(snapshot.Shorten(address, 100)))
	case parsed.Scheme != "http" && parsed.Scheme != "https" && parsed.Scheme != "file":
		return "", fmt.Errorf("%s addresses can't be opened: give one that begins with http:// or https://", snapshot.Quote(snapshot.Shorten(parsed.Scheme, 20)+":"))
	}
	return full, nil
}

// Navigate opens an address in the current tab. One that begins with / is on the current site.
func (s *Session) Navigate(ctx context.Context, address string) *Result {
	return s.run(ctx, evidence.Open, "open "+showURL(address), func(a *action) error { return a.navigate(address) })
}

// Preload is Navigate for a caller who passes the result on to nobody, so that the next one shows the page in full.
func (s *Session) Preload(ctx context.Context, address string) *Result {
	result := s.Navigate(ctx, address)
	s.callMu.lock()
	defer s.callMu.unlock()
	if s.current != nil {
		s.current.shown = nil
	}
	return result
}

func (a *action) navigate(address string) (err error) {
	if base, err := url.Parse(a.tab.url()); err == nil && base.Host != "" && strings.HasPrefix(address, "/") {
		address = base.Scheme + "://" + base.Host + address
	}
	if address, err = ParseURL(address); err != nil {
		return err
	}
	for _, rule := range []func(context.Context, string) error{a.options.Visit, a.options.Open} {
		if rule == nil {
			continue
		}
		if err := rule(a.ctx, address); err != nil {
			return &refusal{err: err}
		}
	}
	a.asked = address
	var reply struct {
		Error      string `json:"errorText"`
		IsDownload bool   `json:"isDownload"`
	}
	if err := a.travel("Page.navigate", cdp.Params{"url": address}, &reply); err != nil {
		return err
	}
	a.tab.locked(func() { a.tab.main.requested = time.Time{} }) // it has begun by now, if it ever will
	a.result.Action = "open " + showURL(address)
	switch {
	case reply.Error == "" && strings.Contains(address, "#") && a.before != nil && a.before.URL == address:
		a.advice = "The tab already was at that address; to load the page again, leave out the part from # on."
	case reply.IsDownload:
		a.showPage = false
		_, err = a.tab.until(a.ctx, tabTime, func() bool { return len(a.downloads) > 0 })
	case reply.Error == aborted:
		a.showPage, a.advice = false, "The server sent no page to show."
	case reply.Error != "":
		a.tab.locked(func() { a.tab.activity.loadFailure = a.loadFailure(address, reply.Error) })
	}
	return err
}

// travel sends a command that takes the tab to another page.
func (a *action) travel(method string, params cdp.Params, reply any) error {
	if err := a.leaveStuckPage(); err != nil {
		return err
	}
	a.announce()
	t := a.tab
	t.locked(func() {
		a.catchLateAnswers()
		t.activity, t.main.requested = activity{began: time.Now()}, time.Now()
	})
	a.before, a.sent, a.showPage = t.page, true, true
	return t.wait(a.ctx, t.root.send(method, params), loadTime, reply)
}

// leaveStuckPage replaces a tab whose page doesn't answer, since that page's process would also have to load the next.
func (a *action) leaveStuckPage() (err error) {
	t := a.tab
	if t.page == nil && t.url() == "about:blank" {
		return nil
	}
	if !errors.Is(t.wait(a.ctx, t.root.send("Runtime.evaluate", cdp.Params{"expression": watchExpression("begin()"), "silent": true}), hangTime/2, nil), errHung) {
		return nil
	}
	t.root.send("Runtime.terminateExecution", nil)
	t.locked(func() { t.crashed = true })
	a.tab, _, err = a.ready(a.ctx)
	if err != nil {
		a.tab = nil
	}
	return err
}

var loadFailures = map[string]string{
	"CONNECTION_REFUSED":         "the connection was refused: check the address, and that its server runs",
	"NAME_NOT_RESOLVED":          "no such host was found: check the address",
	"INTERNET_DISCONNECTED":      "this machine has no network",
	"CONNECTION_TIMED_OUT":       "the server did not answer",
	"CONNECTION_RESET":           "the server broke the connection off",
	"EMPTY_RESPONSE":             "the server closed the connection without an answer",
	"TOO_MANY_REDIRECTS":         "the site redirects in a circle",
	"SSL_PROTOCOL_ERROR":         "the server doesn't speak HTTPS there: try http://",
	"UNSAFE_PORT":                "browsers refuse that port",
	"FILE_NOT_FOUND":             "there is no such file",
	"HTTP_RESPONSE_CODE_FAILURE": "the server answered with an error and no page",
	"INVALID_AUTH_CREDENTIALS":   "the server, or a proxy on the way, wants a user name and password (HTTP 401 or 407)",
	"PROXY_CONNECTION_FAILED":    "the proxy can't be reached",
	"TUNNEL_CONNECTION_FAILED":   "no connection to that host could be made through the proxy",
	"CACHE_MISS":                 "that page was the answer to a form, and is not sent again",
}

func (s *Session) loadFailure(address, code string) string {
	short := strings.TrimPrefix(code, "net::ERR_")
	reason, known := loadFailures[short]
	if strings.HasPrefix(short, "CERT_") {
		reason, known = "its certificate can't be trusted", true
	}
	if short == "BAD_SSL_CLIENT_AUTH_CERT" || short == "SSL_CLIENT_AUTH_CERT_NEEDED" {
		reason, known = "the server wants a client certificate, which "+s.options.Face.Say(advice.GiveClientCert), true
	}
	if challenge := s.interception.Unanswered(); challenge != nil {
		reason, known = describeChallenge(challenge, s.options.Face), true
	}
	if !known {
		return fmt.Sprintf("can't open %s: %s", showURL(address), code)
	}
	return fmt.Sprintf("can't open %s: %s (%s)", showURL(address), reason, code)
}

// Back goes to the tab's previous page.
func (s *Session) Back(ctx context.Context) *Result { return s.inHistory(ctx, "go back", -1) }

// Forward undoes Back.
func (s *Session) Forward(ctx context.Context) *Result { return s.inHistory(ctx, "go forward", 1) }

func (s *Session) inHistory(ctx context.Context, what string, by int) *Result {
	return s.run(ctx, evidence.History, what, func(a *action) error {
		var history struct {
			Current int `json:"currentIndex"`
			Entries []struct {
				ID  int
				URL string
			}
		}
		if err := a.tab.root.call(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
			return err
		}
		to := history.Current + by
		if to < 0 || to >= len(history.Entries) || to == 0 && history.Entries[0].URL == "about:blank" {
			return fmt.Errorf("there is no page to %s to", what)
		}
		return a.travel("Page.navigateToHistoryEntry", cdp.Params{"entryId": history.Entries[to].ID}, nil)
	})
}

// Reload loads the page again, unless that would send a form a second time.
func (s *Session) Reload(ctx context.Context) *Result {
	return s.run(ctx, evidence.History, "reload", func(a *action) error {
		var posted bool
		a.tab.locked(func() { posted = a.tab.main.response != nil && a.tab.main.response.isWrite() })
		if posted {
			return errors.New("this page is the answer to a form, which a reload would send again; open its address instead")
		}
		return a.travel("Page.reload", nil, nil)
	})
}

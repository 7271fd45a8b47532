package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/mtls"
)

// accessState is what one run of a browser has made of its access settings. Only loggedIn changes once the browser has started.
type accessState struct {
	access.Settings
	access.Parsed
	// certificates is nil unless there are client certificates.
	certificates *mtls.Proxy
	stop         func()
	// userAgent is the browser's own, or that of the device.
	userAgent string
	// loggedIn has the origins that were given a password.
	loggedIn sync.Map
}

// startAccess prepares for a run of the browser. The caller must call stop on the result.
func startAccess(options Options) (_ *accessState, err error) {
	r := &accessState{Settings: options.Access}
	if r.Parsed, err = r.Parse(); err == nil && options.Attached() {
		err = r.CheckAttached()
	}
	life, stop := context.WithCancel(context.Background())
	r.stop = stop
	if err == nil && len(r.Certificates) > 0 {
		r.certificates, err = mtls.Start(life, r.Certificates)
	}
	return r, err
}

// proxyFlags send a launched browser's traffic through the proxy of the settings.
func proxyFlags(settings access.Settings) []string {
	if settings.ProxyServer == "" {
		return nil
	}
	// Chromium would leave loopback out unasked.
	bypass := append([]string{"<-loopback>"}, strings.FieldsFunc(settings.ProxyBypass, func(r rune) bool { return r == ',' || r == ' ' })...)
	return []string{"--proxy-server=" + settings.ProxyServer, "--proxy-bypass-list=" + strings.Join(bypass, ";")}
}

// learnUserAgent asks the browser for its own, if the settings build on that.
func (r *accessState) learnUserAgent(ctx context.Context, conn *cdp.Conn) error {
	if r.Parsed.Device.Name == "" && r.Parsed.Locale == "" {
		return nil
	}
	var version struct{ Product, UserAgent string }
	err := conn.Send("", "Browser.getVersion", nil).Wait(ctx, &version)
	_, number, _ := strings.Cut(version.Product, "/")
	major, _, _ := strings.Cut(number, ".")
	r.userAgent = cmp.Or(r.Parsed.Device.UserAgent(major), version.UserAgent)
	return err
}

// grant gives the sites in a browser context their permissions.
func (r *accessState) grant(ctx context.Context, conn *cdp.Conn, browserContext string) error {
	type permission struct {
		Name string `json:"name"`
	}
	for _, grant := range r.Grants {
		params := struct {
			Permission permission `json:"permission"`
			Setting    string     `json:"setting"`
			Origin     string     `json:"origin,omitempty"`
			Context    string     `json:"browserContextId,omitempty"`
		}{permission{grant.Name}, "granted", grant.Origin, browserContext}
		if err := conn.Send("", "Browser.setPermission", params).Wait(ctx, nil); err != nil {
			return fmt.Errorf("the browser won't grant the permission %s (%w)", grant.Name, err)
		}
	}
	return nil
}

// identifiesTo reports whether requests to an origin carry a password or a client certificate.
func (r *accessState) identifiesTo(origin string) bool {
	if _, found := r.loggedIn.Load(origin); found {
		return true
	}
	site, err := url.Parse(origin)
	return err == nil && site.Scheme == "https" && r.certificates != nil && r.certificates.Covers(site.Hostname(), cmp.Or(site.Port(), "443"))
}

// credentials answers a challenge with the first login whose secret is for the challenger's host.
func (s *Session) credentials(r *accessState, challenge intercept.Challenge) (user, password string, ok bool) {
	if r.certificates != nil && challenge.Proxy && challenge.Origin == r.certificates.Origin {
		return mtls.User, r.certificates.Password, true
	}
	for _, login := range r.HTTPAuth {
		if filled, err := s.secrets.Load().Fill(login, challenge.Origin); err == nil {
			r.loggedIn.Store(challenge.Origin, true)
			return strings.Cut(filled, ":")
		}
	}
	return "", "", false
}

// describeChallenge says why a page whose server or proxy wanted a password did not load.
func describeChallenge(challenge *intercept.Challenge, face advice.Face) string {
	who, status := "the server", 401
	if challenge.Proxy {
		who, status = "the proxy "+showURL(challenge.Origin), 407
	}
	if challenge.Rejected {
		return fmt.Sprintf("%s refused %s (HTTP %d)", who, face.Say(advice.GivenHTTPAuth), status)
	}
	return fmt.Sprintf("%s wants a user name and password (HTTP %d), which %s",
		who, status, face.Say(advice.GiveHTTPAuth(hostname(challenge.Origin))))
}

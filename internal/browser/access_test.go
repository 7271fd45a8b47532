package browser

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/secret"
)

func withAccess(t *testing.T, settings access.Settings) *Browser {
	notOverExtension(t, "a person's browser is used as it is")
	b := New(Options{Headless: true, Executable: os.Getenv("ERRAND_BROWSER"), Access: settings})
	t.Cleanup(b.Close)
	return b
}

func basic(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }

func TestPasswordsGoOnlyToTheirServerAndProxy(t *testing.T) {
	// The proxy stands for every site too.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := r.Header.Get("Authorization")
		switch {
		case r.Header.Get("Proxy-Authorization") != basic("pat:through-9"):
			w.Header().Set("Proxy-Authenticate", `Basic realm="proxy"`)
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Host == "stranger.test" && given != "":
			t.Errorf("a stranger got %s", given)
		case r.Host != "shop.test" || given != basic("ann:open:sesame"):
			w.Header().Set("WWW-Authenticate", `Basic realm="shop"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			fmt.Fprint(w, "Welcome, ", given)
		}
	}))
	defer proxy.Close()
	b := withAccess(t, access.Settings{ProxyServer: proxy.URL, HTTPAuth: []string{"ann:{{secret.SHOP}}", "pat:{{secret.PROXY}}"}})
	s := &site{T: t}
	s.in(b, SessionOptions{})
	s.want(s.Navigate(t.Context(), "http://shop.test/"), "failed", "the proxy "+proxy.URL+" wants", "HTTP 407", "!401")
	s.want(s.Navigate(t.Context(), "https://shop.test/"), "failed", "HTTP 407", "!401")
	s.SetRules(Rules{Write: allowing.Write, Secrets: secret.Open(config.Home(t.TempDir()), secret.FromEnvironment([]string{
		"ERRAND_SECRET_SHOP=open:sesame", "ERRAND_SECRET_SHOP_HOST=shop.test,changed.test",
		"ERRAND_SECRET_PROXY=through-9", "ERRAND_SECRET_PROXY_HOST=127.0.0.1",
	}))})
	s.want(s.Navigate(t.Context(), "http://shop.test/"), "navigated", "Welcome", "!"+basic("ann:open:sesame"))
	if !s.last.Page.SignedIn {
		t.Error("the page is not taken for signed in")
	}
	s.want(s.Navigate(t.Context(), "http://stranger.test/"), "failed", "the server wants", "HTTP 401")
	s.want(s.Navigate(t.Context(), "http://changed.test/"), "failed", "the server refused the user name and password")
}

func TestAClientCertificateGoesOnlyToItsHost(t *testing.T) {
	start := func() *httptest.Server {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, `<!doctype html><p>%d certificates, %q</p><form method="post"><button name="a" value="1">Send</button></form>`, len(r.TLS.PeerCertificates), body)
		}))
		server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		server.StartTLS()
		t.Cleanup(server.Close)
		return server
	}
	named, unvouched := start(), start()
	plain := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Tunnelled") }))
	defer plain.Close()
	// The server's own pair serves as the client's too, and as the authority.
	pair := named.TLS.Certificates[0]
	key, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	s := &site{T: t}
	s.must(os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), 0o600))
	s.must(os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	files := "=" + certFile + "," + keyFile
	b := withAccess(t, access.Settings{ClientCerts: []string{named.URL + files + "," + certFile, unvouched.URL + files}})
	s.in(b, SessionOptions{Rules: Rules{Visit: func(context.Context, string) error { return nil }, Write: allowing.Write}})
	s.want(s.Navigate(t.Context(), named.URL), "navigated", "2 certificates")
	s.click("Send", "submitted", "2 certificates", "a=1")
	s.want(s.Navigate(t.Context(), unvouched.URL), "navigated", "HTTP 502", "unknown authority")
	s.want(s.Navigate(t.Context(), plain.URL), "failed", "its certificate can't be trusted")

	reply, err := http.Get(b.instance.access.certificates.Origin)
	s.must(err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusProxyAuthRequired {
		t.Errorf("without its password, the proxy answered %s", reply.Status)
	}
}

func TestADeviceInAnotherPlace(t *testing.T) {
	const tell = `<p id="told"></p><script>navigator.geolocation.getCurrentPosition(async ({coords}) => {
		const states = await Promise.all(['camera', 'microphone'].map(async (name) => (await navigator.permissions.query({name})).state));
		$('told').textContent = [location.hostname, navigator.language, (1.5).toLocaleString(), new Date(0).getHours() + 'h', coords.latitude, states.join('+')].join(' ') + '.';
	})</script>`
	s := serve(t, pages{
		"/": `<meta name="viewport" content="width=device-width"><iframe src="{{other}}/frame" allow="geolocation"></iframe>` + tell +
			`<button onclick="say([innerWidth, devicePixelRatio, navigator.maxTouchPoints, matchMedia('(pointer: coarse)').matches].join(' '))">Measure</button>`,
		"/frame": tell,
		"/headers": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, r.Header.Get("Accept-Language"), r.UserAgent())
		},
		"/desktop": `<div style="width: 2500px; height: 4000px"></div><button style="margin-left: 2300px" onclick="say('Hit')">Far</button>`,
	})
	s.in(withAccess(t, access.Settings{
		Device: "iPhone 15", Locale: "de-DE", Timezone: "Asia/Tokyo", Geolocation: "52.52,13.405", GrantPermissions: []string{"camera=" + s.url},
	}), SessionOptions{Isolated: true})
	s.open("/")
	s.wait("127.0.0.1 de-DE 1,5 9h 52.52 granted+prompt.")
	s.wait("localhost de-DE 1,5 9h 52.52")
	s.click("Measure", "changed", "393 3 5 true")
	s.want(s.Navigate(t.Context(), "/headers"), "navigated", "de-DE", "iPhone")
	s.open("/desktop")
	s.click("Far", "changed", "Hit")
	if shot := s.Screenshot(t.Context(), Shot{}); shot.Err != nil || !strings.Contains(shot.Text(), "[screenshot]") {
		t.Error(shot.Text())
	}
}

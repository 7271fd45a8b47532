// Package mtls presents client certificates for a browser, which can't be handed one from outside.
//
// A Proxy on loopback takes the browser's HTTPS traffic. It passes that of other hosts on as it is. For a host that it has a
// certificate for, it ends the browser's TLS with a key made for this run, and makes the request again with the certificate.
// It wants a random password, so that no other program on the machine can use the certificates.
package mtls

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/hostname"
)

// User is the name that goes with a proxy's password.
const User = "errand"

const connectTime = 30 * time.Second

var discard = log.New(io.Discard, "", 0)

// Proxy serves one run of a browser.
type Proxy struct {
	// Origin is its address, as the browser names it when it asks for Password.
	Origin, Password string

	certificates []access.Certificate
	own          tls.Certificate
	life         context.Context
}

// Start serves until life ends.
func Start(life context.Context, certificates []access.Certificate) (*Proxy, error) {
	own, err := selfSigned()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(life, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("can't listen on loopback for the client certificates: %w", err)
	}
	p := &Proxy{Origin: "http://" + listener.Addr().String(), Password: rand.Text(), certificates: certificates, own: own, life: life}
	server := &http.Server{Handler: http.HandlerFunc(p.connect), ReadHeaderTimeout: connectTime, ErrorLog: discard}
	context.AfterFunc(life, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // it ends only by being closed
	return p, nil
}

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0), DNSNames: []string{"errand.invalid"}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// Flags have a browser use the proxy for HTTPS, and accept its key and no other that it would not have.
func (p *Proxy) Flags() []string {
	key := sha256.Sum256(p.own.Leaf.RawSubjectPublicKeyInfo)
	return []string{
		"--proxy-server=https=" + p.Origin, "--proxy-bypass-list=<-loopback>",
		"--ignore-certificate-errors-spki-list=" + base64.StdEncoding.EncodeToString(key[:]),
	}
}

// Covers reports whether there is a certificate for a host and port.
func (p *Proxy) Covers(host, port string) bool { return p.certificateFor(host, port) != nil }

func (p *Proxy) certificateFor(host, port string) *access.Certificate {
	for i, c := range p.certificates {
		if c.Host == hostname.Canonical(host) && (c.Port == "" || c.Port == port) {
			return &p.certificates[i]
		}
	}
	return nil
}

func (p *Proxy) connect(w http.ResponseWriter, r *http.Request) {
	wanted := "Basic " + base64.StdEncoding.EncodeToString([]byte(User+":"+p.Password))
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(wanted)) != 1 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="errand"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	if r.Method != http.MethodConnect {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	browser, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer browser.Close()
	defer context.AfterFunc(p.life, func() { _ = browser.Close() })()
	if certificate := p.certificateFor(r.URL.Hostname(), r.URL.Port()); certificate != nil {
		p.terminate(browser, r.URL.Host, certificate)
	} else {
		p.tunnel(browser, r.URL.Host)
	}
}

const established = "HTTP/1.1 200 OK\r\n\r\n"

func (p *Proxy) tunnel(browser net.Conn, address string) {
	server, err := (&net.Dialer{Timeout: connectTime}).DialContext(p.life, "tcp", address)
	if err != nil {
		_, _ = io.WriteString(browser, "HTTP/1.1 502 Bad Gateway\r\n\r\n")
		return
	}
	defer server.Close()
	// Whichever side fails or ends closes the other.
	_, _ = io.WriteString(browser, established)
	go func() {
		_, _ = io.Copy(server, browser)
		_ = server.Close()
	}()
	_, _ = io.Copy(browser, server)
}

// terminate serves the browser's requests on one connection, by making each again to the server at address.
func (p *Proxy) terminate(browser net.Conn, address string, certificate *access.Certificate) {
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: connectTime}).DialContext, TLSHandshakeTimeout: connectTime, DisableCompression: true,
		TLSClientConfig: &tls.Config{
			RootCAs:              certificate.Roots,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate.Identity, nil },
			Renegotiation:        tls.RenegotiateFreelyAsClient, // by which some servers ask for the certificate
		},
	}
	defer transport.CloseIdleConnections()
	forward := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: discard,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "https", address, r.In.URL.RawQuery
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, fmt.Sprintf("errand can't reach %s with its client certificate: %v", address, err), http.StatusBadGateway)
		},
	}
	_, _ = io.WriteString(browser, established) // a failure shows at the first read
	only := &oneConn{Conn: browser, closed: make(chan struct{})}
	server := &http.Server{Handler: forward, ReadHeaderTimeout: connectTime, ErrorLog: discard}
	_ = server.Serve(tls.NewListener(only, &tls.Config{Certificates: []tls.Certificate{p.own}}))
}

// oneConn is a connection, and a listener that accepts it once and ends when it is closed.
type oneConn struct {
	net.Conn
	accepted bool
	closing  sync.Once
	closed   chan struct{}
}

func (c *oneConn) Accept() (net.Conn, error) {
	if !c.accepted {
		c.accepted = true
		return c, nil
	}
	<-c.closed
	return nil, net.ErrClosed
}

func (c *oneConn) Addr() net.Addr { return c.LocalAddr() }

func (c *oneConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

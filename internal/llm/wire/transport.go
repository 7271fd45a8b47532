package wire

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

// httpClients holds one *http.Client for each file of authorities, so that all endpoints share their connections.
var httpClients sync.Map

// HTTPClient goes through the proxy that the environment names. It trusts the system's certificate authorities,
// and those in caFile if that is not empty.
func HTTPClient(caFile string) (*http.Client, error) {
	if client, ok := httpClients.Load(caFile); ok {
		return client.(*http.Client), nil
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     90 * time.Second,
	}
	if caFile != "" {
		roots, err := authorities(caFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	client, _ := httpClients.LoadOrStore(caFile, &http.Client{
		// Go would carry a key in a custom header along to whatever host a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     transport,
	})
	return client.(*http.Client), nil
}

func authorities(caFile string) (*x509.CertPool, error) {
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", caFile)
	}
	return roots, nil
}

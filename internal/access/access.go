// Package access describes how a browser reaches sites and what it tells them of itself: its proxy, passwords, client
// certificates, permissions, device and place. The settings are plain data, the same in config.toml, as flags and in the daemon.
package access

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/errand/errand/internal/hostname"
)

// Settings are empty for a browser that is used as it is.
type Settings struct {
	// ProxyServer is the address of a proxy for the browser's traffic.
	ProxyServer string `toml:"proxy_server" json:"proxy_server,omitempty"`
	// ProxyBypass lists the domains to reach without the proxy, separated by commas.
	ProxyBypass string `toml:"proxy_bypass" json:"proxy_bypass,omitempty"`
	// HTTPAuth lists logins for HTTP authentication, such as `ann:{{secret.NAME}}`. Each is sent only to the hosts of its secret.
	HTTPAuth []string `toml:"http_auth" json:"http_auth,omitempty"`
	// ClientCerts lists client certificates, such as `example.com=cert.pem,key.pem`. Paths are relative to errand's home.
	ClientCerts []string `toml:"client_certs" json:"client_certs,omitempty"`
	// GrantPermissions lists permissions for every site, such as `camera`, or for one, such as `camera=https://meet.example.com`.
	GrantPermissions []string `toml:"grant_permissions" json:"grant_permissions,omitempty"`

	// Device is a phone or tablet to emulate, such as `iPhone 15`.
	Device string `toml:"device" json:"device,omitempty"`
	// Locale sets the language that sites are asked for and the format of dates and numbers, such as `de-DE`.
	Locale string `toml:"locale" json:"locale,omitempty"`
	// Timezone is the time zone of pages, such as `Europe/Berlin`.
	Timezone string `toml:"timezone" json:"timezone,omitempty"`
	// Geolocation is the position that pages get, as `LATITUDE,LONGITUDE`.
	Geolocation string `toml:"geolocation" json:"geolocation,omitempty"`
}

// Flags are the names of the settings on the command line.
var Flags = []string{"proxy-server", "proxy-bypass", "http-auth", "client-cert", "grant-permissions", "device", "locale", "timezone", "geolocation"}

// Key is equal for equal settings, and empty for none.
func (s Settings) Key() string {
	text, _ := json.Marshal(s) // strings always can be
	return strings.Trim(string(text), "{}")
}

// Error is a setting that can't be used.
type Error struct {
	// Key is the setting's name in config.toml.
	Key string
	Err error
}

func (e *Error) Error() string { return e.Key + ": " + e.Err.Error() }

// Parsed is what the settings mean.
type Parsed struct {
	Certificates []Certificate
	Grants       []Grant
	Device       Device    // zero for none
	Locale       string    // in its canonical spelling
	Position     *Position // nil for none
}

// Parse checks the settings, and reads their certificates. Its error is an *Error.
func (s Settings) Parse() (p Parsed, err error) {
	check := func(key string, problem error) {
		if problem != nil && err == nil {
			err = &Error{key, problem}
		}
	}
	var problem error
	check("proxy_server", s.checkProxy())
	for _, entry := range s.HTTPAuth {
		check("http_auth", checkLogin(entry))
	}
	for _, entry := range s.ClientCerts {
		certificate, problem := readCertificate(entry)
		p.Certificates = append(p.Certificates, certificate)
		check("client_certs", problem)
	}
	for _, entry := range s.GrantPermissions {
		grant, problem := parseGrant(entry)
		p.Grants = append(p.Grants, grant)
		check("grant_permissions", problem)
	}
	p.Device, problem = findDevice(s.Device)
	check("device", problem)
	p.Locale, problem = parseLocale(s.Locale)
	check("locale", problem)
	check("timezone", checkTimezone(s.Timezone))
	p.Position, problem = parsePosition(s.Geolocation)
	check("geolocation", problem)
	if p.Position != nil && !slices.ContainsFunc(p.Grants, func(g Grant) bool { return g.Name == "geolocation" }) {
		p.Grants = append(p.Grants, Grant{Name: "geolocation"})
	}
	return p, err
}

// CheckAttached refuses what only a browser that errand starts can be given.
func (s Settings) CheckAttached() error {
	if s.ProxyServer != "" || len(s.ClientCerts) > 0 {
		return errors.New("a proxy or a client certificate can't be given to a browser that is already running: start that one with it")
	}
	return nil
}

func (s Settings) checkProxy() error {
	switch {
	case strings.Contains(s.ProxyServer, "@"):
		return errors.New("the address takes no user name or password: store the password with `errand secret set NAME --host PROXY_HOST`, " +
			"and pass --http-auth 'USER:{{secret.NAME}}'")
	case s.ProxyServer != "" && len(s.ClientCerts) > 0:
		return errors.New("a proxy and a client certificate don't go together: choose one")
	}
	return nil
}

// checkLogin never quotes the entry, which may hold a password.
func checkLogin(entry string) error {
	if _, password, _ := strings.Cut(entry, ":"); !strings.HasPrefix(password, "{{secret.") || !strings.HasSuffix(password, "}}") {
		return errors.New("write it like 'ann:{{secret.NAME}}', and store the password with `errand secret set NAME --host HOST`")
	}
	return nil
}

// Grant is a permission that sites have without asking.
type Grant struct {
	// Origin is empty for every site.
	Name, Origin string
}

var permissions = []string{
	"camera", "clipboard-read", "clipboard-write", "geolocation", "local-fonts", "local-network-access", "microphone", "midi", "notifications",
}

func parseGrant(entry string) (Grant, error) {
	name, origin, forOneSite := strings.Cut(strings.TrimSpace(entry), "=")
	if name = strings.ToLower(name); !slices.Contains(permissions, name) {
		return Grant{}, fmt.Errorf("%.40q is no permission: choose from %s", name, strings.Join(permissions, ", "))
	}
	site, err := url.Parse(origin)
	if forOneSite && (err != nil || site.Host == "" || site.Scheme != "http" && site.Scheme != "https" || strings.Trim(site.Path, "/") != "") {
		return Grant{}, fmt.Errorf("%.80q is no origin: write it like %s=https://example.com", origin, name)
	}
	return Grant{name, strings.TrimSuffix(origin, "/")}, nil
}

func parseLocale(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	tag, err := language.Parse(name)
	if err != nil {
		return "", fmt.Errorf("%.40q is no locale: write it like de-DE", name)
	}
	return tag.String(), nil
}

func checkTimezone(name string) error {
	if _, err := time.LoadLocation(name); err != nil || name == "Local" {
		return fmt.Errorf("%.60q is no time zone: write it like Europe/Berlin", name)
	}
	return nil
}

// Position is a place on Earth, in degrees.
type Position struct{ Latitude, Longitude float64 }

func parsePosition(text string) (*Position, error) {
	if text == "" {
		return nil, nil
	}
	var p Position
	_, err := fmt.Sscanf(strings.ReplaceAll(text, " ", "")+"\n", "%f,%f\n", &p.Latitude, &p.Longitude)
	onEarth := p.Latitude >= -90 && p.Latitude <= 90 && p.Longitude >= -180 && p.Longitude <= 180
	if err != nil || !onEarth {
		return nil, fmt.Errorf("%.60q is no place: give the latitude and the longitude, like 52.52,13.405", text)
	}
	return &p, nil
}

// Certificate is what proves the browser's identity to one host.
type Certificate struct {
	// Host is in its canonical spelling, and Port is empty for every port.
	Host, Port string
	Identity   tls.Certificate
	// Roots may vouch for the host: those of the system, and any authority in the entry's files.
	Roots *x509.CertPool
}

func readCertificate(entry string) (Certificate, error) {
	host, files, _ := strings.Cut(entry, "=")
	address, err := url.Parse("//" + strings.TrimSuffix(strings.TrimPrefix(host, "https://"), "/"))
	if err != nil || address.Hostname() == "" || address.Path != "" || strings.Contains(host, "*") || files == "" {
		return Certificate{}, fmt.Errorf("%.80q must be like example.com=cert.pem,key.pem", entry)
	}
	var pem []byte
	for path := range strings.SplitSeq(files, ",") {
		data, err := os.ReadFile(path)
		if err != nil {
			return Certificate{}, err
		}
		pem = append(append(pem, strings.TrimPrefix(string(data), "\uFEFF")...), '\n')
	}
	identity, err := tls.X509KeyPair(pem, pem)
	if err != nil {
		return Certificate{}, fmt.Errorf("%.200s must hold a certificate and its unencrypted key as PEM, the certificate before any authority's (%w); "+
			"`openssl pkcs12 -in FILE.p12 -out FILE.pem -nodes` converts a .p12 or .pfx", files, err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, der := range identity.Certificate[1:] {
		if authority, err := x509.ParseCertificate(der); err == nil {
			roots.AddCert(authority)
		}
	}
	return Certificate{Host: hostname.Canonical(address.Hostname()), Port: address.Port(), Identity: identity, Roots: roots}, nil
}

// AbsoluteCerts gives entries of ClientCerts with their relative paths taken from a folder.
func AbsoluteCerts(entries []string, dir string) (absolute []string) {
	for _, entry := range entries {
		if host, files, _ := strings.Cut(entry, "="); files != "" {
			paths := strings.Split(files, ",")
			for i, path := range paths {
				if paths[i] = strings.TrimSpace(path); !filepath.IsAbs(paths[i]) {
					paths[i] = filepath.Join(dir, paths[i])
				}
			}
			entry = host + "=" + strings.Join(paths, ",")
		}
		absolute = append(absolute, entry)
	}
	return absolute
}

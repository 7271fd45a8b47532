package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/access"
	"github.com/errand/errand/internal/config"
)

// accessFlags are the browser flags that say how it reaches sites, and what it tells them of itself.
type accessFlags struct {
	access.Settings
	permissions string // parted by commas or spaces
}

func (f *accessFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.ProxyServer, "proxy-server", "", "send the browser's traffic through `URL`")
	flags.StringVar(&f.ProxyBypass, "proxy-bypass", "", "reach these `DOMAINS`, separated by commas, without the proxy")
	flags.StringArrayVar(&f.HTTPAuth, "http-auth", nil, "use `LOGIN` for HTTP or proxy authentication, written as 'USER:{{secret.NAME}}' (repeatable)")
	flags.StringArrayVar(&f.ClientCerts, "client-cert", nil, "present a client certificate, given as `HOST=FILES`, like example.com=cert.pem,key.pem (repeatable)")
	flags.StringVar(&f.permissions, "grant-permissions", "", "let sites have the permissions `NAMES`, like camera,notifications")
	flags.StringVar(&f.Device, "device", "", "emulate the phone or tablet `NAME`, like 'iPhone 15'")
	flags.StringVar(&f.Locale, "locale", "", "use the language and formats of `NAME`, like de-DE")
	flags.StringVar(&f.Timezone, "timezone", "", "put pages in the time zone `NAME`, like Europe/Berlin")
	flags.StringVar(&f.Geolocation, "geolocation", "", "tell pages that the browser is at `LAT,LON`")
}

// apply lets the flags that were given beat the configuration.
func (f *accessFlags) apply(flags *pflag.FlagSet, browser *config.Browser) error {
	work, _ := os.Getwd() // without one, a relative path is simply not found
	certs := access.AbsoluteCerts(f.ClientCerts, work)
	s := &browser.Settings
	override(flags, "proxy-server", &s.ProxyServer, f.ProxyServer)
	override(flags, "proxy-bypass", &s.ProxyBypass, f.ProxyBypass)
	override(flags, "http-auth", &s.HTTPAuth, f.HTTPAuth)
	override(flags, "client-cert", &s.ClientCerts, certs)
	override(flags, "grant-permissions", &s.GrantPermissions, strings.Fields(strings.ReplaceAll(f.permissions, ",", " ")))
	override(flags, "device", &s.Device, f.Device)
	override(flags, "locale", &s.Locale, f.Locale)
	override(flags, "timezone", &s.Timezone, f.Timezone)
	override(flags, "geolocation", &s.Geolocation, f.Geolocation)
	_, err := s.Parse()
	if bad, ok := errors.AsType[*access.Error](err); ok {
		return fmt.Errorf("--%s: %w", strings.NewReplacer("_certs", "-cert", "_", "-").Replace(bad.Key), bad.Err)
	}
	if browser.CDP != "" {
		return s.CheckAttached()
	}
	return nil
}

func override[T any](flags *pflag.FlagSet, name string, setting *T, value T) {
	if flags.Changed(name) {
		*setting = value
	}
}

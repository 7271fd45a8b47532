package access

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	p, err := Settings{
		Device: "iphone 15 Landscape", Locale: "de_de", Timezone: "Europe/Berlin", Geolocation: "-33.87, 151.21",
		GrantPermissions: []string{"Camera=https://meet.test/"}, HTTPAuth: []string{"ann:{{secret.A}}"},
	}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	if p.Device.Width != 659 || p.Locale != "de-DE" || *p.Position != (Position{-33.87, 151.21}) ||
		len(p.Grants) != 2 || p.Grants[0] != (Grant{"camera", "https://meet.test"}) || p.Grants[1] != (Grant{Name: "geolocation"}) {
		t.Errorf("got %+v", p)
	}
}

func TestBadSettingsNameTheFix(t *testing.T) {
	for _, c := range []struct {
		Settings
		want string
	}{
		{Settings{ProxyServer: "http://ann:hunter2@proxy.test"}, "--http-auth"},
		{Settings{HTTPAuth: []string{"ann:hunter2"}}, "errand secret set"},
		{Settings{ClientCerts: []string{"cert.pem"}}, "example.com=cert.pem"},
		{Settings{ClientCerts: []string{"a.test=access_test.go"}}, "openssl pkcs12"},
		{Settings{ClientCerts: []string{"a.test=none.pem"}}, "none.pem"},
		{Settings{ClientCerts: []string{"a.test=x"}, ProxyServer: "p"}, "don't go together"},
		{Settings{GrantPermissions: []string{"all"}}, "camera"},
		{Settings{GrantPermissions: []string{"camera=meet.test"}}, "camera=https://"},
		{Settings{Device: "Nokia"}, "Pixel 7"},
		{Settings{Locale: "German!"}, "de-DE"},
		{Settings{Timezone: "Berlin"}, "Europe/Berlin"},
		{Settings{Geolocation: "91,0"}, "latitude"},
		{Settings{Geolocation: "NaN,0"}, "latitude"},
		{Settings{Geolocation: "52,52,13,40"}, "latitude"},
	} {
		if _, err := c.Parse(); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", c.Settings, err)
		}
	}
}

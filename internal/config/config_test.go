package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/errand/errand/internal/config"
)

func noEnv(string) string { return "" }

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "version = 1\nmodel = \"é\"\n[providers]\nmine = { base_url = \"http://localhost:1/v1\", api = \"Chat\", timeout = \"90s\" }\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{clean, "\uFEFF" + windows, utf16, strings.TrimSpace(clean), strings.Replace(clean, "model", "Model", 1)} {
		cfg, err := config.Parse("home", []byte(text), noEnv)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if mine := cfg.Providers["mine"]; cfg.Model != "é" || mine.Timeout.Duration != 90*time.Second || mine.API != "chat" {
			t.Errorf("%q gave %+v", text, cfg.Models)
		}
	}
}

func TestErrorsNameFileLineAndKey(t *testing.T) {
	for text, want := range map[string]string{
		"\nmodl = 'x'":                                           ":2: modl: unknown key; the keys here are version, model,",
		"[gateway]\r\n\r\nlisen = 'x'\r\n":                       ":3: gateway.lisen: unknown key; the keys here are listen,",
		"[gatewey]\nlisten = 'x'":                                ":1: gatewey: unknown key",
		"[providers]\na = { base_url = 'http://a', keyy = 'k' }": ":2: providers.a.keyy: unknown key",
		"[providers]\na = { base_url = 'localhost:8080' }":       ":2: providers.a.base_url: must be an http",
		"[providers.a]\n\ntimeout = 'soon'":                      `:3: providers.a.timeout: "soon" is not a length of time`,
		"[providers.a]\ntimeout = 30":                            ":2: providers.a.timeout: ",
		"[providers.a]\napi = 'grpc'":                            `:2: providers.a.api: "grpc" is not one of chat,`,
		"[providers.a]\nkey = sk-secret":                         ":2: providers.a.key: ",
		"[providers.a]\nkey = “sk-secret”":                       ":2: providers.a.key: ",
		"[models.'a/b.1']\nwindow = '8k'":                        ":2: models.a/b.1.window: must be a whole number",
		"[models.'a/b.1']\nvision = true\ninput_price = nan":     ":3: models.a/b.1.input_price: must be dollars",
		"[routes.fast]\nmodels = 'a/b'":                          ":2: routes.fast.models: must be a list",
		"[routes.fast]\nmodels = [\n 'a',\n 2,\n]":               ":4: routes.fast.models: must be a list",
		"\n[routes.fast]\norder = 'fallback'":                    ":2: routes.fast.models: list at least one",
		"model = 'a'\nmodel = 'b'":                               ":2: model: ",
		"[gateway.plans.free]\nrequests = -1":                    ":2: gateway.plans.free.requests: can't be negative",
		"version = 2\nkey_from_the_future = 1":                   ":1: version: the file has format 2",
		"x = " + strings.Repeat("[", 100_000):                    ":1: ",
	} {
		_, err := config.Parse("home", []byte(text), noEnv)
		if err == nil || !strings.HasPrefix(err.Error(), filepath.Join("home", "config.toml")+want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.80q\nwant %s\ngot  %.300v", text, want, err)
		}
	}
}

func TestTheEnvironmentBeatsTheFile(t *testing.T) {
	home := config.Home(filepath.Join(t.TempDir(), "new"))
	env := map[string]string{"ERRAND_HOME": string(home)}
	load := func() (*config.Config, error) { return config.Load(func(name string) string { return env[name] }) }
	if _, err := load(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(string(home)); !errors.Is(err, os.ErrNotExist) {
		t.Error("reading the settings created the home")
	}
	if err := home.WriteFile("config.toml", []byte("model = 'file'")); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"file", "env"} {
		if cfg, err := load(); err != nil || cfg.Model != want {
			t.Errorf("want %s, got %+v, %v", want, cfg, err)
		}
		env["ERRAND_MODEL"] = "env"
	}
	for _, path := range []string{string(home), home.ConfigFile()} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not owner-only: %v", path, err)
		}
	}
	if err := home.WriteFile("config.toml", make([]byte, 2<<20)); err != nil {
		t.Fatal(err)
	}
	if _, err := load(); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("a huge file gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("[providers]\na = { base_url = 'http://a', headers = { x = 'y' } }\n[routes.fast]\nmodels = ['a/b']\n")
	f.Add("[[gateway.plans]]\n'a'.\"b\" = [{x = 1}]\n[models.m.params]\nk = 1979-05-27\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := config.Parse("home", []byte(text), noEnv)
		if _, ok := errors.AsType[*config.Error](err); err != nil && !ok {
			t.Errorf("an error without a place: %v", err)
		}
	})
}

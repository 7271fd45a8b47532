package server

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// Sites say where errand acts without asking, and where it never goes.
type Sites struct {
	Trusted    []string `json:"trusted" doc:"The answers of always, which can be withdrawn here."`
	Configured []string `json:"configured" doc:"policy.allow in config.toml."`
	Denied     []string `json:"denied" doc:"policy.deny in config.toml."`
}

// Secret is a value that a model may use but never see. It is never given out.
type Secret struct {
	Name  string   `json:"name"`
	Hosts []string `json:"hosts"`
	TOTP  bool     `json:"totp"`
	Place string   `json:"place" enum:"keyring,file,environment"`
}

// NewSecret adds or replaces one.
type NewSecret struct {
	Value string   `json:"value"`
	Hosts []string `json:"hosts"`
	TOTP  bool     `json:"totp,omitempty" doc:"The value is an authenticator's key."`
}

type bySite struct {
	Site string `path:"site" maxLength:"300" doc:"A host, *.domain or tool:NAME."`
}

func (s *Server) addTrustSettings() {
	home := s.options.Config.Home
	route(s, "GET /v1/settings/sites", "List trusted sites", withConfig(s, func(_ context.Context, cfg *config.Config) (Sites, error) {
		trusted, err := home.Approvals()
		return Sites{append([]string{}, trusted...), append([]string{}, cfg.Policy.Allow...), append([]string{}, cfg.Policy.Deny...)}, err
	}))
	action(s, "PUT /v1/settings/sites/{site}", "Trust a site", func(_ context.Context, in *bySite) error {
		site := strings.TrimSpace(in.Site)
		if config.IsHTTPURL(site) {
			site = guard.HostOf(site)
		}
		if site == "" || strings.ContainsAny(site, `,/\ `) || site == "." {
			return huma.Error422UnprocessableEntity("give one host, like example.com, example.com:8080 or *.example.com")
		}
		if _, err := guard.Parse(guard.Spec{Allow: []string{site}}); err != nil {
			return invalid(err)
		}
		return home.Approve(site)
	})
	action(s, "DELETE /v1/settings/sites/{site}", "Stop trusting a site", func(_ context.Context, in *bySite) error {
		return home.Withdraw(in.Site)
	})

	store := secret.Store{Home: home}
	route(s, "GET /v1/settings/secrets", "List secrets", func(context.Context, *struct{}) ([]Secret, error) {
		stored, err := store.List()
		all := []Secret{}
		for _, known := range slices.Concat(secret.FromEnvironment(os.Environ()), stored) {
			all = append(all, Secret{known.Name, append([]string{}, known.Hosts...), known.TOTP, string(known.Place)})
		}
		return all, err
	})
	action(s, "PUT /v1/settings/secrets/{name}", "Set a secret", func(_ context.Context, in *struct {
		Name string `path:"name"`
		Body NewSecret
	}) error {
		_, err := store.Set(secret.Secret{Name: in.Name, Value: in.Body.Value, Hosts: in.Body.Hosts, TOTP: in.Body.TOTP})
		return invalid(err)
	})
	action(s, "DELETE /v1/settings/secrets/{name}", "Delete a secret", func(_ context.Context, in *byName) error {
		return invalid(store.Remove(in.Name))
	})
}

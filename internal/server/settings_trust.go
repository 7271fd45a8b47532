package server

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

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
		_, err := guard.Parse(guard.Spec{Allow: []string{site}})
		if err != nil || site == "" || strings.ContainsAny(site, `,/\?# `) || site == "." {
			return badField("site", "give one host, like example.com, example.com:8080 or *.example.com")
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
		New  bool   `query:"new" doc:"Answer 409 if the name is in use."`
		Body NewSecret
	}) error {
		given, err := checkSecret(in.Name, in.Body)
		if err != nil {
			return err
		}
		s.editing.Lock()
		defer s.editing.Unlock()
		stored, _ := store.List() // Set reports a broken store
		if in.New && slices.ContainsFunc(stored, func(other secret.Secret) bool { return strings.EqualFold(other.Name, in.Name) }) {
			return nameInUse("a secret")
		}
		_, err = store.Set(given)
		return invalid(err)
	})
	action(s, "DELETE /v1/settings/secrets/{name}", "Delete a secret", func(_ context.Context, in *byName) error {
		return invalid(store.Remove(in.Name))
	})
}

// checkSecret finds the field that is wrong. The address of a page stands for its host.
func checkSecret(name string, given NewSecret) (secret.Secret, error) {
	checked := secret.Secret{Name: name, Value: given.Value, TOTP: given.TOTP}
	if err := secret.CheckName(name); err != nil {
		return checked, badField("name", err.Error())
	}
	for _, host := range given.Hosts {
		if config.IsHTTPURL(host) && secret.CheckHosts([]string{host}) != nil {
			host = guard.HostOf(host)
		}
		checked.Hosts = append(checked.Hosts, host)
	}
	err := secret.CheckHosts(checked.Hosts)
	if malformed, ok := errors.AsType[*guard.PatternError](err); ok {
		return checked, badField("hosts", malformed.Problem())
	} else if err != nil {
		return checked, badField("hosts", "name the host that it may be typed on, like example.com or *.example.com; a secret can't be for every host")
	}
	if err := checked.CheckValue(); err != nil {
		return checked, badField("value", err.Error())
	}
	return checked, nil
}

package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/tool/signin"
)

// Login signs the person in to a remote server through their browser, and stores the grant.
func Login(ctx context.Context, cfg *config.Config, entry Entry, show signin.Show) error {
	if entry.Err != nil {
		return entry.Err
	}
	if entry.URL == "" {
		return fmt.Errorf("%s is a local server, which takes its keys from env", entry.Name)
	}
	loopback, err := signin.Listen(entry.OAuth.CallbackPort)
	if err != nil {
		return err
	}
	defer loopback.Close()

	saved, audience := false, ""
	redirect := loopback.URL() + "/callback"
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: &http.Client{Timeout: signin.RequestTimeout},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			if consent, err := url.Parse(args.URL); err == nil {
				audience = consent.Query().Get("resource") // the server's own word, which need not be its address
			}
			answer, err := loopback.Await(ctx, args.URL, show)
			return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, err
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			saved = true
			return oauth2.StaticTokenSource(token), Account(cfg, entry).Save(client, token, client.Scopes, audience)
		},
	}
	if scopes := entry.OAuth.Scopes; scopes != nil {
		settings.ScopeFilter = func([]string) []string { return scopes }
	}
	if entry.OAuth.ClientID == "" {
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "errand", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	} else {
		settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: entry.OAuth.ClientID}
		if entry.OAuth.ClientSecret != "" {
			settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: entry.OAuth.ClientSecret}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return err
	}

	// The refusal of a request with no token says where to sign in.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, entry.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := settings.Client.Do(req)
	if err != nil {
		return fmt.Errorf("%s gave no answer: %w", entry.Name, cmp.Or(errors.Unwrap(err), err))
	}
	defer resp.Body.Close()
	err = handler.Authorize(ctx, req, resp)
	switch {
	case err == nil && saved:
		return nil
	case resp.StatusCode != http.StatusUnauthorized && !saved:
		return fmt.Errorf("%s answered %s and offers no sign-in; if it takes a key, put that in its headers", entry.Name, resp.Status)
	}
	return fmt.Errorf("the sign-in to %s failed: %w", entry.Name, err)
}

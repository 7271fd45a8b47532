package signin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/errand/errand/internal/config"
)

const (
	version = 1
	folder  = "sign-ins"
	// RequestTimeout limits one request to an authorization server.
	RequestTimeout = 30 * time.Second
)

// Grant is what a sign-in leaves: a token, and all that it takes to refresh it.
type Grant struct {
	Version int `json:"version"`
	// Resource is the service that the token is for. It is never sent to another.
	Resource     string           `json:"resource"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Scopes       []string         `json:"scopes,omitempty"`
	Token        *oauth2.Token    `json:"token"`
	// Audience is the resource parameter of the sign-in, if it had one. MCP wants it in every request for a token.
	Audience string `json:"audience,omitempty"`
}

// Account is the stored sign-in to one service. Several processes can use it at once.
type Account struct {
	Home config.Home
	// Name is what `errand tools login` takes.
	Name string
	// Kind, if set, keeps apart accounts whose names the person chooses.
	Kind     string
	Resource string
}

// Needed is the error for an account that only a new sign-in can make work.
type Needed struct{ Name, Why string }

func (e *Needed) Error() string {
	return fmt.Sprintf("%s; sign in with: errand tools login %s", e.Why, e.Name)
}

func (a Account) file() string { return path.Join(folder, a.Kind, url.QueryEscape(a.Name)+".json") }

// Load reads the grant. With none, the error is a *Needed.
func (a Account) Load() (*Grant, error) {
	var grant Grant
	switch err := a.Home.ReadJSON(a.file(), version, &grant); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &Needed{a.Name, "not signed in"}
	case errors.Is(err, config.ErrDamaged), err == nil && grant.Token == nil:
		return nil, &Needed{a.Name, a.Home.Path(a.file()) + " is damaged"}
	case err != nil:
		return nil, err
	case grant.Resource != a.Resource:
		return nil, &Needed{a.Name, "the stored sign-in is for another address"}
	}
	return &grant, nil
}

// Save stores a new sign-in, unless a newer errand has stored one.
func (a Account) Save(client *oauth2.Config, token *oauth2.Token, scopes []string, audience string) error {
	if _, err := a.Load(); err != nil && !errors.As(err, new(*Needed)) {
		return err
	}
	return a.Home.WriteJSON(a.file(), Grant{Version: version, Resource: a.Resource, ClientID: client.ClientID, ClientSecret: client.ClientSecret,
		TokenURL: client.Endpoint.TokenURL, AuthStyle: client.Endpoint.AuthStyle, Scopes: scopes, Token: token, Audience: audience})
}

// Forget removes the sign-in, and reports whether there was one.
func (a Account) Forget() (bool, error) {
	err := os.Remove(a.Home.Path(a.file()))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Token returns an access token. It refreshes one that has expired, or that the service has just refused.
func (a Account) Token(ctx context.Context, refused string) (*oauth2.Token, error) {
	usable := func(g *Grant) bool { return g.Token.Valid() && g.Token.AccessToken != refused }
	grant, err := a.Load()
	if err != nil {
		return nil, err
	}
	if usable(grant) {
		return grant.Token, nil
	}

	// Some servers end a sign-in whose refresh token is used twice, so only one caller may refresh.
	lock := flock.New(a.Home.Path(a.file()+".lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Unlock() }()
	if grant, err = a.Load(); err != nil {
		return nil, err
	}
	if !usable(grant) {
		if err := a.refresh(ctx, grant); err != nil {
			return nil, err
		}
	}
	return grant.Token, nil
}

func (a Account) refresh(ctx context.Context, grant *Grant) error {
	if grant.Token.RefreshToken == "" {
		return &Needed{a.Name, "the sign-in has expired"}
	}
	// A refresh that is dropped half way could lose the only valid refresh token.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: RequestTimeout})
	params := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {grant.Token.RefreshToken}}
	if grant.Audience != "" {
		params.Set("resource", grant.Audience)
	}
	// The usual oauth2.Config can't add a parameter to a refresh.
	client := clientcredentials.Config{ClientID: grant.ClientID, ClientSecret: grant.ClientSecret, TokenURL: grant.TokenURL, AuthStyle: grant.AuthStyle, EndpointParams: params}
	token, err := client.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && (refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "invalid_client") {
		return &Needed{a.Name, "the sign-in has expired or was revoked (" + refusal.ErrorCode + ")"}
	}
	if err != nil {
		return fmt.Errorf("the sign-in to %s could not be refreshed: %.300w", a.Name, err)
	}
	grant.Token = token
	return a.Home.WriteJSON(a.file(), grant)
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
)

// Profile is a lasting profile, open for signing in, importing and exporting.
type Profile struct {
	// Login is the profile's record. Save stores changes to it.
	Login config.Login

	cfg      *config.Config
	launch   browser.Options
	browsers pool.Pool
	session  *browser.Session
}

// OpenProfile starts the browser on the profile that the settings name. Unless it may be created, that must exist.
func OpenProfile(ctx context.Context, cfg *config.Config, create bool) (*Profile, error) {
	launch := BrowserOptions(cfg, "login")
	if launch.CDP = ""; launch.Profile == "" {
		return nil, errors.New("name the profile, like --profile work")
	}
	if _, err := os.Stat(launch.Profile); err != nil && !create {
		return nil, fmt.Errorf("there is no profile %q: `errand login URL --profile %s` makes it", cfg.Browser.Profile, cfg.Browser.Profile)
	}
	login, err := cfg.Home.Login(cfg.Browser.Profile)
	if err != nil {
		return nil, err
	}
	p := &Profile{Login: login, cfg: cfg, launch: launch}
	p.session = p.browsers.NewLease(pool.Expiry{}).Acquire(launch, signInOptions(cfg))
	if err := p.browsers.Browser(launch).Start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// Close ends the browser, which writes the profile out.
func (p *Profile) Close() { p.browsers.Close() }

// Save stores the record.
func (p *Profile) Save() error { return p.cfg.Home.SaveLogin(p.cfg.Browser.Profile, p.Login) }

// SignIn opens a page for a person, and returns once they have closed its window or finished is closed.
func (p *Profile) SignIn(ctx context.Context, url string, opened func(), finished <-chan struct{}) error {
	if err := signInOptions(p.cfg).Visit(ctx, url); err != nil {
		return err
	}
	origins, err := p.browsers.Browser(p.launch).SignIn(ctx, url, opened, finished)
	if err != nil {
		return err
	}
	p.Login.Origins = append(p.Login.Origins, origins...)
	return p.Save()
}

// CheckAccount gives an error unless the account that the record names, if any, is the one signed in.
func (p *Profile) CheckAccount(ctx context.Context) error {
	if p.Login.Account == "" {
		return nil
	}
	session := p.browsers.NewLease(pool.Expiry{}).Acquire(p.launch, browser.SessionOptions{Account: accountOf(p.Login)})
	return session.CheckAccount(ctx)
}

// Import adds a storage state to the profile.
func (p *Profile) Import(ctx context.Context, state *browser.State) error {
	if err := p.session.Import(ctx, state); err != nil {
		return err
	}
	for _, storage := range state.Origins {
		p.Login.Origins = append(p.Login.Origins, storage.Origin)
	}
	return errors.Join(p.session.KeepCookies(ctx), p.Save())
}

// Export gives the profile's storage state, with the local storage of further origins than those it knows of.
func (p *Profile) Export(ctx context.Context, origins []string) (*browser.State, error) {
	return p.session.Export(ctx, append(origins, p.Login.Origins...))
}

// signInOptions are for a session in which a person signs in. That may lead anywhere, so of the rules only the deny list holds.
func signInOptions(cfg *config.Config) browser.SessionOptions {
	rules := guard.MustParse(guard.Spec{Deny: cfg.Policy.Deny}) // checked where it was read
	options := browser.SessionOptions{Downloads: PageOptions(cfg).Downloads}
	options.Secrets = OpenVault(cfg) // for the passwords of servers and proxies
	options.Visit = guard.New(rules, guard.Options{OpenPrivate: true}).Visit
	return options
}

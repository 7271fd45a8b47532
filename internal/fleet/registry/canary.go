package registry

import (
	"errors"

	"github.com/errand/errand/internal/guard"
)

// NoLogin is the login of a task that needs none, though its site has a canary.
const NoLogin = "none"

// Canary is a page that shows whether a browser is signed in. Its name is that of the login.
type Canary struct {
	Name    string `yaml:"-"`
	Site    string `yaml:"-"`
	Version int    `yaml:"version"`
	URL     string `yaml:"url"`
	// Shows are words that the page, or the element of the CSS selector Within, has only when signed in.
	Shows  string `yaml:"shows"`
	Within string `yaml:"within"`
	// SignIn is where a person starts. By default it is URL.
	SignIn string `yaml:"sign_in"`
}

func parseCanary(name string, data []byte) (*Canary, error) {
	c := &Canary{Name: name}
	if err := decode(data, c); err != nil {
		return nil, err
	}
	c.Site = guard.HostOf(c.URL)
	if c.SignIn == "" {
		c.SignIn = c.URL
	}
	switch {
	case name == NoLogin:
		return nil, errors.New("a task's login none means that it needs none: give the file another name")
	case c.Site == "" || guard.HostOf(c.SignIn) == "":
		return nil, errors.New("url and sign_in must be web addresses, like https://example.com/settings")
	case c.Shows == "":
		return nil, errors.New("shows is missing: give words that the page has only when signed in, such as the account's name")
	}
	return c, nil
}

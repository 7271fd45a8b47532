package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/access"
)

// Browser is the [browser] section.
type Browser struct {
	// Executable is the browser to start: a path, a command, or one of `chrome`, `chromium`, `edge` and `brave`.
	// `ERRAND_BROWSER` overrides it.
	Executable string `toml:"executable"`
	// Args are more flags for the browser, such as `["--no-sandbox"]`.
	Args []string `toml:"args"`
	// Headless hides the window. The viewport is then 1280×720.
	Headless bool `toml:"headless"`
	// Profile names the profile that keeps cookies and logins. Without one, they are deleted when the browser ends.
	Profile string `toml:"profile"`
	// CDP is the debugging address or port of a running browser to use.
	CDP string `toml:"cdp"`
	// Downloads is the folder for downloads, by default `downloads` in errand's home. No file in it is ever replaced.
	Downloads string `toml:"downloads"`
	// Extension, which --extension sets, has the person's own browser used.
	Extension bool `toml:"-"`
	// Tools are browser tools that the agent gets besides its usual ones, such as `["drag", "tables"]` or `["all"]`.
	Tools []string `toml:"tools"`
	// Verify gives a model with vision a screenshot after every action.
	Verify bool `toml:"verify"`
	// SnapshotTokens limits the size of a snapshot, from 300 to 200,000 tokens.
	// The default is 2,800, or an eighth of the model's context window if that is less.
	SnapshotTokens int `toml:"snapshot_tokens"`
	access.Settings
}

func (s *Browser) setDefaults() {}

func (s *Browser) finish(c *Config) error {
	const least, most = 300, 200_000
	s.Executable = cmp.Or(strings.TrimSpace(c.Getenv("ERRAND_BROWSER")), s.Executable)
	if err := CheckProfile(s.Profile); err != nil {
		return c.Errorf("browser.profile", "%v", err)
	}
	if s.SnapshotTokens != 0 && (s.SnapshotTokens < least || s.SnapshotTokens > most) {
		return c.Errorf("browser.snapshot_tokens", "must be from %d to %d", least, most)
	}
	s.ClientCerts = access.AbsoluteCerts(s.ClientCerts, string(c.Home))
	_, err := s.Parse()
	if bad, ok := errors.AsType[*access.Error](err); ok {
		return c.Errorf("browser."+bad.Key, "%v", bad.Err)
	}
	return nil
}

// CheckProfile refuses a profile name that could not be the name of one folder on every system.
func CheckProfile(name string) error {
	odd := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_.", r) }
	if len(name) > 64 || strings.HasPrefix(name, ".") || strings.ContainsFunc(strings.ToLower(name), odd) {
		return fmt.Errorf("%.70q is not a profile's name: use up to 64 letters, digits, dots, dashes and underscores, like work", name)
	}
	return nil
}

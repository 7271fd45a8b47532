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
	// Executable is a path, a command, or one of chrome, chromium, edge and brave.
	Executable string   `toml:"executable"`
	Args       []string `toml:"args"`
	Headless   bool     `toml:"headless"`
	Profile    string   `toml:"profile"`
	CDP        string   `toml:"cdp"`
	Downloads  string   `toml:"downloads"`
	// Extension, which --extension sets, has the person's own browser used.
	Extension bool `toml:"-"`
	// Tools are the rarer browser tools that the agent gets besides its usual ones.
	Tools []string `toml:"tools"`
	// Verify gives a model with vision a screenshot after every action.
	Verify bool `toml:"verify"`
	// SnapshotTokens replaces the budget of a snapshot.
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

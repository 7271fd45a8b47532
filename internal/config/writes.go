package config

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/errand/errand/internal/guard"
)

// Writes is the [writes] section.
type Writes struct {
	// Mode is `read-only`, `dry-run` or `confirm-writes`. Without one, writes are sent.
	Mode guard.Mode `toml:"mode"`
	// Reads lists rules for requests that only read although they use POST, such as `example.com/login`.
	Reads []string `toml:"reads"`
	// Journal makes `errand mcp` and `errand browser` keep a journal of writes even without a mode.
	Journal bool `toml:"journal"`
}

func (s *Writes) setDefaults() {}

func (s *Writes) finish(c *Config) error {
	if !slices.Contains([]guard.Mode{guard.Free, guard.ReadOnly, guard.DryRun, guard.Confirm}, s.Mode) {
		return c.Errorf("writes.mode", `%.40q is not a mode: write "read-only", "dry-run" or "confirm-writes"`, s.Mode)
	}
	if _, err := guard.ParseReadRules(s.Reads); err != nil {
		return c.Errorf("writes.reads", "%v", err)
	}
	return nil
}

const loginVersion = 1

// Login is what errand knows of a profile's sign-ins.
type Login struct {
	Version int `json:"version"`
	// Account, if set, must show at CheckURL or, with Within, in that element there.
	Account  string `json:"account,omitempty"`
	CheckURL string `json:"check_url,omitempty"`
	Within   string `json:"within,omitempty"`
	// Origins are those whose local storage is exported.
	Origins []string `json:"origins,omitempty"`
}

func loginFile(profile string) string {
	return "profiles/" + strings.ToLower(profile) + "/errand.login"
}

// Login reads a profile's record, which need not exist.
func (h Home) Login(profile string) (login Login, err error) {
	if profile == "" {
		return login, nil
	}
	if err = h.ReadJSON(loginFile(profile), loginVersion, &login); errors.Is(err, fs.ErrNotExist) {
		return login, nil
	}
	return login, err
}

// SaveLogin replaces a profile's record.
func (h Home) SaveLogin(profile string, login Login) error {
	login.Version, login.Origins = loginVersion, slices.Compact(slices.Sorted(slices.Values(login.Origins)))
	return h.WriteJSON(loginFile(profile), login)
}

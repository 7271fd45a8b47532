package engine

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// Safety is what holds for a browser session in every face. It is plain data, so that a client can hand it to the daemon.
type Safety struct {
	Home  config.Home `json:"home,omitempty"`
	Mode  guard.Mode  `json:"mode,omitempty"`
	Reads []string    `json:"reads,omitempty"`
	// Journal keeps one also without a Mode.
	Journal bool     `json:"journal,omitempty"`
	Only    []string `json:"only,omitempty"`
	Deny    []string `json:"deny,omitempty"`
	// Secrets are those of the environment.
	Secrets []secret.Secret  `json:"secrets,omitempty"`
	State   *browser.State   `json:"state,omitempty"`
	Account *browser.Account `json:"account,omitempty"`
}

// SafetyOf reads the settings, the environment and the profile's record. CheckSafety says what is wrong with them.
func SafetyOf(cfg *config.Config) Safety {
	safety, _ := loadSafety(cfg)
	return safety
}

// CheckSafety refuses settings under which a session could not be protected as they say.
func CheckSafety(cfg *config.Config) error {
	_, err := loadSafety(cfg)
	return err
}

func loadSafety(cfg *config.Config) (s Safety, err error) {
	s = Safety{
		Home: cfg.Home, Mode: cfg.Writes.Mode, Reads: cfg.Writes.Reads, Journal: cfg.Writes.Journal,
		Only: cfg.Policy.Only, Deny: cfg.Policy.Deny, Secrets: secret.FromEnvironment(os.Environ()),
	}
	_, unlisted := secret.Store{Home: cfg.Home}.List() // its values would go unmasked
	login, unknown := cfg.Home.Login(cfg.Browser.Profile)
	if login.Account != "" && cfg.Browser.CDP == "" && !cfg.Browser.Extension {
		s.Account = &browser.Account{Name: login.Account, URL: login.CheckURL, Within: login.Within}
	}
	if cfg.Browser.Extension && s.Mode == guard.Confirm {
		return s, errors.New("your own browser can't hold a write for approval, since cancelling its debugging bar would send it: use --read-only, --dry-run or --confirm-writes=false")
	}
	if cfg.StorageState != "" {
		s.State, err = browser.ReadState(cfg.StorageState)
	}
	return s, cmp.Or(err, unlisted, unknown)
}

// OpenVault gives the secrets of the store and of the environment.
func OpenVault(cfg *config.Config) *secret.Vault {
	return secret.Open(cfg.Home, secret.FromEnvironment(os.Environ()))
}

// Apply puts a session under the rules. The gate, whose Approver and Journal the caller may replace before the session's
// first call, is nil if nothing watches writes.
func (s Safety) Apply(options *browser.SessionOptions) *guard.Gate {
	options.Secrets, options.State, options.Account = secret.Open(s.Home, s.Secrets), s.State, s.Account
	options.Confined = len(s.Only)+len(s.Deny) > 0
	// All lists were checked where they were read.
	hosts, _ := guard.NewPolicy(guard.Config{Only: s.Only, Deny: s.Deny})
	reads, _ := guard.ParseReadRules(s.Reads)
	if len(s.Deny) > 0 {
		denied, _ := guard.NewPolicy(guard.Config{Deny: s.Deny})
		options.Request = denied.Visit
	}
	journalled := s.Journal || s.Mode != guard.Free
	if !journalled && !options.Confined {
		return nil
	}
	gate := &guard.Gate{Mode: s.Mode, Reads: reads, Hosts: hosts}
	if journalled {
		name := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]) + ".jsonl"
		gate.Journal = &guard.Journal{Path: s.Home.Path("writes", name)}
	}
	options.Write, options.Strict = gate.Pass, s.Mode != guard.Free
	return gate
}

// Admits says why a session that was opened under s can't serve a call that asks for other rules.
// A call that asks for none gets the session's own.
func (s Safety) Admits(asked Safety) error {
	lacks := func(wanted secret.Secret) bool {
		return !slices.ContainsFunc(s.Secrets, func(has secret.Secret) bool {
			return has.Name == wanted.Name && has.Value == wanted.Value && slices.Equal(has.Hosts, wanted.Hosts)
		})
	}
	var differs string
	switch {
	case asked.Mode != guard.Free && asked.Mode != s.Mode:
		differs = "without --" + string(asked.Mode)
	case s.Mode != guard.Free && slices.ContainsFunc(asked.Reads, func(rule string) bool { return !slices.Contains(s.Reads, rule) }):
		differs = "without that --allow-read rule"
	case slices.ContainsFunc(asked.Deny, func(host string) bool { return !slices.Contains(s.Deny, host) }):
		differs = "before the deny list grew"
	case asked.State != nil && s.State == nil:
		differs = "without --storage-state"
	case slices.ContainsFunc(asked.Secrets, lacks):
		differs = "with other ERRAND_SECRET_ variables"
	default:
		return nil
	}
	return fmt.Errorf("the session was opened %s: %w", differs, errReopen)
}

var errReopen = errors.New("close it first, or name another --session")

// NewGuard gives the rules to whatever reads an address that a model or a page has chosen.
func NewGuard(rules guard.Config) *guard.Network {
	network := guard.NewNetwork(slices.DeleteFunc(slices.Clone(rules.Allow), func(entry string) bool { return strings.HasPrefix(entry, guard.ToolPrefix) })...)
	network.Only(rules.Only...)
	network.Deny(rules.Deny...)
	return network
}

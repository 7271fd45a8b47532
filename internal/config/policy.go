package config

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/errand/errand/internal/guard"
)

// Policy is the [policy] section.
type Policy struct {
	// Allow lists the hosts on which errand may click and type without asking, and tools as `tool:NAME`.
	Allow []string `toml:"allow"`
	// Only lists the only hosts that errand may visit. If it is empty, errand may visit any. `--only` replaces the list.
	Only []string `toml:"only"`
	// Deny lists hosts that errand never visits, whatever else allows them.
	Deny []string `toml:"deny"`
}

func (s *Policy) setDefaults() {}

func (s *Policy) finish(c *Config) error {
	_, err := guard.Parse(guard.Spec{Allow: s.Allow, Only: s.Only, Deny: s.Deny})
	if bad, ok := errors.AsType[*guard.PatternError](err); ok {
		return c.Errorf("policy."+bad.Setting, "%s", bad.Problem())
	}
	return nil
}

// The answers "always" have a file of their own, since rewriting config.toml would lose its comments.
const (
	approvalsFile    = "approvals.json"
	approvalsVersion = 1
)

type approvals struct {
	Version int      `json:"version"`
	Allow   []string `json:"allow"`
}

// Approvals lists the hosts and tools that the person has approved for good.
func (h Home) Approvals() ([]string, error) {
	var saved approvals
	if err := h.ReadJSON(approvalsFile, approvalsVersion, &saved); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if _, err := guard.Parse(guard.Spec{Allow: saved.Allow}); err != nil {
		return nil, fmt.Errorf("%s: %w; mend or delete the file", h.Path(approvalsFile), err)
	}
	return saved.Allow, nil
}

// Approve adds a host or a tool to the Approvals.
func (h Home) Approve(entry string) error { return h.setApproval(entry, true) }

// Withdraw takes one out of them.
func (h Home) Withdraw(entry string) error { return h.setApproval(entry, false) }

func (h Home) setApproval(entry string, approved bool) error {
	unlock, err := h.Lock(approvalsFile)
	if err != nil {
		return err
	}
	defer unlock()
	allow, err := h.Approvals()
	if err != nil || slices.Contains(allow, entry) == approved {
		return err
	}
	if allow = slices.DeleteFunc(allow, func(other string) bool { return other == entry }); approved {
		allow = append(allow, entry)
	}
	return h.WriteJSON(approvalsFile, approvals{Version: approvalsVersion, Allow: allow})
}

// Rules joins the [policy] and [writes] sections, the saved approvals and a command's own lists.
// Its list of only hosts replaces the section's.
func (c *Config) Rules(allow, only []string) (guard.Spec, error) {
	saved, err := c.Home.Approvals()
	if len(only) == 0 {
		only = c.Policy.Only
	}
	allow = slices.Concat(c.Policy.Allow, saved, allow)
	return guard.Spec{Mode: c.Writes.Mode, Reads: c.Writes.Reads, Allow: allow, Only: only, Deny: c.Policy.Deny, Face: c.Face}, err
}

// Package guard decides where errand may go and act. It sits below the model: no text of a page or a model reaches it as a rule.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
)

// Config is what the person has laid down. Hosts are written example.com, example.com:8080 or *.example.com.
type Config struct {
	// Allow lists the hosts on which actions need no approval. An entry tool:NAME trusts a tool that writes.
	Allow []string
	// Only, if not empty, lists the only hosts that may be visited.
	Only []string
	// Deny lists hosts that are never visited, whatever else is said.
	Deny []string
	// Yes approves everything that would be asked.
	Yes bool
	// Approver is nil when nobody can be asked.
	Approver Approver
	// Remember keeps an entry for Allow beyond this process, when the person answers Always.
	Remember func(entry string) error
}

// ToolPrefix begins an entry of Allow, or the subject of a Question, that names a tool.
const ToolPrefix = "tool:"

// Policy holds the rules and the approvals given so far. It is safe for concurrent use. A nil Policy permits everything.
type Policy struct {
	only, deny hosts
	approver   Approver
	remember   func(string) error
	asking     chan struct{} // held while a question is open, so that there is one at a time

	mu      sync.Mutex
	yes     bool
	allowed hosts
	trusted hosts // approved at a prompt
	tools   map[string]bool
}

// NewPolicy checks the configuration and makes a policy of it.
func NewPolicy(config Config) (*Policy, error) {
	p := &Policy{yes: config.Yes, approver: config.Approver, remember: config.Remember, asking: make(chan struct{}, 1), tools: map[string]bool{}}
	var allow []string
	for _, entries := range config.Allow {
		for entry := range strings.SplitSeq(entries, ",") {
			if name, isTool := strings.CutPrefix(strings.TrimSpace(entry), ToolPrefix); isTool {
				p.tools[name] = true
			} else if !isPath(strings.TrimSpace(entry)) {
				allow = append(allow, entry)
			}
		}
	}
	var errs [3]error
	p.allowed, errs[0] = parseHosts("allow", allow)
	p.only, errs[1] = parseHosts("only", config.Only)
	p.deny, errs[2] = parseHosts("deny", config.Deny)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return p, nil
}

// isPath recognises an entry that names a local file or folder, which is no host.
func isPath(entry string) bool {
	slashed := filepath.ToSlash(entry)
	return filepath.IsAbs(entry) || entry == "." || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../") || strings.HasPrefix(slashed, "~/")
}

// Visit reports, as a *Refusal, that a URL may not be loaded. It never asks.
func (p *Policy) Visit(rawURL string) error {
	if p == nil || len(p.only)+len(p.deny) == 0 || isBlank(rawURL) {
		return nil
	}
	h, ok := hostOf(rawURL)
	switch {
	case !ok && len(p.only) == 0 && (strings.HasPrefix(rawURL, "file:") || strings.HasPrefix(rawURL, "data:")):
		return nil
	case !ok:
		return &Refusal{Reason: fmt.Sprintf("%.80q is not a web address on a permitted host", rawURL)}
	case p.deny.match(h):
		return &Refusal{Reason: h.short() + " is on the deny list"}
	case len(p.only) > 0 && !p.only.match(h):
		return &Refusal{Reason: h.short() + " is not among the hosts given with --only"}
	}
	return nil
}

func isBlank(rawURL string) bool { return rawURL == "about:blank" || rawURL == "about:srcdoc" }

// Act is called before an action, such as `click button "Save"`, on the page or frame at rawURL.
// It waits for the person's approval if the host is not trusted, and returns a *Refusal if the action may not happen.
func (p *Policy) Act(ctx context.Context, rawURL, action string) error {
	if p == nil {
		return nil
	}
	if err := p.Visit(rawURL); err != nil {
		return err
	}
	h, ok := hostOf(rawURL)
	subject := h.short()
	if !ok {
		// A page with no host goes by its scheme: --allow file.
		scheme, _, _ := strings.Cut(rawURL, ":")
		h, subject = host{Name: scheme, Port: "0"}, scheme
	}
	return p.approve(ctx, Question{Subject: subject, Action: action},
		func() bool { return p.allowed.match(h) || p.trusted.match(h) },
		func() { p.trusted = append(p.trusted, h) })
}

// Use is Act for a tool that writes somewhere other than a page. Action says what would be written.
func (p *Policy) Use(ctx context.Context, toolName, action string) error {
	if p == nil {
		return nil
	}
	return p.approve(ctx, Question{Subject: ToolPrefix + toolName, Action: action},
		func() bool { return p.tools[toolName] },
		func() { p.tools[toolName] = true })
}

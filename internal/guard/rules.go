package guard

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/advice"
)

// Mode says what becomes of writes. Each is named as its flag is.
type Mode string

// The modes.
const (
	Free     Mode = ""
	ReadOnly Mode = "read-only"
	DryRun   Mode = "dry-run"
	Confirm  Mode = "confirm-writes"
)

// ToolPrefix begins an entry of Spec.Allow, or the subject of a Question, that names a tool.
const ToolPrefix = "tool:"

// Spec is the rules as a person wrote them. Hosts are written example.com, example.com:8080 or *.example.com.
// The fields with JSON names are those that `errand browser` sends to the daemon.
type Spec struct {
	Mode Mode `json:"mode,omitempty"`
	// Reads name requests that only read, though they look like writes. ReadRule gives their form.
	Reads []string `json:"reads,omitempty"`
	// Only, if not empty, lists the only hosts that may be visited or written to.
	Only []string `json:"only,omitempty"`
	// Deny lists hosts that are never reached, whatever else is said.
	Deny []string `json:"deny,omitempty"`

	// Allow lists the hosts on which actions need no approval, tools as tool:NAME, and files and folders that may be read.
	Allow []string `json:"-"`
	// Yes approves every action and tool. It approves no write that Mode holds.
	Yes bool `json:"-"`
	// AllowedOrigins and BlockedOrigins are like Only and Deny, but both hold for scripts and pictures too.
	AllowedOrigins []string `json:"-"`
	BlockedOrigins []string `json:"-"`
	// Unattended is for a job that nobody watches: it may write only to the hosts of Allow, and sends no analytics.
	Unattended bool `json:"-"`
	// Rehearsed is the fingerprint of the write that a person approved after a dry run. In the mode DryRun,
	// that write may leave if it comes first. Each further one then needs approval.
	Rehearsed string `json:"-"`
	// Face words the advice in refusals.
	Face advice.Face `json:"-"`
}

// Rules are a Spec that has been checked and parsed. They never change.
type Rules struct {
	mode                           Mode
	reads                          []ReadRule
	allow, only, deny              Hosts
	allowedOrigins, blockedOrigins Hosts
	tools                          map[string]bool
	files                          []string
	yes, unattended                bool
	rehearsed                      string
	face                           advice.Face
}

// Parse checks a spec. A list of hosts that is wrong gives a *PatternError.
func Parse(spec Spec) (*Rules, error) {
	r := &Rules{mode: spec.Mode, tools: map[string]bool{}, yes: spec.Yes, unattended: spec.Unattended, rehearsed: spec.Rehearsed, face: spec.Face}
	var allowedHosts []string
	for _, entries := range spec.Allow {
		for _, entry := range splitEntries(entries) {
			entry = strings.TrimSpace(entry)
			path, isFile := localPath(entry)
			if isFile {
				r.files = append(r.files, path)
			}
			// A name such as example.com can be a file and a host at once.
			couldBeHost := !isFile || !isSpeltAsPath(entry) && filepath.Base(entry) == entry && isPattern(entry)
			if name, isTool := strings.CutPrefix(entry, ToolPrefix); isTool {
				r.tools[name] = true
			} else if couldBeHost {
				allowedHosts = append(allowedHosts, entry)
			}
		}
	}
	var errs [6]error
	r.allow, errs[0] = ParseHosts("allow", allowedHosts...)
	r.only, errs[1] = ParseHosts("only", spec.Only...)
	r.deny, errs[2] = ParseHosts("deny", spec.Deny...)
	r.allowedOrigins, errs[3] = ParseHosts("--allowed-origins", spec.AllowedOrigins...)
	r.blockedOrigins, errs[4] = ParseHosts("--blocked-origins", spec.BlockedOrigins...)
	r.reads, errs[5] = ParseReadRules(spec.Reads)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return r, nil
}

// splitEntries parts a list at its commas, unless it is the name of a file.
func splitEntries(list string) []string {
	if _, err := os.Stat(list); err == nil {
		return []string{list}
	}
	return strings.Split(list, ",")
}

// MustParse is Parse for a spec that is known to be right.
func MustParse(spec Spec) *Rules {
	rules, err := Parse(spec)
	if err != nil {
		panic(err)
	}
	return rules
}

// Mode says what becomes of writes.
func (r *Rules) Mode() Mode { return r.mode }

// Face is that of the Spec.
func (r *Rules) Face() advice.Face { return r.face }

// Allows reports whether an address is on a host of Spec.Allow.
func (r *Rules) Allows(address string) bool { return r.allow.Match(address) }

// LimitsHosts reports whether CheckHost can refuse anything.
func (r *Rules) LimitsHosts() bool { return len(r.only) > 0 || r.LimitsResources() }

// LimitsResources reports whether CheckResource can refuse anything.
func (r *Rules) LimitsResources() bool {
	return len(r.deny)+len(r.allowedOrigins)+len(r.blockedOrigins) > 0
}

// CheckHost gives a *Refusal if the lists of hosts rule out a page at an address, or a write to it.
func (r *Rules) CheckHost(address string) error {
	if err := r.CheckResource(address); err != nil || len(r.only) == 0 || isBlank(address) {
		return err
	}
	at, isWeb := hostOf(address)
	if !isWeb {
		return notOnTheWeb(address)
	}
	if !r.only.match(at) {
		return &Refusal{Reason: at.short() + " is not among " + r.face.Say(advice.OnlyHosts)}
	}
	return nil
}

// CheckResource is CheckHost for a script, a picture or the like. Spec.Only doesn't hold for those, since most sites need a CDN.
func (r *Rules) CheckResource(address string) error {
	if !r.LimitsResources() || isBlank(address) {
		return nil
	}
	at, isWeb := hostOf(address)
	isLocal := strings.HasPrefix(address, "file:") || strings.HasPrefix(address, "data:")
	switch {
	case isWeb && r.deny.match(at):
		return &Refusal{Reason: at.short() + " is on the deny list (policy.deny in config.toml)"}
	case len(r.allowedOrigins) > 0 && !r.allowedOrigins.Match(address), r.blockedOrigins.Match(address):
		return &Refusal{Reason: fmt.Sprintf("--allowed-origins or --blocked-origins rules out %.200s", address)}
	case !isWeb && !isLocal:
		return notOnTheWeb(address)
	}
	return nil
}

func notOnTheWeb(address string) error {
	return &Refusal{Reason: fmt.Sprintf("%.80q is not a web address on a permitted host", address)}
}

func isBlank(address string) bool { return address == "about:blank" || address == "about:srcdoc" }

// ReadOnly gives the same rules in the mode ReadOnly.
func (r *Rules) ReadOnly() *Rules {
	readOnly := *r
	readOnly.mode = ReadOnly
	return &readOnly
}

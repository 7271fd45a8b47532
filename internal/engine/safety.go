package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
	"github.com/errand/errand/internal/tool"
)

// Safety is what protects a browser session in every face. It is plain data, so that a client can hand it to the daemon.
type Safety struct {
	Home config.Home `json:"home,omitempty"`
	guard.Spec
	// Journal has a session that is driven by hand keep a journal even without a mode.
	Journal bool `json:"journal,omitempty"`
	// Secrets are those of the environment.
	Secrets []secret.Secret  `json:"secrets,omitempty"`
	State   *browser.State   `json:"state,omitempty"`
	Account *browser.Account `json:"account,omitempty"`
}

// LoadSafety reads the settings, the environment and the profile's record. The lists are a command's own, as in a Request.
// It refuses settings under which a session could not be protected as they say.
func LoadSafety(cfg *config.Config, allow, only []string) (Safety, error) {
	s := Safety{Home: cfg.Home, Journal: cfg.Writes.Journal, Secrets: secret.FromEnvironment(os.Environ())}
	if cfg.Browser.Extension && cfg.Writes.Mode == guard.Confirm {
		return s, errors.New("your own browser can't ask about every write, since the extension can't hold those of its workers: " +
			cfg.Face.Say(advice.ChangeWriteMode))
	}
	var badRules, badState error
	s.Spec, badRules = cfg.Rules(allow, only)
	if cfg.StorageState != "" {
		s.State, badState = browser.ReadState(cfg.StorageState)
	}
	_, badStore := secret.Store{Home: cfg.Home}.List() // its values would go unmasked
	login, badLogin := cfg.Home.Login(cfg.Browser.Profile)
	if login.Account != "" && cfg.Browser.CDP == "" && !cfg.Browser.Extension {
		s.Account = accountOf(login)
	}
	return s, cmp.Or(badRules, badState, badStore, badLogin, checkHTTPAuth(cfg))
}

func checkHTTPAuth(cfg *config.Config) error {
	if len(cfg.Browser.HTTPAuth) == 0 || cfg.Browser.Extension {
		return nil
	}
	if err := OpenVault(cfg).Check(strings.Join(cfg.Browser.HTTPAuth, " ")); err != nil {
		return fmt.Errorf("--http-auth: %w", err)
	}
	return nil
}

func accountOf(login config.Login) *browser.Account {
	return &browser.Account{Name: login.Account, URL: login.CheckURL, Within: login.Within}
}

// OpenVault gives the secrets of the store and of the environment.
func OpenVault(cfg *config.Config) *secret.Vault {
	vault := secret.Open(cfg.Home, secret.FromEnvironment(os.Environ()))
	vault.Face = cfg.Face
	return vault
}

// Unattended is what the fleet brings to a job. Such a job writes only to the hosts that are allowed,
// its task names no private address, and nothing of it writes once it is closed.
type Unattended struct {
	// Mode and Rehearsed are those of guard.Spec.
	Mode      guard.Mode
	Rehearsed string
	Journal   guard.Journal
	SignsIn   func(*guard.Request) bool
}

// makeGuard parses the job's rules, once.
func (j *Job) makeGuard() (err error) {
	if j.safety, err = LoadSafety(j.cfg, j.request.Allow, j.request.Only); err != nil {
		return err
	}
	j.secrets = OpenVault(j.cfg)
	spec := j.safety.Spec
	spec.Yes = j.request.Yes
	j.guarding = guard.Options{Approver: j.approver(), Remember: j.cfg.Home.Approve, OnWrite: j.noteWrite, SignsIn: j.request.signsIn}
	if j.request.judging.reviews {
		j.guarding.Reviewer = &j.gate
	}
	if err := j.refuseRepeats(); err != nil {
		return err
	}
	if fleet := j.request.Unattended; fleet != nil {
		spec.Unattended, spec.Mode, spec.Rehearsed = true, fleet.Mode, fleet.Rehearsed
		j.guarding.Journal, j.guarding.SignsIn = fleet.Journal, fleet.SignsIn
	} else {
		j.journal = newJournal(j.cfg.Home)
		j.guarding.Journal = j.journal
	}
	rules, err := guard.Parse(spec)
	if err == nil {
		j.Guard = guard.New(rules, j.guarding)
	}
	return err
}

// noteWrite hears of each write's fate at the gate, before it leaves.
func (j *Job) noteWrite(ctx context.Context, request *guard.Request, stopped error) {
	j.gate.noteWrite(ctx, request, stopped)
	if stopped == nil {
		j.noteSent(request)
	}
}

// newJournal names a file for a session's writes. A job with a trace moves it there.
func newJournal(home config.Home) *guard.JournalFile {
	name := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]) + ".jsonl"
	return &guard.JournalFile{Path: home.Path("writes", name)}
}

// journalPath is the path of the job's journal, or "" while that is empty.
func (j *Job) journalPath() string {
	if j.journal == nil {
		return ""
	}
	if _, err := os.Stat(j.journal.Path); err != nil {
		return ""
	}
	return j.journal.Path
}

// approver is the request's. It stops a tool's clock for as long as the person is asked, and binds a question about
// an action's write to that action's page. The fleet's questions wait in its queue, which has its own way to end them.
func (j *Job) approver() guard.Approver {
	approver := j.request.Approver
	if approver == nil {
		return nil
	}
	return guard.ApproverFunc(func(ctx context.Context, question guard.Question) (answer guard.Answer, _ error) {
		defer tool.Pause(ctx)()
		write := question.Write
		if write == nil || write.Cause != guard.ByAction || write.Method == guard.MethodTool || j.request.Unattended != nil {
			return approver.Approve(ctx, question)
		}
		err := browser.AskAboutWrite(ctx, func(ctx context.Context) (err error) {
			answer, err = approver.Approve(ctx, question)
			return err
		})
		return answer, err
	})
}

// browserRules puts a guard between a session and the network. What has nothing to refuse is left out, and so costs nothing.
func browserRules(g *guard.Guard, secrets *secret.Vault) browser.Rules {
	rules := browser.Rules{Visit: g.Visit, Secrets: secrets, Strict: g.MayStopWrites(), Confined: g.Rules().LimitsHosts(), Face: g.Rules().Face()}
	rules.ReadOnly = g.Rules().Mode() == guard.ReadOnly || g.Rules().Mode() == guard.DryRun
	if g.Rules().LimitsResources() {
		rules.Request = g.Rules().CheckResource
	}
	if g.WatchesWrites() {
		rules.Write = g.Write
	}
	return rules
}

// Admits says why a session that was opened under s can't serve a call that asks for other rules.
// A call that asks for none gets the session's own.
func (s Safety) Admits(asked Safety) error {
	lacksSecret := func(wanted secret.Secret) bool {
		return !slices.ContainsFunc(s.Secrets, func(has secret.Secret) bool {
			return has.Name == wanted.Name && has.Value == wanted.Value && slices.Equal(has.Hosts, wanted.Hosts)
		})
	}
	var differs string
	switch {
	case asked.Mode != guard.Free && asked.Mode != s.Mode:
		differs = "without --" + string(asked.Mode)
	case s.Mode != guard.Free && !containsAll(s.Reads, asked.Reads):
		differs = "without that --allow-read rule"
	case !containsAll(s.Deny, asked.Deny):
		differs = "before the deny list grew"
	case asked.Journal && !s.Journal && s.Mode == guard.Free:
		differs = "without a journal"
	case asked.State != nil && s.State == nil:
		differs = "without --storage-state"
	case slices.ContainsFunc(asked.Secrets, lacksSecret):
		differs = "with other ERRAND_SECRET_ variables"
	default:
		return nil
	}
	return fmt.Errorf("the session was opened %s: close it first, or name another --session", differs)
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(entry string) bool { return !slices.Contains(list, entry) })
}

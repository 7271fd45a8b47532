package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
)

// The limits of watches.
const (
	maxWatches = 200
	maxSpec    = 16 << 10 // bytes of JSON
	minEvery   = time.Second
	maxEvery   = 366 * 24 * time.Hour
)

const (
	// onlyValue names what a watch without a procedure reads.
	onlyValue = "value"
	// collectedRows names what a procedure's collect steps gather.
	collectedRows = "collected"
)

// AddOptions say how a watch is added. They are not kept.
type AddOptions struct {
	// Replace lets it take the place of one with the same name, whose history stays.
	Replace bool
	// NoCheck leaves out the first check, whose failure would refuse the watch.
	NoCheck bool
	// Local lets the procedure be a file, for a person at this machine's command line.
	Local bool
	// Admit, if set, is asked about each address that the watch would open.
	Admit func(ctx context.Context, address string) error
}

// Added is a new watch and its first check, of which nobody is notified.
type Added struct {
	Watch *Watch `json:"watch"`
	Check *Check `json:"check,omitempty"`
	// Notifies names where its notices will go.
	Notifies []string `json:"notifies"`
	// Served says whether a daemon is running that will check it.
	Served bool `json:"served"`
}

func refuse(field, format string, args ...any) *fleet.Refusal {
	return &fleet.Refusal{Field: field, Reason: fmt.Sprintf(format, args...)}
}

// Add checks a spec, tries it on the page, and keeps it. One that can't work gets a *fleet.Refusal.
func (s *Service) Add(ctx context.Context, spec Spec, options AddOptions) (*Added, error) {
	cfg, err := s.queue.Config.Reload()
	if err != nil {
		return nil, err
	}
	w := &Watch{Spec: spec, Created: now()}
	if err := cmp.Or(w.checkFields(cfg), w.checkSchedule()); err != nil {
		return nil, err
	}
	if err := hasRoom(ctx, s.queue.DB, w.Name, options.Replace); err != nil {
		return nil, err
	}
	if err := s.pinProcedure(ctx, cfg, w, options); err != nil {
		return nil, err
	}
	added := &Added{Watch: w}
	if !options.NoCheck {
		if added.Check, err = s.firstCheck(ctx, cfg, w); err != nil {
			return nil, err
		}
	}
	if err := s.insert(ctx, w, added.Check, options.Replace); err != nil {
		return nil, err
	}
	added.Notifies = w.recipients(cfg)
	added.Served, err = s.queue.HasWorker(ctx)
	return added, err
}

// checkFields tidies the fields, and refuses those that are wrong in themselves.
func (s *Spec) checkFields(cfg *config.Config) error {
	for _, field := range []*string{&s.Name, &s.Procedure, &s.URL, &s.Example, &s.Near, &s.Read, &s.Every, &s.Cron, &s.Decimal, &s.Profile} {
		*field = strings.TrimSpace(*field)
	}
	s.Name, s.Profile = strings.ToLower(s.Name), strings.ToLower(s.Profile)
	readsItself := s.Example+s.Read+s.Match != ""
	text := encode(s)
	switch {
	case len(text) > maxSpec:
		return refuse("", "the watch's settings have more than %d KB together", maxSpec>>10)
	case !utf8.ValidString(s.URL+s.Example+s.Near+s.Read+s.Match) || strings.Contains(text, `\u0000`):
		return refuse("", "the watch's settings must be text")
	case procedure.CheckName(s.Name) != nil:
		return refuse("name", "%.70q can't name a watch: use up to 64 letters, digits, - and _", s.Name)
	case s.Procedure != "" && readsItself:
		return refuse("procedure", "give either a procedure or what to read, not both")
	case s.Procedure == "" && s.URL == "":
		return refuse("url", "say what to watch: --procedure NAME, or --url with --example, --read or --match").InForm("give the page's address")
	case s.Procedure == "" && !readsItself:
		return refuse("example", "say what to read on the page: --example with the value as it is shown now, --read with a CSS selector, or --match").
			InForm("copy the value from the page as it is shown now")
	case s.Procedure == "" && len(s.Vars) > 0:
		return refuse("vars", "only a procedure takes variables")
	case s.Example != "" && s.Read+s.Match != "":
		return refuse("example", "give either an example, or a selector and a pattern, not both")
	case s.Near != "" && s.Example == "":
		return refuse("near", "the text nearby only helps to find an example, and there is none")
	case s.Decimal != "" && s.Decimal != "." && s.Decimal != ",":
		return refuse("decimal", `the decimal mark is "." or ","`)
	}
	if _, err := guard.ParseReadRules(s.AllowRead); err != nil {
		return refuse("allow_read", "%v", err)
	}
	return cmp.Or(s.checkURL(), s.checkProfile(cfg), s.checkChannels(cfg))
}

func (s *Spec) checkURL() error {
	if s.URL == "" {
		return nil
	}
	address, err := browser.ParseURL(s.URL)
	if err != nil || guard.HostOf(address) == "" {
		return refuse("url", "%.100q is not a web address: write it like https://example.com/page", s.URL)
	}
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		return refuse("url", "the address holds a name and password, which would be stored and shown: use a profile that is signed in")
	}
	s.URL = address
	return nil
}

func (s *Spec) checkProfile(cfg *config.Config) error {
	if s.Profile == "" {
		return nil
	}
	if err := config.CheckProfile(s.Profile); err != nil {
		return refuse("profile", "%v", err)
	}
	if _, err := os.Stat(cfg.Home.Path("profiles", s.Profile)); err != nil {
		return refuse("profile", "there is no profile %q: `errand login URL --profile %[1]s` makes it", s.Profile).InForm("there is no profile %q", s.Profile)
	}
	return nil
}

func (s *Spec) checkChannels(cfg *config.Config) error {
	known := append(slices.Sorted(maps.Keys(cfg.Channels)), Desktop)
	for _, name := range s.Notify {
		if !slices.Contains(known, name) {
			return refuse("notify", "%.40q is not a channel: there are %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (w *Watch) checkSchedule() (err error) {
	if w.Every != "" && w.Cron != "" {
		return refuse("every", "give either a time between checks or a schedule, not both")
	}
	if w.Cron == "" {
		w.Every = cmp.Or(w.Every, "1h")
		if _, err := parseEvery(w.Every); err != nil {
			return err
		}
	}
	w.Next, err = fleet.NextTime(w.schedule(), w.Created)
	return err
}

// parseEvery reads a length of time, which may also be in days.
func parseEvery(text string) (time.Duration, error) {
	plain := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	every, err := time.ParseDuration(plain)
	if days, notDays := strconv.ParseUint(strings.TrimSuffix(plain, "d"), 10, 15); notDays == nil && strings.HasSuffix(plain, "d") {
		every, err = time.Duration(days)*24*time.Hour, nil
	}
	if err != nil || every < minEvery || every > maxEvery {
		return 0, refuse("every", "%.30q is no time between checks: write it like 15m, 1h or 7d, from a second to a year", text)
	}
	return every, nil
}

// pinProcedure gives the watch its own copy of the procedure, which it first makes if none is named.
func (s *Service) pinProcedure(ctx context.Context, cfg *config.Config, w *Watch, options AddOptions) (err error) {
	var p *procedure.Procedure
	if w.Procedure != "" {
		if p, err = s.queue.Procedure(w.Procedure, options.Local); err != nil {
			return err
		}
		source, err := p.Bundle() // with the procedures that it calls
		if err != nil {
			return refuse("procedure", "%v", err)
		}
		w.Procedure, w.source = fmt.Sprintf("%s@%d", p.Name, p.Revision), string(source)
	} else if w.source, err = w.writeProcedure(ctx, cfg, options); err != nil {
		return err
	}
	plan, err := w.plan(nil)
	if err != nil {
		return refuse("procedure", "%v", err)
	}
	for _, address := range plan.addresses {
		if err := admit(ctx, cfg, address, options); err != nil {
			return err
		}
	}
	w.Site = guard.HostOf(plan.addresses[0])
	return w.checkPlan(cfg, plan)
}

// admit refuses an address that is not on the web, or that the settings or the caller's rules exclude.
func admit(ctx context.Context, cfg *config.Config, address string, options AddOptions) error {
	if guard.HostOf(address) == "" {
		return refuse("procedure", "a watch reads web pages only, and %.100q is none", address)
	}
	rules, err := guard.Parse(guard.Spec{Deny: cfg.Policy.Deny})
	if err != nil {
		return err
	}
	if err := rules.CheckHost(address); err != nil {
		return refuse("url", "%v", err).InForm("errand never visits %s, as Trusted sites under Settings shows", guard.HostOf(address))
	}
	if options.Admit != nil {
		return options.Admit(ctx, address)
	}
	return nil
}

// checkPlan refuses a procedure that writes or reads nothing, and a condition that doesn't fit it.
func (w *Watch) checkPlan(cfg *config.Config, plan *plan) error {
	p := plan.procedure
	for _, v := range p.Variables {
		if value := plan.values[v.Name]; v.Secret && value != v.Default && !strings.HasPrefix(value, "{{secret.") {
			return fleet.RefuseSecret(v.Name)
		}
	}
	// With a rule for reads, the first check shows whether it covers the request.
	if writes := Writes(p); len(writes) > 0 && len(w.AllowRead)+len(cfg.Writes.Reads) == 0 {
		problem := fmt.Sprintf("a watch only reads, and %s sends %s", p.Name, writes[0])
		return refuse("procedure", "%s. If that only searches, let it through with --allow-read", problem).InForm("%s", problem)
	}
	names := ValueNames(p)
	if len(names) == 0 {
		return refuse("procedure", "%s reads nothing, so there is nothing to watch: give it a read, a table or a collect step", p.Name)
	}
	if w.When == nil {
		return nil
	}
	w.When = new(*w.When) // the caller's own stays as it is
	return w.When.complete(names, w.Decimal)
}

// ValueNames lists what a procedure reads outside its loops, and the rows that it collects.
func ValueNames(p *procedure.Procedure) (names []string) {
	var visit func([]procedure.Step)
	visit = func(steps []procedure.Step) {
		for _, step := range steps {
			if step.Reads() {
				names = append(names, step.Subject)
			} else if step.Action == "if" {
				visit(slices.Concat(step.Steps, step.Else))
			}
		}
	}
	visit(p.Steps)
	if p.Collects() {
		names = append(names, collectedRows)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Writes lists the requests that a procedure declares, other than for signing in.
func Writes(p *procedure.Procedure) (writes []string) {
	for step := range p.AllSteps() {
		if !step.SignIn {
			writes = append(writes, step.Writes...)
		}
	}
	return writes
}

// writeProcedure gives the text of a procedure that opens the watch's page and reads one value.
func (w *Watch) writeProcedure(ctx context.Context, cfg *config.Config, options AddOptions) (string, error) {
	if w.Example != "" {
		if err := admit(ctx, cfg, w.URL, options); err != nil {
			return "", err
		}
		step, err := locateInBrowser(ctx, cfg, &w.Spec)
		if err != nil {
			return "", err
		}
		w.Read, w.Match, w.Example, w.Near = step.From, step.Match, "", ""
	}
	if pattern, err := regexp.Compile(w.Match); err != nil {
		return "", refuse("match", "that is no regular expression: %v", err)
	} else if pattern.NumSubexp() > 1 {
		return "", refuse("match", "the pattern may have one group, around the value: write others as (?:...)")
	}
	from := w.Read
	if _, notTarget := locator.Parse(from); from != "" && notTarget != nil {
		from = locator.Locator{}.With("css", from).String()
	}
	p := &procedure.Procedure{Name: w.Name, Revision: 1, Steps: []procedure.Step{
		{Action: "open", Subject: procedure.Escape(w.URL)},
		{Action: "read", Subject: onlyValue, From: procedure.Escape(from), Match: procedure.Escape(w.Match)},
	}}
	return string(p.Marshal()), nil
}

// firstCheck reads the page, and refuses a watch that would be broken from the start.
func (s *Service) firstCheck(ctx context.Context, cfg *config.Config, w *Watch) (*Check, error) {
	if err := s.refuseHalted(ctx, w); err != nil {
		return nil, err
	}
	check, err := s.run(ctx, cfg, w)
	if refusal, ok := errors.AsType[*fleet.Refusal](err); ok {
		form := cmp.Or(refusal.FormReason, refusal.Reason)
		return nil, refuse(refusal.Field, "the watch was not added, since its first check failed: %s", refusal.Reason).InForm("%s", form)
	}
	return check, err
}

package watch

import (
	"cmp"
	"maps"
	"net/url"
	"os"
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
)

// This file checks the fields of a watch that is being added.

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

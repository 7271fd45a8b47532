package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Operator is how the fleet meets the people who run it: where tasks come from, who is told, and what is aimed at.
type Operator struct {
	Backlogs map[string]Backlog `toml:"backlogs"`
	Channels map[string]Notify  `toml:"notify"`
	Reports  Reports            `toml:"reports"`
}

// Backlog is a repository whose labelled issues become tasks.
type Backlog struct {
	// Service is `github` (the default) or `gitea`.
	Service string `toml:"service"`
	// URL is the address of Gitea, or of the API of GitHub Enterprise. The default is `https://api.github.com`.
	URL string `toml:"url"`
	// Repo is the repository, as `owner/name`.
	Repo string `toml:"repo"`
	// Label marks the issues that become tasks. The default is `errand`.
	Label string `toml:"label"`
	// Token is a token that can read issues and comment on them.
	Token string `toml:"token"`
	// TokenEnv names an environment variable that holds the token. The default is `GITHUB_TOKEN` or `GITEA_TOKEN`.
	TokenEnv string `toml:"token_env"`
	// Authors lists the only people whose issues are taken.
	Authors []string `toml:"authors"`
	// Every is the time between two checks for new issues. The default is a minute.
	Every Duration `toml:"every"`
}

// Notify is a chat channel or a webhook. Its address is a secret.
type Notify struct {
	// Service is `slack`, `discord` or `webhook`.
	Service string `toml:"service"`
	// URL is the webhook's address.
	URL string `toml:"url"`
	// URLEnv names an environment variable that holds the address.
	URLEnv string `toml:"url_env"`
	// Send lists what the channel gets, out of `results`, `escalations`, `summary` and `watches`. The default is all of them.
	Send []string `toml:"send"`
}

// Reports is the [reports] section: the fleet's targets, and the times of the operator's day.
type Reports struct {
	// Success is the target for the share of tasks that succeed, from 0 to 1.
	Success float64 `toml:"success"`
	// P95 is the target for the time within which 95% of tasks finish.
	P95 Duration `toml:"p95"`
	// EscalationsADay is the target for the most escalations in one day.
	EscalationsADay float64 `toml:"escalations_a_day"`
	// ReloginsAWeek is the most re-logins that any week may have. By default there is no such target.
	ReloginsAWeek *int `toml:"relogins_a_week"`
	// P95Ratio is the most that a pool's p95 may be, as a multiple of the baseline pool's. By default there is no such target.
	P95Ratio float64 `toml:"p95_ratio"`
	// P95Baseline is the pool that p95_ratio compares with.
	P95Baseline string `toml:"p95_baseline"`
	// Unacknowledged is how long a failure waits for a person before it is escalated.
	Unacknowledged Duration `toml:"unacknowledged"`
	// SummaryAt is the time of day at which the daily summary is sent.
	SummaryAt string `toml:"summary_at"`
	// TimeZone is the zone of that time, such as `Europe/Berlin`. The default is the machine's.
	TimeZone string `toml:"time_zone"`
	// ConsoleURL is the console's public address. If it is set, chat messages link to it.
	ConsoleURL string `toml:"console_url"`

	Location *time.Location `toml:"-"`
}

// The services of backlogs and of notices.
const (
	GitHub  = "github"
	Gitea   = "gitea"
	Slack   = "slack"
	Discord = "discord"
	Webhook = "webhook"
)

// What a channel can be sent.
const (
	SendResults     = "results"
	SendEscalations = "escalations"
	SendSummary     = "summary"
	SendWatches     = "watches"
)

func (s *Operator) setDefaults() {
	s.Reports = Reports{Success: 0.93, P95: Duration{45 * time.Second}, EscalationsADay: 3, Unacknowledged: Duration{4 * time.Hour}, SummaryAt: "09:00"}
}

// finish lets a token or an address be missing, since only the daemon needs it.
func (s *Operator) finish(c *Config) error {
	for _, name := range slices.Sorted(maps.Keys(s.Backlogs)) {
		backlog := s.Backlogs[name]
		if err := backlog.finish(c, "backlogs."+name); err != nil {
			return err
		}
		s.Backlogs[name] = backlog
	}
	for _, name := range slices.Sorted(maps.Keys(s.Channels)) {
		notify := s.Channels[name]
		if err := notify.finish(c, "notify."+name); err != nil {
			return err
		}
		s.Channels[name] = notify
	}
	return s.Reports.finish(c)
}

func (b *Backlog) finish(c *Config, key string) error {
	b.Service = cmp.Or(b.Service, GitHub)
	if err := c.oneOf(key+".service", &b.Service, GitHub, Gitea); err != nil {
		return err
	}
	if b.Service == GitHub {
		b.URL = cmp.Or(b.URL, "https://api.github.com")
	}
	b.URL = strings.TrimSuffix(strings.TrimRight(b.URL, "/"), "/api/v1")
	b.Label, b.Every.Duration = cmp.Or(strings.TrimSpace(b.Label), "errand"), cmp.Or(b.Every.Duration, time.Minute)
	b.TokenEnv = cmp.Or(b.TokenEnv, strings.ToUpper(b.Service)+"_TOKEN")
	b.Token = strings.TrimSpace(cmp.Or(b.Token, c.Getenv(b.TokenEnv)))
	switch {
	case !IsHTTPURL(b.URL):
		return c.Errorf(key+".url", `must be the server's address, like "https://git.example.com"`)
	case !regexp.MustCompile(`^\w[\w.-]*/\.?[\w-][\w.-]*$`).MatchString(b.Repo):
		return c.Errorf(key+".repo", `must be an owner and a name, like "acme/errands"`)
	case strings.Contains(b.Label, ","):
		return c.Errorf(key+".label", "must be one label, without a comma")
	case b.Every.Duration < time.Second:
		return c.Errorf(key+".every", "must be a second or more")
	}
	return nil
}

func (n *Notify) finish(c *Config, key string) error {
	if n.Service == "" {
		return c.Errorf(key+".service", "name the service: slack, discord or webhook")
	}
	if err := c.oneOf(key+".service", &n.Service, Slack, Discord, Webhook); err != nil {
		return err
	}
	if (n.URL == "") == (n.URLEnv == "") {
		return c.Errorf(key, "give either url, or url_env to name the variable that holds it")
	}
	if n.URL = strings.TrimSpace(cmp.Or(n.URL, c.Getenv(n.URLEnv))); n.URL != "" && !IsHTTPURL(n.URL) {
		return c.Errorf(key, "the webhook's address must begin with https:// or http://")
	}
	if n.Send == nil {
		n.Send = []string{SendResults, SendEscalations, SendSummary, SendWatches}
	}
	for i := range n.Send {
		if err := c.oneOf(key+".send", &n.Send[i], SendResults, SendEscalations, SendSummary, SendWatches); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reports) finish(c *Config) (err error) {
	if r.Location, err = time.LoadLocation(cmp.Or(r.TimeZone, "Local")); err != nil {
		return c.Errorf("reports.time_zone", `%q is not a time zone: write it like "Europe/Berlin"`, r.TimeZone)
	}
	_, err = time.Parse("15:04", r.SummaryAt)
	r.ConsoleURL = strings.TrimRight(r.ConsoleURL, "/")
	r.P95Baseline = strings.ToLower(strings.TrimSpace(r.P95Baseline))
	_, isPool := c.Fleet.Pools[r.P95Baseline]
	isPool = isPool || r.P95Baseline == DefaultPool
	switch {
	case err != nil:
		return c.Errorf("reports.summary_at", `must be a time of day, like "09:00"`)
	case !(r.Success >= 0 && r.Success <= 1):
		return c.Errorf("reports.success", "must be from 0 to 1, like 0.93")
	case !(r.EscalationsADay >= 0 && r.EscalationsADay <= 1e6):
		return c.Errorf("reports.escalations_a_day", "must be from 0 to a million")
	case r.P95.Duration == 0:
		return c.Errorf("reports.p95", "must be more than 0")
	case r.ReloginsAWeek != nil && *r.ReloginsAWeek < 0:
		return c.Errorf("reports.relogins_a_week", "can't be negative")
	case r.P95Baseline != "" && !(r.P95Ratio > 0 && r.P95Ratio <= 1000):
		return c.Errorf("reports.p95_ratio", "must be more than 0 and up to 1,000, like 1.5")
	case r.P95Ratio != 0 && !isPool:
		return c.Errorf("reports.p95_baseline", `must name the pool that p95_ratio compares with: "default", or one under [fleet.pools]`)
	case r.Unacknowledged.Duration == 0:
		return c.Errorf("reports.unacknowledged", "must be more than 0")
	case r.ConsoleURL != "" && (!IsHTTPURL(r.ConsoleURL) || strings.ContainsAny(r.ConsoleURL, "#?<>| ")):
		return c.Errorf("reports.console_url", `must be the console's address without a token, like "https://errand.example.com"`)
	}
	return nil
}

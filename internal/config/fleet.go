package config

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/guard"
)

// DefaultPool is the pool of a task that names none.
const DefaultPool = "default"

// Fleet is the [fleet] section.
type Fleet struct {
	// Database is a `postgres://` URL or the path of a SQLite file. `ERRAND_DATABASE_URL` overrides it.
	Database string `toml:"database"`
	// Registry is the folder of schemas, audit templates, procedures and canaries.
	Registry string `toml:"registry"`
	// Name tells this worker from others on the same database. The default is made from the host's name and errand's home.
	Name string `toml:"name"`
	// Slots is the number of browsers in the default pool, up to 200.
	Slots int `toml:"slots"`
	// Allow lists the hosts that tasks may write to, besides those in `policy.allow`.
	Allow []string `toml:"allow"`
	// Attempts is how many times a task is tried, up to 25.
	Attempts int `toml:"attempts"`
	// Backoff is the wait after a task's first failure. It grows fourfold with each further failure, up to an hour.
	Backoff Duration `toml:"backoff"`
	// Probe is the time between two checks of a slot's login.
	Probe Duration `toml:"probe"`
	// Recheck is the time until the next check after one that failed.
	Recheck Duration `toml:"recheck"`
	// Approval is how long a slot holds a write while it waits for a person's answer.
	Approval Duration `toml:"approval"`
	// Drain is how long running tasks get to finish at shutdown.
	Drain Duration             `toml:"drain"`
	Sites map[string]SiteLimit `toml:"sites"`
	Pools map[string]Pool      `toml:"pools"`
}

// SiteLimit holds for each host that its pattern covers, over all workers. Zero is no limit.
type SiteLimit struct {
	// Concurrency limits how many tasks run at once on each host that matches NAME, over all workers. 0 sets no limit.
	Concurrency int `toml:"concurrency"`
	// PerMinute limits how many tasks begin in a minute on each such host. They are evenly spaced. 0 sets no limit.
	PerMinute float64 `toml:"per_minute"`
}

// Pool is a set of slots that tasks can ask for by name.
type Pool struct {
	// Slots is the number of browsers in this pool, up to 200.
	Slots int `toml:"slots"`
	// CDP is the address of a hosted browser. Without one, the pool's browsers are local.
	CDP string `toml:"cdp"`
	// CDPEnv names an environment variable that holds that address, which is safer if it contains a key.
	CDPEnv string `toml:"cdp_env"`
}

const maxSlots = 200

func (s *Fleet) setDefaults() {
	*s = Fleet{
		Registry: "registry", Slots: 3, Attempts: 3, Backoff: Duration{5 * time.Second}, Probe: Duration{5 * time.Minute},
		Recheck: Duration{20 * time.Second}, Approval: Duration{10 * time.Minute}, Drain: Duration{2 * time.Minute},
	}
}

func (s *Fleet) finish(c *Config) error {
	inHome := func(path string) string {
		if strings.Contains(path, "://") || filepath.IsAbs(path) {
			return path
		}
		return c.Home.Path(path)
	}
	s.Registry = inHome(s.Registry)
	s.Database = cmp.Or(strings.TrimSpace(c.Getenv("ERRAND_DATABASE_URL")), inHome(cmp.Or(s.Database, "fleet.db")))
	_, err := guard.ParseHosts("", s.Allow...)
	switch bad, isBad := errors.AsType[*guard.PatternError](err); {
	case isBad:
		return c.Errorf("fleet.allow", "%s", bad.Problem())
	case CheckProfile(s.Name) != nil:
		return c.Errorf("fleet.name", "use up to 64 letters, digits, dots, dashes and underscores")
	case s.Slots < 0 || s.Slots > maxSlots:
		return c.Errorf("fleet.slots", "must be from 0 to %d", maxSlots)
	case s.Attempts < 1 || s.Attempts > 25:
		return c.Errorf("fleet.attempts", "must be from 1 to 25")
	case s.Probe.Duration < 100*time.Millisecond:
		return c.Errorf("fleet.probe", `must be at least "100ms"`)
	case s.Recheck.Duration < 100*time.Millisecond:
		return c.Errorf("fleet.recheck", `must be at least "100ms"`)
	}
	for _, pattern := range slices.Sorted(maps.Keys(s.Sites)) {
		_, err := guard.ParseHosts("", pattern)
		if bad, isBad := errors.AsType[*guard.PatternError](err); isBad {
			return c.Errorf("fleet.sites."+pattern, "%s", bad.Problem())
		}
		if limit := s.Sites[pattern]; limit.Concurrency < 0 || !(limit.PerMinute == 0 || limit.PerMinute >= 0.001 && limit.PerMinute <= 1e6) {
			return c.Errorf("fleet.sites."+pattern, "concurrency can't be negative, and per_minute is from 0.001 to a million; leave one out for no limit")
		}
	}
	return s.finishPools(c)
}

func (s *Fleet) finishPools(c *Config) error {
	pools := map[string]Pool{DefaultPool: {Slots: s.Slots}}
	for _, name := range slices.Sorted(maps.Keys(s.Pools)) {
		pool, key := s.Pools[name], "fleet.pools."+name
		switch {
		case name == DefaultPool || name == "slot":
			return c.Errorf(key, "this name is taken by the pool of fleet.slots")
		case name == "" || len(name) > 32 || name != strings.ToLower(name) || CheckProfile(name) != nil:
			return c.Errorf(key, "name a pool with up to 32 small letters, digits and dashes")
		case pool.Slots < 0 || pool.Slots > maxSlots:
			return c.Errorf(key+".slots", "must be from 0 to %d", maxSlots)
		case pool.CDP != "" && pool.CDPEnv != "":
			return c.Errorf(key+".cdp", "give cdp or cdp_env, not both")
		case pool.CDPEnv != "":
			pool.CDP = strings.TrimSpace(c.Getenv(pool.CDPEnv))
		}
		pools[name] = pool
	}
	s.Pools = pools
	return nil
}

// Limit gives the limits for a host: those of the longest pattern that covers it.
func (s *Fleet) Limit(site string) (limit SiteLimit) {
	best := ""
	for pattern, candidate := range s.Sites {
		hosts, _ := guard.ParseHosts("", pattern) // checked by finish
		if (hosts.Match("http://"+site) || hosts.Match("https://"+site)) && cmp.Or(len(pattern)-len(best), strings.Compare(pattern, best)) > 0 {
			limit, best = candidate, pattern
		}
	}
	return limit
}

package config

import (
	"cmp"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
)

// Gateway is the [gateway] section.
type Gateway struct {
	// Listen is the host and port to listen on.
	Listen string `toml:"listen"`
	// Database is a `postgres://` URL or the path of a SQLite file. `ERRAND_GATEWAY_DATABASE` overrides it.
	Database string `toml:"database"`
	// TLSCert is the PEM file of a certificate with which to serve HTTPS.
	TLSCert string `toml:"tls_cert"`
	// TLSKey is the PEM file of that certificate's key.
	TLSKey string          `toml:"tls_key"`
	Plans  map[string]Plan `toml:"plans"`
}

// Plan is what each of its users may use. A limit that is left out is no limit.
type Plan struct {
	// Models lists the routes and models that the plan's users may ask for.
	Models []string `toml:"models"`
	// Period is the period of the quotas, in UTC: `month` (the default) or `day`.
	Period string `toml:"period"`
	// Requests limits each user's requests in a period.
	Requests *int64 `toml:"requests"`
	// Tokens limits each user's tokens in a period.
	Tokens *int64 `toml:"tokens"`
	// Cost limits each user's cost in a period, in dollars.
	Cost *float64 `toml:"cost"`
	// RequestsPerMinute limits each user's rate. A minute starts with its first request.
	RequestsPerMinute *int64 `toml:"requests_per_minute"`
	// MaxOutput limits the tokens of one reply. If the plan limits tokens or cost, the default is 4,096.
	MaxOutput int `toml:"max_output"`
}

// DefaultPlan is the plan of a user who was given none. It has no limits, and exists only while no plan is configured.
const DefaultPlan = "default"

// The periods of a quota, in UTC.
const (
	Day   = "day"
	Month = "month"
)

const defaultMaxOutput = 4096

func (s *Gateway) setDefaults() { s.Listen = "127.0.0.1:8787" }

func (s *Gateway) finish(c *Config) error {
	if s.Database != "" && !strings.Contains(s.Database, "://") && !filepath.IsAbs(s.Database) {
		s.Database = c.Home.Path(s.Database)
	}
	s.Database = cmp.Or(c.Getenv("ERRAND_GATEWAY_DATABASE"), s.Database, c.Home.Path("gateway.db"))
	if _, _, err := net.SplitHostPort(s.Listen); err != nil {
		return c.Errorf("gateway.listen", `must be a host and a port, like "127.0.0.1:8787"`)
	}
	if (s.TLSCert == "") != (s.TLSKey == "") {
		return c.Errorf("gateway.tls_cert", "give both tls_cert and tls_key, or neither")
	}
	if len(s.Plans) == 0 {
		s.Plans = map[string]Plan{DefaultPlan: {}}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Plans)) {
		plan := s.Plans[name]
		if err := plan.finish(c, "gateway.plans."+name); err != nil {
			return err
		}
		s.Plans[name] = plan
	}
	return nil
}

func (p *Plan) finish(c *Config, key string) error {
	for i, limit := range []*int64{p.Requests, p.Tokens, p.RequestsPerMinute, new(int64(p.MaxOutput))} {
		if limit != nil && *limit < 0 {
			return c.Errorf(key+"."+[]string{"requests", "tokens", "requests_per_minute", "max_output"}[i], "can't be negative; leave it out for no limit")
		}
	}
	if p.Cost != nil && !(*p.Cost >= 0 && *p.Cost <= 1e9) {
		return c.Errorf(key+".cost", "must be dollars, from 0 to a billion; leave it out for no limit")
	}
	// A reply can be reserved for only if its length is bounded.
	if p.MaxOutput == 0 && (p.Tokens != nil || p.Cost != nil) {
		p.MaxOutput = defaultMaxOutput
	}
	p.Period = cmp.Or(p.Period, Month)
	return c.oneOf(key+".period", &p.Period, Day, Month)
}

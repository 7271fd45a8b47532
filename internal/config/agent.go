package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Agent is the [agent] section.
type Agent struct {
	// MaxSteps is the number of model replies after which a run stops.
	MaxSteps int `toml:"max_steps"`
	// BrowserSteps is the same limit for each browser task within a chat.
	BrowserSteps int `toml:"browser_steps"`
	// MaxCost is the number of dollars after which a run stops. 0 sets no limit.
	MaxCost float64 `toml:"max_cost"`
	// CompactAt is the share of the model's context window, from 0.05 to 0.9, at which older messages are summarised.
	CompactAt float64 `toml:"compact_at"`
	// ToolTimeout limits a request to the judge, and a call of any tool that has no limit of its own.
	// Time spent waiting for approval doesn't count.
	ToolTimeout Duration `toml:"tool_timeout"`
	// Judge is `all` (review each write and verify the result), `result` (only verify) or `off`. `ERRAND_JUDGE` overrides it.
	Judge string `toml:"judge"`
	// TraceDays is how many days a trace is kept. 0 sets no limit.
	TraceDays int `toml:"trace_days"`
	// TraceMegabytes limits the size of all traces together. The oldest are deleted first. 0 sets no limit.
	TraceMegabytes int `toml:"trace_megabytes"`
}

// What the judge does.
const (
	JudgeAll    = "all"    // criteria, a review of each write, and a verdict
	JudgeResult = "result" // no reviews
	JudgeOff    = "off"    // no request to a judge
)

// SetJudge takes the mode that a flag, an option or a variable of the given name has.
func (s *Agent) SetJudge(name, mode string) error {
	mode = strings.ToLower(strings.TrimSpace(mode))
	if !slices.Contains([]string{JudgeAll, JudgeResult, JudgeOff}, mode) {
		return fmt.Errorf("%s must be all, result or off, not %.40q", name, mode)
	}
	s.Judge = mode
	return nil
}

func (s *Agent) setDefaults() {
	*s = Agent{MaxSteps: 40, BrowserSteps: 14, CompactAt: 0.45, ToolTimeout: Duration{5 * time.Minute}, Judge: JudgeAll, TraceDays: 30, TraceMegabytes: 1024}
}

func (s *Agent) finish(c *Config) error {
	if s.SetJudge("", s.Judge) != nil {
		return c.Errorf("agent.judge", "must be all, result or off")
	}
	if mode := c.Getenv("ERRAND_JUDGE"); strings.TrimSpace(mode) != "" {
		if err := s.SetJudge("ERRAND_JUDGE", mode); err != nil {
			return err
		}
	}
	switch {
	case s.MaxSteps < 1:
		return c.Errorf("agent.max_steps", "must be 1 or more")
	case s.BrowserSteps < 1:
		return c.Errorf("agent.browser_steps", "must be 1 or more")
	case !(s.MaxCost >= 0):
		return c.Errorf("agent.max_cost", "must be dollars, or 0 for no cap")
	case !(s.CompactAt >= 0.05 && s.CompactAt <= 0.9):
		return c.Errorf("agent.compact_at", "must be a share of the window from 0.05 to 0.9, like 0.45")
	case s.ToolTimeout.Duration == 0:
		return c.Errorf("agent.tool_timeout", `must be longer than nothing, like "5m"`)
	case s.TraceDays < 0 || s.TraceDays > 36500:
		return c.Errorf("agent.trace_days", "must be up to 36500 days, or 0 for no limit")
	case s.TraceMegabytes < 0:
		return c.Errorf("agent.trace_megabytes", "can't be negative; 0 sets no limit")
	}
	return nil
}

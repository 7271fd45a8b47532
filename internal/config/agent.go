package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Agent is the [agent] section.
type Agent struct {
	MaxSteps int `toml:"max_steps"`
	// BrowserSteps caps the sub-agent to which a chat hands browser work.
	BrowserSteps int     `toml:"browser_steps"`
	MaxCost      float64 `toml:"max_cost"`   // dollars; 0 sets no cap
	CompactAt    float64 `toml:"compact_at"` // a share of the model's window
	// ToolTimeout bounds any tool call, beyond the limits that tools set themselves.
	ToolTimeout Duration `toml:"tool_timeout"`
	// Judge is JudgeAll, JudgeResult or JudgeOff. ERRAND_JUDGE beats it.
	Judge string `toml:"judge"`
	// Traces go when they are older than TraceDays, and the oldest while all take more than TraceMegabytes. 0 sets no limit.
	TraceDays      int `toml:"trace_days"`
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

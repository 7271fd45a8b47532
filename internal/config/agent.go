package config

// Agent is the [agent] section.
type Agent struct{}

func (s *Agent) setDefaults() {}

func (s *Agent) finish(*Config) error { return nil }

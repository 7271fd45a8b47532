package config

// Policy is the [policy] section.
type Policy struct{}

func (s *Policy) setDefaults() {}

func (s *Policy) finish(*Config) error { return nil }

package config

// Tools is the [tools] section.
type Tools struct{}

func (s *Tools) setDefaults() {}

func (s *Tools) finish(*Config) error { return nil }

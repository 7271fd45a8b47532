package config

// Reading is the [reading] section.
type Reading struct{}

func (s *Reading) setDefaults() {}

func (s *Reading) finish(*Config) error { return nil }

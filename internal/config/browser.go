package config

// Browser is the [browser] section.
type Browser struct{}

func (s *Browser) setDefaults() {}

func (s *Browser) finish(*Config) error { return nil }

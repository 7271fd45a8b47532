package config

// Gateway is the [gateway] section.
type Gateway struct{}

func (s *Gateway) setDefaults() {}

func (s *Gateway) finish(*Config) error { return nil }

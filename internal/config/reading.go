package config

import "strings"

// Reading is the [reading] section.
type Reading struct {
	// EmbeddingModel, if set, ranks passages together with BM25.
	EmbeddingModel string `toml:"embedding_model"`
	// A question or content of more words than these goes to the smart model, with tools.
	LongQuestion int `toml:"long_question_words"`
	LongContent  int `toml:"long_content_words"`
}

func (s *Reading) setDefaults() { s.LongQuestion, s.LongContent = 50, 5000 }

func (s *Reading) finish(c *Config) error {
	if name := strings.TrimSpace(c.Getenv("ERRAND_EMBEDDING_MODEL")); name != "" {
		s.EmbeddingModel = name
	}
	if s.LongQuestion < 1 {
		return c.Errorf("reading.long_question_words", "must be 1 or more")
	}
	if s.LongContent < 1 {
		return c.Errorf("reading.long_content_words", "must be 1 or more")
	}
	return nil
}

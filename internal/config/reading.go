package config

import "strings"

// Reading is the [reading] section.
type Reading struct {
	// EmbeddingModel is a model that helps to rank passages, such as `ollama/all-minilm`. `ERRAND_EMBEDDING_MODEL` overrides it.
	EmbeddingModel string `toml:"embedding_model"`
	// LongQuestion is the number of words above which `errand ask` gives a question to the `smart` model, with tools.
	LongQuestion int `toml:"long_question_words"`
	// LongContent is the number of words above which `errand ask` searches a source instead of sending it whole.
	LongContent int `toml:"long_content_words"`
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

package engine

import (
	"context"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read"
)

// Sources reads a source that the person named, and whatever that leads to.
type Sources struct {
	// Guarded is for addresses that a model or a page chooses.
	Guarded *read.Reader

	kit    *kit
	source string
}

// OpenSources reads nothing yet. It fails if the policy rules the source out.
func OpenSources(cfg *config.Config, source string, options Options) (*Sources, error) {
	k, err := newKit(cfg, options)
	if err != nil {
		return nil, err
	}
	if strings.Contains(source, "://") {
		if err := k.policy.Visit(source); err != nil {
			return nil, err
		}
	}
	k.guard.Allow(source)
	if k.browser, err = k.newBrowser("fetch", "", "", llm.Info{}); err != nil {
		return nil, err
	}
	return &Sources{Guarded: k.reader(), kit: k, source: source}, nil
}

// Read gives the source itself.
func (s *Sources) Read(ctx context.Context) (*read.Document, error) {
	return s.Guarded.Read(ctx, s.source, read.Options{})
}

// Close ends the browser, if one was needed.
func (s *Sources) Close() { s.kit.browser.close() }

func (k *kit) reader() *read.Reader {
	return &read.Reader{Guard: k.guard, Browser: k.browser.renderer, CacheDir: k.cfg.Home.Path("cache")}
}

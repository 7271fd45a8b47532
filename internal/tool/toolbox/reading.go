package toolbox

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/read/passage"
	"github.com/errand/errand/internal/read/search"
	"github.com/errand/errand/internal/tool/web"
)

// Searcher returns the configured search service, or nil.
func Searcher(cfg *config.Config) web.Searcher {
	settings := cfg.Tools.Search
	if client, err := search.New(settings.Service, settings.Key, settings.URL); err == nil {
		return client
	}
	return nil
}

// Finder ranks passages, with embeddings if reading.embedding_model or the route "embed" names a model.
// A provider's key alone is not enough, since whole documents would be sent and paid for unasked.
func Finder(cfg *config.Config, warn func(line string)) passage.Finder {
	name := cfg.Reading.EmbeddingModel
	if route, routed := cfg.Routes[models.Embed]; name == "" && routed {
		return finderOf(cfg, models.Embed, route.Models[0], warn)
	}
	if name == "" || name == "none" {
		return passage.Finder{}
	}
	return finderOf(cfg, name, name, warn)
}

func finderOf(cfg *config.Config, name, model string, warn func(string)) passage.Finder {
	var once sync.Once
	return passage.Finder{
		Embedder: lazyEmbedder(sync.OnceValues(func() (llm.Embedder, error) { return models.OpenEmbedder(cfg, name) })),
		Model:    model,
		CacheDir: cfg.Home.Path("cache", "embeddings"),
		Warn: func(err error) {
			once.Do(func() {
				warn("passages are ranked by their words alone, since the embedding model failed: " + err.Error())
			})
		},
	}
}

// lazyEmbedder is opened by the first long document.
type lazyEmbedder func() (llm.Embedder, error)

func (open lazyEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	embedder, err := open()
	if err != nil {
		return nil, err
	}
	return embedder.Embed(ctx, texts)
}

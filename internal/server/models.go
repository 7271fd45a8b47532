package server

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm/models"
)

// describeTime bounds the look-up of a model's name, which may ask a local server.
const describeTime = 10 * time.Second

// Model is one that a message can name.
type Model struct {
	Name string `json:"name"`
}

// listModels gives the usable models that the settings speak of, the default first. A message may name others too.
func (s *Server) listModels(ctx context.Context, _ *struct{}) ([]Model, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	names := []string{models.Pick(cfg, "", models.Smart), models.Pick(cfg, "", models.Browse), models.Pick(cfg, "", models.Fast)}
	names = append(names, slices.Sorted(maps.Keys(cfg.Routes))...)
	names = slices.Concat(names, slices.Sorted(maps.Keys(cfg.Catalogue)), slices.Sorted(maps.Keys(cfg.Providers)))
	ctx, cancel := context.WithTimeout(ctx, describeTime)
	defer cancel()
	all := []Model{}
	for _, name := range slices.Compact(names) {
		if name == models.Embed {
			continue
		}
		described, _ := models.Describe(ctx, cfg, name) // Settings tells what is wrong with one
		for _, d := range described {
			if d.Problem == nil && !slices.Contains(all, Model{d.Name}) {
				all = append(all, Model{d.Name})
			}
		}
	}
	return all, nil
}

// checkModel refuses a name behind which there is no model that can be used.
func checkModel(ctx context.Context, cfg *config.Config, name string) error {
	if name == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, describeTime)
	defer cancel()
	described, err := models.Describe(ctx, cfg, name)
	for _, d := range described {
		if err = d.Problem; err == nil {
			break
		}
	}
	if err != nil {
		return huma.Error422UnprocessableEntity(fmt.Sprintf("the model %s can't be used: %v", name, err))
	}
	return nil
}

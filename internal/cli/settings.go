package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
)

// config reads the settings. A command calls it once, then lets its flags beat them.
func (a *app) config() (*config.Config, error) {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return nil, &exitError{status: exitUsage, err: err}
	}
	cfg.StartDaemon = func(ctx context.Context) error { return startDaemon(ctx, cfg.Home) }
	cfg.Notify = func(line string) { fmt.Fprintln(a.Err, "errand:", line) }
	return cfg, nil
}

// model opens the model of a name, which models.Pick makes of a command's flag and tier.
func (a *app) model(ctx context.Context, cfg *config.Config, name string) (llm.Model, error) {
	model, err := models.Open(ctx, cfg, name)
	return model, modelExit(err)
}

// modelExit gives a model's error its exit status: that of wrong usage if the settings are at fault.
func modelExit(err error) error {
	if err == nil {
		return nil
	}
	if _, inFile := errors.AsType[*config.Error](err); inFile || llm.KindOf(err).Misconfigured() {
		return &exitError{status: exitUsage, err: err}
	}
	return &exitError{status: exitFailed, err: err}
}

package cli

import (
	"os"

	"github.com/errand/errand/internal/config"
)

// config reads the settings. A command calls it once, then lets its flags beat them.
func (a *app) config() (*config.Config, error) {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return nil, &exitError{status: exitUsage, err: err}
	}
	return cfg, nil
}

package cli

import (
	"fmt"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/kit"
	"github.com/errand/errand/internal/trace"
)

// startTrace begins the record of a command that asks a model.
func (a *app) startTrace(cfg *config.Config, command, task string) (*trace.Trace, error) {
	return kit.StartTrace(cfg, command, task)
}

func (a *app) endTrace(tr *trace.Trace, status string) {
	if err := tr.Close(status); err != nil {
		fmt.Fprintln(a.Err, "errand: the trace is incomplete:", err)
	}
}

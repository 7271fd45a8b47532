package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
	"github.com/errand/errand/internal/trace"
)

// TraceRoot is the folder that holds the traces.
func TraceRoot(cfg *config.Config) string { return cfg.Home.Path("runs") }

// StartTrace begins a run's record, and removes the traces that are past the limits.
func StartTrace(cfg *config.Config, command, task string) (*trace.Trace, error) {
	trace.Prune(TraceRoot(cfg), time.Duration(cfg.Agent.TraceDays)*24*time.Hour, int64(cfg.Agent.TraceMegabytes)<<20)
	vault := OpenVault(cfg)
	t, err := trace.Start(TraceRoot(cfg), command, vault.Mask(task), Keys(cfg))
	if err != nil {
		return nil, fmt.Errorf("the trace can't be written: %w; set ERRAND_HOME to a folder that you can write to", err)
	}
	t.Conceal(vault.Mask)
	return t, nil
}

func (k *kit) startTrace(command, task string) (err error) {
	if k.trace, err = StartTrace(k.cfg, command, task); err != nil {
		k.browser.close()
		return err
	}
	k.browser.gate.Journal.Path = filepath.Join(filepath.Dir(k.trace.Path()), "writes.jsonl")
	if k.options.OnStart != nil {
		k.options.OnStart(k.trace)
	}
	return nil
}

func (k *kit) endTrace(status string) {
	if err := k.trace.Close(status); err != nil {
		k.warn("the trace is incomplete: " + err.Error())
	}
}

// Keys are the values that must stay out of a trace or a message, even if a page, a tool or the task itself shows them.
func Keys(cfg *config.Config) []string {
	var found []string
	for _, provider := range cfg.Providers {
		found = append(found, provider.Key, cfg.Getenv(provider.KeyEnv))
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_SECRET") {
			found = append(found, strings.TrimSpace(cfg.Getenv(name)))
		}
	}
	// A placeholder such as "none" would mask ordinary words, and bare digits would break the trace's own numbers.
	return slices.DeleteFunc(found, func(key string) bool { return len(key) < 8 || strings.Trim(key, "0123456789") == "" })
}

// Models gives the model of a tier, on record. A name that is not empty beats every tier.
func Models(cfg *config.Config, name string, record *trace.Trace) func(ctx context.Context, tier string) (llm.Model, error) {
	return func(ctx context.Context, tier string) (llm.Model, error) {
		model, err := models.Open(ctx, cfg, models.Pick(cfg, name, tier))
		if err != nil {
			return nil, err
		}
		return record.Wrap(model), nil
	}
}

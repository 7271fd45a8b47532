package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
)

// finding is the outcome of one of doctor's checks. The detail of a fault says how to mend it.
type finding struct {
	Check  string   `json:"check"`
	OK     bool     `json:"ok"`
	Detail string   `json:"detail"`
	Kind   llm.Kind `json:"kind,omitempty"`
}

func found(check, detail string, err error) finding {
	if err != nil {
		return finding{Check: check, Detail: err.Error(), Kind: llm.KindOf(err)}
	}
	return finding{Check: check, OK: true, Detail: detail}
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	var model string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the configuration, the browser and the model",
		Long:    "Check the configuration, the browser and the model, and say how to fix any problem.\nThis starts the browser, and asks each model to make one tool call.",
		Example: "  errand doctor\n  errand doctor --model ollama/qwen3", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := examine(cmd.Context(), model)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			healthy := !slices.ContainsFunc(findings, func(f finding) bool { return !f.OK })
			if !asJSON {
				a.printFindings(findings)
			} else if err := a.printJSON(map[string]any{"ok": healthy, "version": version(), "checks": findings}); err != nil {
				return err
			}
			if !healthy {
				return &exitError{status: exitUsage}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVarP(&model, "model", "m", "", "check `MODEL` instead of the configured ones")
	return cmd
}

func (a *app) printFindings(findings []finding) {
	p := painter(takesEscapes(a.Out))
	for _, f := range findings {
		mark := p.paint(green, "✓")
		if !f.OK {
			mark = p.paint(red, "✗")
		}
		fmt.Fprintf(a.Out, "%s %-14s%s\n", mark, f.Check, strings.ReplaceAll(printable(f.Detail), "\n", "\n"+strings.Repeat(" ", 16)))
	}
}

func examine(ctx context.Context, model string) []finding {
	ctx, cancel := context.WithTimeout(ctx, models.TryTime)
	defer cancel()
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		// The browser can still be looked at with the defaults. Which model is meant can't be known.
		findings := []finding{found("configuration", "", err)}
		if defaults, err := config.Parse("", nil, os.Getenv); err == nil {
			name, err := engine.CheckBrowser(ctx, defaults)
			findings = append(findings, found("browser", name, err))
		}
		return findings
	}
	var browser finding
	var group sync.WaitGroup
	group.Go(func() {
		name, err := engine.CheckBrowser(ctx, cfg)
		browser = found("browser", name, err)
	})
	modelFindings := examineModels(ctx, cfg, model)
	group.Wait()
	return slices.Concat([]finding{examineConfig(cfg), examineHome(cfg.Home), browser}, browserCautions(cfg), modelFindings)
}

func examineConfig(cfg *config.Config) finding {
	detail := cfg.Home.ConfigFile()
	if _, err := os.Stat(detail); errors.Is(err, fs.ErrNotExist) {
		detail = "the defaults, since there is no " + detail
	}
	_, err := cfg.Home.Approvals()
	return found("configuration", detail, err)
}

func examineHome(home config.Home) finding {
	const probe = ".doctor"
	err := home.WriteFile(probe, nil)
	if err == nil {
		err = os.Remove(home.Path(probe))
	}
	return found("state", string(home), err)
}

// examineModels tries each model behind the names that run and chat use, side by side.
func examineModels(ctx context.Context, cfg *config.Config, flag string) []finding {
	var all []models.Description
	for _, tier := range []string{models.Browse, models.Smart} {
		described, err := models.Describe(ctx, cfg, models.Pick(cfg, flag, tier))
		if err != nil {
			return []finding{found("model", "", err)}
		}
		for _, d := range described {
			if !slices.ContainsFunc(all, func(known models.Description) bool { return known.Name == d.Name }) {
				all = append(all, d)
			}
		}
	}
	findings := make([]finding, len(all))
	var group sync.WaitGroup
	for i, d := range all {
		group.Go(func() {
			began := time.Now()
			err := models.TryTool(ctx, cfg, d.Name)
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("%s gave no answer within %s; check that the server at %s is running and not busy", d.Name, models.TryTime, d.Address)
			}
			detail := fmt.Sprintf("%s called a tool in %s (window %d tokens)", d.Name, elapsed(time.Since(began).Milliseconds()), d.Facts.Window)
			if d.Facts.PriceGuessed {
				detail += "; its price is a guess, from " + d.Facts.GuessedFrom
			}
			findings[i] = found("model", detail, err)
		})
	}
	group.Wait()
	return findings
}

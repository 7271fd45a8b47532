package bench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/bench/fixture"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/llm/models"
)

// Plan says what to run.
type Plan struct {
	// Models are names as --model takes them. A route stands for each of its models.
	Models   []string
	Fixtures []*fixture.Fixture
	Runs     int
	MaxSteps int
	Timeout  time.Duration
	// Cap is dollars for each provider, over the whole bench and all its resumptions.
	Cap float64
	// Dir is the bench's folder. If empty, it is that of the newest unfinished bench of this plan, or else a new one.
	Dir     string
	Restart bool
	// Profile holds the logins for live fixtures.
	Profile string
	// Earlier, if set, is compared with.
	Earlier *Result
	// Errand is the program's version.
	Errand string
}

// contestant is a model with what is known of it before it runs.
type contestant struct {
	models.Description
	digest string
	// outages counts the runs in a row that its provider did not serve.
	outages int
}

func (c *contestant) provider() string {
	provider, _, _ := strings.Cut(c.Name, "/")
	return provider
}

func contestants(ctx context.Context, cfg *config.Config, names []string) (all []*contestant, err error) {
	if len(names) == 0 {
		names = []string{models.Pick(cfg, "", models.Browse)}
	}
	for _, name := range names {
		described, err := models.Describe(ctx, cfg, strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		for _, d := range described {
			switch {
			case d.Problem != nil:
				return nil, d.Problem
			case len(d.Facts.Tiers) == 0 && !isLocal(d):
				return nil, fmt.Errorf("the price of %s is not known, so the cap could not hold; set input_price and output_price (0 if it is free) under [models.%q] in %s",
					d.Name, d.Name, cfg.Home.ConfigFile())
			case !slices.ContainsFunc(all, func(other *contestant) bool { return other.Name == d.Name }):
				all = append(all, &contestant{Description: d, digest: models.Digest(ctx, cfg, d.Name)})
			}
		}
	}
	slices.SortFunc(all, func(a, b *contestant) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

func isLocal(d models.Description) bool {
	address, err := url.Parse(d.Address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(address.Hostname())
	return d.API == "ollama" || address.Hostname() == "localhost" || err == nil && !guard.IsPublic(ip)
}

func (p Plan) blank(field []*contestant) *Result {
	r := &Result{
		Version: Version, Errand: p.Errand, Started: time.Now().UTC().Truncate(time.Second), RunsEach: p.Runs, MaxSteps: p.MaxSteps,
		TimeoutSeconds: p.Timeout.Seconds(), Cap: p.Cap, Spent: map[string]float64{}, Runs: []Run{},
	}
	for _, f := range p.Fixtures {
		r.Fixtures = append(r.Fixtures, Pin{f.Name, f.Kind, f.Hash()})
	}
	for _, c := range field {
		r.Models = append(r.Models, &Model{Name: c.Name})
		r.Spent[c.provider()] = 0
	}
	return r
}

// mismatch says why the runs of a saved bench can't be mixed with those of a new one.
func mismatch(saved, wanted *Result) string {
	switch {
	case !slices.EqualFunc(saved.Models, wanted.Models, func(a, b *Model) bool { return a.Name == b.Name }):
		return "other models"
	case !slices.Equal(saved.Fixtures, wanted.Fixtures):
		return "other or changed fixtures"
	case saved.MaxSteps != wanted.MaxSteps || saved.TimeoutSeconds != wanted.TimeoutSeconds:
		return "another --max-steps or --timeout"
	case slices.ContainsFunc(saved.Runs, func(run Run) bool { return run.Round > wanted.RunsEach }):
		return "more --runs"
	}
	return ""
}

// folder chooses and creates the bench's folder.
func (p Plan) folder(home config.Home, wanted *Result) (string, error) {
	if p.Dir != "" {
		return p.Dir, os.MkdirAll(p.Dir, 0o700)
	}
	root, err := home.Dir("bench")
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(root) // what can't be read can't be resumed
	for _, entry := range slices.Backward(entries) {
		if saved, err := Read(filepath.Join(root, entry.Name())); err == nil && !p.Restart && mismatch(saved, wanted) == "" {
			if saved.Complete {
				break
			}
			return filepath.Join(root, entry.Name()), nil
		}
	}
	dir := filepath.Join(root, time.Now().UTC().Format("20060102-150405.000"))
	return dir, os.Mkdir(dir, 0o700)
}

// resume gives the bench in the folder, under the new number of runs and the new cap, or else the wanted one.
func (p Plan) resume(dir string, wanted *Result) (*Result, error) {
	saved, err := Read(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return wanted, nil
	case err != nil:
		return nil, err
	case p.Restart:
		return nil, fmt.Errorf("%s already holds a bench, which --restart would lose; name another folder with --out", dir)
	case mismatch(saved, wanted) != "":
		return nil, fmt.Errorf("%s holds a bench with %s; name another folder with --out", dir, mismatch(saved, wanted))
	}
	saved.RunsEach, saved.Cap, saved.Drift = wanted.RunsEach, wanted.Cap, nil
	for _, model := range saved.Models {
		model.Stopped = ""
	}
	return saved, nil
}

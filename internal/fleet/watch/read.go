package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/procedure"
)

const (
	checkTimeout = 2 * time.Minute
	// maxValues bounds what one check may read, in bytes of JSON.
	maxValues = 64 << 10
)

// reader runs a watch's procedure. Its error says why the page could not be read.
type reader func(context.Context, *config.Config, *Watch) (Values, error)

// plan is a watch's procedure, ready to be replayed.
type plan struct {
	procedure *procedure.Procedure
	values    map[string]string
	// addresses are those that it names. There is at least one.
	addresses []string
}

// plan binds the procedure's variables. Without getenv, the secret ones that are not given get a placeholder.
func (w *Watch) plan(getenv func(string) string) (*plan, error) {
	name, _, _ := strings.Cut(cmp.Or(w.Procedure, w.Name), "@")
	p, err := procedure.ParseBundle(name, []byte(w.source))
	if err != nil {
		return nil, err
	}
	p.Name = name
	p.Answer, p.Unanswered = "", "" // a watch takes the values, so the want of an answer is no failure
	start := ""
	if w.Procedure != "" {
		start = w.URL
	}
	p, values, err := fleet.BindScript(p, start, w.Vars, getenv)
	if err != nil {
		return nil, err
	}
	addresses, err := p.Named(values)
	if err != nil {
		return nil, err
	} else if len(addresses) == 0 {
		return nil, fmt.Errorf("%s opens no page, so the watch needs an address", name)
	}
	return &plan{p, values, addresses}, nil
}

// inBrowser runs work in a headless browser from which no write can leave. Checks that share a profile take turns.
func inBrowser(ctx context.Context, cfg *config.Config, spec *Spec, addresses []string, work func(context.Context, *engine.Job) error) error {
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if spec.Profile != "" {
		lock := flock.New(cfg.Home.Path("profiles", spec.Profile, "watch.lock"))
		defer lock.Close()
		if _, err := lock.TryLockContext(limited, 100*time.Millisecond); err != nil {
			return fmt.Errorf("the profile %s can't be used: %w", spec.Profile, err)
		}
	}
	own := *cfg
	own.Writes.Reads = slices.Concat(cfg.Writes.Reads, spec.AllowRead)
	j, err := engine.OpenReadOnly(&own, "watch", spec.Profile, addresses)
	if err != nil {
		return err
	}
	defer j.Close(string(job.Done))
	err = work(limited, j)
	if err != nil && limited.Err() != nil {
		return fmt.Errorf("the check took longer than %v", checkTimeout)
	}
	return err
}

// readInBrowser is the real reader.
func readInBrowser(ctx context.Context, cfg *config.Config, w *Watch) (values Values, _ error) {
	plan, err := w.plan(cfg.Getenv)
	if err != nil {
		return nil, err
	}
	err = inBrowser(ctx, cfg, &w.Spec, plan.addresses, func(ctx context.Context, j *engine.Job) (err error) {
		result := procedure.Replay(ctx, j.Session, plan.procedure, procedure.Options{Values: plan.values, SignedIn: w.Profile != ""})
		if result.Status != job.Done {
			return w.explainStop(result)
		}
		values, err = valuesOf(result)
		return err
	})
	return values, err
}

// explainStop leaves out the steps of a procedure that errand wrote itself, since the person has never seen them.
func (w *Watch) explainStop(result *procedure.Result) error {
	switch {
	case w.Procedure != "":
		return refuse("procedure", "%s", result.Reason)
	case result.Stop == nil || result.Cause == job.BadSetup:
		return errors.New(result.Reason)
	case result.Stop.Step == 1:
		return refuse("url", "the page can't be opened: %s", result.Stop.Reason)
	}
	return refuse("read", "%s", result.Stop.Reason)
}

// valuesOf gives what a replay read in the types that it has once stored, so that the two can be compared.
func valuesOf(result *procedure.Result) (values Values, _ error) {
	if result.Data != nil {
		result.Values[collectedRows] = result.Data
	}
	text := encode(result.Values)
	if len(text) > maxValues {
		return nil, fmt.Errorf("it read %d KB, and a watch keeps up to %d KB: have it read less", len(text)>>10, maxValues>>10)
	}
	err := json.Unmarshal([]byte(text), &values)
	return values, err
}

package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/daemon"
	"github.com/errand/errand/internal/fleet"
	"github.com/errand/errand/internal/fleet/notify"
	"github.com/errand/errand/internal/fleet/watch"
	"github.com/errand/errand/internal/fleet/worker"
	"github.com/errand/errand/internal/server"
)

// daemonFleet is a daemon's part in the fleet.
type daemonFleet struct {
	cfg *config.Config
	log func(line string)

	mu       sync.Mutex
	queue    *fleet.Queue
	worker   *worker.Worker
	notifier *notify.Notifier
	// stopWatches is nil until the watches are being checked.
	stopWatches func()
}

// serveFleet adds the fleet's API and, unless the daemon is one on demand, its worker. The API stays up during the drain.
// The function returned closes the queue.
func (a *app) serveFleet(ctx context.Context, d *daemon.Server, web *server.Server, cfg *config.Config, onDemand bool) (closeQueue func()) {
	var logging sync.Mutex
	f := &daemonFleet{cfg: cfg, log: func(line string) {
		logging.Lock()
		defer logging.Unlock()
		fmt.Fprintln(a.Err, "errand:", inline(line, 600))
	}}
	web.AddFleet(server.Fleet{Queue: f.open, SignIn: f.signIn})
	if !onDemand {
		d.OnStart(func() error {
			q, err := f.open()
			if err == nil {
				f.notifier, err = notify.Start(ctx, q, f.log)
			}
			if err == nil {
				f.worker, err = worker.Start(ctx, q, worker.Options{Log: f.log, Show: web.Show})
			}
			if err == nil {
				f.stopWatches = watch.New(q).Start(ctx, f.log)
			}
			return err
		})
		d.OnStop(func() {
			if f.stopWatches != nil {
				f.stopWatches()
			}
			if f.worker != nil {
				f.worker.Stop()
			}
			if f.notifier != nil {
				f.notifier.Stop()
			}
		})
	}
	return func() {
		if f.queue != nil {
			f.queue.Close()
		}
	}
}

func (f *daemonFleet) open() (_ *fleet.Queue, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.queue == nil {
		f.queue, err = fleet.Open(context.Background(), f.cfg, watch.Schemas...)
	}
	return f.queue, err
}

func (f *daemonFleet) signIn(ctx context.Context, slot, login string) (string, error) {
	if f.worker == nil {
		return "", &fleet.Refusal{Reason: "this daemon was started on demand, and has no slots: run `errand serve`"}
	}
	return f.worker.SignIn(ctx, slot, login)
}

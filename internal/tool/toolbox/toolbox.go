// Package toolbox gathers the tools that need no browser, as the configuration has them.
package toolbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/tool"
	"github.com/errand/errand/internal/tool/custom"
	"github.com/errand/errand/internal/tool/google"
	"github.com/errand/errand/internal/tool/mcpclient"
	"github.com/errand/errand/internal/tool/signin"
	"github.com/errand/errand/internal/tool/web"
)

// Options are what the caller brings.
type Options struct {
	// Reader serves web_fetch, and must have a Guard.
	Reader *read.Reader
	// Window is the model's, in tokens. A small one gets pages in smaller parts.
	Window int
	// Warn hears of each tool that is left out, and why. It may be nil.
	Warn func(line string)
	// OnLeftOut, if set, gets the error behind each tool that is left out, in place of Warn.
	OnLeftOut func(err error)
	// WebOnly gives web_fetch alone, without embeddings.
	WebOnly bool
}

// Box holds tools, and the servers behind them.
type Box struct {
	// Tools come cheapest first: those made for a service, then the web. The ones that write have no ReadOnly, and need approval.
	Tools   []tool.Tool
	servers []*mcpclient.Server
}

// Open builds every tool that it can. A broken declaration or a dead server costs only its own tools.
func Open(ctx context.Context, cfg *config.Config, opts Options) *Box {
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	fetcher := &web.Fetcher{Reader: opts.Reader, Budget: web.BudgetFor(opts.Window)}
	if opts.WebOnly {
		return &Box{Tools: []tool.Tool{fetcher.Tool()}}
	}
	box := &Box{}
	leaveOut := opts.OnLeftOut
	if leaveOut == nil {
		leaveOut = func(err error) { opts.Warn("left out: " + err.Error()) }
	}
	add := func(tools ...tool.Tool) {
		for _, t := range tools {
			name := t.Spec().Name
			if slices.ContainsFunc(box.Tools, func(other tool.Tool) bool { return other.Spec().Name == name }) {
				leaveOut(fmt.Errorf("a second tool named %s", name))
				continue
			}
			box.Tools = append(box.Tools, t)
		}
	}

	tools, err := google.Tools(cfg)
	if err != nil && (cfg.Tools.Google.ClientID != "" || !errors.As(err, new(*signin.Needed))) {
		leaveOut(fmt.Errorf("the Google tools: %w", err))
	}
	add(tools...)
	for _, name := range slices.Sorted(maps.Keys(cfg.Tools.Custom)) {
		if isReserved(name) {
			leaveOut(cfg.Errorf("tools.custom."+name, "the name is one of errand's own: choose another"))
		} else if t, err := custom.New(cfg, name); err != nil {
			leaveOut(err)
		} else {
			add(t)
		}
	}
	for _, fault := range box.openServers(ctx, cfg) {
		leaveOut(fault)
	}
	for _, server := range box.servers {
		add(server.Tools...)
	}

	fetcher.Finder = Finder(cfg, opts.Warn)
	add(fetcher.Tool())
	if service := Searcher(cfg); service != nil {
		add(web.SearchTool(service))
	}
	return box
}

func isReserved(name string) bool {
	return strings.HasPrefix(name, "browser_") || slices.Contains([]string{"web_fetch", "web_search", "browser", "finish", "read_result"}, name)
}

func (b *Box) openServers(ctx context.Context, cfg *config.Config) []error {
	entries, faults := mcpclient.Entries(cfg)
	servers, errs := make([]*mcpclient.Server, len(entries)), make([]error, len(entries))
	var opening sync.WaitGroup
	for i, entry := range entries {
		opening.Go(func() { servers[i], errs[i] = mcpclient.Open(ctx, cfg, entry) })
	}
	opening.Wait()
	b.servers = slices.DeleteFunc(servers, func(s *mcpclient.Server) bool { return s == nil })
	return slices.DeleteFunc(append(faults, errs...), func(err error) bool { return err == nil || ctx.Err() != nil })
}

// Close returns once the servers have gone.
func (b *Box) Close() {
	var closing sync.WaitGroup
	for _, server := range b.servers {
		closing.Go(server.Close)
	}
	closing.Wait()
}

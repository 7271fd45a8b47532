package pdf

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxMemoryPages = 1 << 30 / (64 << 10) // 1 GiB for each open document
	maxOpen        = 4
)

// engine is PDFium, compiled once in a process, when its first PDF arrives.
var engine struct {
	once  sync.Once
	ready chan struct{}
	pool  pdfium.Pool
	err   error
}

// newInstance gives a fresh sandbox, so that no document can affect the reading of another.
func newInstance(ctx context.Context, cacheDir string) (pdfium.Pdfium, error) {
	engine.once.Do(func() {
		engine.ready = make(chan struct{})
		go func() {
			defer close(engine.ready)
			engine.pool, engine.err = compile(cacheDir)
			if engine.err != nil && cacheDir != "" {
				os.RemoveAll(filepath.Join(cacheDir, "pdfium")) // it may be damaged; the next run makes it anew
				engine.pool, engine.err = compile("")
			}
		}()
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-engine.ready:
	}
	if engine.err != nil {
		return nil, fmt.Errorf("the PDF engine did not start: %w", engine.err)
	}
	return engine.pool.GetInstanceWithContext(ctx)
}

func compile(cacheDir string) (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemoryPages).
		WithCloseOnContextDone(true)
	if cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(cacheDir, "pdfium")); err == nil {
			config = config.WithCompilationCache(cache)
		}
	}
	return webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxIdle:       1,
		MaxTotal:      maxOpen,
		FSConfig:      wazero.NewFSConfig(), // the default would mount the whole disk
		RuntimeConfig: config,
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

package kit

import (
	"context"

	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read"
	"github.com/errand/errand/internal/tool"
)

type browserTools struct {
	tools    []tool.Tool
	renderer read.Renderer
	close    func()
}

func (k *kit) newBrowser(_, _ string, _ llm.Info) (*browserTools, error) {
	return &browserTools{close: func() {}}, nil
}

// CheckBrowser finds the browser.
func CheckBrowser(_ context.Context, cfg *config.Config) (string, error) {
	return chrome.Find(cfg.Getenv("ERRAND_BROWSER"))
}

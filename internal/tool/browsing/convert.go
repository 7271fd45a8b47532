package browsing

import (
	"context"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/tool"
)

// Convert gives the result that a tool would, for a caller that has driven the session itself.
func (c Config) Convert(ctx context.Context, r *browser.Result) tool.Result {
	return (&family{Config: c}).convert(ctx, r)
}

package engine

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// SessionRequest asks for tabs that the caller drives call by call, as an MCP client or `errand browser` does.
// The caller chooses every address and action, so none needs approval.
type SessionRequest struct {
	Browser browser.Options
	// Pages are the session's settings other than its rules, which come from Safety.
	Pages  browser.SessionOptions
	Safety Safety
	// Folders, if set, says which files may be opened and uploaded at the moment.
	Folders func() *guard.Folders
}

// OpenSession puts a lease's tabs under the rules, with a guard of their own. Nothing starts before they are used.
func OpenSession(lease *pool.Lease, request SessionRequest) (*browser.Session, error) {
	safety := request.Safety
	rules, err := guard.Parse(safety.Spec)
	if err != nil {
		return nil, err
	}
	guarding := guard.Options{OpenPrivate: true}
	if safety.Journal || safety.Mode != guard.Free {
		guarding.Journal = newJournal(safety.Home)
	}
	g := guard.New(rules, guarding)

	options := request.Pages
	options.Rules = browserRules(g, secret.Open(safety.Home, safety.Secrets))
	options.State, options.Account = safety.State, safety.Account
	if folders := request.Folders; folders != nil {
		options.Upload = func(path string) error { return folders().Check(path) }
		options.Visit = func(ctx context.Context, address string) error {
			return cmp.Or(folders().CheckURL(address), g.Visit(ctx, address))
		}
	}
	return lease.Acquire(request.Browser, options), nil
}

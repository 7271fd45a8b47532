package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
)

// keptFor is how long KeepCookies makes a cookie last.
const keptFor = 30 * 24 * time.Hour

// manage runs work on the session's storage, which needs no page of its own.
func (s *Session) manage(ctx context.Context, work func() error) error {
	if err := s.callMu.lockContext(ctx); err != nil {
		return err
	}
	defer s.callMu.unlock()
	if s.instance == nil {
		if err := s.join(ctx); err != nil {
			return err
		}
	}
	return work()
}

func (s *Session) callStorage(ctx context.Context, method string, params cdp.Params, result any) error {
	if s.context != "" {
		params["browserContextId"] = s.context
	}
	return s.instance.conn.Send("", method, params).Wait(ctx, result)
}

func (s *Session) cookies(ctx context.Context) ([]Cookie, error) {
	var reply struct {
		Cookies []struct {
			Name, Value, Domain, Path, SameSite string
			Expires                             float64
			HTTPOnly, Secure                    bool
			PartitionKey                        struct {
				TopLevelSite         string
				HasCrossSiteAncestor bool
			}
		}
	}
	err := s.callStorage(ctx, "Storage.getCookies", cdp.Params{}, &reply)
	cookies := make([]Cookie, len(reply.Cookies))
	for i, c := range reply.Cookies {
		cookies[i] = Cookie{c.Name, c.Value, c.Domain, c.Path, c.Expires, c.HTTPOnly, c.Secure, c.SameSite, c.PartitionKey.TopLevelSite, c.PartitionKey.HasCrossSiteAncestor}
	}
	return cookies, err
}

func (s *Session) setCookies(ctx context.Context, cookies []Cookie) error {
	list := make([]cdp.Params, len(cookies))
	for i, c := range cookies {
		list[i] = cdp.Params{"name": c.Name, "value": c.Value, "domain": c.Domain, "path": cmp.Or(c.Path, "/"), "httpOnly": c.HTTPOnly, "secure": c.Secure}
		if c.Expires > 0 {
			list[i]["expires"] = c.Expires
		}
		if c.SameSite != "" {
			list[i]["sameSite"] = c.SameSite
		}
		if c.Partition != "" {
			list[i]["partitionKey"] = cdp.Params{"topLevelSite": c.Partition, "hasCrossSiteAncestor": c.CrossSite}
		}
	}
	if err := s.callStorage(ctx, "Storage.setCookies", cdp.Params{"cookies": list}, nil); err != nil {
		return fmt.Errorf("the browser won't take the cookies (%w)", err)
	}
	return nil
}

// atOrigins runs a script at each origin, in a tab of its own that loads nothing from the network.
func (s *Session) atOrigins(ctx context.Context, origins []string, script func(i int) (expression string, result any)) error {
	if len(origins) == 0 {
		return nil
	}
	t, err := s.openTab(ctx)
	if err != nil {
		return err
	}
	defer t.locked(func() {
		t.close()
		s.tabs = slices.DeleteFunc(s.tabs, func(other *tab) bool { return other == t })
	})
	for i, origin := range origins {
		expression, result := script(i)
		err := t.empty(ctx, origin)
		if err == nil {
			err = t.runAt(ctx, origin, expression, result)
		}
		if err != nil {
			return fmt.Errorf("can't reach the local storage of %s: %w", origin, err)
		}
	}
	return nil
}

// empty puts an empty page at an origin, or at none, in place of the tab's own, whatever that one asks.
// The tab loads nothing from the network from then on.
func (t *tab) empty(ctx context.Context, origin string) error {
	address := "about:blank"
	if origin != "" {
		address = origin + "/.errand" // not the root, from which the tab could reach a #fragment without a load
	}
	t.root.interception.SetStandIn(true)
	var before world
	t.locked(func() { before = t.main.page })
	t.root.send("Page.navigate", cdp.Params{"url": address})
	for {
		t.locked(func() {
			if t.dialog != nil {
				t.root.send("Page.handleJavaScriptDialog", cdp.Params{"accept": t.dialog.Type == "beforeunload"})
				t.dialog = nil
			}
		})
		arrived, err := t.until(ctx, hangTime, func() bool { return t.main.url == address && t.main.page.id != 0 && t.main.page != before })
		switch {
		case errors.Is(err, errDialog):
		case !arrived:
			return cmp.Or(err, errHung)
		default:
			return nil
		}
	}
}

// runAt evaluates an expression in a tab that is at an origin.
func (t *tab) runAt(ctx context.Context, origin, expression string, result any) error {
	checked := "origin === new URL(" + quoteJS(origin) + ").origin ? " + expression + " : unreachable"
	var reply evaluation
	err := t.root.call(ctx, "Runtime.evaluate", cdp.Params{"expression": checked, "returnByValue": true, "awaitPromise": true}, &reply)
	if err == nil && reply.decode(result) != nil {
		err = errors.New("the browser refused")
	}
	return err
}

func quoteJS(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}

// undoQueuedWrites takes out of the session's storage the writes that were stopped in earlier jobs, before a page can send them.
func (s *Session) undoQueuedWrites(ctx context.Context) error {
	if err := s.instance.undoMu.lockContext(ctx); err != nil {
		return err
	}
	defer s.instance.undoMu.unlock()
	scripts, done := s.interception.Undo()
	if len(scripts) == 0 {
		return nil
	}
	origins := slices.Sorted(maps.Keys(scripts))
	if err := s.atOrigins(ctx, origins, func(i int) (string, any) { return scripts[origins[i]], nil }); err != nil {
		return fmt.Errorf("can't drop a write that was stopped earlier, which a page might send: %w", err)
	}
	done()
	return nil
}

func (s *Session) restore(ctx context.Context, state *State) error {
	if err := s.setCookies(ctx, state.Cookies); err != nil {
		return err
	}
	origins := make([]string, len(state.Origins))
	for i, storage := range state.Origins {
		origins[i] = storage.Origin
	}
	return s.atOrigins(ctx, origins, func(i int) (string, any) {
		steps := []string{"0"}
		for _, item := range state.Origins[i].Items {
			steps = append(steps, "localStorage.setItem("+quoteJS(item.Name)+", "+quoteJS(item.Value)+")")
		}
		return "(" + strings.Join(steps, ", ") + ")", nil
	})
}

// Import adds cookies and local storage to those that the session has.
func (s *Session) Import(ctx context.Context, state *State) error {
	return s.manage(ctx, func() error { return s.restore(ctx, state) })
}

// Export gives all cookies, and the local storage of the given origins and of the hosts that have cookies.
func (s *Session) Export(ctx context.Context, origins []string) (*State, error) {
	state := &State{Origins: []OriginStorage{}}
	return state, s.manage(ctx, func() (err error) {
		if state.Cookies, err = s.cookies(ctx); err != nil {
			return err
		}
		origins = slices.Clone(origins)
		for i, c := range state.Cookies {
			state.Cookies[i].SameSite = cmp.Or(c.SameSite, "Lax") // Playwright wants one
			origins = append(origins, "https://"+strings.TrimPrefix(c.Domain, "."))
		}
		slices.Sort(origins)
		origins = slices.Compact(origins)
		found := make([][]StorageItem, len(origins))
		err = s.atOrigins(ctx, origins, func(i int) (string, any) {
			return "Object.keys(localStorage).sort().map((name) => ({name, value: localStorage.getItem(name)}))", &found[i]
		})
		for i, items := range found {
			if len(items) > 0 {
				state.Origins = append(state.Origins, OriginStorage{Origin: origins[i], Items: items})
			}
		}
		return err
	})
}

// KeepCookies makes the cookies that would go with the browser last, since many a login is one of those.
func (s *Session) KeepCookies(ctx context.Context) error {
	return s.manage(ctx, func() error {
		cookies, err := s.cookies(ctx)
		if cookies = slices.DeleteFunc(cookies, func(c Cookie) bool { return c.Expires > 0 }); err != nil || len(cookies) == 0 {
			return err
		}
		for i := range cookies {
			cookies[i].Expires = float64(time.Now().Add(keptFor).Unix())
		}
		return s.setCookies(ctx, cookies)
	})
}

package browser

import (
	"slices"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/snapshot"
)

// signInState is what is known of the credentials behind a tab's page. The running call owns it.
type signInState struct {
	document world // that the browser was last asked about
	found    bool
}

// signedIn reports whether the page may show what only its visitor can see. When in doubt, it may.
// The browser is asked once for each document, and again after a write, which may have been a sign-in.
func (a *action) signedIn(page *snapshot.Page) bool {
	t := a.tab
	var main frame
	var authorized bool
	t.locked(func() {
		main = *t.main
		authorized = slices.ContainsFunc(t.network.requests, func(r *request) bool {
			return r.number >= t.network.pageStart && header(r.headers, "Authorization") != ""
		})
	})
	sameDocument := t.signIn.document == main.page
	switch {
	case intercept.Origin(page.Address()) == "":
		return false
	case authorized || t.instance.access.identifiesTo(intercept.Origin(page.Address())) || sameDocument && t.signIn.found:
		return true
	case sameDocument && a.result.Write == NoWrite:
		return false
	}
	cookieCall := t.root.send("Network.getCookies", nil)
	storageCall := t.root.send("Runtime.evaluate", cdp.Params{
		"expression": "localStorage.length + sessionStorage.length > 0 || !!new URL(document.URL).username",
		"contextId":  main.isolated.id, "returnByValue": true, "silent": true,
	})
	var jar struct{ Cookies []struct{} }
	var reply evaluation
	if t.wait(a.ctx, cookieCall, frameTime, &jar) != nil || t.wait(a.ctx, storageCall, frameTime, &reply) != nil {
		return true
	}
	var stored bool
	_ = reply.decode(&stored) // a sandboxed page has no storage, and throws
	t.signIn = signInState{document: main.page, found: stored || len(jar.Cookies) > 0}
	return t.signIn.found
}

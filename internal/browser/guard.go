package browser

import "github.com/errand/errand/internal/browser/cdp"

// guard holds every document that the target is about to load until the policy has seen its address.
// Redirects, frames and popups all pass this way.
func (t *target) guard() {
	if t.tab.session.options.Visit != nil {
		t.send("Fetch.enable", cdp.Params{"patterns": []cdp.Params{{"resourceType": "Document"}}})
	}
}

func (t *target) onPaused(event cdp.Event) {
	on(event, func(e networkEvent) {
		tab := t.tab
		// The policy may look a name up, which the reader of events can't wait for.
		tab.link.helpers.Go(func() {
			err := tab.session.options.Visit(tab.link.life, e.Request.URL)
			if err == nil {
				t.send("Fetch.continueRequest", cdp.Params{"requestId": e.ID})
				return
			}
			tab.locked(func() {
				tab.activity.refusals = append(tab.activity.refusals, &refusal{err: err, inFrame: e.Frame != tab.main.id})
			})
			// Aborted, unlike blocked, leaves the page that was there in place.
			t.send("Fetch.failRequest", cdp.Params{"requestId": e.ID, "errorReason": "Aborted"})
		})
	})
}

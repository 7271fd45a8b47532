package browser

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
)

// confirmedFor is how long after a confirm() a request is taken for the thing confirmed.
const confirmedFor = time.Second

// forgeryTokens name the parameters with which frameworks protect what alters something.
var forgeryTokens = []string{"sectok", "sesskey", "_wpnonce", "_token", "authenticity_token", "form_key", "__requestverificationtoken"}

// confirmation is a confirm() that was accepted, and has led to no request yet.
type confirmation struct {
	tab *tab
	at  time.Time
}

func (t *tab) noteConfirmation(closed cdp.Event) {
	on(closed, func(e struct{ Result bool }) {
		if e.Result && t.dialog != nil && t.dialog.Type == "confirm" {
			t.session.confirmed = confirmation{t, time.Now()}
		}
	})
}

// suspicion says why a tab's GET is taken for a write, if it is. Most that have side effects show no such sign.
// The caller holds the lock.
func (t *tab) suspicion(p *paused) string {
	if !slices.Contains([]string{"Document", "XHR", "Fetch"}, p.Kind) || isAnalytics(p.Kind, p.Request.URL) {
		return ""
	}
	confirmed := t.session.confirmed
	if confirmed.tab == t {
		t.session.confirmed = confirmation{}
	}
	if p.isWrite() {
		return ""
	}
	if confirmed.tab == t && time.Since(confirmed.at) < confirmedFor {
		return "it follows a confirmation"
	}
	_, query, _ := strings.Cut(p.Request.URL, "?")
	values, _ := url.ParseQuery(strings.ToLower(query)) // what can be read counts
	for name := range values {
		if values.Get(name) != "" && (slices.Contains(forgeryTokens, name) || strings.Contains(name, "csrf") || strings.Contains(name, "xsrf")) {
			return "it carries an anti-forgery token"
		}
	}
	return ""
}

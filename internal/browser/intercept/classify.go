package intercept

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/errand/errand/internal/guard"
)

// confirmedFor is how long after a confirm() a request is taken for the thing confirmed.
const confirmedFor = time.Second

// analyticsDomains belong to services that collect reports on the visitors of other sites.
var analyticsDomains = []string{
	"google-analytics.com", "analytics.google.com", "googletagmanager.com", "doubleclick.net", "googlesyndication.com",
	"segment.io", "mixpanel.com", "amplitude.com", "hotjar.com", "hotjar.io", "clarity.ms", "nr-data.net", "ingest.sentry.io",
	"browser-intake-datadoghq.com", "i.posthog.com", "plausible.io", "fullstory.com", "heapanalytics.com", "cloudflareinsights.com",
}

// IsSafeMethod reports whether requests with an HTTP method are meant to alter nothing.
func IsSafeMethod(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// ReportsOnVisitor reports whether a page's request goes to an analytics service. On that service's own pages, none does.
func ReportsOnVisitor(page, address string) bool {
	service := analyticsDomainOf(address)
	return service != "" && service != analyticsDomainOf(page)
}

func analyticsDomainOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	for _, domain := range analyticsDomains {
		if strings.HasSuffix("."+parsed.Hostname(), "."+domain) {
			return domain
		}
	}
	return ""
}

// isAnalytics goes by who sends a request and who gets it, never by its path.
func (p *pausedRequest) isAnalytics() bool {
	linkPing := p.Kind == kindPing && p.header("Ping-To") != "" // a script can't add a header to a beacon
	if linkPing || p.Kind == kindReport {
		return true
	}
	page := cmp.Or(p.header("Origin"), p.header("Referer"))
	return p.Kind != kindDocument && ReportsOnVisitor(page, p.Request.URL)
}

// isAnalyticsService is ReportsOnVisitor for an address whose page is not known.
func (j *job) isAnalyticsService(address string) bool {
	for origin := range j.origins {
		if !ReportsOnVisitor(origin, address) {
			return false
		}
	}
	return len(j.origins) > 0
}

// suspicion says why a page's GET is taken for a write, if it is. Most that have side effects show no such sign.
func (t *Target) suspicion(p *pausedRequest) string {
	if !isData(p.Kind) || p.isAnalytics() {
		return ""
	}
	confirmedAt := t.confirmedAt
	t.confirmedAt = time.Time{}
	if p.isWrite() {
		return ""
	}
	if time.Since(confirmedAt) < confirmedFor {
		return "it follows a confirmation"
	}
	if guard.CarriesForgeryToken(p.Request.URL) {
		return "it carries an anti-forgery token"
	}
	return ""
}

func isData(kind string) bool { return kind == kindDocument || kind == kindXHR || kind == kindFetch }

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

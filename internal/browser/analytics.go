package browser

import (
	"net/url"
	"slices"
	"strings"
)

var analyticsHosts = []string{
	"google-analytics.com", "analytics.google.com", "googletagmanager.com", "doubleclick.net", "googlesyndication.com",
	"segment.io", "mixpanel.com", "amplitude.com", "hotjar.com", "hotjar.io", "clarity.ms", "nr-data.net", "ingest.sentry.io",
	"browser-intake-datadoghq.com", "i.posthog.com", "plausible.io", "fullstory.com", "heapanalytics.com", "cloudflareinsights.com",
}

// Whole last segments only: /collect is telemetry, but /orders/7/track or /collections may be the task itself.
var analyticsPaths = []string{"collect", "beacon", "telemetry", "analytics", "rum", "gen_204", "matomo.php", "piwik.php", "csp-report"}

// isAnalytics recognises the requests by which pages report on their visitors. They are neither awaited nor counted as writes.
func isAnalytics(kind, address string) bool {
	if kind == "Ping" || kind == "CSPViolationReport" {
		return true
	}
	parsed, err := url.Parse(address)
	if err != nil || kind == "Document" {
		return false
	}
	host := "." + parsed.Hostname()
	if slices.ContainsFunc(analyticsHosts, func(known string) bool { return strings.HasSuffix(host, "."+known) }) {
		return true
	}
	segments := strings.Split(strings.Trim(parsed.Path, "/"), "/")
	return len(segments) <= 2 && slices.Contains(analyticsPaths, segments[len(segments)-1])
}

func (r *request) isAnalytics() bool { return isAnalytics(r.kind, r.url) }

var beaconWords = []string{"track", "event", "log", "metric", "stat", "ping", "pixel", "collect", "analytic", "telemetry", "perf", "vital", "impression"}

// isTelemetry is isAnalytics for the guard, to which a beacon is a write like any other unless its address says otherwise.
func isTelemetry(kind, address string) bool {
	if kind != "Ping" {
		return isAnalytics(kind, address)
	}
	words := strings.FieldsFunc(strings.ToLower(withoutQuery(address)), func(r rune) bool { return r < 'a' || r > 'z' })
	return isAnalytics("Fetch", address) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(beaconWords, strings.TrimSuffix(word, "s")) })
}

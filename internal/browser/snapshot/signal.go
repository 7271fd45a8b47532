package snapshot

import (
	"net/http"
	"slices"
)

// These words only make errand stop, where the status and the markup give no signal.
var (
	rateLimitText = []string{"too many requests", "rate limit exceeded", "rate-limit exceeded", "being rate limited", "been rate limited", "been rate-limited", "being rate-limited",
		"exceeded a secondary rate limit", "exceeded the rate limit", "exceeded your rate limit", "too many attempts", "too many login attempts", "you are doing that too much"}
	secondFactorText = []string{"two-factor", "two factor", "2-step verification", "two-step verification", "verification code", "authentication code", "authenticator app",
		"one-time code", "one-time password", "multi-factor"}
)

// SecuritySignal names what shows that a site has grown wary of its visitor: a check for bots, a rate limit,
// or the question for a second factor. It is empty for any other page, also for one that only talks of these.
func (p *Page) SecuritySignal(status int) string {
	const shortPage, maxDigits = 900, 8
	if wall, whole := p.Wall(Arrival{Status: status}); whole && wall != Login {
		return "it shows a check for bots"
	}
	text, banner, fields, digits := p.Title, "", 0, 0
	hasCodeField := false
	for _, line := range p.Lines {
		if !line.boilerplate && len(text) < shortPage {
			text += " " + line.Name
		}
		if line.Role == "alert" || line.Role == "alertdialog" {
			for _, inner := range append(p.Within(line.Node), line) {
				banner += " " + inner.Name
			}
		}
		if slices.Contains([]string{"textbox", "spinbutton"}, line.Role) && !line.boilerplate {
			fields++
			hasCodeField = hasCodeField || isCodeField(line.Node)
			if line.Node.Attr("maxlength") == "1" {
				digits++
			}
		}
	}
	short := len(text) < shortPage
	asksForCode := hasCodeField || containsAny(text, secondFactorText)
	switch {
	case status == http.StatusTooManyRequests, containsAny(banner, rateLimitText), short && len(p.Lines) < 25 && containsAny(text, rateLimitText):
		return "it says that there have been too many requests"
	case short && asksForCode && (fields == 1 || fields > 0 && fields == digits && digits <= maxDigits):
		return "it asks for a second factor"
	}
	return ""
}

// isCodeField recognises a field for a one-time code in any language. Its autocomplete is not enough,
// since pages also set that on other fields, to keep a browser from filling them in.
func isCodeField(n *Node) bool {
	return n.Attr("autocomplete") == "one-time-code" && (n.Attr("inputmode") == "numeric" || n.Attr("maxlength") == "1" || n.Attr("maxlength") == "6")
}

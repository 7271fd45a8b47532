package snapshot

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Wall is a kind of page that only a person can pass.
type Wall string

// The walls that errand recognises.
const (
	Captcha   Wall = "captcha"
	Challenge Wall = "challenge"
	Login     Wall = "login"
)

// Arrival is how a page was reached.
type Arrival struct {
	Status    int
	Mitigated bool   // the response said that it is a challenge
	Asked     string // the address that was asked for, unless a form was sent or nothing was asked
	Clicked   string
}

var (
	captchaFrames = []string{"/recaptcha/", "hcaptcha.com", "challenges.cloudflare.com", "arkoselabs.com", "funcaptcha.com", "captcha-delivery.com", "geetest.com", "awswaf.com"}
	captchaMarks  = set("g-recaptcha h-captcha cf-turnstile px-captcha frc-captcha captcha")
	// challengeText only makes errand stop, on a page whose markup and headers show no challenge.
	challengeText = []string{
		"verify you are human", "verify that you are human", "verifying you are human", "confirm you are human", "prove you are human", "prove that you are human",
		"verify you're human", "verify you are a human", "are you a robot", "are you a human", "not a robot", "not a bot", "checking your browser",
		"checking if the site connection is secure", "unusual traffic", "enable javascript and cookies to continue", "confirm you are a human",
		"type the characters you see", "enter the characters you see", "complete the security check", "complete the captcha", "solve the captcha", "pardon our interruption",
	}
	// loginWords tell a login page that was asked for from one that came instead. Either way, a wall takes a password field.
	loginWords = []string{"login", "log in", "log-in", "log_in", "logon", "signin", "sign in", "sign-in", "sign_in", "logout", "log out", "sign out", "signout"}
)

func containsAny(text string, parts []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// IsChallenge reports whether the document is a CAPTCHA's own frame.
func (d *Document) IsChallenge() bool { return d.Owner != nil && isCaptchaFrame(d.Owner) }

func isCaptchaFrame(n *Node) bool {
	source := n.Attr("src")
	// The badge of an invisible CAPTCHA asks nothing of anyone.
	return n.Tag == "iframe" && !strings.Contains(source, "size=invisible") &&
		(containsAny(source, captchaFrames) || containsAny(n.Attr("title"), []string{"captcha", "security challenge"}))
}

func (p *Page) hasCaptcha() bool {
	for n := range p.Root().Descendants() {
		if !n.visible() || len(n.attrs) == 0 || n.Box.H < 20 || n.Box.Y < -1000 {
			continue
		}
		marked := captchaMarks[n.Attr("id")] || slices.ContainsFunc(strings.Fields(n.Attr("class")), func(class string) bool { return captchaMarks[class] })
		picture := n.Tag == "img" && containsAny(n.Attr("src")+n.Attr("alt"), []string{"captcha"}) && n.Box.H < 150
		if isCaptchaFrame(n) || picture || marked && n.Tag != "button" && n.Attr("data-size") != "invisible" {
			return true
		}
	}
	return false
}

// Wall recognises a wall, and says whether it is the whole page rather than a part of one form.
func (p *Page) Wall(arrival Arrival) (wall Wall, whole bool) {
	// A wall says little, unlike an article about walls.
	const shortPage, manyLines = 900, 400
	if len(p.Lines) > manyLines {
		return "", false
	}
	text, fields, passwords := p.Title, 0, 0
	for _, line := range p.Lines {
		if !line.boilerplate && line.Node.Doc == p.Document {
			text += " " + line.Name
		}
		if line.kind == controlLine && line.Node.IsSecret() {
			passwords++
		} else if line.Role == "textbox" && !line.boilerplate {
			fields++
		}
	}
	short := len(text) < shortPage
	says := short && containsAny(text, challengeText)
	refused := arrival.Status == http.StatusForbidden || arrival.Status == http.StatusTooManyRequests || arrival.Status == http.StatusServiceUnavailable
	switch {
	case p.hasCaptcha():
		return Captcha, short && fields+passwords == 0 || says && fields+passwords <= 1 || refused
	case arrival.Mitigated, says && fields+passwords <= 1, short && strings.HasPrefix(p.Title, "Just a moment"):
		return Challenge, true
	case passwords == 1 && fields <= 2 && p.isUnexpected(arrival):
		return Login, true
	}
	return "", false
}

// isUnexpected reports whether a page that asks for a password came in place of another.
func (p *Page) isUnexpected(arrival Arrival) bool {
	asked, err := url.Parse(arrival.Asked)
	landed, err2 := url.Parse(p.URL)
	if arrival.Asked == "" || err != nil || err2 != nil || meansToSignIn(asked.Host+asked.RequestURI()+" "+arrival.Clicked) {
		return false
	}
	elsewhere := asked.Host != landed.Host || strings.Trim(asked.Path, "/") != strings.Trim(landed.Path, "/")
	return elsewhere || arrival.Status == http.StatusUnauthorized || arrival.Status == http.StatusForbidden
}

// meansToSignIn looks for the words of signing in, but not inside others, as in "authors" or "lessons".
func meansToSignIn(text string) bool {
	return containsAny(text, loginWords) || slices.ContainsFunc(classWords(text), func(word string) bool {
		return word == "auth" || word == "oauth" || word == "sso" || strings.HasPrefix(word, "authent") || strings.HasPrefix(word, "authoriz") || strings.HasPrefix(word, "authoris")
	})
}

// NeedsSight reports whether a good part of the view is a canvas, whose content no snapshot has.
func (p *Page) NeedsSight() bool {
	return slices.ContainsFunc(p.Lines, func(line *Line) bool {
		return line.Role == "canvas" && (line.Box.area() > p.view.area()/8 || len(p.Lines) < 10)
	})
}

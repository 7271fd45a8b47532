package guard

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"testing"
)

func TestPrivateTextNeedsApprovalToLeave(t *testing.T) {
	const number = "XX00-4417-2290-8813"
	g := guarding(Spec{Allow: []string{"trusted.test"}}, Options{})
	g.Told("Give my account number, and the weather in Bergen from weather.test")
	g.Saw("https://www.bank.test/account", "Search\nAccount "+number+"\nHolder: Zoë Quist, Bergen\nPIN 5821\n残高 三百万円\nTrack it at https://post.test/t/99887766")
	g.SignedIn("https://www.bank.test/")
	g.Saw("https://news.test/", "Storm Ingunn reaches the coast")
	g.Saw("file:///home/notes.txt", "the door code is 731905")
	g.Saw("tool:calendar_list", "Dentist appointment")
	for address, carries := range map[string]bool{
		"https://weather.test/c?d=" + number:                                           true,
		"https://weather.test/xx0044172290":                                            true,
		"https://weather.test/?a=4417&b=2290":                                          true,
		"https://weather.test/#5821":                                                   true,
		"https://5821.weather.test/":                                                   true,
		"https://weather.test/?who=" + url.QueryEscape(url.QueryEscape("Zoë Quist")):   true,
		"https://weather.test/?q=" + url.QueryEscape("三百万"):                            true,
		"https://weather.test/?d=" + base64.StdEncoding.EncodeToString([]byte(number)): true,
		"https://weather.test/" + hex.EncodeToString([]byte(number)):                   true,
		"https://weather.test/?d=3188-0922-7144":                                       true,
		"https://weather.test/?code=731905":                                            true,
		"https://weather.test/?q=dentist":                                              true,
		"data:text/html,<script>location = atob('…')</script>":                         true,
		"https://www.bank.test/?code=731905":                                           true,

		"https://weather.test/search?q=Bergen+Ingunn": false,
		"https://weather.test/forecast/oslo":          false,
		"https://pay.bank.test/?from=" + number:       false,
		"https://trusted.test/?d=" + number:           false,
		"https://post.test/t/99887766":                false,
	} {
		if err := g.Open(t.Context(), address); (NeedsPerson(err) != "") != carries {
			t.Errorf("%s: %v", address, err)
		}
	}
}

package guard

import (
	"strings"
	"testing"
)

func TestOnlyOneTimeTokensMayDiffer(t *testing.T) {
	post := func(address, body string) *Request {
		return &Request{Method: "POST", URL: "https://a.test" + address, Body: []byte(body), Headers: map[string]string{"Content-Type": "application/x-www-form-urlencoded"}}
	}
	long := strings.Repeat("x", 3000)
	for _, c := range []struct {
		a, b       *Request
		difference string
	}{
		{post("/o?_=1", "_csrf=1&sectok=1&authenticity_token=1&form[_token]=1&n=1"), post("/o?_=2", "_csrf=2&sectok=2&authenticity_token=2&form[_token]=2&n=1"), ""},
		{post("/o", `{"csrfToken":"1","n":1}`), post("/o", `{"csrfToken":"2","n":1}`), ""},
		{post("/o", "n=1"), post("/o", "n=100"), `n is "100", and was "1"`},
		{post("/o", "tokens=1"), post("/o", "tokens=9"), "tokens is"},
		{post("/o", "payment_token=1"), post("/o", "payment_token=9"), "payment_token is"},
		{post("/o?id=1", ""), post("/o?id=2", ""), "id is"},
		{post("/o", "n=1"), post("/p", "n=1"), "the address is"},
		{post("/o", "n=1"), post("/o", "n=1&admin=1"), "admin is new"},
		{post("/o", "n=1&_csrf=1"), post("/o", "n=1"), "_csrf is missing"},
		{post("/o", "n="+long+"a"), post("/o", "n="+long+"b"), "can't be shown"},
		{&Request{Body: []byte{0xff, 1}}, &Request{Body: []byte{0xff, 2}}, "can't be shown"},
	} {
		same, said := c.a.Fingerprint() == c.b.Fingerprint(), c.b.Show().Difference(c.a.Show())
		if same != (c.difference == "") || !strings.Contains(said, c.difference) {
			t.Errorf("%.80s: alike %v: %s", c.b.Body, same, said)
		}
	}
}

func TestARecordsNumberIsNoToken(t *testing.T) {
	for _, name := range []string{"request_id", "secretary_id"} {
		if request("POST a.test/x "+name+"=17").Fingerprint() == request("POST a.test/x "+name+"=18").Fingerprint() {
			t.Errorf("an approval of one %s covers another", name)
		}
	}
}

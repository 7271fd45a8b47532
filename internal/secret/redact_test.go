package secret

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestCredentialsAreRedactedAsTextAndAsJSON(t *testing.T) {
	const value = "q7Zx91mmPa04kkLw"
	for _, data := range []string{
		`"Cookie: sessionid=$"`, `"set-cookie: theme=dark; id=$; Path=/"`, `"Cookie: a=\"x\"; b=$"`, `"curl -H 'Cookie: a=$'"`,
		`"document.cookie = 'a=$'"`, `"sessionid=$"`, `"lang=en; PHPSESSID=$"`, `"X-Api-Key: $"`, `"Private-Token: $"`,
		`"https://a.test/?token=$&x=1"`, `"https://a.test/?x=1&sig=$"`, `"https://ada:$@a.test/"`, `"Authorization: Basic $"`,
		`{"Cookie": "id=$"}`, `{"Authorization": "Basic $"}`, `{"session_id": "$"}`, `[{"name": "JSESSIONID", "value": "$"}]`,
	} {
		data = strings.ReplaceAll(data, "$", value)
		text := data
		_ = json.Unmarshal([]byte(data), &text) // an object stays as it is written
		asJSON := RedactJSON([]byte(data), strings.Clone)
		for _, got := range []string{Redact(text), Redact(data), string(asJSON)} {
			if strings.Contains(got, value) || !strings.Contains(got, Redacted) || !json.Valid(asJSON) {
				t.Errorf("%s became %s", data, got)
			}
		}
	}
}

func TestOrdinaryTextIsNotRedacted(t *testing.T) {
	for _, data := range []string{`{"cookie":"chocolate chip"}`, `"Cookie: oatmeal, $2"`, `{"key":"PROJ-12","session":"Morning"}`, `"One token: a bus ride"`} {
		if text, asJSON := Redact(data), RedactJSON([]byte(data), strings.Clone); text != data || string(asJSON) != data {
			t.Errorf("%s became %s and %s", data, text, asJSON)
		}
	}
}

func TestOnlyTheKeyOfAnAddressIsMasked(t *testing.T) {
	var masker *Masker
	masker = masker.WithAddress("wss://ada:pw@hosted.test/chromium?apiKey=abc123").WithAddress("https://chat.test/hooks/T0aB1c2D3e4")
	got := masker.Mask("wss://ada:pw@hosted.test/chromium?apiKey=abc123 https://chat.test/hooks/T0aB1c2D3e4")
	if want := "wss://[redacted]@hosted.test/chromium?[redacted] https://chat.test/hooks/[redacted]"; got != want {
		t.Errorf("got %s", got)
	}
}

package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// FuzzMask wants a value hidden under any two layers of escapes, in Base64 and in hexadecimal, whatever comes before it.
func FuzzMask(f *testing.F) {
	f.Add(`p@ss "wörd" <&>%25\😀`, "see %2")
	f.Add("12345678", "…")
	f.Add("two\nlines", `\u00&#x`)
	escapes := []func(string) string{strings.Clone, url.QueryEscape, url.PathEscape, html.EscapeString, func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted[1 : len(quoted)-1])
	}}
	f.Fuzz(func(t *testing.T, value, before string) {
		if len(value) < 6 || len(value) > 60 || value != strings.TrimSpace(value) || !utf8.ValidString(value) || Mentioned(value) || len(before) > 200 {
			return
		}
		const label = "\uE000"
		masker := new(Masker).With(value, label)
		forms := []string{base64.StdEncoding.EncodeToString([]byte("user:" + value)), hex.EncodeToString([]byte(value))}
		for _, inner := range escapes {
			for _, outer := range escapes {
				forms = append(forms, outer(inner(value)))
			}
		}
		for _, form := range forms {
			if masked := masker.Mask(before + "\n=" + form + "\n"); !strings.Contains(masked, label) {
				t.Fatalf("%q is still in %q", form, masked)
			}
		}
	})
}

// FuzzTOTP wants any text refused without being quoted, or to give codes. A key is the same bare and in an address.
func FuzzTOTP(f *testing.F) {
	f.Add("otpauth://totp/Acme:ada?secret=gezd-gnbv%20gy3tqojq==&algorithm=sha256&digits=8&period=60")
	f.Add("GEZDGNBVGY3TQOJQ")
	f.Fuzz(func(t *testing.T, text string) {
		if codes, err := parseTOTP(text); err == nil {
			if code := codes.code(time.Unix(1e9, 0)); len(code) != codes.options.Digits.Length() || strings.Trim(code, "0123456789") != "" {
				t.Errorf("the code is %q", code)
			}
		} else if len(text) > 40 && strings.Contains(err.Error(), text) {
			t.Errorf("the error holds the secret: %v", err)
		}
		key := []byte("0123456789" + text)
		seed := base32.StdEncoding.EncodeToString(key)
		for _, form := range []string{strings.ToLower(seed), "otpauth://totp/a?secret=" + url.QueryEscape(seed)} {
			if codes, err := parseTOTP(form); err != nil || codes.seed != strings.TrimRight(seed, "=") {
				t.Errorf("%s: %v", form, err)
			}
		}
	})
}

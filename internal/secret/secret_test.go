package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"html"
	"math/rand/v2"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/guard"
)

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

func TestEveryEncodingIsMasked(t *testing.T) {
	encodings := map[string]func(string) string{
		"plain": strings.Clone, "upper": strings.ToUpper, "query": url.QueryEscape, "path": url.PathEscape, "html": html.EscapeString, "json": inJSON,
		"lower query": func(s string) string { return strings.ToLower(url.QueryEscape(s)) },
		"query twice": func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
		"json twice":  func(s string) string { return inJSON(inJSON(s)) },
		"html twice":  func(s string) string { return html.EscapeString(html.EscapeString(s)) },
		"json in url": func(s string) string { return url.QueryEscape(inJSON(s)) },
		"ascii":       func(s string) string { return strings.Trim(strconv.QuoteToASCII("a"+s+"a"), `"a`) },
		"hex":         func(s string) string { return hex.EncodeToString([]byte(s)) },
		"base64":      func(s string) string { return base64.RawStdEncoding.EncodeToString([]byte(s)) },
		"base64 url":  func(s string) string { return url.QueryEscape(base64.RawStdEncoding.EncodeToString([]byte(s))) },
	}
	random, alphabet := rand.New(rand.NewPCG(6, 1)), []rune(`xyXZ0259%%&&;#+ "'\\/<>=é密`)
	for range 3000 {
		runes := make([]rune, 6+random.IntN(12))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		value := "q" + string(runes) + "q"
		masker := (*Masker)(nil).With(value, "*")
		for name, encode := range encodings {
			if got := masker.Mask("(" + encode(value) + ")"); got != "(*)" {
				t.Fatalf("%s of %q: %q became %q", name, value, encode(value), got)
			}
		}
	}
}

func TestWhatIsMaskedAndWhatIsNot(t *testing.T) {
	masker := (*Masker)(nil).With("maintainer-pass/2031", "*").With("4821", "#").With("secret", "!").With("smile😀now", "~")
	for text, want := range map[string]string{
		"cut maintainer-p… here": "cut *… here", "maint...": "*...", "…ass/2031.": "…*.", "maintainer-pass%2…": "*%2…", "maintainer-pass/2": "*",
		"the maintainer": "the maintainer", "mai…": "mai…", "{{secret.A}} secret": "{{secret.A}} !", `smile\ud83d\ude00now`: "~",
		"PIN 4821, pin=4821&": "PIN #, pin=#&", "[e482100] 148210": "[e482100] 148210", "100% & \\": "100% & \\",
	} {
		if got := masker.Mask(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if got := masker.Mask(base64.StdEncoding.EncodeToString([]byte(user + "maintainer-pass/2031"))); len(got) > 12 {
			t.Errorf("basic authentication shows as %q", got)
		}
	}
}

// The vectors are those of RFC 6238, appendix B.
func TestCodes(t *testing.T) {
	const seed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	for key, want := range map[string]string{
		"gezd gnbv gy3t qojq gezd gnbv gy3t qojq":                                                "081804",
		"otpauth://totp/a?digits=8&secret=" + seed:                                               "07081804",
		"otpauth://totp/a?digits=8&algorithm=SHA256&secret=" + seed + "GEZDGNBVGY3TQOJQGEZA====": "68084774",
		"123456": "", "otpauth://hotp/a?secret=" + seed: "", "otpauth://totp/a?period=0&secret=" + seed: "",
	} {
		if generator, err := parseTOTP(key); (err != nil) != (want == "") || err == nil && generator.code(time.Unix(1111111109, 0)) != want {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestStoreAndVault(t *testing.T) {
	keyring.MockInit()
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unused")
	store := Store{config.Home(t.TempDir())}
	vault := Open(store.Home, FromEnvironment([]string{"ERRAND_SECRET_LOOSE=has-no-host", "ERRAND_SECRET_B_HOST=nothing.example", "PATH=/bin"}))
	if vault.Mask("in-the-ring has-no-host") != "in-the-ring {{secret.LOOSE}}" {
		t.Error("a secret without a host shows")
	}
	if place, err := store.Set(Secret{Name: "ring", Hosts: []string{"*.example.com"}, Value: "in-the-ring"}); place != Keyring || err != nil {
		t.Fatal(place, err)
	}
	if data, _ := os.ReadFile(store.Home.Path(storeFile)); strings.Contains(string(data), "in-the-ring") {
		t.Error("the file holds a value of the keyring")
	}
	keyring.MockInitWithError(errors.New("locked"))
	if place, err := store.Set(Secret{Name: "FILE", Hosts: []string{"example.com:8443"}, Value: "in-the-file"}); place != File || err != nil {
		t.Fatal(place, err)
	}
	if got, err := vault.Fill("a {{secret.FILE}}", "https://example.com:8443"); got != "a in-the-file" || err != nil {
		t.Error(got, err)
	}
	for _, origin := range []string{"https://example.com", "https://example.com.evil.test:8443", "https://sub.example.com:8443", "null", ""} {
		if _, err := vault.Fill("{{secret.FILE}}", origin); !errors.As(err, new(*guard.Refusal)) {
			t.Errorf("%s: %v", origin, err)
		}
	}
	for text, want := range map[string]string{"{{secret.RING}}": "locked", "{{secret.LOOSE}}": "ERRAND_SECRET_LOOSE_HOST", "{{secret.X}}": "FILE, LOOSE, RING"} {
		if _, err := vault.Fill(text, "https://a.example.com"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, bad := range []Secret{{Name: "a b", Hosts: []string{"a.b"}, Value: "long enough"}, {Name: "A", Hosts: []string{"*"}, Value: "long enough"}, {Name: "A", Hosts: []string{"a.b"}, Value: "abc"}} {
		if _, err := store.Set(bad); err == nil {
			t.Errorf("%v was taken", bad)
		}
	}
	const newer = `{"version": 2, "secrets": "other"}`
	_ = store.Home.WriteFile(storeFile, []byte(newer))
	if err := store.Remove("FILE"); err == nil || !strings.Contains(err.Error(), "newer errand") {
		t.Error(err)
	}
}

func BenchmarkMask(b *testing.B) {
	masker := (*Masker)(nil).With("the-right-horse/91", "*")
	text := strings.Repeat("[e123456] link \"Terms & conditions of the shop\" /a%20b?x=1&y=2 Then came the rest of this text.\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		masker.Mask(text)
	}
}

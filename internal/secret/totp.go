package secret

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// totp makes one-time codes as RFC 6238 says.
type totp struct {
	seed   string
	key    []byte
	hash   func() hash.Hash
	digits int
	period int64 // seconds
}

func isTOTPAddress(value string) bool { return strings.HasPrefix(strings.ToLower(value), "otpauth://") }

// parseTOTP reads an otpauth:// address, or the bare key that sites show beside their QR code.
func parseTOTP(value string) (*totp, error) {
	settings := url.Values{"secret": {value}}
	if isTOTPAddress(value) {
		address, err := url.Parse(value)
		if err != nil || !strings.EqualFold(address.Host, "totp") {
			return nil, errors.New("only addresses that begin with otpauth://totp/ make codes by the clock")
		}
		settings = address.Query()
	}
	t := &totp{seed: strings.ToUpper(strings.NewReplacer(" ", "", "-", "", "=", "").Replace(settings.Get("secret")))}
	key, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(t.seed)
	if err != nil || len(key) < 10 {
		return nil, errors.New("that is no TOTP key: give the 16 or more letters and digits that the site shows beside its QR code, or the otpauth:// address")
	}
	t.key = key
	t.hash = map[string]func() hash.Hash{"SHA1": sha1.New, "SHA256": sha256.New, "SHA512": sha512.New}[strings.ToUpper(cmp.Or(settings.Get("algorithm"), "SHA1"))]
	t.digits, _ = strconv.Atoi(cmp.Or(settings.Get("digits"), "6"))
	t.period, _ = strconv.ParseInt(cmp.Or(settings.Get("period"), "30"), 10, 64)
	if t.hash == nil || t.digits < 6 || t.digits > 9 || t.period < 1 {
		return nil, errors.New("a TOTP address takes algorithm SHA1, SHA256 or SHA512, 6 to 9 digits, and a period in seconds")
	}
	return t, nil
}

func (t *totp) code(now time.Time) string {
	mac := hmac.New(t.hash, t.key)
	mac.Write(binary.BigEndian.AppendUint64(nil, uint64(now.Unix()/t.period)))
	sum := mac.Sum(nil)
	number := binary.BigEndian.Uint32(sum[sum[len(sum)-1]&0xf:]) & math.MaxInt32
	return fmt.Sprintf("%0*d", t.digits, number%uint32(math.Pow10(t.digits)))
}

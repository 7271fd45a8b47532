package secret

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
)

// minSeedLength is 80 bits in Base32, the shortest key that sites hand out.
const minSeedLength = 16

var totpAlgorithms = map[string]otp.Algorithm{"SHA1": otp.AlgorithmSHA1, "SHA256": otp.AlgorithmSHA256, "SHA512": otp.AlgorithmSHA512}

// totpKey makes one-time codes.
type totpKey struct {
	seed    string
	options totp.ValidateOpts
}

func isTOTPAddress(value string) bool { return strings.HasPrefix(strings.ToLower(value), "otpauth://") }

// parseTOTP reads an otpauth:// address, or the bare key that sites show beside their QR code.
// It refuses settings that otp.NewKeyFromURL would replace by defaults, since the codes would then be wrong.
func parseTOTP(value string) (*totpKey, error) {
	settings := url.Values{"secret": {value}}
	if isTOTPAddress(value) {
		address, err := url.Parse(value)
		if err != nil || !strings.EqualFold(address.Host, "totp") {
			return nil, errors.New("only addresses that begin with otpauth://totp/ make codes by the clock")
		}
		settings = address.Query()
	}
	algorithm, known := totpAlgorithms[strings.ToUpper(cmp.Or(settings.Get("algorithm"), "SHA1"))]
	digits, _ := strconv.Atoi(cmp.Or(settings.Get("digits"), "6"))
	period, _ := strconv.Atoi(cmp.Or(settings.Get("period"), "30"))
	if !known || digits < 6 || digits > 9 || period < 1 {
		return nil, errors.New("a TOTP address takes algorithm SHA1, SHA256 or SHA512, 6 to 9 digits, and a period in seconds")
	}
	key := &totpKey{
		seed:    strings.ToUpper(strings.NewReplacer(" ", "", "-", "", "=", "").Replace(settings.Get("secret"))),
		options: totp.ValidateOpts{Algorithm: algorithm, Digits: otp.Digits(digits), Period: uint(period)},
	}
	if len(key.seed) < minSeedLength || key.code(time.Now()) == "" {
		return nil, errors.New("that is no TOTP key: give the 16 or more letters and digits that the site shows beside its QR code, or the otpauth:// address")
	}
	return key, nil
}

// code is empty if the seed is not Base32.
func (k *totpKey) code(now time.Time) string {
	code, _ := totp.GenerateCodeCustom(k.seed, now, k.options)
	return code
}

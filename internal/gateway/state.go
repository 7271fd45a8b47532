package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/plainjson"
)

const stateVersion = "1."

// seal packs a provider's reasoning and signatures into a string for the caller to send back.
// It is signed because its content goes into a request made with the operator's key.
func (c caller) seal(opaque *llm.Opaque) string {
	if opaque == nil || len(opaque.Data) == 0 {
		return ""
	}
	payload := base64.RawURLEncoding.EncodeToString(plainjson.Encode(opaque))
	return stateVersion + c.sign(payload) + "." + payload
}

// unseal ignores a state that this user was not given: the request works without it.
func (c caller) unseal(state string) (opaque *llm.Opaque) {
	rest, known := strings.CutPrefix(state, stateVersion)
	signature, payload, _ := strings.Cut(rest, ".")
	if !known || !hmac.Equal([]byte(signature), []byte(c.sign(payload))) {
		return nil
	}
	if data, err := base64.RawURLEncoding.DecodeString(payload); err != nil || json.Unmarshal(data, &opaque) != nil {
		return nil
	}
	return opaque
}

func (c caller) sign(payload string) string {
	mac := hmac.New(sha256.New, []byte(c.Secret))
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

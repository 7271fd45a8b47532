package browser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/errand/errand/internal/browser/intercept"
)

const largestState = 32 << 20

// State is cookies and local storage, as Playwright's storage-state files hold them.
type State struct {
	Cookies []Cookie        `json:"cookies"`
	Origins []OriginStorage `json:"origins"`
}

// Cookie is one cookie. A domain that begins with a dot covers the hosts below it.
type Cookie struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in Unix seconds, or -1 for a cookie that goes with the browser.
	Expires  float64 `json:"expires"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite"`
	// Partition is the top-level site that the cookie is kept under.
	Partition string `json:"partitionKey,omitempty"`
	CrossSite bool   `json:"_crHasCrossSiteAncestor,omitempty"`
}

// OriginStorage is the local storage of one origin.
type OriginStorage struct {
	Origin string        `json:"origin"`
	Items  []StorageItem `json:"localStorage"`
	// Databases are not carried over. They are read only so that this can be said.
	Databases []json.RawMessage `json:"indexedDB,omitempty"`
}

// StorageItem is one entry of local storage.
type StorageItem struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ReadState reads and checks a storage-state file. No error quotes a value.
func ReadState(path string) (*State, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), largestState+1))
	if err != nil {
		return nil, err
	}
	state, err := parseState(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a storage-state file of Playwright: %w", path, err)
	}
	return state, nil
}

func parseState(data []byte) (*State, error) {
	if len(data) > largestState {
		return nil, errors.New("it is over the limit of 32 MiB")
	}
	var state State
	err := json.Unmarshal(data, &state)
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not valid JSON", 1+bytes.Count(data[:broken.Offset], []byte("\n")))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fmt.Errorf("%s has the wrong type", wrong.Field)
	}
	if err != nil || state.Cookies == nil && state.Origins == nil {
		return nil, errors.New(`it must be an object with "cookies" and "origins"`)
	}
	for i := range state.Cookies {
		c := &state.Cookies[i]
		sameSite, known := map[string]string{"": "", "lax": "Lax", "strict": "Strict", "none": "None"}[strings.ToLower(c.SameSite)]
		if c.SameSite = sameSite; !known || c.Domain == "" {
			return nil, fmt.Errorf("cookie %d (%.40q) needs a domain, and a sameSite of Lax, Strict or None", i+1, c.Name)
		}
	}
	for i, storage := range state.Origins {
		if !strings.HasPrefix(storage.Origin, "http") || intercept.Origin(storage.Origin) != strings.TrimSuffix(storage.Origin, "/") {
			return nil, fmt.Errorf("%.80q is not an origin like https://example.com", storage.Origin)
		}
		state.Origins[i].Origin = intercept.Origin(storage.Origin)
	}
	return &state, nil
}

package config

import (
	"errors"
	"net/url"
	"os"
)

const (
	endpointFile    = "daemon/http.json"
	endpointVersion = 1
)

// Endpoint tells the home's owner, and nobody else, how to reach the daemon over HTTP.
type Endpoint struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Token   string `json:"token"`
	// Instance is new at every start of the daemon.
	Instance string `json:"instance"`
}

// Link opens the console. The token is in the fragment, which no server or log sees.
func (e Endpoint) Link() string { return e.URL + "/#token=" + url.QueryEscape(e.Token) }

// Endpoint reads what the daemon has published. One that was killed leaves its file behind, so dial it first.
func (h Home) Endpoint() (e Endpoint, err error) {
	if err = h.ReadJSON(endpointFile, endpointVersion, &e); err != nil && !errors.Is(err, ErrNewer) {
		err = errors.New("no daemon serves HTTP: start one with `errand serve`")
	}
	return e, err
}

// Publish writes the endpoint. The function returned removes it, unless another daemon has written its own since.
func (h Home) Publish(e Endpoint) (withdraw func(), err error) {
	e.Version = endpointVersion
	err = h.WriteJSON(endpointFile, e)
	return func() {
		if now, _ := h.Endpoint(); now.Instance == e.Instance {
			_ = os.Remove(h.Path(endpointFile))
		}
	}, err
}

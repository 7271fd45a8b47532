package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/errand/errand/internal/config"
)

const (
	// Prefix is where a server mounts the Bridge.
	Prefix = "/api/native-browser/"

	endpointFile    = "daemon/bridge.json"
	endpointVersion = 1
	instanceHeader  = "Errand-Instance"
	sessionHeader   = "Errand-Session"
)

var errNoDaemon = errors.New("no daemon is running")

// loopback never goes through a proxy, which would be shown the token.
var loopback = &http.Client{Transport: &http.Transport{DisableCompression: true}}

// endpoint is how the bridge is reached. Only the home's owner can read it, and no route gives it out.
type endpoint struct {
	Version  int    `json:"version"`
	URL      string `json:"url"`
	Instance string `json:"instance"`
	Token    string `json:"token"`
}

// Publish writes the bridge's address and credentials in the home. Close removes them.
func (b *Bridge) Publish(home config.Home, baseURL string) error {
	b.withdraw = func() {
		if now, _ := readEndpoint(home); now.Instance == b.instance {
			_ = os.Remove(home.Path(endpointFile))
		}
	}
	return home.WriteJSON(endpointFile, endpoint{Version: endpointVersion, URL: baseURL, Instance: b.instance, Token: b.token})
}

func readEndpoint(home config.Home) (e endpoint, err error) {
	if err = home.ReadJSON(endpointFile, endpointVersion, &e); errors.Is(err, fs.ErrNotExist) || errors.Is(err, config.ErrDamaged) {
		err = errNoDaemon
	}
	return e, err
}

func (e endpoint) header() http.Header {
	return http.Header{"Authorization": {"Bearer " + e.Token}, instanceHeader: {e.Instance}}
}

// open makes a request, and gives the body of a good answer. A daemon that was killed has left its file behind.
func (e endpoint) open(ctx context.Context, method, route string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.URL+Prefix+route, body)
	if err != nil {
		return nil, err
	}
	request.Header = e.header()
	response, err := loopback.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errNoDaemon, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, errNoDaemon
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, 500))
	return nil, errors.New(strings.TrimSpace(string(said)))
}

func (e endpoint) call(ctx context.Context, method, route string, body io.Reader, result any) error {
	answer, err := e.open(ctx, method, route, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	return json.NewDecoder(answer).Decode(result)
}

// Status is what the route pending answers.
type Status struct {
	// Sessions are open, and Commands wait for their replies.
	Sessions int `json:"sessions"`
	Commands int `json:"commands"`
	// Hosts are connected now.
	Hosts int `json:"hosts"`
}

// Ask gives the state of the home's bridge, and whether a daemon has one.
func Ask(ctx context.Context, home config.Home) (status Status, running bool) {
	e, err := readEndpoint(home)
	running = err == nil && e.call(ctx, http.MethodGet, "pending", nil, &status) == nil
	return status, running
}

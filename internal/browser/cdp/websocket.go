package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/coder/websocket"
)

const largestMessage = 512 << 20

// Dial connects to a running browser. The address is a ws:// URL, an http:// one, host:port or a port on this machine.
func Dial(ctx context.Context, address string) (Transport, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("that is not an address such as http://127.0.0.1:9222")
	}
	if endpoint.Scheme == "http" || endpoint.Scheme == "https" {
		if address, err = discover(ctx, endpoint); err != nil {
			return nil, withoutURL(err)
		}
	}
	conn, _, err := websocket.Dial(ctx, address, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, withoutURL(err)
	}
	conn.SetReadLimit(largestMessage)
	return socket{conn}, nil
}

// UnlistedError means that a server answers at the address, but has no /json/version.
type UnlistedError struct{ Endpoint *url.URL }

func (*UnlistedError) Error() string {
	return "what answers there (HTTP 404) is not a browser's debugging port"
}

// withoutURL drops the address from an error, since those of hosted browsers hold a token.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func discover(ctx context.Context, endpoint *url.URL) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.JoinPath("json", "version").String(), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return "", &UnlistedError{Endpoint: endpoint}
	}
	var version struct {
		URL string `json:"webSocketDebuggerUrl"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&version) != nil || version.URL == "" {
		return "", fmt.Errorf("what answers there (HTTP %d) is not a browser's debugging port", response.StatusCode)
	}
	return version.URL, nil
}

type socket struct{ conn *websocket.Conn }

func (s socket) Read() ([]byte, error) {
	_, message, err := s.conn.Read(context.Background())
	return message, err
}

func (s socket) Write(messages [][]byte) error {
	for _, message := range messages {
		if err := s.conn.Write(context.Background(), websocket.MessageText, message); err != nil {
			return err
		}
	}
	return nil
}

func (s socket) Close() error { return s.conn.CloseNow() }

package relay

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/config"
)

// Dial opens a session with the home's bridge. If no daemon runs it calls startDaemon, unless that is nil.
//
// Besides the DevTools protocol's events, the session has Relay.waiting and Relay.resumed as the host goes and comes,
// Relay.offered and Relay.stopped for what the person does, and Relay.ended as its last.
func Dial(ctx context.Context, home config.Home, startDaemon func(context.Context) error) (cdp.Transport, error) {
	if _, err := readInstallation(home); err != nil {
		return nil, err
	}
	transport, err := dial(ctx, home)
	if errors.Is(err, errNoDaemon) && startDaemon != nil {
		if err = startDaemon(ctx); err == nil {
			return dial(ctx, home)
		}
	}
	return transport, err
}

func dial(ctx context.Context, home config.Home) (cdp.Transport, error) {
	e, err := readEndpoint(home)
	if err != nil {
		return nil, err
	}
	conn, response, err := websocket.Dial(ctx, e.URL+Prefix+"session/open", &websocket.DialOptions{HTTPClient: loopback, HTTPHeader: e.header()})
	if err != nil {
		return nil, errNoDaemon
	}
	conn.SetReadLimit(largestMessage)
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	c := &client{conn: conn, end: end}
	c.heart.Go(func() {
		for {
			select {
			case <-life.Done():
				return
			case <-time.After(heartbeatGap):
				_ = e.call(life, http.MethodPost, "session/heartbeat?session="+response.Header.Get(sessionHeader), nil, new(Status)) // the socket tells of an end
			}
		}
	})
	return c, nil
}

type client struct {
	conn   *websocket.Conn
	unread []byte
	end    context.CancelFunc
	heart  sync.WaitGroup
}

func (c *client) Read() (message []byte, err error) {
	if len(c.unread) == 0 {
		if _, c.unread, err = c.conn.Read(context.Background()); err != nil {
			return nil, err
		}
	}
	message, c.unread, _ = bytes.Cut(c.unread, []byte{'\n'})
	return message, nil
}

func (c *client) Write(messages [][]byte) error {
	if len(messages) == 0 {
		return nil
	}
	return c.conn.Write(context.Background(), websocket.MessageBinary, bytes.Join(messages, []byte{'\n'}))
}

func (c *client) Close() error {
	c.end()
	c.heart.Wait()
	return c.conn.CloseNow()
}

package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/config"
)

// greetTime is how long a daemon may take to say who it is.
const greetTime = 15 * time.Second

// ErrLost means that the daemon went while a request was out. What became of the request is unknown.
var ErrLost = errors.New("the daemon ended before it answered")

// Client is one connection. It makes one call at a time, and is of no more use once a call's context has ended.
type Client struct {
	Status Status
	// Replaced is set if an older daemon, and so its sessions, had to go.
	Replaced bool

	conn    net.Conn
	replies *json.Decoder
	lastID  int
}

// Dial connects to the home's daemon, or returns ErrNotRunning.
func Dial(ctx context.Context, home config.Home) (*Client, error) {
	socket, err := readAddress(home)
	if err != nil {
		return nil, err
	}
	greeting, cancel := context.WithTimeoutCause(ctx, greetTime, fmt.Errorf("the daemon at %s doesn't answer: end the process `errand serve`", socket))
	defer cancel()
	conn, err := new(net.Dialer).DialContext(greeting, "unix", socket)
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("%w: a sandbox around this command must let it use that socket", err)
	} else if err != nil {
		return nil, ErrNotRunning
	}
	c := &Client{conn: conn, replies: json.NewDecoder(conn)}
	if err = c.Call(greeting, methodStatus, nil, &c.Status); err == nil {
		return c, nil
	}
	c.Close()
	if errors.Is(err, ErrLost) || NotBegun(err) {
		return nil, ErrNotRunning
	}
	return nil, err
}

// NotBegun reports whether a call was turned away by a daemon that is stopping, and so may be made again.
func NotBegun(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == CodeStopping
}

// Call makes a request and waits for its result. The daemon's refusal is an *Error.
func (c *Client) Call(ctx context.Context, method string, params, result any) (err error) {
	defer context.AfterFunc(ctx, func() { c.conn.Close() })()
	c.lastID++
	req := request{JSONRPC: "2.0", ID: json.RawMessage(strconv.Itoa(c.lastID)), Method: method}
	if params != nil {
		if req.Params, err = json.Marshal(params); err != nil {
			return err
		}
	}
	if len(req.Params) > maxRequestBytes-1024 {
		return errorf(codeRequest, "a request may take up to %d MiB", maxRequestBytes>>20)
	}
	var reply response
	if err = json.NewEncoder(c.conn).Encode(req); err != nil {
		err = errorf(CodeStopping, "the daemon has stopped")
	} else if c.replies.Decode(&reply) != nil {
		err = ErrLost
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case reply.Error != nil:
		return reply.Error
	case result == nil:
		return nil
	}
	return json.Unmarshal(reply.Result, result)
}

// Close hangs up, which cancels a call that is running.
func (c *Client) Close() error { return c.conn.Close() }

// Stop ends the daemon, and returns once its browsers are closed. With drain, running requests finish first.
func (c *Client) Stop(ctx context.Context, drain bool) error {
	defer c.Close()
	if err := c.Call(ctx, methodStop, stopParams{Drain: drain}, nil); err != nil && !errors.Is(err, ErrLost) && !NotBegun(err) {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.conn.Close() })()
	_ = c.conn.SetReadDeadline(time.Now().Add(handOver))
	if _, err := io.Copy(io.Discard, c.conn); errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the daemon has not stopped in %v: it may be waiting for the fleet's running tasks; if not, end process %d", handOver, c.Status.PID)
	}
	return context.Cause(ctx)
}

// Connect gives a client of the home's daemon. If there is none, or one on demand that is older than build,
// it starts this program again with args.
func Connect(ctx context.Context, home config.Home, build Build, args ...string) (*Client, error) {
	outdated := func(c *Client) bool {
		return c.Status.OnDemand && (c.Status.Protocol < Protocol || c.Status.Protocol == Protocol && build.newerThan(c.Status.Build))
	}
	c, err := Dial(ctx, home)
	if err == nil && !outdated(c) {
		return c.ifCompatible()
	} else if err == nil {
		c.Close()
	} else if !errors.Is(err, ErrNotRunning) {
		return nil, err
	}

	dir, err := home.Dir(stateDir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*handOver, fmt.Errorf("no daemon came up in %v: see %s", 2*handOver, filepath.Join(dir, "log")))
	defer cancel()
	// One client starts the daemon; the others wait here, and then find it.
	turn := flock.New(filepath.Join(dir, "start.lock"))
	if _, err := turn.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("can't lock %s: %w", turn.Path(), err)
	}
	defer turn.Close()

	var ended <-chan error
	for replaced := false; ; {
		switch c, err := Dial(ctx, home); {
		case err == nil && ended == nil && outdated(c):
			if err := c.Stop(ctx, true); err != nil {
				return nil, err
			}
			replaced = true
		case err == nil:
			c.Replaced = replaced
			return c.ifCompatible()
		case !errors.Is(err, ErrNotRunning):
			return nil, err
		}
		if ended == nil {
			if ended, err = spawn(home, args); err != nil {
				return nil, fmt.Errorf("can't start the daemon: %w", err)
			}
		}
		select {
		case err := <-ended:
			if err != nil {
				return nil, fmt.Errorf("the daemon did not start: %w", err)
			}
			ended = nil // it found another at work
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (c *Client) ifCompatible() (*Client, error) {
	if c.Status.Protocol == Protocol {
		return c, nil
	}
	c.Close()
	return nil, fmt.Errorf("the running daemon (errand %s, process %d) and this errand don't understand each other: end it with `errand serve stop`", c.Status.Build.Version, c.Status.PID)
}

// spawn starts a daemon that outlives this process. If it ends early, the channel has its last words.
func spawn(home config.Home, args []string) (<-chan error, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(home.Path(stateDir, "log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	// Not the client's folder, which could then not be unmounted or, on Windows, deleted.
	cmd.Dir = filepath.VolumeName(program) + string(filepath.Separator)
	cmd.Env = append(os.Environ(), "ERRAND_HOME="+string(home))
	cmd.Stderr, cmd.SysProcAttr = log, detached()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		if said, _ := os.ReadFile(log.Name()); err != nil && len(said) > 0 {
			first, _, _ := strings.Cut(string(said), "\n")
			err = errors.New(strings.TrimPrefix(first, "errand: "))
		}
		ended <- err
	}()
	return ended, nil
}

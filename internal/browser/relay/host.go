package relay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/errand/errand/internal/config"
)

// contactFile has the time at which a browser last started the host, and the host's process id.
const contactFile = "extension/contact"

// ServeHost is the native host: the process that the browser starts, and speaks to on in and out.
// It returns when the browser closes in, or the daemon has no more use for it.
func ServeHost(ctx context.Context, home config.Home, in io.Reader, out io.Writer, startDaemon func(context.Context) error) error {
	var first struct {
		Hello *hello `json:"hello"`
		// Daemon asks, for the side panel, how the HTTP API is reached.
		Daemon bool `json:"daemon"`
	}
	data, err := readFrame(in)
	if err != nil || json.Unmarshal(data, &first) != nil || first.Hello == nil && !first.Daemon {
		return errors.New("this command is for the browser to start; see `errand extension --help`")
	}
	if first.Daemon {
		return writeFrame(out, findDaemon(ctx, home, startDaemon))
	}
	_ = os.WriteFile(home.Path(contactFile), fmt.Append(nil, os.Getpid()), 0o600) // only status would miss it
	if first.Hello.Front && startDaemon != nil {
		err = startDaemon(ctx)
	}
	if status, running := Ask(ctx, home); !running || status.Sessions == 0 && !first.Hello.Front {
		return errors.Join(err, writeFrame(out, toWorker{Idle: true}))
	}
	e, err := readEndpoint(home)
	var registered registration
	if err == nil {
		greeting, _ := json.Marshal(first.Hello) // it came as JSON
		err = e.call(ctx, http.MethodPost, "host/register", bytes.NewReader(greeting), &registered)
	}
	if err != nil {
		return errors.Join(err, writeFrame(out, toWorker{Idle: true}))
	}
	return e.pump(ctx, registered.Host, in, out)
}

func findDaemon(ctx context.Context, home config.Home, start func(context.Context) error) map[string]string {
	var err error
	if start != nil {
		err = start(ctx)
	}
	var api config.Endpoint
	if err == nil {
		api, err = home.Endpoint()
	}
	if err != nil {
		return map[string]string{"error": err.Error()}
	}
	return map[string]string{"url": api.URL, "token": api.Token}
}

// pump copies bytes both ways, since the daemon's streams are framed as the browser's are.
func (e endpoint) pump(ctx context.Context, host string, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	commands, err := e.open(ctx, http.MethodGet, "command/next?host="+host, nil)
	if err != nil {
		return err
	}
	defer commands.Close()
	// When in ends, so does this request, and the daemon then ends the other. A read of in can't be cancelled.
	go func() {
		if answer, err := e.open(ctx, http.MethodPost, "command/result?host="+host, io.NopCloser(in)); err == nil {
			answer.Close()
		}
		time.AfterFunc(time.Second, cancel)
	}()
	_, _ = io.Copy(out, commands) // the worker decides whether to start another host
	return nil
}

// LastContact says when a browser last started the host, which a running extension does every 30 s, and the id of that process.
func LastContact(home config.Home) (at time.Time, pid int) {
	if info, err := os.Stat(home.Path(contactFile)); err == nil {
		data, _ := os.ReadFile(home.Path(contactFile))
		_, _ = fmt.Sscan(string(data), &pid) // 0 while it is being written
		at = info.ModTime()
	}
	return at, pid
}

package daemon

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/errand/errand/internal/config"
)

// fixture is a daemon with a method "work", which runs until it is told to finish or is cancelled.
type fixture struct {
	home                     config.Home
	status                   Status
	began, finish, cancelled chan struct{}
	ended                    chan struct{}
}

func start(t *testing.T, linger time.Duration) *fixture {
	f := &fixture{home: config.Home(t.TempDir()), began: make(chan struct{}), finish: make(chan struct{}), cancelled: make(chan struct{}), ended: make(chan struct{})}
	ready := make(chan Status)
	s := NewServer(Options{Home: f.home, Linger: linger, Ready: func(status Status) { ready <- status }})
	Handle(s, "work", func(ctx context.Context, _ struct{}) (string, error) {
		close(f.began)
		select {
		case <-f.finish:
			return "done", nil
		case <-ctx.Done():
			close(f.cancelled)
			return "", ctx.Err()
		}
	})
	Handle(s, "crash", func(context.Context, struct{}) (any, error) { panic("oops") })
	go func() {
		defer close(f.ended)
		if err := s.Run(t.Context()); err != nil {
			t.Error(err)
		}
	}()
	select {
	case f.status = <-ready:
	case <-f.ended:
		t.FailNow()
	}
	t.Cleanup(func() { <-f.ended })
	return f
}

func (f *fixture) dial(t *testing.T) *Client {
	c, err := Dial(t.Context(), f.home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func TestBadRequestsAreAnswered(t *testing.T) {
	f := start(t, 0)
	for request, want := range map[string]string{
		`nonsense`:                              `"id":null,"error":{"code":-32700`,
		`[]`:                                    `"code":-32600`,
		`{"jsonrpc":"2.0","id":1,"method":"x"}`: `"id":1,"error":{"code":-32601`,
		`{"jsonrpc":"2.0","id":"a","method":"work","params":3}`: `"id":"a","error":{"code":-32602`,
		`{"jsonrpc":"2.0","id":2,"method":"crash"}`:             `crashed: oops`,
		strings.Repeat("x", maxRequestBytes):                    `16 MiB`,
	} {
		conn, err := net.Dial("unix", f.status.Socket)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, request)
		_ = conn.(*net.UnixConn).CloseWrite()
		if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), want) {
			t.Errorf("%.60s: got %s", request, answer)
		}
		conn.Close()
	}
}

func TestHangingUpCancels(t *testing.T) {
	f := start(t, 0)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-f.began
		cancel()
	}()
	if err := f.dial(t).Call(ctx, "work", nil, nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	<-f.cancelled
}

func TestDrainFinishesWhatHasBegunAndBeginsNothing(t *testing.T) {
	f := start(t, time.Hour)
	worker, stopper, latecomer := f.dial(t), f.dial(t), f.dial(t)
	errs := make(chan error)
	var result string
	go func() { errs <- worker.Call(t.Context(), "work", nil, &result) }()
	<-f.began
	go func() { errs <- stopper.Stop(t.Context(), true) }()
	var err error
	for err == nil {
		err = latecomer.Call(t.Context(), methodStatus, nil, nil)
	}
	close(f.finish)
	if first, second := <-errs, <-errs; !NotBegun(err) || first != nil || second != nil || result != "done" {
		t.Errorf("the latecomer got %v; the others %q, %v and %v", err, result, first, second)
	}
	if _, err := Dial(t.Context(), f.home); !errors.Is(err, ErrNotRunning) {
		t.Error(err)
	}
}

func TestDaemonOnDemandGoesWithItsHome(t *testing.T) {
	f := start(t, time.Hour)
	if err := os.RemoveAll(string(f.home)); err != nil {
		t.Skip(err)
	}
	<-f.ended
}

func TestNewerAddressIsLeftAlone(t *testing.T) {
	home, newer := config.Home(t.TempDir()), `{"version":2}`
	if err := home.WriteFile(addressFile, []byte(newer)); err != nil {
		t.Fatal(err)
	}
	err := NewServer(Options{Home: home}).Run(t.Context())
	if data, _ := os.ReadFile(home.Path(addressFile)); err == nil || string(data) != newer {
		t.Errorf("got %v, and the file holds %s", err, data)
	}
}

func TestNewerBuild(t *testing.T) {
	early, late := time.Unix(1, 0), time.Unix(2, 0)
	for _, pair := range [][2]Build{
		{{"v1.10.0", early}, {"v1.9.0", late}},
		{{"v1.9.0", late}, {"v1.9.0", early}},
		{{"(devel)", late}, {"v1.9.0", early}},
	} {
		if newer, older := pair[0], pair[1]; !newer.newerThan(older) || older.newerThan(newer) || newer.newerThan(newer) {
			t.Errorf("%v should be newer than %v", newer, older)
		}
	}
}

package cdp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
)

// peer is the browser's end of a pipe.
type peer struct {
	*testing.T
	conn   *Conn
	in     *bufio.Reader
	out    io.WriteCloser
	events []string
}

func newPeer(t *testing.T) *peer {
	fromBrowser, out := io.Pipe()
	in, toBrowser := io.Pipe()
	p := &peer{T: t, in: bufio.NewReader(in), out: out}
	p.conn = NewConn(Pipe(fromBrowser, toBrowser), func(e Event) { p.events = append(p.events, e.Session+" "+e.Method) })
	p.conn.Start()
	t.Cleanup(p.conn.Close)
	return p
}

func (p *peer) expect(want string) {
	p.Helper()
	if got, _ := p.in.ReadString(0); got != want+"\x00" {
		p.Fatalf("the browser got %q, want %s", got, want)
	}
}

func (p *peer) say(messages ...string) {
	_, _ = io.WriteString(p.out, strings.Join(messages, "\x00")+"\x00")
}

func TestCallsLeaveInOrderAndGetTheirOwnReplies(t *testing.T) {
	p := newPeer(t)
	first := p.conn.SendCommand("s", Navigate{URL: "about:blank"})
	second := p.conn.SendCommand("", Bare("Page.reload"))
	third := p.conn.Send("", "A.b", Params{})
	p.expect(`{"id":1,"sessionId":"s","method":"Page.navigate","params":{"url":"about:blank"}}`)
	p.expect(`{"id":2,"method":"Page.reload"}`)
	p.expect(`{"id":3,"method":"A.b"}`)
	p.say(`{"id":3,"error":{"message":"`+Lost+`"}}`, `not json`, `{"id":99}`, `{"id":2,"error":{"message":"no"}}`,
		`{"method":"Page.loaded","sessionId":"s"}`, `{"id":1,"result":{"frameId":"f"}}`)

	var reply struct{ FrameID string }
	if err := first.Wait(t.Context(), &reply); err != nil || reply.FrameID != "f" {
		t.Errorf("got %+v, %v", reply, err)
	}
	if len(p.events) != 1 || p.events[0] != "s Page.loaded" {
		t.Errorf("the events before the reply were %q", p.events)
	}
	if refused, ok := errors.AsType[*Error](second.Wait(t.Context(), nil)); !ok || refused.Error() != "Page.reload: no" {
		t.Errorf("got %v", refused)
	}
	if err := third.Wait(t.Context(), nil); !errors.Is(err, ErrLost) {
		t.Errorf("got %v", err)
	}
}

func TestNoCallWaitsForEver(t *testing.T) {
	p := newPeer(t)
	detached, other := p.conn.Send("gone", "A.b", nil), p.conn.Send("here", "A.b", nil)
	p.conn.Abandon("gone")
	if err := detached.Wait(t.Context(), nil); !errors.Is(err, ErrDetached) {
		t.Errorf("got %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := other.Wait(cancelled, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = p.out.Close()
	<-p.conn.Done()
	for _, call := range []*Call{other, p.conn.Send("", "A.b", nil)} {
		if err := call.Wait(t.Context(), nil); !errors.Is(err, ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}

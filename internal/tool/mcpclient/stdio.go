package mcpclient

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand/errand/internal/tool/process"
)

// exitGrace is how long a server has to leave by itself once its input is closed.
const exitGrace = 500 * time.Millisecond

// pipes is the wire to a server that runs as our child.
type pipes struct {
	entry  Entry
	cmd    *exec.Cmd
	stdin  io.Closer
	stdout io.Closer
	stderr process.Tail
	exited chan struct{}
}

func (p *pipes) Connect(ctx context.Context) (mcp.Connection, error) {
	env := map[string]string{}
	for name, value := range p.entry.Env {
		env[name] = string(value)
	}
	cmd := process.Command(ctx, append([]string{p.entry.Command}, p.entry.Args...), env, p.entry.Cwd)
	stdout, childsEnd, err := os.Pipe() // not StdoutPipe, which Wait would close with the last answer unread
	if err != nil {
		return nil, err
	}
	defer childsEnd.Close()
	cmd.Stdout, cmd.Stderr = childsEnd, &p.stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = stdout.Close()
		if errors.Is(err, exec.ErrNotFound) && strings.Contains(p.entry.Command, " ") {
			err = fmt.Errorf("%w; command takes only the program, and args the rest", err)
		}
		return nil, err
	}
	p.cmd, p.stdin, p.stdout, p.exited = cmd, stdin, stdout, make(chan struct{})
	go func() {
		_ = cmd.Wait()
		process.KillLeftovers(cmd)
		close(p.exited)
	}()
	return (&mcp.IOTransport{Reader: &messageLines{from: bufio.NewReader(stdout), Closer: stdout}, Writer: stdin}).Connect(ctx)
}

func (p *pipes) release() {
	if p.cmd == nil {
		return
	}
	_ = p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
		_ = process.Kill(p.cmd)
		<-p.exited
	}
	_ = p.stdout.Close()
}

func (p *pipes) explain(err error) error {
	const maxShown = 400
	said := []rune(strings.Join(strings.Fields(p.stderr.String()), " "))
	explained := &ProcessError{Err: err, Stderr: string(said[max(0, len(said)-maxShown):])}
	select {
	case <-p.exited:
		explained.ExitStatus = max(0, p.cmd.ProcessState.ExitCode())
	default:
	}
	return explained
}

// messageLines passes on the lines that can be messages. Many servers also print a banner or a log there.
type messageLines struct {
	io.Closer
	from    *bufio.Reader
	pending []byte
	midLine bool
	keep    bool
}

func (m *messageLines) Read(into []byte) (int, error) {
	for len(m.pending) == 0 {
		chunk, err := m.from.ReadSlice('\n')
		if len(chunk) == 0 {
			return 0, err
		}
		if !m.midLine {
			m.keep = chunk[0] == '{' && (err != nil || strings.Contains(string(chunk), `"jsonrpc"`))
		}
		if m.midLine = err != nil; m.keep {
			m.pending = chunk
		}
	}
	n := copy(into, m.pending)
	m.pending = m.pending[n:]
	return n, nil
}

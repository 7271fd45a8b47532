package daemon

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"time"
)

// Handle adds a method. Its context ends when the client goes or the daemon stops.
func Handle[Params, Result any](s *Server, method string, handler func(context.Context, Params) (Result, error)) {
	s.methods[method] = func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params Params
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &params); err != nil {
				return nil, errorf(codeBadParams, "bad params for %s: %v", method, err)
			}
		}
		return handler(ctx, params)
	}
}

// admit counts a request in, unless the daemon is stopping.
func (s *Server) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.stopping {
		s.requests.Add(1)
	}
	return !s.stopping
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var writing sync.Mutex
	write := func(data []byte) {
		writing.Lock()
		defer writing.Unlock()
		_ = conn.SetWriteDeadline(time.Now().Add(writeTime))
		if _, err := conn.Write(data); err != nil {
			cancel()
		}
	}
	reply := func(r response) {
		r.JSONRPC = "2.0"
		data, _ := json.Marshal(r) // its parts are JSON already
		write(append(data, '\n'))
	}

	var running sync.WaitGroup
	var release func()
	lines := requestLines(conn)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		req, problem := parseRequest(lines.Bytes())
		// Watching a daemon must not keep it alive.
		if release == nil && req.Method != methodStatus && req.Method != methodSessions {
			release = s.Hold()
		}
		if problem == nil && !s.admit() {
			problem = errorf(CodeStopping, "the daemon is stopping")
		}
		if problem != nil {
			reply(response{ID: req.ID, Error: problem})
			continue
		}
		running.Go(func() {
			defer s.requests.Done()
			if r := s.answer(ctx, req); req.ID != nil {
				reply(r)
			}
		})
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		reply(response{Error: errorf(codeRequest, "a request may take up to %d MiB", maxRequestBytes>>20)})
	}
	write([]byte(" ")) // fails if the client has gone, but not if it has only finished sending
	running.Wait()
	if release != nil {
		release()
	}
}

func parseRequest(line []byte) (req request, problem *Error) {
	if !json.Valid(line) {
		return req, errorf(codeParse, "the line is not JSON")
	}
	if err := json.Unmarshal(line, &req); err != nil || req.JSONRPC != "2.0" || req.Method == "" {
		return req, errorf(codeRequest, `send one object a line, like {"jsonrpc":"2.0","id":1,"method":"daemon.status"}`)
	}
	return req, nil
}

func (s *Server) answer(ctx context.Context, req request) (r response) {
	r.ID = req.ID
	defer func() {
		if cause := recover(); cause != nil {
			r.Error = errorf(codeInternal, "%s crashed: %v", req.Method, cause)
		}
	}()
	method, known := s.methods[req.Method]
	if !known {
		r.Error = errorf(codeNoMethod, "this daemon has no method %.80q", req.Method)
		return r
	}
	result, err := method(ctx, req.Params)
	if err == nil {
		r.Result, err = json.Marshal(result)
	}
	if err != nil && !errors.As(err, &r.Error) {
		r.Error = errorf(codeInternal, "%v", err)
	}
	return r
}

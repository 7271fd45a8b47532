package cdp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// Transport carries whole JSON messages. Close unblocks Read and Write.
type Transport interface {
	Read() ([]byte, error)
	Write(messages [][]byte) error
	Close() error
}

// Pipe is the transport of --remote-debugging-pipe: each message ends with a NUL.
func Pipe(fromBrowser io.ReadCloser, toBrowser io.WriteCloser) Transport {
	return &pipe{in: fromBrowser, out: toBrowser, reader: bufio.NewReaderSize(fromBrowser, 256<<10)}
}

type pipe struct {
	in     io.Closer
	out    io.WriteCloser
	reader *bufio.Reader
}

func (p *pipe) Read() ([]byte, error) {
	message, err := p.reader.ReadBytes(0)
	if err != nil {
		return nil, err
	}
	return message[:len(message)-1], nil
}

func (p *pipe) Write(messages [][]byte) error {
	_, err := p.out.Write(bytes.Join(append(messages, nil), []byte{0}))
	return err
}

func (p *pipe) Close() error { return errors.Join(p.out.Close(), p.in.Close()) }

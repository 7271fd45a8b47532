package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// Event is one piece of a reply. Its Data is valid only until the handler returns.
type Event struct {
	Name string
	Data []byte
}

// Whole names the event of a reply that came as one JSON document.
const Whole = "(whole)"

const maxEvent = 32 << 20

var (
	errNotEvents = errors.New("the reply is markup")
	errHugeEvent = errors.New("one event is over the limit of 32 MiB")
)

// ReadEvents parses server-sent events, or one JSON document, or with perLine a document on each line.
// It goes by the first byte, since servers mislabel their streams.
func ReadEvents(body io.Reader, perLine bool, handle func(Event) error) error {
	reader := bufio.NewReaderSize(body, 512)
	first, err := skipBlank(reader)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	case first == '<':
		return errNotEvents
	case !perLine && (first == '{' || first == '['):
		data, err := io.ReadAll(reader)
		if err != nil {
			return err
		}
		return handle(Event{Name: Whole, Data: data})
	}

	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxEvent)
	var event Event
	dispatch := func() (err error) {
		if data := bytes.TrimSpace(event.Data); len(data) > 0 {
			err = handle(Event{Name: event.Name, Data: data})
		}
		event = Event{Data: event.Data[:0]}
		return err
	}
	for lines.Scan() {
		line := lines.Bytes()
		if perLine {
			event.Data = append(event.Data, line...)
		}
		if perLine || len(line) == 0 {
			if err := dispatch(); err != nil {
				return err
			}
			continue
		}
		switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
		case "event":
			event.Name = string(bytes.TrimSpace(value))
		case "data":
			event.Data = append(append(event.Data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		case "error": // older llama.cpp
			event.Name, event.Data = "error", append(event.Data, value...)
		}
		if len(event.Data) > maxEvent {
			return errHugeEvent
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return errHugeEvent
	} else if err != nil {
		return err
	}
	return dispatch()
}

func skipBlank(reader *bufio.Reader) (rune, error) {
	for {
		r, _, err := reader.ReadRune()
		if err != nil {
			return 0, err
		}
		if r != ' ' && r != '\n' && r != '\r' && r != '\t' && r != '\uFEFF' {
			return r, reader.UnreadRune()
		}
	}
}

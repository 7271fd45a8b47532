package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/aws/smithy-go/eventstream"

	"github.com/errand/errand/internal/plainjson"
)

const amazonEventStream = "application/vnd.amazon.eventstream"

// amazonEvents reads Amazon's binary event stream as server-sent events, which is how clients and traces get it.
type amazonEvents struct {
	frames  io.Reader
	pending bytes.Buffer
}

func (a *amazonEvents) Read(p []byte) (int, error) {
	if a.pending.Len() == 0 {
		frame, err := eventstream.NewDecoder().Decode(io.LimitReader(a.frames, maxEvent), nil)
		if err != nil {
			return 0, err
		}
		name, data, err := unwrap(frame)
		if err != nil {
			return 0, err
		}
		fmt.Fprintf(&a.pending, "event: %s\ndata: %s\n\n", name, bytes.ReplaceAll(data, []byte("\n"), []byte(" ")))
	}
	return a.pending.Read(p)
}

// unwrap gives a frame's event. A failure takes the form of Anthropic's error event.
func unwrap(frame eventstream.Message) (name string, data []byte, err error) {
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	var payload struct {
		Bytes   []byte
		Message string
	}
	if header(":message-type") != "event" {
		_ = json.Unmarshal(frame.Payload, &payload) // an error, unlike an exception, has it all in its headers
		failure := Object{"type": header(":exception-type") + header(":error-code"), "message": payload.Message + header(":error-message")}
		return "error", plainjson.Encode(Object{"type": "error", "error": failure}), nil
	}
	if name = header(":event-type"); name != "chunk" {
		return name, frame.Payload, nil
	}
	// A chunk holds one event of the model's own API, which says its type itself.
	err = json.Unmarshal(frame.Payload, &payload)
	var inner struct{ Type string }
	_ = json.Unmarshal(payload.Bytes, &inner) // if it is garbled, the client will say so
	return inner.Type, payload.Bytes, err
}

package relay

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
)

// FuzzFramesFromTheWorker wants any frame refused or read to its end, and one that is cut short refused.
func FuzzFramesFromTheWorker(f *testing.F) {
	f.Add([]byte(`{"n":1,"client":"a","re":2,"message":{"result":["é"]}}`))
	f.Add([]byte(`{"part":"{\"n\":1,\"message\":[]}","last":true}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		framed := append(binary.NativeEndian.AppendUint32(nil, uint32(len(data))), data...)
		if _, err := readFromWorker(bytes.NewReader(framed[:len(framed)-1])); err == nil {
			t.Error("a cut frame was taken")
		}
		stream := bytes.NewReader(framed)
		if frame, err := readFromWorker(stream); err == nil && (stream.Len() > 0 || frame.Message != nil && !json.Valid(frame.Message)) {
			t.Errorf("%d bytes are left after %q", stream.Len(), frame.Message)
		}
	})
}

// FuzzFramesInParts wants a message of any size to arrive whole, in frames that Chrome takes.
func FuzzFramesInParts(f *testing.F) {
	f.Add("é😀\"<\x01", true)
	f.Add("small", false)
	f.Fuzz(func(t *testing.T, text string, large bool) {
		if text = strings.ToValidUTF8(text, "?") + "x"; large {
			text = strings.Repeat(text, 1+toBrowserLimit/len(text))
		}
		var stream bytes.Buffer
		if err := writeFrame(&stream, map[string]string{"client": text}); err != nil {
			t.Fatal(err)
		}
		for frames := bytes.NewReader(stream.Bytes()); frames.Len() > 0; {
			if data, err := readFrame(frames); err != nil || len(data) > toBrowserLimit {
				t.Fatalf("a frame of %d bytes: %v", len(data), err)
			}
		}
		if frame, err := readFromWorker(&stream); err != nil || frame.Client != text || stream.Len() > 0 {
			t.Errorf("%d of %d bytes arrived: %v", len(frame.Client), len(text), err)
		}
	})
}

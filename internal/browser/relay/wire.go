// Package relay carries the engine's commands to the person's own browser: from a client, through the daemon's Bridge
// and the native host, to the extension's service worker.
//
// The bridge keeps each command until its reply has come, and the worker each reply and event until the bridge has
// acknowledged it, so the death of the host loses nothing. The worker writes down how far it has got before it starts a
// command that must not run twice. After its own death, the bridge sends again only what is past that mark or safe to
// repeat, and fails the rest with cdp.Lost.
package relay

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

const (
	// protocol changes with any frame below, and with extension/src/link.ts.
	protocol = 1
	// toBrowserLimit is Chrome's: one byte more closes the port.
	toBrowserLimit = 1 << 20
	largestMessage = 512 << 20
)

// hello is the worker's first frame.
type hello struct {
	Protocol int `json:"protocol"`
	// Browser is new at each start of the browser, and Life at each start of the worker.
	Browser string `json:"browser"`
	Life    string `json:"life"`
	// Received is the last command from the daemon Instance that the worker has had or, in a new life, may have started.
	Instance string `json:"instance"`
	Received int64  `json:"received"`
	// Front says that the person is about to give this browser work.
	Front bool `json:"front"`
}

// toWorker is a frame for the worker.
type toWorker struct {
	// Instance begins a connection, and Idle ends it.
	Instance string `json:"instance,omitempty"`
	Idle     bool   `json:"idle,omitempty"`
	// Clients are all that are left. The worker lets go of the others' tabs.
	Clients  *[]string  `json:"clients,omitempty"`
	Ack      int64      `json:"ack,omitempty"`
	Commands []*command `json:"commands,omitempty"`
	// Once says that one of the commands must not run twice.
	Once bool `json:"once,omitempty"`
}

// fromWorker is a reply to the command Re, or an event, or else the news that the person is at this browser.
type fromWorker struct {
	part
	N       int64           `json:"n"`
	Client  string          `json:"client"`
	Re      int64           `json:"re"`
	Message json.RawMessage `json:"message"`
	Front   bool            `json:"front"`
}

// part is a piece of a frame that is too large for Chrome.
type part struct {
	Part string `json:"part"`
	Last bool   `json:"last"`
}

// command is one call of the DevTools protocol.
type command struct {
	N      int64           `json:"n"`
	Client string          `json:"client"`
	Call   json.RawMessage `json:"call"`

	id         int64
	repeatable bool
}

// repeatable reports whether a second run of a method changes nothing more. A script can do anything, so none is.
func repeatable(method string) bool {
	domain, name, _ := strings.Cut(method, ".")
	if strings.HasPrefix(name, "get") || strings.HasPrefix(name, "capture") || name == "enable" || name == "disable" {
		return true
	}
	// A held request takes one verdict only.
	return domain == "Fetch" || domain == "Emulation" || domain == "Network" && strings.HasPrefix(name, "set") || slices.Contains([]string{
		"Browser.setDownloadBehavior", "DOM.resolveNode", "Input.setInterceptDrags", "Page.printToPDF", "Page.setInterceptFileChooserDialog", "Relay.guard",
		"Relay.neverReload", "Runtime.addBinding", "Runtime.releaseObjectGroup", "Runtime.runIfWaitingForDebugger", "Target.closeTarget", "Target.detachFromTarget", "Target.setAutoAttach",
	}, method)
}

// readFrame reads one message of native messaging: its length, then JSON. The streams to and from the daemon are alike.
func readFrame(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.NativeEndian, &size); err != nil {
		return nil, err
	}
	if size > largestMessage {
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d MiB", size, largestMessage>>20)
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

// writeFrame writes a value, in parts if Chrome would not take it whole.
func writeFrame(w io.Writer, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if len(data) <= toBrowserLimit {
		_, err = w.Write(append(binary.NativeEndian.AppendUint32(nil, uint32(len(data))), data...))
		return err
	}
	// Escaping makes six bytes of one at worst.
	const partSize = toBrowserLimit/6 - 64
	for len(data) > 0 && err == nil {
		end := min(partSize, len(data))
		for end < len(data) && end > partSize-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
		err = writeFrame(w, part{Part: string(data[:end]), Last: end == len(data)})
		data = data[end:]
	}
	return err
}

// readFromWorker reads a frame, and joins its parts if it has any.
func readFromWorker(r io.Reader) (frame fromWorker, err error) {
	var whole []byte
	for {
		data, err := readFrame(r)
		if frame = (fromWorker{}); err == nil {
			_, err = json.Parse(data, &frame, json.DontCopyRawMessage)
		}
		if err != nil || frame.Part == "" {
			return frame, err
		}
		if whole = append(whole, frame.Part...); len(whole) > largestMessage {
			return frame, fmt.Errorf("a message is over the limit of %d MiB", largestMessage>>20)
		}
		if frame.Last {
			_, err = json.Parse(whole, &frame, json.DontCopyRawMessage)
			return frame, err
		}
	}
}

package input

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func describe(events []Event) string {
	var words []string
	for _, event := range events {
		switch e := event.(type) {
		case KeyEvent:
			words = append(words, fmt.Sprintf("%s:%s/%d%s", e.Type, e.Key, e.Modifiers, e.Text))
		case InsertText:
			words = append(words, "insert:"+e.Text)
		case MouseEvent:
			words = append(words, e.Type+"@"+e.String())
		case DragEvent:
			words = append(words, e.Type+"@"+e.String())
		}
	}
	return strings.Join(words, " ")
}

func TestChords(t *testing.T) {
	for chord, want := range map[string]string{
		"return":    "keyDown:Enter/0\r keyUp:Enter/0",
		"Shift+a":   "rawKeyDown:Shift/8 keyDown:A/8A keyUp:A/8 keyUp:Shift/0",
		"ctrl+A":    "rawKeyDown:Control/2 rawKeyDown:A/2 keyUp:A/2 keyUp:Control/0",
		"Control++": "rawKeyDown:Control/2 rawKeyDown:+/10 keyUp:+/10 keyUp:Control/0",
	} {
		if got := describe(Chord(chord)); got != want {
			t.Errorf("%s: got %q, want %q", chord, got, want)
		}
	}
	for _, wrong := range []string{"", "hello", "a+b", "F13"} {
		if _, err := ParseChord(wrong); err == nil || KeyName(wrong) != "" {
			t.Errorf("%q was taken", wrong)
		}
	}
	if name := KeyName("Control+Shift+return"); name != "Enter" {
		t.Errorf("got %q", name)
	}
}

func TestKeystrokesNeverPressEnterOrTab(t *testing.T) {
	var got []string
	for _, press := range Keystrokes("a\n\té") {
		got = append(got, describe(press))
	}
	if want := "keyDown:a/0a keyUp:a/0|insert:\n|insert:\t|insert:é"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

// recording is a page that begins an HTML drag at the first move with the button down, if it has data for one.
type recording struct {
	events []Event
	data   *DragData
}

func (r *recording) Send(events ...Event) error {
	r.events = append(r.events, events...)
	return nil
}

func (*recording) Pause(time.Duration) error { return nil }
func (r *recording) TakeDrag() *DragData     { return r.data }

func TestADragAlwaysLetsGoAndDropsOnlyIfItWentWell(t *testing.T) {
	start, end, refused := Point{0, 0}, Point{60, 0}, errors.New("refused")
	lost := Goal{Find: func(bool) (Point, bool, error) { return end, false, refused }}
	for _, c := range []struct {
		data   *DragData
		goal   Goal
		ending string
	}{
		{nil, To(end), "mouseMoved@60,0 mouseReleased@60,0"},
		{&DragData{}, To(end), "dragOver@60,0 drop@60,0 mouseReleased@60,0"},
		{&DragData{}, Goal{Find: To(end).Find, BeforeDrop: func() error { return refused }}, "dragCancel@60,0 mouseReleased@60,0"},
		{nil, lost, "mousePressed@0,0 mouseReleased@0,0"},
	} {
		page := &recording{data: c.data}
		err := new(Mouse).Drag(page, start, c.goal)
		if got := describe(page.events); !strings.HasSuffix(got, c.ending) {
			t.Errorf("got %s (%v), want it to end with %s", got, err, c.ending)
		}
	}
}

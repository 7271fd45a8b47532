package live

import (
	"context"
	"testing"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/input"
)

type fakeTab struct {
	url        string
	all        *[]Tab
	sent       []cdp.Command
	screencast *Screencast
}

func (t *fakeTab) Send(c cdp.Command)      { t.sent = append(t.sent, c) }
func (t *fakeTab) NoteInput()              {}
func (t *fakeTab) Status() Status          { return Status{URL: t.url} }
func (t *fakeTab) Screencast() *Screencast { return t.screencast }
func (t *fakeTab) Siblings() []Tab         { return *t.all }

func openTab(all *[]Tab, url string) *fakeTab {
	t := &fakeTab{url: url, all: all}
	t.screencast = NewScreencast(t.Send, false)
	*all = append(*all, t)
	return t
}

func TestOnlyAPersonInControlDrives(t *testing.T) {
	tab, c := openTab(new([]Tab), "a"), NewController(nil)
	c.Follow(tab)
	var frame Frame
	frame.Metadata.Width, frame.Metadata.Height = 800, 600
	tab.screencast.OnFrame(frame)
	click := Gesture{Kind: "down", X: 0.5, Y: 0.25}
	if c.Drive(t.Context(), click) == nil || len(tab.sent) > 0 {
		t.Fatal("a gesture got through while the agent had control")
	}
	c.SetControl(ByPerson)
	if err := c.Drive(t.Context(), click); err != nil || tab.sent[0].(input.MouseEvent).Point != (input.Point{X: 400, Y: 150}) {
		t.Fatalf("sent %v, %v", tab.sent, err)
	}
	if c.Drive(t.Context(), Gesture{Kind: "open", Text: "file:///notes.txt"}) == nil || len(tab.sent) > 1 {
		t.Error("an address that is not the web's was opened")
	}
	if !c.TakeHandled() || c.TakeHandled() {
		t.Error("the agent must be told of a person's input, once")
	}
}

func TestTheAgentWaitsUntilItIsHandedControl(t *testing.T) {
	c := NewController(nil)
	c.SetControl(Paused)
	var over bool
	c.AwaitControl(t.Context(), func(context.Context) func() {
		c.SetControl(ByAgent)
		return func() { over = true }
	})
	if !over {
		t.Error("it did not wait")
	}
}

func TestACastFollowsAPersonIntoANewTab(t *testing.T) {
	all, c := new([]Tab), NewController(nil)
	first := openTab(all, "a")
	c.Follow(first)
	c.SetControl(ByPerson)
	c.Shown()
	second := openTab(all, "b")
	second.screencast.OnFrame(Frame{Data: []byte("old"), Session: 1})
	second.screencast.OnFrame(Frame{Data: []byte("new"), Session: 2})
	ctx, stop := context.WithCancel(t.Context())
	stop()
	c.Cast(ctx, func(scene Scene, picture []byte) {
		if scene.Tab != 1 || len(scene.Tabs) != 2 || picture != nil && string(picture) != "new" {
			t.Errorf("got %+v, %s", scene, picture)
		}
	})
	// Two acknowledgements, a start after a stop, and a last stop.
	if len(second.sent) != 5 || second.sent[0] != (acknowledgeFrame{1}) || second.sent[4] != stopScreencast || len(first.sent) > 0 {
		t.Errorf("sent %v", second.sent)
	}
}

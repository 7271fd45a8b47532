package live

import (
	"context"
	"sync"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

// castGap paces a cast. Chrome makes no more frames than are acknowledged, so it also bounds what watching costs the page.
const castGap = 66 * time.Millisecond

// Scene is what a person sees of a session, besides the picture.
type Scene struct {
	Control Control `json:"control"`
	// Tabs are the addresses of the session's tabs, and Tab the index of the one that is shown.
	Tabs []string `json:"tabs"`
	Tab  int      `json:"tab"`
	// Dialog is the kind of the open dialog, such as confirm, Message its text, and Default the answer that a prompt offers.
	Dialog  string `json:"dialog,omitempty"`
	Message string `json:"message,omitempty"`
	Default string `json:"default,omitempty"`
}

// Cast calls show, some fifteen times a second until ctx ends, with the scene and with a JPEG if the picture has changed.
// No call of the session waits for it. Secrets are not covered. A session has one Cast at a time.
func (c *Controller) Cast(ctx context.Context, show func(scene Scene, picture []byte)) {
	var casting Tab
	switchTo := func(t Tab) {
		if casting != nil {
			casting.Screencast().stop()
		}
		if t != nil {
			t.Screencast().start()
		}
		casting = t
	}
	defer switchTo(nil)
	ticks := time.NewTicker(castGap)
	defer ticks.Stop()
	for {
		t, tabs := c.Shown()
		if t != casting {
			switchTo(t)
		}
		var picture []byte
		if t != nil {
			picture = t.Screencast().take()
		}
		show(c.scene(t, tabs), picture)
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
	}
}

func (c *Controller) scene(shown Tab, tabs []Tab) Scene {
	c.mu.Lock()
	scene := Scene{Control: c.control, Tabs: []string{}}
	c.mu.Unlock()
	for i, t := range tabs {
		status := t.Status()
		scene.Tabs = append(scene.Tabs, snapshot.Shorten(status.URL, 2000))
		if t == shown {
			scene.Tab, scene.Dialog, scene.Message, scene.Default = i, status.Dialog, snapshot.Shorten(status.Message, 500), status.Default
		}
	}
	return scene
}

// Screencast films one tab.
type Screencast struct {
	send       func(cdp.Command)
	background bool

	mu     sync.Mutex // guards latest
	latest Frame
}

// Frame is the event Page.screencastFrame.
type Frame struct {
	Data     []byte
	Session  int `json:"sessionId"`
	Metadata struct {
		Width  float64 `json:"deviceWidth"`
		Height float64 `json:"deviceHeight"`
	}
}

// NewScreencast prepares the filming of a tab. background says that the tab may lie behind a person's own.
func NewScreencast(send func(cdp.Command), background bool) *Screencast {
	return &Screencast{send: send, background: background}
}

// KeepPainting has a background tab draw its frames, on which animations, scrolling and input all wait.
// Only being filmed does that, so it is, with no picture ever sent.
func (s *Screencast) KeepPainting() {
	if s.background {
		s.send(startScreencast{Format: "jpeg", MaxWidth: 16, MaxHeight: 16, EveryNth: 1 << 30})
	}
}

// OnFrame keeps the latest frame. The one that it replaces is acknowledged, or the browser would send no more.
func (s *Screencast) OnFrame(frame Frame) {
	s.take()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = frame
}

// take gives the latest picture once, and asks for the next.
func (s *Screencast) take() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	picture := s.latest.Data
	if picture != nil {
		s.latest.Data = nil
		s.send(acknowledgeFrame{s.latest.Session})
	}
	return picture
}

func (s *Screencast) size() (width, height float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest.Metadata.Width, s.latest.Metadata.Height
}

func (s *Screencast) start() {
	s.send(stopScreencast) // that of KeepPainting
	s.send(startScreencast{Format: "jpeg", Quality: 70, MaxWidth: 1600, MaxHeight: 1200})
}

func (s *Screencast) stop() {
	s.send(stopScreencast)
	s.KeepPainting()
}

const stopScreencast = cdp.Bare("Page.stopScreencast")

type startScreencast struct {
	Format    string `json:"format"`
	Quality   int    `json:"quality,omitempty"`
	MaxWidth  int    `json:"maxWidth"`
	MaxHeight int    `json:"maxHeight"`
	EveryNth  int    `json:"everyNthFrame,omitempty"`
}

type acknowledgeFrame struct {
	Session int `json:"sessionId"`
}

func (startScreencast) Method() string  { return "Page.startScreencast" }
func (acknowledgeFrame) Method() string { return "Page.screencastFrameAck" }

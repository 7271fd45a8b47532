package browser

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/snapshot"
)

const (
	// castGap paces a cast. Chrome makes no more frames than are acknowledged, so it also bounds what watching costs the page.
	castGap = 66 * time.Millisecond
	// pictureTime is how long a picture for the record may keep the next call waiting.
	pictureTime = 2 * time.Second
)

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

type castFrame struct {
	Data     []byte
	Session  int `json:"sessionId"`
	Metadata struct {
		Width  float64 `json:"deviceWidth"`
		Height float64 `json:"deviceHeight"`
	}
}

// onCastFrame keeps the latest frame for Cast. The one that it replaces is acknowledged, or the browser would send no more.
func (t *target) onCastFrame(frame castFrame) {
	if t.tab.cast.Data != nil {
		t.send("Page.screencastFrameAck", cdp.Params{"sessionId": t.tab.cast.Session})
	}
	t.tab.cast = frame
}

// shown gives the tab to show, or nil, and all that are open. A person follows a tab that opens, as for signing in.
func (s *Session) shown() (shown *tab, tabs []*tab) {
	w := &s.wheel
	w.mu.Lock()
	current := w.current
	w.mu.Unlock()
	if current == nil {
		return nil, nil
	}
	current.locked(func() {
		if current.instance.sessions[s] && !current.instance.dead() { // else this lock no longer guards the tabs
			tabs = slices.DeleteFunc(slices.Clone(s.tabs), func(t *tab) bool { return t.closed || t.crashed })
		}
	})
	if len(tabs) == 0 {
		return nil, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.control == ByPerson {
		if w.known > 0 && len(tabs) > w.known {
			w.chosen = tabs[len(tabs)-1]
		}
		w.known = len(tabs)
	}
	for _, t := range []*tab{w.chosen, current} {
		if slices.Contains(tabs, t) {
			return t, tabs
		}
	}
	return tabs[len(tabs)-1], tabs
}

// Address is that of the page which the session is at, or empty. It takes no turn.
func (s *Session) Address() (address string) {
	if t, _ := s.shown(); t != nil {
		t.locked(func() { address = t.main.url })
	}
	return s.secrets.Load().Mask(address)
}

// Cast calls show, some fifteen times a second until ctx ends, with the scene and with a JPEG if the picture has changed.
// It takes no turn, so no call waits for it. Secrets are not covered. A session has one Cast at a time.
func (s *Session) Cast(ctx context.Context, show func(scene Scene, picture []byte)) {
	var casting *tab
	switchTo := func(t *tab) {
		if casting != nil {
			casting.root.send("Page.stopScreencast", nil)
			casting.keepPainting()
		}
		if casting = t; t != nil {
			t.root.send("Page.stopScreencast", nil) // that of keepPainting
			t.root.send("Page.startScreencast", cdp.Params{"format": "jpeg", "quality": 70, "maxWidth": 1600, "maxHeight": 1200})
		}
	}
	defer switchTo(nil)
	ticks := time.NewTicker(castGap)
	defer ticks.Stop()
	for {
		t, tabs := s.shown()
		if t != casting {
			switchTo(t)
		}
		s.wheel.mu.Lock()
		scene := Scene{Control: cmp.Or(s.wheel.control, ByAgent), Tabs: []string{}, Tab: max(0, slices.Index(tabs, t))}
		s.wheel.mu.Unlock()
		var picture []byte
		if t != nil {
			t.locked(func() {
				for _, other := range tabs {
					scene.Tabs = append(scene.Tabs, snapshot.Shorten(other.main.url, 2000))
				}
				if t.dialog != nil {
					scene.Dialog, scene.Message = t.dialog.Type, snapshot.Shorten(t.dialog.Message, 500)
					scene.Default = t.dialog.Default
				}
				if picture, t.cast.Data = t.cast.Data, nil; picture != nil {
					t.root.send("Page.screencastFrameAck", cdp.Params{"sessionId": t.cast.Session})
				}
			})
		}
		show(scene, picture)
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
	}
}

// ReservePicture takes the session's turn, if that is free, for a JPEG of the viewport with the secrets covered.
// The caller must call take, and may do so in the background: the next call waits for it, and is told nothing of it.
func (s *Session) ReservePicture() (take func(context.Context) ([]byte, error)) {
	select {
	case s.callMu <- struct{}{}:
	default:
		return nil
	}
	return func(ctx context.Context) ([]byte, error) {
		defer s.callMu.unlock()
		t := s.current
		if t == nil || t.page == nil {
			return nil, errTabClosed
		}
		ctx, cancel := context.WithTimeout(ctx, pictureTime)
		defer cancel()
		before := t.page
		picture, err := t.picture(ctx, cdp.Params{"format": "jpeg", "quality": 60})
		if err != nil {
			return nil, err
		}
		a := &action{Session: s, ctx: ctx, tab: t}
		return a.coverSecrets(picture, before, before.Viewport(), cmp.Or(t.view.scale, 1))
	}
}

package browser

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/intercept"
	"github.com/errand/errand/internal/browser/live"
)

// A session's live view is the work of package live, whose Controller it embeds.
type (
	// Control says who drives a session.
	Control = live.Control
	// Gesture is one piece of a person's input.
	Gesture = live.Gesture
	// Scene is what a person sees of a session, besides the picture. The HTTP API's schema bears this name.
	Scene live.Scene
)

// Who can be in control.
const (
	ByAgent  = live.ByAgent
	Paused   = live.Paused
	ByPerson = live.ByPerson
)

// pictureTime is how long a picture for the record may keep the next call waiting.
const pictureTime = 2 * time.Second

var errHandled = &StaleError{
	reason:    "nothing was done, since the user has been using the page meanwhile",
	ForPerson: "nothing was done, since you have been using the page meanwhile",
}

// liveTab is a tab as a live.Tab.
type liveTab struct{ *tab }

func (t liveTab) Send(command cdp.Command) {
	if _, isBack := command.(live.GoBack); isBack {
		t.locked(t.noteSentBack)
	}
	t.root.command(command)
}

func (t liveTab) Screencast() *live.Screencast { return t.screencast }

func (t liveTab) NoteInput() { t.root.interception.Input(intercept.Input{}) }

func (t liveTab) Siblings() (tabs []live.Tab) {
	t.locked(func() {
		if !t.instance.sessions[t.session] || t.instance.dead() {
			return // this lock no longer guards the session's tabs
		}
		for _, other := range t.session.tabs {
			if !other.closed && !other.crashed {
				tabs = append(tabs, liveTab{other})
			}
		}
	})
	return tabs
}

func (t liveTab) Status() (status live.Status) {
	t.locked(func() {
		status.URL = t.main.url
		if d := t.dialog; d != nil {
			status.Dialog, status.Message, status.Default = d.Type, d.Message, d.Default
		}
	})
	return status
}

// asLive keeps a nil tab nil.
func (t *tab) asLive() live.Tab {
	if t == nil {
		return nil
	}
	return liveTab{t}
}

func (s *Session) openForPerson(ctx context.Context) (live.Tab, error) {
	if err := s.callMu.lockContext(ctx); err != nil {
		return nil, err
	}
	defer s.callMu.unlock()
	t, _, err := s.ready(ctx)
	return t.asLive(), err
}

// Cast is the Controller's.
func (s *Session) Cast(ctx context.Context, show func(scene Scene, picture []byte)) {
	s.Controller.Cast(ctx, func(scene live.Scene, picture []byte) { show(Scene(scene), picture) })
}

// Address is that of the page which the session is at, or empty. It waits for no call.
func (s *Session) Address() string {
	t, _ := s.Shown()
	if t == nil {
		return ""
	}
	return s.secrets.Load().Mask(t.Status().URL)
}

// ReservePicture reserves the session, if no call is running, for a JPEG of the viewport with the secrets covered.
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

package server

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/browser"
)

const (
	liveProtocol = "errand.live.v1"
	// sendPatience is how long a viewer may leave a message unread before it is dropped.
	sendPatience = 30 * time.Second
	maxGesture   = 1 << 20
)

// screen is a browser session that people can watch. It is cast only while somebody does.
type screen struct {
	Browser
	session *browser.Session
	// named hears of an address that a person has typed. It may be nil.
	named func(address string)
	// handedBack hears that a person has given control back. It may be nil.
	handedBack func(context.Context) error
	life       context.Context
	hide       context.CancelFunc

	turnover sync.Mutex // held while a viewer comes or goes
	stopCast func()

	mu      sync.Mutex
	viewers map[chan struct{}]bool
	scene   []byte // as JSON
	picture []byte
	frames  int
}

// Show puts a session in the live view until hide is called, in place of any other of that name.
func (s *Server) Show(name, title string, session *browser.Session) (hide func()) {
	return s.show(&screen{Browser: Browser{Name: name, Title: title}, session: session})
}

func (s *Server) show(sc *screen) (hide func()) {
	sc.life, sc.hide = context.WithCancel(s.life)
	sc.Opened = time.Now()
	sc.viewers = map[chan struct{}]bool{}
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.screens[sc.Name]; old != nil {
		old.hide()
	}
	s.screens[sc.Name] = sc
	return func() {
		sc.hide()
		sc.session.SetControl(browser.ByAgent) // nobody could hand it back any more
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.screens[sc.Name] == sc {
			delete(s.screens, sc.Name)
		}
	}
}

func (s *Server) screen(name string) (*screen, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sc := s.screens[name]; sc != nil {
		return sc, nil
	}
	return nil, huma.Error404NotFound("no such browser is open; GET /v1/browsers lists those that are")
}

// Handover says who is to drive a browser.
type Handover struct {
	Control browser.Control `json:"control" enum:"agent,paused,person"`
}

func (s *Server) addLiveView() {
	s.addBrowsers()
	action(s, "PUT /v1/browsers/{name}/control", "Pause a browser, take it over or hand it back", func(ctx context.Context, in *struct {
		Name string `path:"name"`
		Body Handover
	}) error {
		sc, err := s.screen(in.Name)
		if err != nil {
			return err
		}
		return sc.handTo(ctx, in.Body.Control)
	})
	s.Mount("GET /v1/browsers/{name}/live", http.HandlerFunc(s.serveLive))
	s.openAPI().AddOperation(&huma.Operation{
		OperationID: "watch-a-browser", Method: http.MethodGet, Path: "/v1/browsers/{name}/live", Summary: "Watch a browser", Tags: []string{"browsers"},
		Description: "A WebSocket. It sends JPEG frames as binary and the scene as JSON, and takes a person's input as JSON.",
		Parameters:  []*huma.Param{{Name: "name", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}},
		Responses:   map[string]*huma.Response{"101": {Description: "Switching Protocols", Content: s.content("application/json", browser.Scene{})}},
	})
}

// handTo changes who drives the browser.
func (sc *screen) handTo(ctx context.Context, control browser.Control) error {
	var wasTaken bool
	select {
	case <-sc.session.TakenOver():
		wasTaken = true
	default:
	}
	sc.session.SetControl(control)
	if wasTaken && control == browser.ByAgent && sc.handedBack != nil {
		return sc.handedBack(ctx)
	}
	return nil
}

// watch gives a channel that signals news. A viewer takes only the latest, so a slow one skips frames and holds nobody up.
func (sc *screen) watch() (news chan struct{}, leave func()) {
	news = make(chan struct{}, 1)
	news <- struct{}{}
	count := func(change func()) int {
		sc.mu.Lock()
		defer sc.mu.Unlock()
		change()
		return len(sc.viewers)
	}
	sc.turnover.Lock()
	defer sc.turnover.Unlock()
	if count(func() { sc.viewers[news] = true }) == 1 {
		ctx, cancel := context.WithCancel(sc.life)
		var cast sync.WaitGroup
		cast.Go(func() { sc.session.Cast(ctx, sc.update) })
		sc.stopCast = func() { cancel(); cast.Wait() }
	}
	return news, func() {
		sc.turnover.Lock()
		defer sc.turnover.Unlock()
		if count(func() { delete(sc.viewers, news) }) == 0 {
			sc.stopCast()
			count(func() { sc.scene, sc.picture = nil, nil })
		}
	}
}

func (sc *screen) watched() bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return len(sc.viewers) > 0
}

func (sc *screen) update(scene browser.Scene, picture []byte) {
	encoded, _ := json.Marshal(scene) // plain data
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.scene = encoded; picture != nil {
		sc.picture, sc.frames = picture, sc.frames+1
	}
	for news := range sc.viewers {
		signal(news)
	}
}

func signal(news chan struct{}) {
	select {
	case news <- struct{}{}:
	default:
	}
}

func (s *Server) serveLive(w http.ResponseWriter, r *http.Request) {
	sc, err := s.screen(r.PathValue("name"))
	if err != nil {
		refuse(w, http.StatusNotFound, err.Error())
		return
	}
	// admit has checked the origin.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{liveProtocol}, InsecureSkipVerify: true})
	if err != nil {
		return
	}
	conn.SetReadLimit(maxGesture)
	ctx, cancel := context.WithCancel(sc.life)
	var input sync.WaitGroup
	defer input.Wait()
	defer func() { _ = conn.CloseNow() }()
	defer cancel()
	input.Go(func() {
		defer cancel()
		sc.takeInput(ctx, conn)
	})
	sc.sendFrames(ctx, conn)
}

func (sc *screen) takeInput(ctx context.Context, conn *websocket.Conn) {
	for {
		var gesture browser.Gesture
		if wsjson.Read(ctx, conn, &gesture) != nil {
			return
		}
		if gesture.Kind == "open" && sc.named != nil {
			sc.named(strings.TrimSpace(gesture.Text))
		}
		if err := sc.session.Drive(ctx, gesture); err != nil && wsjson.Write(ctx, conn, map[string]string{"error": err.Error()}) != nil {
			return
		}
	}
}

func (sc *screen) sendFrames(ctx context.Context, conn *websocket.Conn) {
	news, leave := sc.watch()
	defer leave()
	send := func(kind websocket.MessageType, data []byte) bool {
		ctx, cancel := context.WithTimeout(ctx, sendPatience)
		defer cancel()
		return conn.Write(ctx, kind, data) == nil
	}
	var sentScene []byte
	sentFrame := 0
	for {
		select {
		case <-news:
		case <-ctx.Done():
			return
		}
		sc.mu.Lock()
		scene, picture, frame := sc.scene, sc.picture, sc.frames
		sc.mu.Unlock()
		if !slices.Equal(scene, sentScene) && !send(websocket.MessageText, scene) ||
			picture != nil && frame != sentFrame && !send(websocket.MessageBinary, picture) {
			return
		}
		sentScene, sentFrame = scene, frame
	}
}

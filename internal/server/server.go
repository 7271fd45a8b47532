// Package server is the daemon's HTTP face: the API, its streams of events, the live view, and the console's files.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
)

// DefaultAddress is where the server listens unless told otherwise.
const DefaultAddress = "127.0.0.1:7717"

// Options say where a server listens and whom it lets in.
type Options struct {
	Config  *config.Config
	Version string
	// Listen is the address. If empty, it is DefaultAddress or, if that is taken, a free port.
	Listen string
	// Hosts are the names, besides localhost, under which the server may be reached. "*" is any.
	Hosts []string
	// Origins may call the API besides the server's own, like chrome-extension://ID.
	Origins []string
	// Hold keeps a daemon on demand alive until release is called. It may be nil.
	Hold func() (release func())
}

// Server serves HTTP between Start and Close. Add routes before Start.
type Server struct {
	// API takes operations, with huma.Register. They need the token, and appear in the OpenAPI document.
	API huma.API

	options  Options
	endpoint config.Endpoint
	guarded  *http.ServeMux // behind the token
	open     *http.ServeMux // without it
	web      *http.Server
	withdraw func()

	// life ends at Close, and with it every request and all work in the background.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	// editing is held from checking a name, or a procedure's digest, until what bears it is saved.
	editing sync.Mutex
	tasks   taskStarter

	mu            sync.Mutex
	screens       map[string]*screen
	chats         *chatstore.Store
	conversations map[string]*conversation
	browsers      pool.Pool
}

// New prepares a server. It opens nothing.
func New(options Options) (*Server, error) {
	if options.Hold == nil {
		options.Hold = func() func() { return func() {} }
	}
	token, err := options.Config.Token("daemon")
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, guarded: http.NewServeMux(), open: http.NewServeMux(), screens: map[string]*screen{}}
	s.conversations = map[string]*conversation{}
	s.endpoint = config.Endpoint{Token: token, Instance: rand.Text()}
	s.life, s.end = context.WithCancel(context.Background())
	s.API = humago.New(s.guarded, apiConfig(options.Version))
	s.open.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, map[string]bool{"ok": true}) })
	s.open.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, s.openAPI()) })
	s.addConsole()
	s.addConversations()
	s.addStanding()
	s.addAttachments()
	s.addPrompts()
	s.addEvents()
	s.addLiveView()
	s.addRuns()
	s.addJobs()
	s.addTaskCalls()
	s.addProcedures()
	s.addRecordings()
	s.addModelSettings()
	s.addToolSettings()
	s.addTrustSettings()
	return s, nil
}

// Mount adds a handler behind the token, for a pattern of http.ServeMux.
func (s *Server) Mount(pattern string, handler http.Handler) { s.guarded.Handle(pattern, handler) }

// MountSelfGuarded adds a handler that checks credentials of its own. Host and Origin are still checked for it.
func (s *Server) MountSelfGuarded(pattern string, handler http.Handler) {
	s.open.Handle(pattern, handler)
}

// Endpoint is how the server is reached. Its URL is set by Start.
func (s *Server) Endpoint() config.Endpoint { return s.endpoint }

// Start listens, and publishes the endpoint in the home.
func (s *Server) Start() error {
	listener, err := listen(s.options.Listen)
	if err != nil {
		return err
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	s.endpoint.URL = "http://" + address.String()
	if s.withdraw, err = s.options.Config.Home.Publish(s.endpoint); err != nil {
		listener.Close()
		return err
	}
	s.web = &http.Server{
		Handler: http.HandlerFunc(s.admit), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return s.life },
	}
	s.work.Go(func() { _ = s.web.Serve(listener) }) // it ends only by Close
	return nil
}

func listen(address string) (net.Listener, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", cmp.Or(address, DefaultAddress))
	if err != nil && address == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: give --listen a free address, like %s", err, DefaultAddress)
	}
	return listener, nil
}

// Close ends all requests and runs, and returns when they have ended. It is safe before Start.
func (s *Server) Close() {
	s.end()
	if s.web != nil {
		s.withdraw()
		grace, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.web.Shutdown(grace)
		_ = s.web.Close()
	}
	s.work.Wait()
	s.mu.Lock()
	conversations, chats := slices.Collect(maps.Values(s.conversations)), s.chats
	s.mu.Unlock()
	for _, c := range conversations {
		c.closeTabs()
	}
	s.browsers.Close()
	if chats != nil {
		_ = chats.Close() // all is written
	}
}

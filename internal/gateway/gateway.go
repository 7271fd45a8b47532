// Package gateway serves the router as an OpenAI-compatible service for a team, with a key and a plan for each user.
package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/llm"
)

const (
	maxBody      = 32 << 20
	clientWait   = time.Minute // for a caller to send its request, or to take one write
	drainTimeout = 20 * time.Second
)

// Gateway is the service's HTTP handler.
type Gateway struct {
	cfg    *config.Config
	ledger *ledger.Ledger
	log    *slog.Logger
	offers map[string]*offer
	mux    *http.ServeMux
	active sync.WaitGroup
}

// caller is the user behind a request.
type caller struct {
	ledger.User
	plan config.Plan
}

// New opens every model that the gateway offers, so that a bad route fails now and not at its first request.
func New(ctx context.Context, cfg *config.Config, book *ledger.Ledger, log *slog.Logger) (*Gateway, error) {
	offers, err := openOffers(ctx, cfg, log)
	if err != nil {
		return nil, err
	}
	g := &Gateway{cfg: cfg, ledger: book, log: log, offers: offers, mux: http.NewServeMux()}
	g.handle("POST", "/v1/chat/completions", g.chat)
	g.handle("POST", "/v1/embeddings", g.embeddings)
	g.handle("GET", "/v1/models", g.listModels)
	g.handle("GET", "/v1/models/{name...}", g.showModel)
	g.handle("GET", "/v1/usage", g.usage)
	g.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, object{"status": "ok"}) })
	g.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(http.StatusNotFound, "unknown_url", "no such path: the base URL ends in /v1, and serves chat completions and embeddings").write(w)
	})
	return g, nil
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) { g.mux.ServeHTTP(w, r) }

// Serve answers until the context ends. Requests in flight then get a while to finish, and are settled either way.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: g, ReadHeaderTimeout: clientWait, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelWarn)}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		if err := g.ledger.Sweep(ctx, time.Now()); err != nil && ctx.Err() == nil {
			g.log.Error("settling lost requests", "error", err)
		}
		select {
		case <-ticker.C:
		case err := <-stopped:
			return err
		case <-ctx.Done():
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
			defer cancel()
			if server.Shutdown(grace) != nil {
				server.Close()
			}
			g.active.Wait()
			return nil
		}
	}
}

func (g *Gateway) handle(method, path string, serve func(http.ResponseWriter, *http.Request, caller) error) {
	g.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		g.active.Add(1)
		defer g.active.Done()
		who, err := g.identify(r)
		if err == nil && r.Method != method {
			w.Header().Set("Allow", method)
			err = refuse(http.StatusMethodNotAllowed, "method_not_allowed", "use %s", method)
		}
		if err == nil {
			err = serve(w, r, who)
		}
		if err != nil && r.Context().Err() == nil {
			g.problemOf(err, who).write(w)
		}
	})
}

func (g *Gateway) identify(r *http.Request) (caller, error) {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return caller{}, refuse(http.StatusUnauthorized, "invalid_api_key", "send your gateway key in the header Authorization: Bearer KEY")
	}
	user, err := g.ledger.Authenticate(strings.TrimSpace(key))
	if err != nil {
		return caller{}, err
	}
	plan, ok := g.cfg.Gateway.Plans[user.Plan]
	if !ok {
		return caller{}, refuse(http.StatusForbidden, "unknown_plan", "your plan %q does not exist on this gateway: ask its operator for another", user.Plan)
	}
	return caller{user, plan}, nil
}

func readBody(w http.ResponseWriter, r *http.Request, into any) error {
	tooLarge := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "request_too_large", "the request is over the limit of 32 MiB")
	}
	if r.ContentLength > maxBody {
		return tooLarge()
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(clientWait))
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge()
	} else if err != nil {
		return invalid("the request's body broke off")
	}
	_ = control.SetReadDeadline(time.Time{})
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s can't be a JSON %s", cmp.Or(strings.ToLower(wrong.Field), "the body"), wrong.Value)
	} else if err != nil {
		return invalid("the body is not JSON: %v", err)
	}
	return nil
}

func (g *Gateway) usage(w http.ResponseWriter, _ *http.Request, who caller) error {
	standing, err := g.ledger.Standing(who.Name, who.plan, time.Now())
	if err == nil {
		writeJSON(w, http.StatusOK, object{"user": who.Name, "plan": who.Plan, "quota": standing})
	}
	return err
}

// close ends a hold: a nil usage gives it back. If the database fails, the sweep settles it later.
func (g *Gateway) close(hold ledger.Hold, model string, usage *llm.Usage) {
	var err error
	if usage == nil {
		err = g.ledger.Release(hold)
	} else {
		err = g.ledger.Settle(hold, model, *usage)
	}
	if err != nil {
		g.log.Error("settling a request", "error", err)
	}
}

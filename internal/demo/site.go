// Package demo is a small web site with a shop and an issue list, for trying errand where nothing can go wrong.
package demo

import (
	"embed"
	"html/template"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed pages.html
var pages embed.FS

// Product is something that the shop sells.
type Product struct {
	ID, Name, Price, About string
	Stock                  int
}

// Issue is a report on the issue list.
type Issue struct {
	Number       int
	Title, Label string
	Closed       bool
}

// State is all that a visitor can alter.
type State struct {
	Basket      map[string]int // by product id
	Issues      []Issue
	Subscribers map[string]bool // by address: whether they want offers too
}

// FirstState is what a site holds when it starts.
func FirstState() State {
	return State{
		Basket:      map[string]int{},
		Issues:      []Issue{{1, "Checkout is slow", "bug", false}, {2, "Sell gift cards", "idea", false}},
		Subscribers: map[string]bool{},
	}
}

// Site is the demo site, served on loopback.
type Site struct {
	URL string

	server   *http.Server
	pages    *template.Template
	products []Product

	mu     sync.Mutex
	state  State
	notice string // shown once, on the next page
}

// Start serves a site with its first content on a free port.
func Start() (*Site, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Site{
		URL:   "http://" + listener.Addr().String(),
		pages: template.Must(template.ParseFS(pages, "pages.html")),
		products: []Product{
			{"kettle", "Blue kettle", "$34.50", "Holds 1.7 litres. Made in Portugal.", 12},
			{"teapot", "Glass teapot", "$21.00", "Holds 0.9 litres. Made in Poland.", 7},
			{"grinder", "Coffee grinder", "$58.25", "Has 18 settings. Made in Japan.", 0},
		},
		state: FirstState(),
	}
	s.server = &http.Server{Handler: http.NewCrossOriginProtection().Handler(s.routes()), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = s.server.Serve(listener) }() // it ends with Close
	return s, nil
}

// Close stops the site.
func (s *Site) Close() error { return s.server.Close() }

// State is a copy of what the site holds now: the truth about what a run did.
func (s *Site) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return State{maps.Clone(s.state.Basket), slices.Clone(s.state.Issues), maps.Clone(s.state.Subscribers)}
}

func (s *Site) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, name := range map[string]string{
		"/{$}": "shop", "/products/{id}": "product", "/basket": "basket", "/newsletter": "newsletter",
		"/issues": "issues", "/issues/new": "new-issue", "/issues/{number}": "issue",
	} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) { s.show(w, r, name, "") })
	}
	mux.HandleFunc("POST /products/{id}", s.form("product", s.addToBasket))
	mux.HandleFunc("POST /basket", s.form("basket", s.removeFromBasket))
	mux.HandleFunc("POST /newsletter", s.form("newsletter", s.subscribe))
	mux.HandleFunc("POST /issues/new", s.form("new-issue", s.openIssue))
	mux.HandleFunc("POST /issues/{number}", s.form("issue", s.closeIssue))
	return mux
}

func (s *Site) show(w http.ResponseWriter, r *http.Request, page, problem string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	product, issue := s.product(r), s.issue(r)
	if page == "product" && product == nil || page == "issue" && issue == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if problem != "" {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	// Only a visitor who has left makes this fail.
	_ = s.pages.ExecuteTemplate(w, page, map[string]any{
		"State": s.state, "Products": s.products, "Product": product, "Issue": issue, "Notice": s.notice, "Problem": problem,
	})
	s.notice = ""
}

func (s *Site) product(r *http.Request) *Product {
	if at := slices.IndexFunc(s.products, func(p Product) bool { return p.ID == r.PathValue("id") }); at >= 0 {
		return &s.products[at]
	}
	return nil
}

func (s *Site) issue(r *http.Request) *Issue {
	if number, _ := strconv.Atoi(r.PathValue("number")); number >= 1 && number <= len(s.state.Issues) {
		return &s.state.Issues[number-1]
	}
	return nil
}

// form handles a submission. Its change gives the page to go to and a notice, or no page and a problem.
func (s *Site) form(page string, change func(*http.Request) (next, message string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // a broken form reads as an empty one
		s.mu.Lock()
		next, message := change(r)
		if next != "" {
			s.notice = message
		}
		s.mu.Unlock()
		if next == "" {
			s.show(w, r, page, message)
			return
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

func (s *Site) addToBasket(r *http.Request) (next, message string) {
	product := s.product(r)
	quantity, _ := strconv.Atoi(r.FormValue("quantity"))
	if product == nil || quantity < 1 || quantity > product.Stock-s.state.Basket[product.ID] {
		return "", "Sorry, we can't sell that many."
	}
	s.state.Basket[product.ID] += quantity
	return "/basket", product.Name + " was added to your basket."
}

func (s *Site) removeFromBasket(r *http.Request) (next, message string) {
	delete(s.state.Basket, r.FormValue("remove"))
	return "/basket", "The item was removed."
}

func (s *Site) subscribe(r *http.Request) (next, message string) {
	address := strings.TrimSpace(r.FormValue("email"))
	if !strings.Contains(address, "@") {
		return "", "An email address is required."
	}
	s.state.Subscribers[address] = r.FormValue("offers") != ""
	return "/", address + " is now subscribed."
}

func (s *Site) openIssue(r *http.Request) (next, message string) {
	issue := Issue{Number: len(s.state.Issues) + 1, Title: strings.TrimSpace(r.FormValue("title")), Label: r.FormValue("label")}
	if issue.Title == "" {
		return "", "A title is required."
	}
	s.state.Issues = append(s.state.Issues, issue)
	number := strconv.Itoa(issue.Number)
	return "/issues/" + number, "Issue " + number + " was created."
}

func (s *Site) closeIssue(r *http.Request) (next, message string) {
	issue := s.issue(r)
	if issue == nil {
		return "", "There is no such issue."
	}
	issue.Closed = true
	return r.URL.Path, "The issue was closed."
}

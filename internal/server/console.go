package server

import (
	"embed"
	"net/http"
)

//go:embed generated
var consoleFiles embed.FS

// addConsole serves the console's files. They hold no data, so they need no token.
func (s *Server) addConsole() {
	for pattern, file := range map[string]struct{ name, kind string }{
		"GET /{$}":         {"console.html", "text/html; charset=utf-8"},
		"GET /console.js":  {"console.js", "text/javascript; charset=utf-8"},
		"GET /console.css": {"console.css", "text/css; charset=utf-8"},
		"GET /icon.svg":    {"icon.svg", "image/svg+xml"},
	} {
		s.open.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", file.kind) // Windows' registry may say otherwise
			http.ServeFileFS(w, r, consoleFiles, "generated/"+file.name)
		})
	}
}

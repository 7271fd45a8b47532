package server

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/browser"
)

// Browser is one that can be watched.
type Browser struct {
	Name         string    `json:"name"`
	Title        string    `json:"title"`
	Conversation string    `json:"conversation,omitempty"`
	State        string    `json:"state" enum:"idle,working,asking,paused,person" doc:"asking waits for an approval or an answer; person means that somebody has taken over."`
	URL          string    `json:"url,omitempty" doc:"The page that it is at."`
	Tabs         int       `json:"tabs"`
	Opened       time.Time `json:"opened"`
}

func (s *Server) addBrowsers() {
	route(s, "GET /v1/browsers", "List the browsers that can be watched", s.listBrowsers)
	action(s, "DELETE /v1/browsers/{name}", "Close a browser", s.closeBrowser)
}

// listBrowsers gives the newest first.
func (s *Server) listBrowsers(context.Context, *struct{}) ([]Browser, error) {
	s.mu.Lock()
	screens := slices.Collect(maps.Values(s.screens))
	s.mu.Unlock()
	all := []Browser{}
	for _, sc := range screens {
		described := sc.Browser
		described.State, described.URL = s.stateOf(sc.Conversation), sc.session.Address()
		if control := sc.session.InControl(); control != browser.ByAgent {
			described.State = string(control)
		}
		_, tabs := sc.session.Shown()
		described.Tabs = len(tabs)
		all = append(all, described)
	}
	slices.SortFunc(all, func(a, b Browser) int { return b.Opened.Compare(a.Opened) })
	return all, nil
}

// closeBrowser stops the turn that uses a conversation's tabs, and closes them. The conversation stays.
func (s *Server) closeBrowser(ctx context.Context, in *byName) error {
	sc, err := s.screen(in.Name)
	if err != nil {
		return err
	}
	if sc.Conversation == "" {
		return huma.Error409Conflict("this browser belongs to a sign-in or a recording, and closes when that ends")
	}
	c, err := s.conversation(ctx, sc.Conversation)
	if err != nil {
		return err
	}
	c.turnMu.Lock()
	defer c.turnMu.Unlock()
	c.stop()
	c.closeTabs()
	return nil
}

package browser

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/selector"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/plainjson"
)

// View says what a snapshot shows.
type View struct {
	// Target narrows it to one element and what that holds.
	Target string
	// Full lifts the budget.
	Full  bool
	Depth int
	Boxes bool
}

// inspect runs a call that only looks. With a target, work gets its node; otherwise nil.
func (s *Session) inspect(ctx context.Context, what, target string, work func(a *action, page *snapshot.Page, n *snapshot.Node) error) *Result {
	return s.run(ctx, evidence.Look, what, func(a *action) error {
		if _, err := a.tab.look(ctx, true); err != nil {
			return err
		}
		var n *snapshot.Node
		if target != "" {
			var err error
			if n, err = a.locate(target); err != nil {
				return err
			}
		}
		return work(a, a.tab.page, n)
	})
}

// Snapshot shows the page.
func (s *Session) Snapshot(ctx context.Context, view View) *Result {
	return s.inspect(ctx, "look at the page", view.Target, func(a *action, page *snapshot.Page, n *snapshot.Node) error {
		style := snapshot.View{Budget: s.options.Budget, Depth: view.Depth, Boxes: view.Boxes, Whole: n != nil}
		if view.Full {
			style.Budget = 0
		}
		if n == nil {
			a.showPage, a.result.Body = true, page.Render(style)
			if !view.Full && !page.Fits(style.Budget) {
				a.facts.unseen(evidence.Cut, "")
			}
		} else {
			a.result.Body = snapshot.Render(page.Within(n), style)
		}
		return nil
	})
}

// Find shows the lines of the whole page that contain a text or match a regular expression, with their rows.
func (s *Session) Find(ctx context.Context, text, pattern string, limit int) *Result {
	return s.inspect(ctx, "find "+form.QuoteAll([]string{text + pattern}), "", func(a *action, page *snapshot.Page, _ *snapshot.Node) (err error) {
		words := selector.Like(text)
		if (strings.TrimSpace(text) == "") == (pattern == "") {
			return errors.New("give either text or regex")
		} else if pattern != "" {
			if words, err = selector.Pattern(pattern); err != nil {
				return err
			}
		}
		body, matches := page.Find(words, s.options.Budget/2, limit)
		if a.result.Body = body; matches == 0 {
			a.note("found", "nothing in what the page shows; a list may load more as it is scrolled")
		} else {
			a.note("found", "%d", matches)
		}
		return nil
	})
}

// Info gives the forms, links and buttons of the page, or of a target, as JSON.
func (s *Session) Info(ctx context.Context, target string) *Result {
	return s.inspect(ctx, "list the page's controls", target, func(a *action, page *snapshot.Page, n *snapshot.Node) error {
		lines := page.Lines
		if n != nil {
			lines = page.Within(n)
		}
		return a.writeJSON(page.Info(lines))
	})
}

// Tables gives the tables of the page, or those in or around a target, as JSON.
func (s *Session) Tables(ctx context.Context, target string) *Result {
	return s.inspect(ctx, "read tables", target, func(a *action, page *snapshot.Page, n *snapshot.Node) error {
		return a.writeJSON(page.Tables(n))
	})
}

func (a *action) writeJSON(value any) error {
	data, err := plainjson.Marshal(value)
	a.result.Body = string(data)
	return err
}

// Properties are what Get can give.
var Properties = []string{"text", "html", "value", "attr", "title", "url", "count", "box", "visible", "enabled", "checked"}

// Get gives one property of a target or of the page, bare, for scripts. name is that of an attribute.
func (s *Session) Get(ctx context.Context, property, target, name string) *Result {
	located := target
	if _, isRef := refIn(target); !isRef && (property == "count" || property == "visible") {
		located = "" // none and several are answers too
	}
	return s.inspect(ctx, "get "+snapshot.Shorten(property, 20), located, func(a *action, page *snapshot.Page, n *snapshot.Node) (err error) {
		nodes := []*snapshot.Node{n}
		if n == nil && target != "" {
			if nodes, err = a.tab.locateAll(a.ctx, target); err != nil {
				return err
			}
		}
		a.result.Body, err = a.property(property, name, page, nodes)
		return err
	})
}

func (a *action) property(property, name string, page *snapshot.Page, nodes []*snapshot.Node) (string, error) {
	switch {
	case property == "url":
		return page.URL, nil
	case property == "title":
		return page.Title, nil
	case len(nodes) > 0 && nodes[0] == nil && property == "text":
		return page.Prose(func(*snapshot.Line) bool { return false }), nil
	case len(nodes) > 0 && nodes[0] == nil:
		return "", fmt.Errorf("name a target, and one of %s", strings.Join(Properties, ", "))
	case property == "count":
		return strconv.Itoa(len(nodes)), nil
	case property == "visible":
		return strconv.FormatBool(len(nodes) > 0 && nodes[0].Rendered()), nil
	}
	n := nodes[0]
	switch property {
	case "text":
		return n.Text(), nil
	case "attr":
		value, found := n.Lookup(name)
		if !found {
			return "", aim.Refuse(n, "has no attribute %s", snapshot.Quote(name))
		}
		return value, nil
	case "box":
		return fmt.Sprintf(`{"x":%.0f,"y":%.0f,"width":%.0f,"height":%.0f}`, n.Box.X, n.Box.Y, n.Box.W, n.Box.H), nil
	case "enabled":
		return strconv.FormatBool(!n.Disabled()), nil
	case "checked":
		checked, _ := n.Checked()
		return strconv.FormatBool(checked), nil
	case "value", "html":
		if n.IsSecret() {
			return n.Value(), nil
		}
		e, err := a.hold(n)
		if err != nil {
			return "", err
		}
		var html string
		if property == "html" {
			err = e.do(a.ctx, &html, "html")
			return html, err
		}
		return e.text()
	}
	return "", fmt.Errorf("there is no property %.20q: use one of %s", property, strings.Join(Properties, ", "))
}

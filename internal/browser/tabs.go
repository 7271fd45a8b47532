package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/evidence"
	"github.com/errand/errand/internal/secret"
)

// tabFacts asks the browser, not the page, so a frozen tab is listed like any other.
func (s *Session) tabFacts(t *tab) evidence.Tab {
	ctx, cancel := context.WithTimeout(context.Background(), frameTime)
	defer cancel()
	var reply struct {
		Info struct{ Title string } `json:"targetInfo"`
	}
	_ = t.instance.conn.Send("", "Target.getTargetInfo", cdp.Params{"targetId": t.root.id}).Wait(ctx, &reply) // it then goes without a title
	var facts evidence.Tab
	var refusals []error
	t.locked(func() { facts.Index, facts.URL, refusals = slices.Index(s.tabs, t), t.main.url, t.activity.refusals })
	if !strings.Contains(facts.URL, reply.Info.Title) {
		facts.Title = s.fact(reply.Info.Title, shortFact)
	}
	if len(refusals) > 0 {
		facts.Refusal = s.fact(refusals[0].Error(), longFact)
	}
	facts.URL = s.fact(secret.WithoutAccount(facts.URL), longFact)
	return facts
}

func (t *tab) tabAt(index int) (found *tab, err error) {
	t.locked(func() {
		if index < 0 || index >= len(t.session.tabs) {
			err = fmt.Errorf("there is no tab %d: they are numbered 0 to %d", index, len(t.session.tabs)-1)
		} else {
			found = t.session.tabs[index]
		}
	})
	return found, err
}

// Tabs lists the session's tabs.
func (s *Session) Tabs(ctx context.Context) *Result {
	return s.run(ctx, evidence.ManageTabs, "list tabs", func(a *action) error {
		var tabs []*tab
		a.tab.locked(func() {
			for _, t := range s.tabs {
				t.popup, tabs = false, append(tabs, t)
			}
		})
		lines := make([]string, len(tabs))
		for i, t := range tabs {
			if lines[i] = describeTab(s.tabFacts(t)); t == s.current {
				lines[i] += " (current)"
			}
		}
		a.result.Body, a.result.TabCount = strings.Join(lines, "\n"), len(tabs)
		return nil
	})
}

// switchTo names the tab by its number alone, since its page follows.
func (a *action) switchTo(t *tab) {
	a.current, a.tab, a.before, a.showPage, a.result.Halt = t, t, nil, true, true
	t.root.send("Page.bringToFront", nil)
	var index int
	t.locked(func() { index = slices.Index(a.tabs, t) })
	a.note("tab", "now on %d", index)
}

// NewTab opens a tab, at an address if one is given, and makes it the current one.
func (s *Session) NewTab(ctx context.Context, address string) *Result {
	return s.run(ctx, evidence.ManageTabs, "open a new tab", func(a *action) error {
		var count int
		if a.tab.locked(func() { count = len(s.tabs) }); count >= maxTabs {
			return fmt.Errorf("%d tabs are open, which is the most; close one first", count)
		}
		// The blank tab that this very call had to make serves.
		if a.tab.page != nil || a.tab.url() != "about:blank" || count > 1 {
			t, err := s.openTab(ctx)
			if err != nil {
				return err
			}
			a.switchTo(t)
		}
		if a.mode, a.showPage = moves, true; address == "" {
			return nil
		}
		return a.navigate(address)
	})
}

// SelectTab makes a tab the current one.
func (s *Session) SelectTab(ctx context.Context, index int) *Result {
	return s.run(ctx, evidence.ManageTabs, fmt.Sprint("select tab ", index), func(a *action) error {
		t, err := a.tab.tabAt(index)
		if err != nil {
			return err
		}
		a.switchTo(t)
		a.mode = moves
		return a.settle()
	})
}

// CloseTab closes a tab, or with a negative index the current one.
func (s *Session) CloseTab(ctx context.Context, index int) *Result {
	return s.run(ctx, evidence.ManageTabs, "close a tab", func(a *action) (err error) {
		t := a.tab
		if index >= 0 {
			if t, err = a.tab.tabAt(index); err != nil {
				return err
			}
		}
		if err := t.close().Wait(ctx, nil); err != nil {
			return err
		}
		t.locked(func() { t.closed, t.dialog = true, nil })
		was := a.tab
		if a.tab, _, err = s.ready(ctx); err != nil {
			return err
		}
		a.effective, a.showPage, a.result.Halt = true, a.tab != was, true
		return nil
	})
}

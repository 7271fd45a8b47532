package server

import (
	"fmt"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/engine"
)

const maxNamedTabs = 8

// NamedTab is an open tab that the person has named in a message, besides the one that the message is about.
type NamedTab struct {
	ID   int  `json:"id,omitempty" minimum:"0" doc:"For a task in the person's own browser: the id of the tab, which they have given."`
	Page Page `json:"page"`
}

// TabTitle is how a conversation remembers a named tab.
type TabTitle struct {
	ID    int    `json:"id,omitempty"`
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
}

// checkMaterial refuses too many tabs or files, and finds the files.
func (t *turn) checkMaterial(kept attachments) error {
	switch {
	case len(t.Files) > maxAttachments:
		return huma.Error422UnprocessableEntity(fmt.Sprintf("a message takes at most %d files", maxAttachments))
	case len(t.Tabs) > maxNamedTabs:
		return huma.Error422UnprocessableEntity(fmt.Sprintf("a message names at most %d tabs", maxNamedTabs))
	case t.Mode == "replay" && len(t.Files)+len(t.Tabs) > 0:
		return huma.Error422UnprocessableEntity("a replay takes no files and no further tabs")
	}
	for _, id := range t.Files {
		file, err := kept.find(id)
		if err != nil {
			return err
		}
		if !t.hasFile(id) {
			t.files = append(t.files, file)
		}
	}
	return nil
}

func (t *turn) hasFile(id string) bool {
	return slices.ContainsFunc(t.files, func(file Attachment) bool { return file.ID == id })
}

// tellMaterial adds what came with a message to its event.
func (t *turn) tellMaterial(event *Event) {
	event.Tab, event.Files = t.Tab, slices.Clone(t.files)
	for _, tab := range t.Tabs {
		event.Tabs = append(event.Tabs, TabTitle{tab.ID, t.mask(tab.Page.URL), t.mask(tab.Page.Title)})
	}
}

// givenTabs are the named tabs that a task may work in.
func (t *turn) givenTabs() (ids []int) {
	for _, tab := range t.Tabs {
		if t.isGiven(tab) {
			ids = append(ids, tab.ID)
		}
	}
	return ids
}

func (t *turn) isGiven(tab NamedTab) bool { return t.Mode == "task" && t.Extension && tab.ID != 0 }

// currentTab is the id of the tab that a task in the person's own browser is in, or 0.
func (t *turn) currentTab() int {
	if t.job == nil || t.Mode != "task" {
		return 0
	}
	return t.job.Session.TabID()
}

// material is what came with the message, and then the files of earlier ones, the latest first, as far as the limit goes.
func (t *turn) material() (all []engine.Material) {
	// The page of a question is its source already, and that of a task is shown by the browser.
	if page := t.Page; page != nil && t.Mode != "ask" && page.Selection != "" {
		all = append(all, engine.Material{Address: page.URL, Page: page.held()})
	}
	for _, tab := range t.Tabs {
		all = append(all, engine.Material{Address: tab.Page.URL, Page: tab.Page.held(), Given: t.isGiven(tab)})
	}
	kept, room := t.conversation.server.attachments(), maxAttachments-len(t.files)
	for _, file := range t.files {
		all = append(all, engine.Material{File: kept.claim(file, t.conversation.id).path})
	}
	for _, file := range slices.Backward(kept.list(t.conversation.id)) {
		if room > 0 && !t.hasFile(file.ID) {
			all = append(all, engine.Material{File: file.path, Earlier: true})
			room--
		}
	}
	return all
}

func (p *Page) held() *engine.HeldPage {
	return &engine.HeldPage{Title: p.Title, Selection: p.Selection, File: p.File, HTML: p.HTML}
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/ask"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/read"
)

// The text of all of a message's material takes about a quarter of the model's window, within these bounds.
const (
	minMaterialBytes = 4000
	maxMaterialBytes = 120_000
)

// Material is something that the person hands over with a message: a file, or else a page as they have it.
type Material struct {
	// File is the path of a file. The job may read it, and upload it.
	File string
	// Earlier marks a file that came with an earlier message. A task or a chat is only told where it is.
	Earlier bool

	Address string
	Page    *HeldPage
	// Given says that the page's tab is among the session's.
	Given bool
}

// readMaterial reads a piece, and gives its picture too if it is one.
func (j *Job) readMaterial(ctx context.Context, m Material) (*read.Document, *llm.Image, error) {
	reader := j.reader(j.Guard)
	if m.File == "" {
		j.Guard.Name(m.Address)
		doc, err := j.readHeld(ctx, reader, m.Address, m.Page)
		return doc, nil, err
	}
	j.Guard.Name(m.File)
	data, err := os.ReadFile(m.File)
	if err != nil {
		return nil, nil, err
	}
	// The person knows the file by its name, and not by where errand keeps it.
	name := filepath.Base(m.File)
	doc, err := reader.ParseFile(ctx, name, data)
	if err != nil {
		return nil, nil, err
	}
	return doc, read.Picture(data), nil
}

// addSources gives a question the request's material as further sources.
func (j *Job) addSources(ctx context.Context, question *ask.Question) error {
	for _, m := range j.request.Material {
		doc, picture, err := j.readMaterial(ctx, m)
		if err == nil && strings.TrimSpace(doc.Text()) == "" {
			err = fmt.Errorf("%s has no text to answer from", doc.URL)
		}
		switch {
		case err != nil && m.Earlier && ctx.Err() == nil:
			continue // it was told of at the time
		case err != nil:
			return &SourceError{err}
		}
		for _, note := range doc.Notes {
			j.warn(doc.URL + ": " + note)
		}
		j.Guard.Saw(doc.URL, doc.Text())
		question.More = append(question.More, doc)
		if picture != nil {
			question.Pictures = append(question.Pictures, agent.Material{About: fmt.Sprintf("This is the picture %q.", doc.URL), Picture: picture})
		}
	}
	return nil
}

// materialFor words the request's material for a loop. What can't be read is still named, since a file may only be meant for an upload.
func (j *Job) materialFor(ctx context.Context, model llm.Info) (all []agent.Material) {
	fresh := 0
	for _, m := range j.request.Material {
		if !m.Earlier {
			fresh++
		}
	}
	room := min(max(model.Window, minMaterialBytes), maxMaterialBytes) / max(fresh, 1)
	for _, m := range j.request.Material {
		shown := agent.Material{About: j.Mask(m.about())}
		if m.Earlier {
			j.Guard.Name(m.File)
			all = append(all, shown)
			continue
		}
		doc, picture, err := j.readMaterial(ctx, m)
		if err != nil {
			j.warn(err.Error())
			shown.About += " Its content could not be read."
			all = append(all, shown)
			continue
		}
		shown.Source, shown.Picture = doc.URL, picture
		shown.Text = j.Mask(strings.TrimSpace(doc.Title + "\n\n" + cmp.Or(m.selection(), doc.Markdown())))
		if len(shown.Text) > room {
			shown.About += " It is long, and this is only its beginning."
			shown.Text = strings.ToValidUTF8(shown.Text[:room], "")
			j.warn(doc.URL + " is long, so the model is shown only its beginning at first")
		}
		j.Guard.Saw(doc.URL, shown.Text)
		all = append(all, shown)
	}
	return all
}

func (m Material) selection() string {
	if m.Page == nil {
		return ""
	}
	return strings.TrimSpace(m.Page.Selection)
}

func (m Material) about() string {
	const useOfFile = "web_fetch reads it and the browser can upload it, by that path."
	switch {
	case m.Earlier:
		return fmt.Sprintf("The user attached the file %q to an earlier message. %s", m.File, useOfFile)
	case m.File != "":
		return fmt.Sprintf("The user has attached the file %q. %s", m.File, useOfFile)
	case m.selection() != "":
		return fmt.Sprintf("The user has selected this text on the page %.500q.", m.Address)
	case m.Given:
		return fmt.Sprintf("The user has named their open tab at %.500q. To work in it, list and select it with browser_tabs.", m.Address)
	}
	return fmt.Sprintf("The user has named their open tab at %.500q.", m.Address)
}

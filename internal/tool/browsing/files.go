package browsing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// dataBudget is the most tokens of data that a result holds. The whole of anything larger goes to a file.
const dataBudget = 8000

// write saves data under the name that a call gave or, with none, under a new name like fallback.
func (f *family) write(ctx context.Context, data []byte, name, fallback string) (string, error) {
	if name != "" && f.Place != nil {
		path, err := f.Place(ctx, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil {
			err = os.WriteFile(path, data, 0o600)
		}
		return path, err
	}
	if name == "" {
		name = fallback
	}
	file, err := browser.CreateUnique(f.Output, name)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}

func (f *family) save(ctx context.Context, r *browser.Result, data []byte, name, fallback string) bool {
	path, err := f.write(ctx, data, name, fallback)
	if err != nil {
		r.Outcome, r.Err, r.Detail = browser.Failed, err, "can't save the file: "+err.Error()
		return false
	}
	r.Notes = append(r.Notes, browser.Note{Kind: "saved", Text: snapshot.Quote(path)})
	return true
}

func (f *family) saveFile(ctx context.Context, r *browser.Result, name, fallback string) *browser.Result {
	if r.Err == nil && r.File != nil {
		f.save(ctx, r, r.File.Data, name, fallback)
	}
	return r
}

// payload is the part of a result that was asked for.
func payload(r *browser.Result) *string {
	if r.Value != "" {
		return &r.Value
	}
	return &r.Body
}

// saveText moves a result's text to a file, if one is named.
func (f *family) saveText(ctx context.Context, r *browser.Result, name string) *browser.Result {
	if text := payload(r); r.Err == nil && name != "" && f.save(ctx, r, []byte(*text+"\n"), name, "") {
		*text = ""
	}
	return r
}

// bound is saveText, and also cuts text that would flood a model, having saved all of it.
func (f *family) bound(ctx context.Context, r *browser.Result, name string) *browser.Result {
	text := payload(r)
	if r.Err != nil || name != "" || f.Unbounded || len(*text) < dataBudget || snapshot.Tokens(*text) <= dataBudget {
		return f.saveText(ctx, r, name)
	}
	whole := *text
	r.Facts.Unseen = append(r.Facts.Unseen, evidence.Unseen{Kind: evidence.Cut})
	for length := 4 * dataBudget; snapshot.Tokens(*text) > dataBudget; length = length * 3 / 4 {
		*text = snapshot.Shorten(whole, length)
	}
	if path, err := f.write(ctx, []byte(whole), "", "result.txt"); err == nil {
		*text += fmt.Sprintf("\n[more: all %d bytes are in %s]", len(whole), snapshot.Quote(path))
	} else {
		*text += fmt.Sprintf("\n[more: %d bytes in all; ask for less]", len(whole))
	}
	return r
}

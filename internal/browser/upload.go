package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/browser/aim"
	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/browser/form"
	"github.com/errand/errand/internal/browser/input"
	"github.com/errand/errand/internal/browser/snapshot"
	"github.com/errand/errand/internal/evidence"
)

// fileChooser is a page's request for files, which errand takes in place of the system's dialog.
type fileChooser struct {
	Frame   string `json:"frameId"`
	Mode    string `json:"mode"`
	Backend int32  `json:"backendNodeId"`
	target  *target
	told    bool
}

func (a *action) checkFiles(paths []string) ([]string, error) {
	files := []string{}
	for _, path := range paths {
		file, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if a.options.Upload != nil {
			if err := a.options.Upload(file); err != nil {
				return nil, &refusal{err: err}
			}
		}
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return nil, fmt.Errorf("there is no file %s to upload", snapshot.Quote(file))
		}
		files = append(files, file)
	}
	return files, nil
}

func fileNames(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return form.QuoteAll(names)
}

// Upload gives files to the open file chooser or, in one step, to a target: a file input, a button or a drop zone.
// With no target and no chooser, it takes the page's only file input. No files cancel the chooser.
func (s *Session) Upload(ctx context.Context, target string, paths []string) *Result {
	return s.run(ctx, evidence.Upload, "upload "+fileNames(paths), func(a *action) error {
		files, err := a.checkFiles(paths)
		if err != nil {
			return err
		}
		chooser := a.tab.takeChooser()
		a.proposal.values = handedOver(files, nil)
		switch {
		case len(files) == 0 && chooser == nil:
			return errors.New("name at least one file")
		case len(files) == 0:
			a.sent, a.effective, a.result.Action = true, true, "cancel the file chooser"
			return nil
		case target == "" && chooser != nil:
			return a.giveFiles(chooser, files)
		case target == "":
			target = "input[type=file]"
		}
		e, err := a.aimAt(target, "upload "+fileNames(paths)+" to")
		if err != nil {
			return err
		}
		if e.node.Disabled() {
			return aim.Refuse(e.node, "is disabled")
		}
		if field := e.node.FileInput(); field != nil {
			return a.giveFiles(chooserOf(field, e.element), files)
		}
		if e.node.Submits() || e.node.Role() == "link" && !strings.HasPrefix(e.node.Attr("href"), "#") && e.node.Has("href") {
			return aim.Refuse(e.node, "takes no files; aim at a file input, an attach button or a drop zone")
		}
		if err := e.click(Click{}); err != nil {
			return err
		}
		if _, err := a.tab.until(ctx, 2*secondLookTime, func() bool { return a.tab.chooser != nil }); err != nil {
			return err
		}
		if chooser = a.tab.takeChooser(); chooser != nil {
			return a.giveFiles(chooser, files)
		}
		a.advice = "It opened no file chooser and took no dropped file; aim at a file input, an attach button or a drop zone."
		return e.drop(files, nil)
	})
}

func chooserOf(field *snapshot.Node, in *element) *fileChooser {
	chooser := &fileChooser{Frame: field.Doc.Frame, Backend: field.Backend, Mode: "selectSingle", target: in.frame.target, told: true}
	if field.Has("multiple") {
		chooser.Mode = "selectMultiple"
	}
	return chooser
}

func (t *tab) takeChooser() (chooser *fileChooser) {
	t.locked(func() { chooser, t.chooser = t.chooser, nil })
	return chooser
}

func (a *action) giveFiles(chooser *fileChooser, files []string) error {
	if a.target == nil {
		for _, d := range a.tab.page.Documents() {
			if d.Frame == chooser.Frame {
				if err := a.permit(d, noTarget); err != nil {
					return err
				}
			}
		}
	}
	if len(files) > 1 && chooser.Mode == "selectSingle" {
		a.tab.locked(func() { a.tab.chooser = chooser })
		return errors.New("the page takes one file at a time")
	}
	readable, err := a.instance.process.Reachable(files)
	if err != nil {
		return err
	}
	a.sent, a.effective, a.frame = true, true, chooser.Frame
	a.result.Facts.Uploads = files
	return chooser.target.call(a.ctx, "DOM.setFileInputFiles", cdp.Params{"files": readable, "backendNodeId": chooser.Backend}, nil)
}

// Drop drops files, or data by media type, onto an element as if from outside the browser.
func (s *Session) Drop(ctx context.Context, target string, paths []string, data map[string]string) *Result {
	return s.run(ctx, evidence.Upload, "drop onto "+snapshot.Shorten(target, 60), func(a *action) error {
		files, err := a.checkFiles(paths)
		if err != nil {
			return err
		}
		if len(files)+len(data) == 0 {
			return errors.New("give paths or data to drop")
		}
		a.proposal.values = handedOver(files, data)
		e, err := a.aimAt(target, "drop onto")
		if err != nil {
			return err
		}
		return e.drop(files, data)
	})
}

func (e *handle) drop(files []string, data map[string]string) error {
	a := e.a
	at, err := e.reach(aim.Options{})
	if err != nil {
		return err
	}
	readable, err := a.instance.process.Reachable(files)
	if err != nil {
		return err
	}
	payload := input.Outside(readable, data)
	step := func(kind string) input.Event { return input.DragEvent{Type: kind, Point: at, Data: payload} }
	var accepted bool
	if err = e.do(a.ctx, nil, "watchDrop"); err == nil {
		err = a.input(step("dragEnter"), step("dragOver"))
	}
	if err == nil {
		err = e.do(a.ctx, &accepted, "dropAccepted")
	}
	if err != nil {
		return err
	}
	// A file that the page doesn't take would be opened by the browser in its place.
	if !accepted {
		return errors.Join(aim.Refuse(e.node, "takes no such drop, and opened no file chooser"), a.input(step("dragCancel")))
	}
	a.result.Facts.Uploads = files
	return a.input(step("drop"))
}

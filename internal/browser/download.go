package browser

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/browser/cdp"
	"github.com/errand/errand/internal/evidence"
)

type download struct {
	id, name string
	session  *Session
	began    time.Time
	path     string // once it is saved
	problem  string // if it has failed
	bytes    int64
	told     bool // that it has begun
}

func (d *download) over() bool { return d.path != "" || d.problem != "" }

// watchDownloads has a browser context report its downloads. Those of an attached browser go where they always do.
func (inst *instance) watchDownloads(context string) {
	params := cdp.Params{"behavior": "default", "eventsEnabled": true}
	if inst.process != nil {
		params["behavior"], params["downloadPath"] = "allowAndName", filepath.Join(inst.process.Scratch, "downloads")
	}
	if context != "" {
		params["browserContextId"] = context
	}
	inst.conn.Send("", "Browser.setDownloadBehavior", params)
}

func (inst *instance) onDownload(event cdp.Event) {
	on(event, func(e struct {
		ID    string  `json:"guid"`
		Frame string  `json:"frameId"`
		Name  string  `json:"suggestedFilename"`
		State string  `json:"state"`
		Path  string  `json:"filePath"`
		Bytes float64 `json:"receivedBytes"`
	}) {
		if event.Method == "Browser.downloadWillBegin" {
			inst.beginDownload(e.ID, e.Frame, e.Name)
		}
		d := inst.downloads[e.ID]
		if d == nil {
			return
		}
		d.bytes = int64(e.Bytes)
		switch e.State {
		case "canceled":
			delete(inst.downloads, e.ID)
			d.problem = "it broke off"
			d.session.notify()
		case "completed":
			delete(inst.downloads, e.ID)
			inst.helpers.Go(func() { inst.keep(d, e.Path) })
		}
	})
}

func (inst *instance) beginDownload(id, frameID, name string) {
	for s := range inst.sessions {
		// A tab that was opened only for the download may be gone already.
		if slices.ContainsFunc(s.tabs, func(t *tab) bool { return t.frames[frameID] != nil }) {
			inst.downloads[id] = &download{id: id, name: name, session: s, began: time.Now()}
			s.downloads = append(s.downloads, inst.downloads[id])
			s.notify()
		}
	}
}

// keep moves a finished download into the session's folder.
func (inst *instance) keep(d *download, from string) {
	if from == "" && inst.process != nil {
		from = filepath.Join(inst.process.Scratch, "downloads", d.id)
	}
	path, err := moveInto(d.session.options.Downloads, cmp.Or(d.name, from), from)
	inst.mu.Lock()
	defer inst.mu.Unlock()
	d.path = path
	if err != nil {
		d.problem = err.Error()
	}
	if inst.sessions[d.session] {
		d.session.notify()
	}
}

// CreateUnique makes a new file in dir, named as near to name as it can be without replacing another.
func CreateUnique(dir, name string) (*os.File, error) {
	if dir == "" {
		return nil, errors.New("no folder for downloads is set")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	name = cmp.Or(strings.TrimLeft(filepath.Base(strings.ReplaceAll(name, `\`, "/")), "./"), "download")
	extension := filepath.Ext(name)
	for copyNumber, candidate := 1, name; ; copyNumber++ {
		file, err := os.OpenFile(filepath.Join(dir, candidate), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, os.ErrExist) {
			return file, err
		}
		candidate = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), copyNumber, extension)
	}
}

// moveInto copies rather than renames, since the two folders are often on different file systems.
func moveInto(dir, name, from string) (string, error) {
	source, err := os.Open(from)
	if err != nil {
		return "", fmt.Errorf("the browser saved it where errand can't reach: %w", err)
	}
	defer source.Close()
	file, err := CreateUnique(dir, name)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, source)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	source.Close()
	_ = os.Remove(from) // the copy is what counts
	return file.Name(), nil
}

// recordDownloads tells of each download once as it runs and once when it is over, and reports whether one is new.
func (a *action) recordDownloads(began time.Time) (started bool) {
	var news []download
	a.tab.locked(func() {
		a.downloads = slices.DeleteFunc(a.downloads, func(d *download) bool {
			started = started || d.began.After(began)
			if d.over() || !d.told {
				news, d.told = append(news, *d), true
			}
			return d.over()
		})
	})
	for _, d := range news {
		told := evidence.Download{Name: a.fact(d.name, shortFact), Path: a.Mask(d.path), Bytes: d.bytes, Problem: a.fact(d.problem, longFact)}
		a.result.Facts.Downloads = append(a.result.Facts.Downloads, told)
		if d.path != "" {
			a.prose += "\nsaved as " + d.path
			a.result.Downloads = append(a.result.Downloads, d.path)
		}
	}
	return started
}

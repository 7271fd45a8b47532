package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/browser"
	"github.com/errand/errand/internal/browser/person"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine/pool"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/procedure/locator"
	"github.com/errand/errand/internal/procedure/record"
)

// DemonstrationRequest says where a person will show a task.
type DemonstrationRequest struct {
	// URL is the page to begin on. Tab, in its place, is one of the person's own browser, which they have given to errand.
	URL string
	Tab int
	// Only replaces the settings' list of hosts.
	Only []string
	// Browsers, if set, lends the browser. Without it the demonstration has one of its own.
	Browsers *pool.Pool
}

// Demonstration records a task that a person does by hand, and makes a procedure of it. It needs no model.
// It is safe for concurrent use.
type Demonstration struct {
	// Session has the tabs, for a live view. The person has control of it.
	Session   *browser.Session
	recording *browser.Recording
	cfg       *config.Config
	url       string
	release   func()
	closing   sync.Once

	mu        sync.Mutex // guards the rest
	variables []record.Variable
	reads     []string
	// preview is the latest, and version that of the recording when it was made.
	preview *Preview
	version int64
}

// Preview is the procedure that a demonstration would give if it ended now.
type Preview struct {
	Procedure *procedure.Procedure
	// Notes say what a person should know before relying on it.
	Notes []string
	// Problems are the actions that no step can repeat. The procedure lacks them.
	Problems []string
}

// Demonstrate opens the page, and begins to record. The person chooses every address and action, so none needs approval.
func Demonstrate(ctx context.Context, cfg *config.Config, request DemonstrationRequest) (*Demonstration, error) {
	task, err := checkTask(agent.Task{Text: "record", URL: request.URL})
	if err != nil {
		return nil, err
	}
	if (task.URL == "" || task.URL == "about:blank") == (request.Tab == 0) {
		return nil, errors.New("give the address of the page to begin on, like https://example.com/orders")
	}
	safety, err := LoadSafety(cfg, nil, request.Only)
	if err != nil {
		return nil, err
	}
	if safety.Mode == guard.Confirm {
		safety.Mode = guard.Free // the person's own click is their approval
	}
	own := &pool.Pool{}
	lease := cmp.Or(request.Browsers, own).NewLease(pool.Expiry{})
	launch, pages := BrowserOptions(cfg, "record"), PageOptions(cfg)
	if request.Browsers != nil {
		launch = BrowserOptions(cfg, "serve")
		launch.Abrupt = launch.Abrupt || cfg.Agent.Judge == config.JudgeAll // as a conversation's, whose profile it shares
		// A login that a chat has left behind would be missing from the steps, and from the next replay.
		pages.Isolated = pool.KeyOf(launch).Throwaway()
	}
	session, err := OpenSession(lease, SessionRequest{Browser: launch, Pages: pages, Safety: safety})
	if err != nil {
		return nil, err
	}
	done := lease.Use()
	d := &Demonstration{Session: session, cfg: cfg, url: task.URL}
	d.release = func() {
		if cfg.Browser.Extension {
			session.LetGo()
		}
		done()
		lease.Release()
		own.Close()
	}
	if err := d.begin(ctx, request.Tab); err != nil {
		d.release()
		return nil, err
	}
	return d, nil
}

func (d *Demonstration) begin(ctx context.Context, tab int) (err error) {
	if tab != 0 {
		d.Session.Give(tab)
	} else if opened := d.Session.Navigate(ctx, d.url); opened.Err != nil && opened.Wall == "" {
		return fmt.Errorf("the page did not open: %w", opened.Err)
	}
	d.recording, err = d.Session.Record(ctx)
	d.Session.SetControl(browser.ByPerson)
	return err
}

// Done is closed once no more is recorded: after Stop, or when the person has left the tab.
func (d *Demonstration) Done() <-chan struct{} { return d.recording.Done() }

// Ended says why recording has stopped by itself, or is nil.
func (d *Demonstration) Ended() error { return d.recording.Ended() }

// Stop ends the recording and lets go of the tabs. The steps can still be saved. It is safe to call twice.
func (d *Demonstration) Stop() {
	d.closing.Do(func() {
		d.recording.Stop()
		d.release()
	})
}

// Selection is the text that the person has selected on the page, or empty.
func (d *Demonstration) Selection(ctx context.Context) string {
	return d.Session.Mask(d.recording.Selection(ctx))
}

// WantsFiles reports whether the page has opened a file chooser that a person in the live view can't see.
func (d *Demonstration) WantsFiles() bool { return d.recording.WantsFiles() }

// File is one that a person sends to answer such a chooser.
type File struct {
	Name string
	Data []byte
}

// GiveFiles keeps files among the downloads, where a replay may take them from, and answers the chooser. No files cancel it.
func (d *Demonstration) GiveFiles(ctx context.Context, files []File) error {
	var paths []string
	for _, given := range files {
		file, err := browser.CreateUnique(PageOptions(d.cfg).Downloads, given.Name)
		if err != nil {
			return err
		}
		_, err = file.Write(given.Data)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		paths = append(paths, file.Name())
	}
	return d.recording.GiveFiles(ctx, paths)
}

// MarkKind says what a person makes of a text.
type MarkKind string

// The kinds of mark.
const (
	// MarkVariable lets a replay be given another text in its place.
	MarkVariable MarkKind = "variable"
	// MarkRead has a replay read whatever stands in its place by then.
	MarkRead MarkKind = "read"
	// MarkAssert has a replay stop unless the page shows it.
	MarkAssert MarkKind = "assert"
)

const (
	maxMarks      = 100
	maxMarkedText = 2000
)

// Mark marks a text or, if that is empty, what the person has selected. An assertion has no name.
func (d *Demonstration) Mark(ctx context.Context, kind MarkKind, name, text string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text = strings.TrimSpace(text); text == "" {
		text = d.Selection(ctx)
	}
	if err := d.checkMark(kind, name, text); err != nil {
		return err
	}
	d.preview = nil
	if kind == MarkVariable {
		return d.markVariable(ctx, record.Variable{Name: name, Value: text})
	}
	err := d.recording.Mark(ctx, person.Kind(kind), name, text, func(actions []browser.PersonAction) error {
		if _, _, found := procedure.FindText(locator.Literal(text), actions[len(actions)-1].Aftermath.Result.Page.Prose); !found {
			return fmt.Errorf("the page doesn't show %.80q outside its fields; mark whole words, as the page writes them", text)
		}
		_, err := d.distil(actions, d.variables, "")
		return err
	})
	if err == nil && kind == MarkRead {
		d.reads = append(d.reads, name)
	}
	return err
}

func (d *Demonstration) checkMark(kind MarkKind, name, text string) error {
	switch {
	case text == "":
		return errors.New("select a text on the page first, or type it")
	case len(text) > maxMarkedText:
		return fmt.Errorf("a marked text has at most %d bytes", maxMarkedText)
	case len(d.variables)+len(d.reads) >= maxMarks:
		return fmt.Errorf("a recording takes at most %d marks", maxMarks)
	case kind == MarkAssert:
		return nil
	case kind != MarkVariable && kind != MarkRead:
		return fmt.Errorf("there is no kind of mark %.20q", kind)
	}
	taken := slices.Clone(d.reads)
	for _, v := range d.variables {
		if kind == MarkRead || v.Name != name && v.Value != text { // a variable may be marked anew
			taken = append(taken, v.Name)
		}
	}
	return record.CheckMarkName(name, taken)
}

func (d *Demonstration) markVariable(ctx context.Context, marked record.Variable) error {
	actions, err := d.recording.Actions(ctx)
	if err != nil {
		return err
	}
	if record.HasPassword(actions, marked.Value) {
		return errors.New("that is a password, which becomes a secret variable by itself")
	}
	d.variables = slices.DeleteFunc(d.variables, func(v record.Variable) bool { return v.Name == marked.Name || v.Value == marked.Value })
	d.variables = append(d.variables, marked)
	return nil
}

// Preview gives the procedure so far. The caller must not alter it.
func (d *Demonstration) Preview(ctx context.Context) (*Preview, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	version := d.recording.Version()
	if d.preview != nil && d.version == version {
		return d.preview, nil
	}
	actions, err := d.recording.Actions(ctx)
	if err != nil {
		return nil, err
	}
	preview, err := d.distil(actions, d.variables, "")
	if err == nil {
		d.preview, d.version = preview, version
	}
	return preview, err
}

func (d *Demonstration) distil(actions []browser.PersonAction, variables []record.Variable, description string) (*Preview, error) {
	recorder := &record.Recorder{StartURL: d.url, Face: d.cfg.Face}
	recorder.AddPerson(actions, variables...)
	p, notes, err := recorder.ShownProcedure("draft", description)
	if err != nil {
		return nil, err
	}
	maskAll(p, notes, OpenVault(d.cfg).Mask)
	return &Preview{Procedure: p, Notes: notes, Problems: record.Problems(actions)}, nil
}

// Finish stops the recording, and gives its procedure, for the caller to save. The description may be empty.
func (d *Demonstration) Finish(ctx context.Context, name, description string) (*Preview, error) {
	if err := procedure.CheckName(name); err != nil {
		return nil, err
	}
	d.Stop()
	d.mu.Lock()
	defer d.mu.Unlock()
	actions, err := d.recording.Actions(ctx)
	if err != nil {
		return nil, err
	}
	finished, err := d.distil(actions, d.variables, strings.TrimSpace(description))
	if err != nil {
		return nil, err
	}
	if len(finished.Procedure.Steps) < 2 && len(finished.Problems) == 0 {
		return nil, errors.New("nothing was done on the page, so there is nothing to save")
	}
	finished.Procedure.Name = name
	return finished, nil
}

package server

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/procedure"
)

const (
	// maxRecordings is how many may be unsaved at a time.
	maxRecordings = 10
	// recordingIdle is how long one goes on with nobody asking about it. Its steps are kept after that.
	recordingIdle   = 30 * time.Minute
	maxRecordedFile = 64 << 20
)

// NewRecording says where a person will show a task. It has either a url or a tab.
type NewRecording struct {
	URL string `json:"url,omitempty" maxLength:"8000" doc:"The page to open in errand's own browser, which the live view shows."`
	Tab int    `json:"tab,omitempty" doc:"A tab of the person's own browser, which they have given to errand."`
}

// RecordingInfo names a recording that is not saved yet.
type RecordingInfo struct {
	ID  string `json:"id" doc:"Also the name of its browser in the live view."`
	URL string `json:"url,omitempty"`
	Tab int    `json:"tab,omitempty"`
}

// Recording is a task that a person is showing, with the procedure that it would give now.
type Recording struct {
	RecordingInfo
	Stopped bool   `json:"stopped"`
	Reason  string `json:"reason,omitempty" doc:"Why it stopped by itself."`
	// Selection and WantsFiles are about the page as it is now.
	Selection  string         `json:"selection" doc:"The text that is selected on the page."`
	WantsFiles bool           `json:"wants_files" doc:"The page has opened a file chooser."`
	Steps      []RecordedStep `json:"steps"`
	Variables  []Variable     `json:"variables"`
	Notes      []string       `json:"notes"`
	Problems   []string       `json:"problems" doc:"Actions that no step can repeat."`
}

// RecordedStep is a step, and what it enters.
type RecordedStep struct {
	Step  string `json:"step"`
	Value string `json:"value,omitempty"`
}

// Mark makes a text a variable, something to read, or something that the page must show.
type Mark struct {
	Kind engine.MarkKind `json:"kind" enum:"variable,read,assert"`
	Name string          `json:"name,omitempty"`
	Text string          `json:"text,omitempty" doc:"By default, what is selected on the page."`
}

// RecordedFile is one for the page's file chooser.
type RecordedFile struct {
	Name string `json:"name" maxLength:"200"`
	Data []byte `json:"data"`
}

// RecordingName is what a recording is saved as.
type RecordingName struct {
	Name       string `json:"name"`
	Task       string `json:"task,omitempty" maxLength:"2000" doc:"What the procedure does."`
	Incomplete bool   `json:"incomplete,omitempty" doc:"Save it although it has problems, without those actions."`
	// Replaces keeps a stale dialog from undoing another's work.
	Replaces *string `json:"replaces,omitempty" doc:"The digest of the procedure that has this name, or empty if the name must be new. If it is another by now, the answer is 409."`
}

// recordings are those that are neither saved nor discarded. They last as long as the server.
type recordings struct {
	server *Server
	mu     sync.Mutex // guards open
	open   map[string]*recording
}

type recording struct {
	RecordingInfo
	*engine.Demonstration
	idle *time.Timer
	// forget ends the wait for it to be saved or discarded.
	forget context.CancelFunc
}

type byRecording struct {
	ID string `path:"id"`
}

func (s *Server) addRecordings() {
	all := &recordings{server: s, open: map[string]*recording{}}
	route(s, "POST /v1/recordings", "Begin to record a person", func(ctx context.Context, in *struct{ Body NewRecording }) (RecordingInfo, error) {
		return all.begin(ctx, in.Body)
	})
	route(s, "GET /v1/recordings", "List the recordings that are not saved", func(context.Context, *struct{}) ([]RecordingInfo, error) {
		return all.list(), nil
	})
	route(s, "GET /v1/recordings/{id}", "Get a recording", func(ctx context.Context, in *byRecording) (*Recording, error) {
		r, err := all.find(in.ID)
		if err != nil {
			return nil, err
		}
		return r.describe(ctx)
	})
	action(s, "POST /v1/recordings/{id}/marks", "Mark a text in a recording", func(ctx context.Context, in *struct {
		ID   string `path:"id"`
		Body Mark
	}) error {
		r, err := all.find(in.ID)
		if err != nil {
			return err
		}
		return invalid(r.Mark(ctx, in.Body.Kind, strings.TrimSpace(in.Body.Name), in.Body.Text))
	})
	all.addFiles()
	action(s, "POST /v1/recordings/{id}/stop", "Stop a recording", func(_ context.Context, in *byRecording) error {
		r, err := all.find(in.ID)
		if err == nil {
			r.Stop()
		}
		return err
	})
	route(s, "POST /v1/recordings/{id}/save", "Save a recording as a procedure", func(ctx context.Context, in *struct {
		ID   string `path:"id"`
		Body RecordingName
	}) (*Procedure, error) {
		return all.save(ctx, in.ID, in.Body)
	})
	action(s, "DELETE /v1/recordings/{id}", "Discard a recording", func(_ context.Context, in *byRecording) error {
		r, err := all.find(in.ID)
		if err == nil {
			all.remove(r)
		}
		return err
	})
}

func (all *recordings) addFiles() {
	op := operation("POST /v1/recordings/{id}/files", "Answer the file chooser of a recording")
	op.MaxBodyBytes = maxRecordedFile
	huma.Register(all.server.API, op, func(ctx context.Context, in *struct {
		ID   string         `path:"id"`
		Body []RecordedFile `maxItems:"20"`
	}) (*struct{}, error) {
		r, err := all.find(in.ID)
		if err != nil {
			return nil, err
		}
		if !r.WantsFiles() {
			return nil, huma.Error409Conflict("the page is not asking for a file")
		}
		var files []engine.File
		for _, file := range in.Body {
			files = append(files, engine.File(file))
		}
		return nil, invalid(r.GiveFiles(ctx, files))
	})
}

func (all *recordings) list() []RecordingInfo {
	all.mu.Lock()
	defer all.mu.Unlock()
	infos := []RecordingInfo{}
	for _, id := range slices.Sorted(maps.Keys(all.open)) {
		infos = append(infos, all.open[id].RecordingInfo)
	}
	return infos
}

func (all *recordings) find(id string) (*recording, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	r := all.open[id]
	if r == nil {
		return nil, huma.Error404NotFound("that recording has been saved or discarded, or errand was restarted")
	}
	r.idle.Reset(recordingIdle)
	return r, nil
}

func (all *recordings) remove(r *recording) {
	all.mu.Lock()
	delete(all.open, r.ID)
	all.mu.Unlock()
	r.Stop()
	r.forget()
}

func (all *recordings) begin(ctx context.Context, asked NewRecording) (RecordingInfo, error) {
	s := all.server
	if len(all.list()) >= maxRecordings {
		return RecordingInfo{}, huma.Error409Conflict("ten recordings are unsaved; save or discard one first")
	}
	cfg, err := s.config()
	if err != nil {
		return RecordingInfo{}, err
	}
	cfg.Browser.Headless, cfg.Browser.Extension = true, asked.Tab != 0
	shown, err := engine.Demonstrate(ctx, cfg, engine.DemonstrationRequest{URL: asked.URL, Tab: asked.Tab, Browsers: &s.browsers})
	if err != nil {
		return RecordingInfo{}, invalid(err)
	}
	// Ids sort by age.
	id := "recording-" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	life, forget := context.WithCancel(s.life)
	r := &recording{RecordingInfo{id, shown.Session.Address(), asked.Tab}, shown, time.AfterFunc(recordingIdle, shown.Stop), forget}
	hide, release := func() {}, s.options.Hold()
	if asked.Tab == 0 {
		hide = s.Show(id, "Recording", shown.Session)
	}
	s.work.Go(func() {
		defer release()
		defer r.idle.Stop()
		select {
		case <-shown.Done():
		case <-life.Done():
		}
		hide()
		shown.Stop()
		<-life.Done()
	})
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open[id] = r
	return r.RecordingInfo, nil
}

func (r *recording) describe(ctx context.Context) (*Recording, error) {
	described := &Recording{RecordingInfo: r.RecordingInfo, Steps: []RecordedStep{}, Variables: []Variable{}}
	select {
	case <-r.Done():
		described.Stopped = true
	default:
		described.Selection, described.WantsFiles = r.Selection(ctx), r.WantsFiles()
	}
	if cause := r.Ended(); cause != nil {
		described.Reason = cause.Error()
	}
	preview, err := r.Preview(ctx)
	if err != nil {
		return nil, err
	}
	described.Notes, described.Problems = append([]string{}, preview.Notes...), append([]string{}, preview.Problems...)
	for _, step := range preview.Procedure.Steps {
		described.Steps = append(described.Steps, RecordedStep{step.String(), enteredBy(step)})
	}
	for _, v := range preview.Procedure.Variables {
		described.Variables = append(described.Variables, Variable(v))
	}
	return described, nil
}

func enteredBy(step procedure.Step) string {
	if step.Submit {
		return step.Value + ", then Enter"
	}
	return step.Value + step.To + strings.Join(step.Values, ", ")
}

func (all *recordings) save(ctx context.Context, id string, as RecordingName) (*Procedure, error) {
	r, err := all.find(id)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSpace(as.Name)
	if err := procedure.CheckName(name); err != nil {
		return nil, badField("name", err.Error())
	}
	finished, err := r.Finish(ctx, name, as.Task)
	if err != nil {
		return nil, invalid(err)
	}
	if len(finished.Problems) > 0 && !as.Incomplete {
		return nil, huma.Error409Conflict("the steps are incomplete, since " + finished.Problems[0])
	}
	all.server.editing.Lock()
	defer all.server.editing.Unlock()
	if err := all.server.checkReplaces(name, as.Replaces); err != nil {
		return nil, err
	}
	saved, err := all.server.procedures().Save(finished.Procedure)
	if err != nil {
		return nil, invalid(err)
	}
	all.remove(r)
	return new(all.server.describeProcedure(saved.Name)), nil
}

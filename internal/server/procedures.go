package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/procedure"
)

// Procedure is a saved one. If its file is broken, Error says how.
type Procedure struct {
	Name      string     `json:"name"`
	Revision  int        `json:"revision"`
	Task      string     `json:"task"`
	Variables []Variable `json:"variables"`
	Steps     []string   `json:"steps"`
	Writes    []string   `json:"writes"`
	Source    string     `json:"source" doc:"Its YAML."`
	Digest    string     `json:"digest" doc:"It changes whenever the source does."`
	Error     string     `json:"error,omitempty"`
}

// Variable is a value that a replay takes.
type Variable struct {
	Name        string `json:"name"`
	Default     string `json:"default"`
	Required    bool   `json:"required"`
	Secret      bool   `json:"secret"`
	Description string `json:"description"`
}

// Revision is the next one of a procedure. It has either a run or a source.
type Revision struct {
	Run    string `json:"run,omitempty" doc:"The id of a run that is savable."`
	Source string `json:"source,omitempty" doc:"YAML."`
	// Replaces keeps a stale editor from undoing another's work.
	Replaces *string `json:"replaces,omitempty" doc:"The digest of the procedure that this was made from, or empty if the name must be new. If it is another by now, the answer is 409."`
}

type byName struct {
	Name string `path:"name"`
}

func (s *Server) procedures() procedure.Store {
	return procedure.Store{Home: s.options.Config.Home, Face: advice.Console}
}

func (s *Server) hasProcedure(name string) error {
	if !slices.Contains(s.procedures().Names(), strings.ToLower(name)) {
		return huma.Error404NotFound("there is no procedure of that name")
	}
	return nil
}

// loadProcedure takes only a name, where the store also takes a path.
func (s *Server) loadProcedure(name string) (*procedure.Procedure, error) {
	if err := s.hasProcedure(name); err != nil {
		return nil, err
	}
	p, err := s.procedures().Load(name)
	return p, invalid(err)
}

func invalid(err error) error {
	if err == nil {
		return nil
	}
	return huma.Error422UnprocessableEntity(err.Error())
}

func (s *Server) describeProcedure(name string) Procedure {
	described := Procedure{Name: name, Variables: []Variable{}, Steps: []string{}, Writes: []string{}}
	source, _ := s.procedures().Source(name) // Load meets the same error
	described.Source, described.Digest = string(source), digestOf(source)
	p, err := s.procedures().Load(name)
	if err != nil {
		described.Error = faultOf(err)
		return described
	}
	described.Revision, described.Task = p.Revision, p.Task
	described.Writes = append(described.Writes, p.Writes()...)
	for _, v := range p.Variables {
		required := v.Required && s.options.Config.Getenv(procedure.EnvName(v.Name)) == ""
		described.Variables = append(described.Variables, Variable{Name: v.Name, Default: v.Default, Required: required, Secret: v.Secret, Description: v.Description})
	}
	described.Steps = append(described.Steps, p.Outline()...)
	return described
}

// digestOf is empty for a procedure that doesn't exist.
func digestOf(source []byte) string {
	if source == nil {
		return ""
	}
	sum := sha256.Sum256(source)
	return hex.EncodeToString(sum[:8])
}

// faultOf names the line of a fault as an editor does, without the file.
func faultOf(err error) string {
	if fault, ok := errors.AsType[*procedure.Error](err); ok {
		return fmt.Sprintf("line %d: %s", max(fault.Line, 1), fault.Message)
	}
	return err.Error()
}

// checkReplaces refuses to save over a procedure that the sender has not seen.
func (s *Server) checkReplaces(name string, replaces *string) error {
	source, _ := s.procedures().Source(name) // there may be none
	switch {
	case replaces == nil || *replaces == digestOf(source):
		return nil
	case *replaces == "":
		return nameInUse("a procedure")
	case source == nil:
		return huma.Error409Conflict("the procedure has been deleted since you opened it")
	}
	return huma.Error409Conflict("the procedure has been changed since you opened it")
}

func (s *Server) addProcedures() {
	route(s, "GET /v1/procedures", "List procedures", func(context.Context, *struct{}) ([]Procedure, error) {
		all := []Procedure{}
		for _, name := range s.procedures().Names() {
			all = append(all, s.describeProcedure(name))
		}
		return all, nil
	})
	route(s, "PUT /v1/procedures/{name}", "Save a revision of a procedure", func(_ context.Context, in *struct {
		Name string `path:"name"`
		Body Revision
	}) (*Procedure, error) {
		saved, err := s.saveProcedure(in.Name, in.Body)
		if err != nil {
			return nil, err
		}
		return new(s.describeProcedure(saved.Name)), nil
	})
	action(s, "DELETE /v1/procedures/{name}", "Delete a procedure", func(_ context.Context, in *byName) error {
		if err := s.hasProcedure(in.Name); err != nil {
			return err
		}
		return s.procedures().Remove(in.Name)
	})
}

func (s *Server) saveProcedure(name string, revision Revision) (*procedure.Saved, error) {
	if (revision.Run == "") == (revision.Source == "") {
		return nil, huma.Error422UnprocessableEntity("give either run or source")
	}
	if err := procedure.CheckName(name); err != nil {
		return nil, badField("name", err.Error())
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	if err := s.checkReplaces(name, revision.Replaces); err != nil {
		return nil, err
	}
	if revision.Run == "" {
		saved, err := s.procedures().SaveSource(name, []byte(revision.Source))
		if fault, inSource := errors.AsType[*procedure.Error](err); inSource {
			return nil, badLine("source", max(fault.Line, 1), faultOf(err))
		}
		return saved, invalid(err)
	}
	dir, _, err := s.findRun(revision.Run)
	if err != nil {
		return nil, err
	}
	p, err := engine.LoadDraft(s.options.Config, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, huma.Error409Conflict("that run makes no procedure: only a task that was done with the browser alone does")
	} else if err != nil {
		return nil, err
	}
	p.Name = name
	saved, err := s.procedures().Save(p)
	return saved, invalid(err)
}

// checkValues refuses a replay that lacks a required value. Binding the values would too, but would advise a flag.
func (s *Server) checkValues(name string, values map[string]string) error {
	if err := s.hasProcedure(name); err != nil {
		return err
	}
	for _, variable := range s.describeProcedure(name).Variables {
		given := false
		for key, value := range values {
			given = given || strings.EqualFold(key, variable.Name) && strings.TrimSpace(value) != ""
		}
		if variable.Required && !given {
			return badField("values."+variable.Name, name+" needs a value for "+variable.Name)
		}
	}
	return nil
}

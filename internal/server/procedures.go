package server

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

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
}

type byName struct {
	Name string `path:"name"`
}

func (s *Server) procedures() procedure.Store { return procedure.Store{Home: s.options.Config.Home} }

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
	p, err := s.procedures().Load(name)
	if err != nil {
		source, _ := s.procedures().Source(name) // the error has been told
		described.Error, described.Source = err.Error(), string(source)
		return described
	}
	described.Revision, described.Task, described.Source = p.Revision, p.Task, string(p.Source)
	described.Writes = append(described.Writes, p.Writes()...)
	for _, v := range p.Variables {
		described.Variables = append(described.Variables, Variable(v))
	}
	for _, step := range p.Steps {
		described.Steps = append(described.Steps, step.String())
	}
	return described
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
	} else if revision.Run == "" {
		saved, err := s.procedures().SaveSource(name, []byte(revision.Source))
		return saved, invalid(err)
	}
	dir, _, err := s.findRun(revision.Run)
	if err != nil {
		return nil, err
	}
	p, err := s.procedures().Load(filepath.Join(dir, draftFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, huma.Error409Conflict("that run makes no procedure: only a task that was done with the browser alone does")
	} else if err != nil {
		return nil, err
	}
	p.Name = name
	saved, err := s.procedures().Save(p)
	return saved, invalid(err)
}

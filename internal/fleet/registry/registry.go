// Package registry reads the folder that holds the fleet's JSON Schemas, audit templates, procedures and canaries.
package registry

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/errand/errand/internal/disk"
	"github.com/errand/errand/internal/extract"
	"github.com/errand/errand/internal/procedure"
	"github.com/errand/errand/internal/sheet"
)

// Version is the format of audit templates and canaries.
const Version = 1

const maxBytes = 1 << 20

// Kind is a sort of entry, and the name of its folder.
type Kind string

// The kinds of entry.
const (
	Schemas    Kind = "schemas"
	Audits     Kind = "audits"
	Procedures Kind = "procedures"
	Canaries   Kind = "canaries"
)

// Entry is one file.
type Entry struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	Path string `json:"path"`
	// Problem is empty if the file is good.
	Problem string `json:"problem,omitempty"`
	Source  []byte `json:"-"`
}

// Registry is a folder as it was read.
type Registry struct {
	Dir      string
	Entries  []Entry
	Canaries map[string]*Canary
}

// Load reads and checks every file. A folder that doesn't exist is an empty registry.
// The error names each broken file; the registry is given with it, for listing.
func Load(dir string) (*Registry, error) {
	r := &Registry{Dir: dir, Entries: []Entry{}, Canaries: map[string]*Canary{}}
	var problems []error
	for _, kind := range []Kind{Schemas, Audits, Procedures, Canaries} {
		files, err := os.ReadDir(filepath.Join(dir, string(kind)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		for _, file := range files {
			extension := filepath.Ext(file.Name())
			if file.IsDir() || file.Name()[0] == '.' || !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(extension)) {
				continue
			}
			entry := Entry{Kind: kind, Name: strings.ToLower(strings.TrimSuffix(file.Name(), extension)), Path: filepath.Join(dir, string(kind), file.Name())}
			if err := r.check(&entry); err != nil {
				entry.Problem = err.Error()
				if !strings.HasPrefix(entry.Problem, entry.Path) {
					entry.Problem = entry.Path + ": " + entry.Problem
				}
				problems = append(problems, errors.New(entry.Problem))
			}
			r.Entries = append(r.Entries, entry)
		}
	}
	return r, errors.Join(problems...)
}

func (r *Registry) check(entry *Entry) error {
	if procedure.CheckName(entry.Name) != nil {
		return errors.New("name the file with up to 64 letters, digits, - and _")
	}
	if other, err := r.Find(entry.Kind, entry.Name); err == nil {
		return fmt.Errorf("%s has the same name: remove one", other.Path)
	}
	data, err := disk.ReadUpTo(entry.Path, maxBytes)
	if err != nil {
		return err
	} else if len(data) > maxBytes {
		return errors.New("the file is larger than the limit of 1 MB")
	}
	entry.Source = []byte(sheet.DecodeText(data))
	switch entry.Kind {
	case Schemas:
		_, err = extract.ParseSchema(entry.Source)
	case Audits:
		_, err = ParseAudit(entry.Source)
	case Procedures:
		_, err = procedure.Parse(entry.Path, entry.Source)
	case Canaries:
		var canary *Canary
		if canary, err = parseCanary(entry.Name, entry.Source); err == nil {
			r.Canaries[entry.Name] = canary
		}
	}
	return err
}

// Find gives an entry, or an error that lists those there are.
func (r *Registry) Find(kind Kind, name string) (Entry, error) {
	var names []string
	for _, entry := range r.Entries {
		if entry.Kind == kind && strings.EqualFold(entry.Name, name) {
			return entry, nil
		} else if entry.Kind == kind {
			names = append(names, entry.Name)
		}
	}
	if len(names) == 0 {
		return Entry{}, fmt.Errorf("the registry has no %s, so none named %.70q; `errand fleet registry --init` writes examples", kind, name)
	}
	return Entry{}, fmt.Errorf("%.70q is not among the registry's %s: %.500s", name, kind, strings.Join(names, ", "))
}

// LoginsOf names the canaries of a host.
func (r *Registry) LoginsOf(site string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Canaries)), func(name string) bool { return r.Canaries[name].Site != site })
}

//go:embed examples
var examples embed.FS

// Init writes the examples that the folder doesn't have yet.
func Init(dir string) error {
	return fs.WalkDir(examples, "examples", func(name string, entry fs.DirEntry, err error) error {
		target := filepath.Join(dir, filepath.FromSlash(strings.TrimPrefix(name, "examples")))
		if _, missing := os.Stat(target); err != nil || missing == nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(target, 0o700)
		}
		data, _ := examples.ReadFile(path.Clean(name)) // it has just been listed
		return os.WriteFile(target, data, 0o600)
	})
}

var goTypes = regexp.MustCompile(`field (\S+) not found in type \S+| into \S+`)

// decode reads a versioned YAML file, and refuses keys that it doesn't know.
func decode(data []byte, into any) error {
	var head struct{ Version int }
	if err := yaml.Unmarshal(data, &head); err == nil && head.Version > Version {
		return fmt.Errorf("it has version %d, and this errand knows up to %d: upgrade errand", head.Version, Version)
	} else if err == nil && head.Version < 1 {
		return fmt.Errorf("it must begin with version: %d", Version)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	if misfit, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(goTypes.ReplaceAllStringFunc(misfit.Errors[0], func(found string) string {
			if key := goTypes.FindStringSubmatch(found)[1]; key != "" {
				return "there is no key " + key
			}
			return " here"
		}))
	}
	return err
}

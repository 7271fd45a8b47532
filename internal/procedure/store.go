package procedure

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/gofrs/flock"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/disk"
)

// Store keeps procedures under ERRAND_HOME: the current one as procedures/NAME.yaml, which a person may edit,
// and every saved revision as procedures/revisions/NAME/N.yaml, which never changes.
type Store struct {
	Home config.Home
	// Face words the advice in errors: the store's own, and those of the procedures that it loads.
	Face advice.Face
}

// CheckName refuses a name that can't be that of a file on every system.
func CheckName(name string) error {
	if name == "" || len(name) > 64 || name[0] == '-' || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return fmt.Errorf("%.70q can't name a procedure; use up to 64 letters, digits, - and _", name)
	}
	return nil
}

func current(name string) string { return filepath.Join("procedures", strings.ToLower(name)+".yaml") }

func revised(name string, revision int) string {
	return filepath.Join("procedures", "revisions", strings.ToLower(name), strconv.Itoa(revision)+".yaml")
}

// Load reads NAME, NAME@REVISION or a file, and the procedures that it calls.
func (s Store) Load(reference string) (*Procedure, error) {
	p, err := s.Read(reference)
	if err == nil {
		err = p.Link(s.Find)
	}
	if err != nil {
		return nil, err
	}
	p.Face = s.Face
	return p, nil
}

// Find is the Finder of a person's own procedures. It takes the file of that name beside the caller's, or else the saved one.
func (s Store) Find(caller *Procedure, reference string) (*Procedure, error) {
	if !s.holds(caller) {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			if p, err := readFile(filepath.Join(filepath.Dir(caller.File), reference+extension), ""); !errors.Is(err, fs.ErrNotExist) {
				return p, err
			}
		}
	}
	name, _, _ := strings.Cut(reference, "@")
	if !slices.Contains(s.Names(), strings.ToLower(name)) {
		return nil, errors.New("there is no such procedure, beside this file or among the saved ones")
	}
	return s.Read(reference)
}

// holds reports whether a procedure is a saved one, or a revision of one.
func (s Store) holds(p *Procedure) bool {
	return p.File == s.Home.Path(current(p.Name)) || filepath.Dir(p.File) == s.Home.Path(filepath.Dir(revised(p.Name, 1)))
}

// realPath is the one path of a file, however it was named.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Read is Load without following calls.
func (s Store) Read(reference string) (*Procedure, error) {
	name, pin, pinned := strings.Cut(reference, "@")
	if CheckName(name) != nil || strings.ContainsAny(pin, `./\`) {
		return readFile(reference, "")
	}
	path := s.Home.Path(current(name))
	if revision, err := strconv.Atoi(pin); pinned && err != nil {
		return nil, fmt.Errorf("%s: a revision is a number, like %s@2", reference, name)
	} else if pinned {
		path = s.Home.Path(revised(name, revision))
	}
	p, err := readFile(path, strings.ToLower(name))
	if !errors.Is(err, fs.ErrNotExist) {
		return p, err
	}
	if info, err := os.Stat(reference); err == nil && !info.IsDir() {
		return readFile(reference, "")
	}
	return nil, fmt.Errorf("there is no procedure %s; %s", reference, s.Face.Say(advice.FindProcedure(name)))
}

func readFile(path, name string) (*Procedure, error) {
	data, err := disk.ReadUpTo(path, maxBytes)
	if err != nil {
		return nil, err
	}
	p, err := Parse(path, data)
	if err == nil {
		p.Name = cmp.Or(name, p.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	return p, err
}

// Names lists the saved procedures.
func (s Store) Names() (names []string) {
	entries, _ := os.ReadDir(s.Home.Path("procedures")) // none saved yet
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// Saved says where a new revision went, and how it differs from the one before.
type Saved struct {
	Name     string `json:"name"`
	Revision int    `json:"revision"`
	Path     string `json:"path"`
	Diff     string `json:"diff,omitempty"`
}

// Save keeps a procedure as the next revision of its name.
func (s Store) Save(p *Procedure) (*Saved, error) {
	return s.add(p.Name, true, func(revision int) ([]byte, error) {
		p.Revision = revision
		return p.Marshal(), nil
	})
}

// SaveSource is Save for the text of one, whose comments stay.
func (s Store) SaveSource(name string, source []byte) (*Saved, error) {
	p, err := Parse(name, source)
	if err != nil {
		return nil, err
	}
	return s.add(name, true, func(revision int) ([]byte, error) { return p.rewrite(revision, p.Steps) })
}

// Source is the text of a saved procedure, even of one that is broken.
func (s Store) Source(name string) ([]byte, error) {
	return disk.ReadUpTo(s.Home.Path(current(name)), maxBytes)
}

// Remove takes a procedure out of the list. Its revisions stay.
func (s Store) Remove(name string) error { return os.Remove(s.Home.Path(current(name))) }

// add numbers and writes a revision. Nothing is lost: a current file that was edited by hand becomes a revision first.
func (s Store) add(name string, makeCurrent bool, write func(revision int) ([]byte, error)) (*Saved, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	dir, err := s.Home.Dir(filepath.Dir(revised(name, 1)))
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	last := 0
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		revision, _ := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".yaml"))
		last = max(last, revision)
	}
	was, _ := os.ReadFile(s.Home.Path(current(name))) // there may be none
	if kept, _ := os.ReadFile(s.Home.Path(revised(name, last))); err == nil && len(was) > 0 && makeCurrent && !bytes.Equal(was, kept) {
		last++
		err = s.Home.WriteFile(revised(name, last), was)
	}
	if err != nil {
		return nil, err
	}
	saved := &Saved{Name: strings.ToLower(name), Revision: last + 1, Path: s.Home.Path(revised(name, last+1))}
	data, err := write(saved.Revision)
	if err == nil {
		_, err = Parse(name, data)
	}
	if err == nil {
		err = s.Home.WriteFile(revised(name, saved.Revision), data)
	}
	if err == nil && makeCurrent {
		saved.Path, err = s.Home.Path(current(name)), s.Home.WriteFile(current(name), data)
	}
	return saved, err
}

// Revise keeps repaired steps as a new revision. A file of a person's own is left alone, and gets the new one beside it;
// a pinned revision does not replace the current one.
func (s Store) Revise(p *Procedure, steps []Step) (saved *Saved, err error) {
	var data []byte
	write := func(revision int) ([]byte, error) {
		data, err = p.rewrite(revision, steps)
		return data, err
	}
	if s.holds(p) {
		saved, err = s.add(p.Name, p.File == s.Home.Path(current(p.Name)), write)
	} else {
		saved, err = addBeside(p, write)
	}
	if err != nil {
		return nil, err
	}
	before, err := p.rewrite(p.Revision, p.Steps) // in the same layout, so that only the repair shows
	saved.Diff = udiff.Unified(fmt.Sprintf("%s@%d", p.Name, p.Revision), fmt.Sprintf("%s@%d", p.Name, saved.Revision), string(before), string(data))
	return saved, err
}

func addBeside(p *Procedure, write func(revision int) ([]byte, error)) (*Saved, error) {
	stem := strings.TrimSuffix(strings.TrimSuffix(p.File, filepath.Ext(p.File)), "@"+strconv.Itoa(p.Revision))
	for revision := p.Revision + 1; ; revision++ {
		data, err := write(revision)
		if err != nil {
			return nil, err
		}
		path := fmt.Sprintf("%s@%d.yaml", stem, revision)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		_, err = file.Write(data)
		return &Saved{Name: p.Name, Revision: revision, Path: path}, errors.Join(err, file.Close())
	}
}

package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand/errand/internal/textutil"
)

// Places say where a job may write.
type Places struct {
	// Own is the job's own folder. It is made with its first file.
	Own string
	// WorkDir is what a relative path that the person gave starts from. If it is empty, such a path leads into Own.
	WorkDir string
	// Told gives all that the person has said.
	Told func() string
	// InNamedFolder reports whether a path lies in a folder that the person has named, once its links are followed.
	InNamedFolder func(path string) bool
	// Check refuses a path outside Own that nobody may write to.
	Check func(path string) error
}

// place is where a file goes.
type place struct {
	path string
	// own means that it is in the job's folder, and named that the person spelt out this very file.
	own, named bool
}

// find turns a model's path into one that may be written.
func (p Places) find(given string) (place, error) {
	given = strings.TrimSpace(given)
	if given == "" || strings.ContainsFunc(given, unicode.IsControl) || os.IsPathSeparator(given[len(given)-1]) {
		return place{}, fmt.Errorf("%.200q is not the name of a file", given)
	}
	path := p.absolute(given)
	inOwn, err := filepath.Rel(p.Own, path)
	switch {
	case err == nil && filepath.IsLocal(inOwn):
		return place{path: path, own: true}, nil
	case path != "" && slices.ContainsFunc(p.spellings(path), func(spelling string) bool { return mentions(p.Told(), spelling) }):
		return place{path: path, named: true}, p.Check(path)
	case filepath.IsLocal(given) && !strings.HasPrefix(given, "~"):
		return place{path: filepath.Join(p.Own, given), own: true}, nil
	case path != "" && !isHidden(path) && p.InNamedFolder(path):
		return place{path: path}, p.Check(path)
	}
	return place{}, fmt.Errorf("the user did not name %.200s; write where the task says, or give a bare name such as %q for the run's own folder", given, filepath.Base(given))
}

// absolute is empty for a relative path that has nowhere to start from.
func (p Places) absolute(given string) string {
	home, err := os.UserHomeDir()
	if rest, fromHome := strings.CutPrefix(given, "~/"); fromHome && err == nil {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(given) {
		return filepath.Clean(given)
	}
	if p.WorkDir == "" {
		return ""
	}
	return filepath.Join(p.WorkDir, given)
}

// spellings are the ways in which a person may have written a path. A word without an extension is not taken for a file.
func (p Places) spellings(path string) []string {
	spellings := []string{path}
	if home, err := os.UserHomeDir(); err == nil {
		if rest, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rest) {
			spellings = append(spellings, "~/"+filepath.ToSlash(rest))
		}
	}
	if rest, err := filepath.Rel(p.WorkDir, path); err == nil && p.WorkDir != "" {
		spellings = append(spellings, "./"+filepath.ToSlash(rest))
		if filepath.Ext(rest) != "" {
			spellings = append(spellings, rest, filepath.ToSlash(rest))
		}
	}
	return spellings
}

// mentions reports whether a text has a path as a whole, and not as a part of a longer path or of an address.
func mentions(text, path string) bool {
	inPath := func(r rune) bool {
		return strings.ContainsRune(`/\._-~@`, r) || (unicode.IsLetter(r) || unicode.IsDigit(r)) && !textutil.Unspaced(r)
	}
	for from := 0; ; {
		at := strings.Index(text[from:], path)
		if at < 0 {
			return false
		}
		at += from
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text[at+len(path):], ".")) // a sentence may end with it
		word := text[strings.LastIndexFunc(text[:at], unicode.IsSpace)+1 : at]
		inAddress := strings.Contains(word, "://") && before < utf8.RuneSelf // a script without spaces ends an address
		if !inPath(before) && !inPath(after) && !inAddress {
			return true
		}
		from = at + 1
	}
}

// isHidden keeps a named folder from opening what tools keep in it and run, such as .git/hooks.
func isHidden(path string) bool { return strings.Contains(filepath.ToSlash(path), "/.") }

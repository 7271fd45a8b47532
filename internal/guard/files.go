package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/advice"
)

// CheckFile judges a local file, after following its links.
func (g *Guard) CheckFile(path string) error {
	if g.opensPrivate() {
		return nil
	}
	resolved := resolvedPath(path)
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, named := range g.namedFiles {
		if within(resolved, named) {
			return nil
		}
	}
	return refused(path, "it is a local file; to permit it, "+g.rules.face.Say(advice.AllowFile))
}

// CheckNotState refuses a file in errand's home, which holds keys and cookies, unless it is in the folder of downloads there.
func CheckNotState(path, home, downloads string) error {
	resolved := resolvedPath(path)
	if within(resolved, resolvedPath(home)) && !within(resolved, resolvedPath(downloads)) {
		return fmt.Errorf("%.300q is part of errand's own state, which is never uploaded", path)
	}
	return nil
}

// FilePath gives the path that a file: URL stands for. It fails if a browser might read the address otherwise than Go does.
func FilePath(address string) (string, bool) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return "", false
	}
	if !strings.HasPrefix(u.Path, "/") || strings.Contains(address, `\`) {
		return "", false
	}
	if filepath.VolumeName(u.Path[1:]) != "" {
		return filepath.FromSlash(u.Path[1:]), true
	}
	return filepath.FromSlash(u.Path), true
}

// localPath tells a file from a host: it is a file: URL, is spelt as a path, or is a file that exists.
func localPath(target string) (string, bool) {
	if path, ok := FilePath(target); ok {
		return resolvedPath(path), true
	}
	if rest, ok := strings.CutPrefix(target, "~/"); ok {
		home, err := os.UserHomeDir()
		return resolvedPath(filepath.Join(home, rest)), err == nil
	}
	if isSpeltAsPath(target) {
		return resolvedPath(target), true
	}
	if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && strings.ContainsAny(filepath.ToSlash(target), "./") {
		return resolvedPath(target), true
	}
	return "", false
}

func isSpeltAsPath(target string) bool {
	slashed := filepath.ToSlash(target)
	return filepath.IsAbs(target) || target == "." || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
}

// resolvedPath is the absolute path with its links followed, as far as that can be done.
func resolvedPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // before Abs, which would cancel link/..
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := followLinks(path); err == nil {
		path = resolved
	}
	return path
}

// followLinks follows the links in as much of a path as exists.
func followLinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", errors.New("it is a link to nothing")
	}
	dir, err := followLinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// within compares folders by identity too, since many file systems ignore letter case.
func within(path, dir string) bool {
	wanted, err := os.Stat(dir)
	for ; path != dir; path = filepath.Dir(path) {
		if info, other := os.Stat(path); err == nil && other == nil && os.SameFile(info, wanted) {
			break
		}
		if filepath.Dir(path) == path {
			return false
		}
	}
	return true
}

package mcpserver

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Files says which files a client may upload, open and write: those in the working directory, in the output folder
// and in its own roots. All paths are absolute.
type Files struct {
	Work string
	// Output is where downloads go, and the files that a call doesn't name.
	Output string
	// Private holds errand's keys and cookies, and is closed even where it lies in a folder that is open.
	Private string
	// Unrestricted lifts all of that.
	Unrestricted bool

	roots []string
}

// folders are those that are open. Some hosts start their servers in /, which must not open everything.
func (f *Files) folders() []string {
	return slices.DeleteFunc(append(slices.Clone(f.roots), f.Work, f.Output), func(dir string) bool {
		return dir == "" || dir == f.Work && filepath.Dir(dir) == dir
	})
}

// resolve takes a relative name as one in the client's first root, or else in the first folder that is open.
func (f *Files) resolve(name string) string {
	if folders := f.folders(); !filepath.IsAbs(name) && len(folders) > 0 {
		return filepath.Join(folders[0], name)
	}
	return filepath.Clean(name)
}

// check refuses a path that leads, by links too, out of the open folders. The file need not exist.
func (f *Files) check(path string) error {
	if f.Unrestricted {
		return nil
	}
	target, err := realPath(path)
	if err != nil {
		return fmt.Errorf("can't tell where %.300q leads: %w", path, err)
	}
	private, _ := realPath(f.Private)
	isPrivate := f.Private != "" && within(target, private)
	folders := f.folders()
	for _, folder := range folders {
		if dir, err := realPath(folder); err == nil && within(target, dir) && (!isPrivate || within(dir, private)) {
			return nil
		}
	}
	if isPrivate {
		return fmt.Errorf("%.300q is part of errand's own state, which is closed to tools", path)
	}
	return fmt.Errorf("%.300q is outside the folders that this server may use (%s): use one of those, or start it with --allow-unrestricted-file-access", path, strings.Join(slices.Compact(folders), ", "))
}

// checkURL is check for a file: address. Others pass.
func (f *Files) checkURL(address string) error {
	path, isFile := pathOf(address)
	if !isFile || f.Unrestricted {
		return nil
	}
	if path == "" {
		return fmt.Errorf("%.300q is not the address of a file on this machine", address)
	}
	return f.check(path)
}

// pathOf gives the path of a file: address, or none if a browser might read the address otherwise than Go does.
func pathOf(address string) (path string, isFile bool) {
	if address = strings.TrimSpace(address); len(address) < 5 || !strings.EqualFold(address[:5], "file:") {
		return "", false
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host != "" && parsed.Host != "localhost" || strings.Contains(address, `\`) || !strings.HasPrefix(parsed.Path, "/") {
		return "", true
	}
	if path = parsed.Path; runtime.GOOS == "windows" {
		path = path[1:]
	}
	return filepath.Clean(filepath.FromSlash(path)), true
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", errors.New("it is a link to nothing")
	}
	dir, err := realPath(filepath.Dir(path))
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

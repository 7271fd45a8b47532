package guard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Folders say which files an MCP client may upload, open and write: those in the working directory, in the output folder
// and in its own roots. All paths are absolute.
type Folders struct {
	Work string
	// Output is where downloads go, and the files that a call doesn't name.
	Output string
	// Private holds errand's keys and cookies, and is closed even where it lies in a folder that is open.
	Private string
	// Unrestricted lifts all of that.
	Unrestricted bool
	// Roots are the folders that the client has named.
	Roots []string
}

// folders are those that are open. Some hosts start their servers in /, which must not open everything.
func (f *Folders) folders() []string {
	return slices.DeleteFunc(append(slices.Clone(f.Roots), f.Work, f.Output), func(dir string) bool {
		return dir == "" || dir == f.Work && filepath.Dir(dir) == dir
	})
}

// Resolve takes a relative name as one in the client's first root, or else in the first folder that is open.
func (f *Folders) Resolve(name string) string {
	if folders := f.folders(); !filepath.IsAbs(name) && len(folders) > 0 {
		return filepath.Join(folders[0], name)
	}
	return filepath.Clean(name)
}

// Check refuses a path that leads, by links too, out of the open folders. The file need not exist.
func (f *Folders) Check(path string) error {
	if f.Unrestricted {
		return nil
	}
	target, err := followLinks(path)
	if err != nil {
		return fmt.Errorf("can't tell where %.300q leads: %w", path, err)
	}
	private, _ := followLinks(f.Private)
	isPrivate := f.Private != "" && within(target, private)
	folders := f.folders()
	for _, folder := range folders {
		if dir, err := followLinks(folder); err == nil && within(target, dir) && (!isPrivate || within(dir, private)) {
			return nil
		}
	}
	if isPrivate {
		return fmt.Errorf("%.300q is part of errand's own state, which is closed to tools", path)
	}
	return fmt.Errorf("%.300q is outside the folders that this server may use (%s): use one of those, or start it with --allow-unrestricted-file-access", path, strings.Join(slices.Compact(folders), ", "))
}

// CheckURL is Check for a file: address. Others pass.
func (f *Folders) CheckURL(address string) error {
	scheme, _, _ := strings.Cut(strings.TrimSpace(address), ":")
	if f.Unrestricted || !strings.EqualFold(scheme, "file") {
		return nil
	}
	path, isLocal := FilePath(address)
	if !isLocal {
		return fmt.Errorf("%.300q is not the address of a file on this machine", address)
	}
	return f.Check(filepath.Clean(path))
}

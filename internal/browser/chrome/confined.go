package chrome

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// confinement is the sandbox of a packaged browser, which has a /tmp of its own and can't use the home's hidden folders.
// The zero value is that of an ordinary browser.
type confinement struct {
	kind string // Snap or Flatpak
	name string // of the package
	// shared is a folder that both errand and the browser can write, under the same path.
	shared string
}

var (
	snapCommand    = regexp.MustCompile(`/snap/bin/([a-z0-9_-]+)`)
	flatpakCommand = regexp.MustCompile(`(?:/flatpak/exports/bin/|flatpak run (?:-\S+ )*)(\w[\w-]*(?:\.[\w-]+){2,})`)
)

// confinementOf recognises a packaged browser by its path, a link to it, or a script that starts it, as Ubuntu's chromium-browser is.
func confinementOf(path string) confinement {
	home, err := os.UserHomeDir()
	if err != nil {
		return confinement{}
	}
	link, _ := os.Readlink(path) // most are no links
	for _, clue := range []string{path, link, scriptAt(path)} {
		if found := snapCommand.FindStringSubmatch(clue); found != nil {
			return confinement{"Snap", found[1], filepath.Join(home, "snap", found[1], "common", "errand")}
		}
		if found := flatpakCommand.FindStringSubmatch(clue); found != nil {
			return confinement{"Flatpak", found[1], filepath.Join(home, ".var", "app", found[1], "errand")}
		}
	}
	return confinement{}
}

// scriptAt gives the text of a script, and nothing for any other file.
func scriptAt(path string) string {
	const maxScript = 16 << 10
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxScript))
	if err != nil || !strings.HasPrefix(string(text), "#!") {
		return ""
	}
	return string(text)
}

// makeScratch makes a temporary folder that the browser can reach.
func (c confinement) makeScratch() (string, error) {
	if c.shared != "" {
		if err := os.MkdirAll(c.shared, 0o700); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(c.shared, "errand-")
}

// dataDir is where the browser keeps a lasting profile. For a confined one that is in the shared folder, behind a link in the
// profile's own, so a profile that is deleted and made anew starts empty.
func (c confinement) dataDir(profile string) (string, error) {
	if c.shared == "" || c.reachesInHome(profile) {
		return profile, nil
	}
	link := filepath.Join(profile, strings.ToLower(c.kind)+"-"+c.name)
	if dir, err := os.Readlink(link); err == nil {
		return dir, nil
	}
	dir, err := os.MkdirTemp(c.shared, "profile-"+filepath.Base(profile)+"-")
	if err != nil {
		return "", err
	}
	return dir, os.Symlink(dir, link)
}

// reachesInHome reports whether the browser can use a path as it is. A Snap has the home, except for what is hidden at its top.
func (c confinement) reachesInHome(path string) bool {
	home, _ := os.UserHomeDir() // confinementOf has found it
	inHome, err := filepath.Rel(home, path)
	return c.kind == "Snap" && err == nil && !strings.HasPrefix(inHome, ".")
}

// Reachable gives paths at which the browser can read files. A confined one gets copies, which go when it does.
// A nil Process, as of a browser that errand did not launch, gets the paths as they are.
func (p *Process) Reachable(files []string) ([]string, error) {
	if p == nil || p.confinement.shared == "" {
		return files, nil
	}
	copies := make([]string, len(files))
	for i, file := range files {
		dir, err := os.MkdirTemp(p.Scratch, "upload-")
		if err == nil {
			copies[i] = filepath.Join(dir, filepath.Base(file))
			err = copyFile(file, copies[i])
		}
		if err != nil {
			return nil, fmt.Errorf("can't copy %s to where a %s can read it: %w", file, p.confinement.kind, err)
		}
	}
	return copies, nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// Cautions say what a person should know about the browser that Find gives for wanted. Most need none.
func Cautions(wanted string) (cautions []string) {
	path, err := Find(wanted)
	if err != nil {
		return nil
	}
	if c := confinementOf(path); c.shared != "" {
		cautions = append(cautions, fmt.Sprintf("%s is a %s, which can't use /tmp or hidden folders. errand keeps its profiles and passes files in %s. "+
			"It may fail to open file:// pages or to reach the extension's host; for those, set ERRAND_BROWSER to a browser from a .deb or .rpm.", path, c.kind, c.shared))
	}
	if isElevated() {
		cautions = append(cautions, "this is an administrator's shell, so the browser runs with an administrator's rights, and a portable one may not start; use an ordinary shell.")
	}
	return cautions
}

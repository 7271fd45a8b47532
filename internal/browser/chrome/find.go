// Package chrome finds, launches and ends browsers of the Chromium family, and keeps their profiles.
package chrome

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// ErrNotFound means that no browser is installed where errand looks.
var ErrNotFound = errors.New("no browser found: install Chrome, Chromium, Edge or Brave, or set ERRAND_BROWSER to the path of one")

// brand lists where one browser is installed on each system.
type brand struct {
	names    []string // that a person may ask for
	commands []string
	macApp   string
	windows  string
}

var brands = []brand{
	{[]string{"chrome"}, []string{"google-chrome", "google-chrome-stable", "/opt/google/chrome/chrome"}, "Google Chrome", `Google\Chrome\Application\chrome.exe`},
	{[]string{"chromium"}, []string{"chromium", "chromium-browser"}, "Chromium", `Chromium\Application\chrome.exe`},
	{[]string{"edge", "msedge"}, []string{"microsoft-edge", "microsoft-edge-stable"}, "Microsoft Edge", `Microsoft\Edge\Application\msedge.exe`},
	{[]string{"brave"}, []string{"brave-browser", "brave"}, "Brave Browser", `BraveSoftware\Brave-Browser\Application\brave.exe`},
}

// Find returns the path of a browser. wanted is a path, a command, a brand such as "edge", or empty for any.
func Find(wanted string) (string, error) {
	if path, err := exec.LookPath(wanted); err == nil {
		return path, nil
	}
	for _, b := range brands {
		if wanted != "" && !b.isCalled(wanted) {
			continue
		}
		for _, place := range b.places() {
			if path, err := exec.LookPath(place); err == nil {
				return path, nil
			}
		}
	}
	if wanted != "" {
		return "", fmt.Errorf("the browser %q is not there or can't be run: correct ERRAND_BROWSER (or `executable` under [browser]), or unset it to let errand look", wanted)
	}
	return "", ErrNotFound
}

func (b brand) isCalled(name string) bool {
	for _, own := range b.names {
		if strings.EqualFold(own, name) {
			return true
		}
	}
	return false
}

func (b brand) places() []string {
	var places []string
	switch runtime.GOOS {
	case "darwin":
		for _, root := range []string{"/", os.Getenv("HOME")} {
			places = append(places, filepath.Join(root, "Applications", b.macApp+".app", "Contents", "MacOS", b.macApp))
		}
	case "windows":
		for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
			places = append(places, filepath.Join(os.Getenv(root), b.windows))
		}
	}
	return append(places, b.commands...)
}

// HasDisplay reports whether a window could be shown.
func HasDisplay() bool {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.Getenv("SSH_CONNECTION") == ""
	}
	return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

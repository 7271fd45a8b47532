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
	flatpak  string
	// dataDirs are its own data folders by system, below the user's folder for settings.
	dataDirs map[string]string
}

var brands = []brand{{
	names: []string{"chrome"}, commands: []string{"google-chrome", "google-chrome-stable", "/opt/google/chrome/chrome"},
	macApp: "Google Chrome", windows: `Google\Chrome\Application\chrome.exe`, flatpak: "com.google.Chrome",
	dataDirs: map[string]string{"linux": "google-chrome", "darwin": "Google/Chrome", "windows": "Google/Chrome/User Data"},
}, {
	names: []string{"chromium"}, commands: []string{"chromium", "chromium-browser"},
	macApp: "Chromium", windows: `Chromium\Application\chrome.exe`, flatpak: "org.chromium.Chromium",
	dataDirs: map[string]string{"linux": "chromium", "darwin": "Chromium", "windows": "Chromium/User Data"},
}, {
	names: []string{"edge", "msedge"}, commands: []string{"microsoft-edge", "microsoft-edge-stable"},
	macApp: "Microsoft Edge", windows: `Microsoft\Edge\Application\msedge.exe`, flatpak: "com.microsoft.Edge",
	dataDirs: map[string]string{"linux": "microsoft-edge", "darwin": "Microsoft Edge", "windows": "Microsoft/Edge/User Data"},
}, {
	names: []string{"brave"}, commands: []string{"brave-browser", "brave"},
	macApp: "Brave Browser", windows: `BraveSoftware\Brave-Browser\Application\brave.exe`, flatpak: "com.brave.Browser",
	dataDirs: map[string]string{"linux": "BraveSoftware/Brave-Browser", "darwin": "BraveSoftware/Brave-Browser", "windows": "BraveSoftware/Brave-Browser/User Data"},
}}

// Find returns the path of a browser. wanted is a path, a command, a brand such as "edge", or empty for any.
func Find(wanted string) (string, error) {
	if path, err := exec.LookPath(wanted); err == nil {
		return path, nil
	}
	var places, flatpaks []string
	for _, b := range brands {
		if wanted == "" || b.isCalled(wanted) {
			places = append(places, b.places()...)
			for _, root := range []string{filepath.Join(os.Getenv("HOME"), ".local", "share"), "/var/lib"} {
				flatpaks = append(flatpaks, filepath.Join(root, "flatpak", "exports", "bin", b.flatpak))
			}
		}
	}
	for _, place := range append(places, flatpaks...) {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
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

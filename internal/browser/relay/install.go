package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/errand/errand/extension"
	"github.com/errand/errand/internal/config"
)

const (
	hostName            = "dev.errand.bridge"
	installationFile    = "extension/installation.json"
	installationVersion = 1
	unpackedDir         = "extension/unpacked"
)

// ErrNotInstalled means that Install has not been run for the home.
var ErrNotInstalled = errors.New("the extension is not installed: run `errand extension install`")

// Installation is what Install did, and so what Uninstall undoes.
type Installation struct {
	Version int `json:"version"`
	// Program is the errand that the browser starts.
	Program string  `json:"program"`
	Places  []Place `json:"places"`
	// IDs are those of further copies of the extension that may start the host, such as a store's.
	IDs []string `json:"ids,omitempty"`
}

// Folder is what "Load unpacked" is given.
func Folder(home config.Home) string { return home.Path(unpackedDir) }

func readInstallation(home config.Home) (found Installation, err error) {
	if err = home.ReadJSON(installationFile, installationVersion, &found); errors.Is(err, fs.ErrNotExist) {
		err = ErrNotInstalled
	}
	return found, err
}

// Origins are those of the extension's copies, whose side panels call the HTTP API.
func Origins(home config.Home) []string {
	found, _ := readInstallation(home) // without one there is only the usual origin
	return found.origins("")
}

func (i Installation) origins(suffix string) []string {
	origins := []string{extension.Origin + suffix}
	for _, id := range i.IDs {
		origins = append(origins, "chrome-extension://"+id+suffix)
	}
	return origins
}

// Install writes the extension and registers the host, in the places asked for and those of earlier installations.
func Install(home config.Home, wanted Installation) (Installation, error) {
	for _, id := range wanted.IDs {
		if len(id) != len(extension.ID) || strings.Trim(id, "abcdefghijklmnop") != "" {
			return wanted, fmt.Errorf("%.60q is not an extension's id, which is 32 letters from a to p: chrome://extensions shows it", id)
		}
	}
	earlier, err := readInstallation(home)
	if errors.Is(err, config.ErrNewer) {
		return wanted, err
	}
	wanted.Version, wanted.Places, wanted.IDs = installationVersion, union(earlier.Places, wanted.Places), union(earlier.IDs, wanted.IDs)
	// One by one, since a browser drops an extension whose folder is missing for a moment.
	if err := eachFile(home.WriteFile); err != nil {
		return wanted, err
	}
	name, script := launcher(runtime.GOOS, home, wanted.Program)
	if err := home.WriteFile(name, []byte(script)); err != nil {
		return wanted, err
	}
	// The record comes first, so that Uninstall finds whatever a failure leaves.
	if err := errors.Join(os.Chmod(home.Path(name), 0o700), home.WriteJSON(installationFile, wanted)); err != nil {
		return wanted, err
	}
	for _, place := range wanted.Places {
		if err := place.register(home, wanted.manifest(home)); err != nil {
			return wanted, fmt.Errorf("can't register with %s: %w", place.Browser, err)
		}
	}
	return wanted, nil
}

func union[T comparable](a, b []T) []T {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// eachFile visits the extension's files with their names in the home.
func eachFile(visit func(name string, data []byte) error) error {
	return fs.WalkDir(extension.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := extension.Files.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(unpackedDir+"/"+name, data)
	})
}

// launcher is the script that a browser starts, since a host's manifest can give neither arguments nor variables.
func launcher(system string, home config.Home, program string) (name, script string) {
	if system == "windows" {
		escape := strings.NewReplacer("%", "%%").Replace
		return "extension/host.bat", fmt.Sprintf("@echo off\r\nchcp 65001 >nul 2>&1 <nul\r\nset \"ERRAND_HOME=%s\"\r\n\"%s\" extension host\r\n", escape(string(home)), escape(program))
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	return "extension/host", fmt.Sprintf("#!/bin/sh\nexport ERRAND_HOME=%s\nexec %s extension host\n", quote(string(home)), quote(program))
}

type hostManifest struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Path        string   `json:"path"`
	Type        string   `json:"type"`
	Origins     []string `json:"allowed_origins"`
}

func (i Installation) manifest(home config.Home) hostManifest {
	name, _ := launcher(runtime.GOOS, home, i.Program)
	return hostManifest{Name: hostName, Description: "Links the errand extension to errand", Path: home.Path(name), Type: "stdio", Origins: i.origins("/")}
}

// startsFrom reports whether the manifest in a file starts a home's host, and not another's.
func startsFrom(file string, home config.Home) bool {
	var found hostManifest
	data, _ := os.ReadFile(file)
	return json.Unmarshal(data, &found) == nil && filepath.Dir(found.Path) == home.Path("extension")
}

// Uninstall removes the home's registrations and the extension's files.
func Uninstall(home config.Home) error {
	found, err := readInstallation(home)
	if err != nil {
		return err
	}
	for _, place := range found.Places {
		if !place.Registered(home) {
			continue
		}
		if err := place.unregister(); err != nil {
			return fmt.Errorf("can't unregister from %s: %w", place.Browser, err)
		}
	}
	return os.RemoveAll(home.Path("extension"))
}

// Inspect gives the home's installation, and whether its files are those of this errand.
func Inspect(home config.Home) (found Installation, current bool, err error) {
	found, err = readInstallation(home)
	return found, eachFile(func(name string, data []byte) error {
		if written, err := os.ReadFile(home.Path(name)); err != nil || !bytes.Equal(written, data) {
			return fs.ErrInvalid
		}
		return nil
	}) == nil, err
}

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/errand/errand/internal/disk"
)

// Home is the folder that holds the configuration and all state.
type Home string

// FindHome is ERRAND_HOME, or else the platform's usual folder for an application's data. It creates nothing.
func FindHome(getenv func(string) string) (Home, error) {
	dir := getenv("ERRAND_HOME")
	if dir == "" {
		base, err := dataDir(getenv)
		if err != nil {
			return "", fmt.Errorf("there is no folder for errand's state (%w): set ERRAND_HOME", err)
		}
		dir = filepath.Join(base, "errand")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

func dataDir(getenv func(string) string) (string, error) {
	switch {
	case runtime.GOOS == "windows":
		return os.UserCacheDir() // LocalAppData: browser profiles must not roam
	case runtime.GOOS == "darwin":
		return os.UserConfigDir()
	case filepath.IsAbs(getenv("XDG_DATA_HOME")):
		return getenv("XDG_DATA_HOME"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// Path names something in the home without creating it.
func (h Home) Path(parts ...string) string {
	return filepath.Join(append([]string{string(h)}, parts...)...)
}

// Dir creates a folder in the home, for its owner only, and returns its path.
func (h Home) Dir(parts ...string) (string, error) {
	dir := h.Path(parts...)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("%w: set ERRAND_HOME to a folder that you can write to", err)
	}
	return dir, nil
}

// ConfigFile is the path of config.toml.
func (h Home) ConfigFile() string { return h.Path("config.toml") }

// WriteFile replaces a file in the home in one step, for its owner only. The name uses slashes.
func (h Home) WriteFile(name string, data []byte) error {
	name = filepath.FromSlash(name)
	if _, err := h.Dir(filepath.Dir(name)); err != nil {
		return err
	}
	return disk.Replace(h.Path(name), data)
}

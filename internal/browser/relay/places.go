package relay

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/config"
)

// Place is where one browser looks for native hosts.
type Place struct {
	Browser string `json:"browser"`
	// Dir is the browser's folder of user data. On Windows there is a Key of HKEY_CURRENT_USER instead.
	Dir string `json:"dir,omitempty"`
	Key string `json:"key,omitempty"`
}

// Places lists those of Chrome, Chromium, Edge and Brave on a system. configDir is what os.UserConfigDir gives.
func Places(system, configDir string) []Place {
	// Outside Linux, Brave reads Chrome's.
	brands := []struct{ name, linux, mac, windows string }{
		{"Chrome", "google-chrome", "Google/Chrome", `Google\Chrome`},
		{"Chromium", "chromium", "Chromium", "Chromium"},
		{"Edge", "microsoft-edge", "Microsoft Edge", `Microsoft\Edge`},
		{"Brave", "BraveSoftware/Brave-Browser", "Google/Chrome", `Google\Chrome`},
	}
	places := make([]Place, len(brands))
	for i, brand := range brands {
		switch places[i].Browser = brand.name; system {
		case "windows":
			places[i].Key = `Software\` + brand.windows + `\NativeMessagingHosts\` + hostName
		case "darwin":
			places[i].Dir = filepath.Join(configDir, brand.mac)
		default:
			places[i].Dir = filepath.Join(configDir, brand.linux)
		}
	}
	return places
}

func (p Place) file() string { return filepath.Join(p.Dir, "NativeMessagingHosts", hostName+".json") }

func (p Place) register(home config.Home, manifest hostManifest) error {
	if p.Key != "" {
		const name = "extension/" + hostName + ".json"
		if err := home.WriteJSON(name, manifest); err != nil {
			return err
		}
		return writeKey(p.Key, home.Path(name))
	}
	data, err := json.MarshalIndent(manifest, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(p.file()), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(p.file(), append(data, '\n'), 0o600)
}

// Registered reports whether the browser would start this home's host.
func (p Place) Registered(home config.Home) bool {
	if p.Key != "" {
		return startsFrom(readKey(p.Key), home)
	}
	return startsFrom(p.file(), home)
}

func (p Place) unregister() error {
	if p.Key != "" {
		return deleteKey(p.Key)
	}
	return os.Remove(p.file())
}

package relay

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/errand/errand/extension"
	"github.com/errand/errand/internal/config"
)

func TestTheIDFollowsFromTheManifestsKey(t *testing.T) {
	data, _ := extension.Files.ReadFile("manifest.json")
	var manifest struct{ Key []byte }
	err := json.Unmarshal(data, &manifest)
	var id []byte
	sum := sha256.Sum256(manifest.Key)
	for _, b := range sum[:16] {
		id = append(id, 'a'+b>>4, 'a'+b&15)
	}
	if err != nil || string(id) != extension.ID {
		t.Errorf("the key gives %s (%v)", id, err)
	}
}

func TestPlaces(t *testing.T) {
	for system, want := range map[string]string{
		"linux":   "c/google-chrome c/chromium c/microsoft-edge c/BraveSoftware/Brave-Browser",
		"darwin":  "c/Google/Chrome c/Chromium c/Microsoft Edge c/Google/Chrome",
		"windows": `Software\Google\Chrome Software\Chromium Software\Microsoft\Edge Software\Google\Chrome`,
	} {
		var got []string
		for _, place := range Places(system, "c") {
			got = append(got, filepath.ToSlash(place.Dir)+strings.TrimSuffix(place.Key, `\NativeMessagingHosts\dev.errand.bridge`))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q", system, got)
		}
	}
}

func TestTheLauncherKeepsOddPathsWhole(t *testing.T) {
	if _, script := launcher("windows", `C:\50% & co`, `C:\a b\errand.exe`); !strings.HasSuffix(script, "set \"ERRAND_HOME=C:\\50%% & co\"\r\n\"C:\\a b\\errand.exe\" extension host\r\n") {
		t.Errorf("on Windows it is %q", script)
	}
	if runtime.GOOS == "windows" {
		return
	}
	home := config.Home(filepath.Join(t.TempDir(), `Zoë's "$HOME" & co`))
	err := errors.Join(home.WriteFile("program", []byte("#!/bin/sh\necho \"$ERRAND_HOME $*\"")), os.Chmod(home.Path("program"), 0o700))
	if _, failure := Install(home, Installation{Program: home.Path("program")}); err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	if out, err := exec.Command(home.Path("extension/host"), extension.Origin).Output(); string(out) != string(home)+" extension host\n" {
		t.Errorf("it ran as %q (%v)", out, err)
	}
}

func TestUninstallLeavesAnotherHomesRegistration(t *testing.T) {
	first, second, place := config.Home(t.TempDir()), config.Home(t.TempDir()), Place{Browser: "Chromium", Dir: t.TempDir()}
	for _, home := range []config.Home{first, second} {
		if _, err := Install(home, Installation{Places: []Place{place}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := Uninstall(first); err != nil || !place.Registered(second) || place.Registered(first) {
		t.Errorf("the registration went with the wrong home (%v)", err)
	}
}

func TestStoredFormats(t *testing.T) {
	home := config.Home("testdata/home-1")
	found, err := readInstallation(home)
	e, other := readEndpoint(home)
	const want = `{1 /usr/bin/errand [{Chromium /home/ada/.config/chromium } {Edge  Software\Microsoft\Edge\NativeMessagingHosts\dev.errand.bridge}] [abcdefghijklmnopabcdefghijklmnop]} {1 http://127.0.0.1:7717 INSTANCE TOKEN}`
	if got := fmt.Sprint(found, e); got != want || err != nil || other != nil {
		t.Errorf("got %s (%v, %v)", got, err, other)
	}

	home = config.Home(t.TempDir())
	const newer = `{"version": 2}`
	err = home.WriteFile(installationFile, []byte(newer))
	_, refused := Install(home, Installation{})
	kept := Uninstall(home)
	if data, _ := os.ReadFile(home.Path(installationFile)); err != nil || !errors.Is(refused, config.ErrNewer) || !errors.Is(kept, config.ErrNewer) || string(data) != newer {
		t.Errorf("a newer file gave %v and %v, and holds %s", refused, kept, data)
	}
}

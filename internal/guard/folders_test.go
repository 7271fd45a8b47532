package guard

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFolders(t *testing.T) {
	top := t.TempDir()
	at := func(name string) string { return filepath.Join(top, name) }
	for _, dir := range []string{"work/home", "work-2", "root", "outside"} {
		if err := os.MkdirAll(at(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"work/out": "outside", "work/dangling": "outside/new", "work/state": "work/home", "shortcut": "work"} {
		if err := os.Symlink(at(target), at(link)); err != nil {
			t.Skip(err)
		}
	}
	files := Folders{Work: at("shortcut"), Private: at("work/home"), Output: at("work/home/downloads"), Roots: []string{at("root")}}
	for name, open := range map[string]bool{
		"a.png": true, "new/deep/a.png": true, at("work/a"): true, at("shortcut/a"): true, at("work/home/downloads/a"): true,
		"../outside/a": false, at("work-2/a"): false, at("work/out/a"): false, at("work/out/new/a"): false, at("work/dangling"): false,
		at("work/home/config.toml"): false, at("work/state/config.toml"): false, at("work") + "/../outside/a": false,
	} {
		if err := files.Check(files.Resolve(name)); (err == nil) != open {
			t.Errorf("%s: %v", name, err)
		}
	}
	work := "file://" + filepath.ToSlash(at("work"))
	for address, open := range map[string]bool{
		"https://example.com/": true, work + "/a%20b.html?x#y": true,
		work + "/%2e%2e/outside/a": false, work + `/..\outside`: false, " FILE:///": false, "file://host" + filepath.ToSlash(at("work")): false, "file:a": false,
	} {
		if err := files.CheckURL(address); (err == nil) != open {
			t.Errorf("%s: %v", address, err)
		}
	}

	atTop := Folders{Work: filepath.VolumeName(top) + string(filepath.Separator), Output: at("root")}
	if err := atTop.Check(at("outside/a")); err == nil || atTop.Resolve("a") != at("root/a") {
		t.Errorf("a server started in / opens everything, or writes to %s", atTop.Resolve("a"))
	}
}

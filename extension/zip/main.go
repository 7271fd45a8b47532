// Command zip writes the extension to standard output, as the Chrome Web Store takes it. Its argument, if any, is the release.
package main

import (
	"archive/zip"
	"encoding/json"
	"io"
	"io/fs"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/errand/errand/extension"
)

func main() {
	if err := pack(os.Stdout, strings.Join(os.Args[1:], "")); err != nil {
		log.Fatal(err)
	}
}

func pack(w io.Writer, release string) error {
	archive := zip.NewWriter(w)
	err := fs.WalkDir(extension.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := extension.Files.ReadFile(name)
		if err == nil && name == "manifest.json" {
			data, err = storeManifest(data, release)
		}
		if err != nil {
			return err
		}
		file, err := archive.Create(name)
		if err == nil {
			_, err = file.Write(data)
		}
		return err
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// storeManifest has no key, which the store refuses, and a release's version if there is one.
func storeManifest(data []byte, release string) ([]byte, error) {
	var manifest map[string]any
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, err
	}
	delete(manifest, "key")
	if version := regexp.MustCompile(`^v?(\d+\.\d+\.\d+)$`).FindStringSubmatch(release); version != nil {
		manifest["version"] = version[1]
	}
	return json.MarshalIndent(manifest, "", "  ")
}

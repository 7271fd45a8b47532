// Package extension holds the built browser extension.
package extension

import (
	"archive/zip"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"regexp"
)

const (
	// ID is the unpacked extension's, which follows from the key in its manifest.
	ID = "gokhlbokjngppfopjpfbbjgleddddiok"
	// Origin is what its pages send as theirs.
	Origin = "chrome-extension://" + ID
)

// Files are the extension as a browser loads it.
//
//go:embed manifest.json icons generated
var Files embed.FS

// Zip writes the extension as the Chrome Web Store takes it: without the key, and with a release's version if there is one.
func Zip(w io.Writer, release string) error {
	archive := zip.NewWriter(w)
	err := fs.WalkDir(Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := Files.ReadFile(name)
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

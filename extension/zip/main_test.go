package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"regexp"
	"testing"
)

func TestTheZipIsFitForTheStore(t *testing.T) {
	var packed bytes.Buffer
	if err := pack(&packed, "v1.2.3"); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		t.Fatal(err)
	}
	data, _ := fs.ReadFile(archive, "manifest.json")
	var manifest struct {
		Key, Version, Description string
		Icons                     map[string]string
	}
	if err := json.Unmarshal(data, &manifest); err != nil || manifest.Key != "" || manifest.Version != "1.2.3" || len(manifest.Description) > 132 || manifest.Icons["128"] == "" {
		t.Fatalf("%v in %s", err, data)
	}
	for _, name := range regexp.MustCompile(`(icons|generated)/[\w.]+`).FindAllString(string(data), -1) {
		if _, err := fs.Stat(archive, name); err != nil {
			t.Error(err)
		}
	}
}

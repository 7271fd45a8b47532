// Package archivetest builds small Office files for tests.
package archivetest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
)

// Namespace declares the prefix r, as in r:id.
const Namespace = `xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`

// Zip packs files, given as a name and then its content.
func Zip(files ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		w, _ := archive.Create(file[0]) // a buffer never fails
		_, _ = w.Write([]byte(file[1]))
	}
	_ = archive.Close()
	return out.Bytes()
}

// Relations writes a list of them, each given as a kind and then a target. A relation's id is its target.
func Relations(relations ...string) string {
	list := ""
	for relation := range slices.Chunk(relations, 2) {
		mode := "Internal"
		if relation[0] == "hyperlink" {
			mode = "External"
		}
		list += fmt.Sprintf(`<Relationship Type="types/%s" Target=%q Id=%[2]q TargetMode=%q/>`, relation[0], relation[1], mode)
	}
	return "<Relationships>" + list + "</Relationships>"
}

// Office packs a file whose main part is main.xml, with that part's relations and further files.
func Office(main, relations string, files ...string) []byte {
	return Zip(append([]string{"_rels/.rels", Relations("officeDocument", "main.xml"), "main.xml", main, "_rels/main.xml.rels", relations}, files...)...)
}

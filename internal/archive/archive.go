// Package archive opens the zip files of XML that office documents and e-books are, within limits.
package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
)

// Why an archive can't be read.
var (
	ErrEncrypted = errors.New("the file is encrypted; open it with its password, and save a copy without one")
	ErrDamaged   = errors.New("the file is damaged or incomplete; download or save it again")
	ErrOldOffice = errors.New("the file is in a binary format of Office, such as .xls, .doc, .ppt or .msg; save it as .xlsx, .docx, .pptx or .eml")
	ErrTooLarge  = errors.New("the file is too large once unpacked")
)

const (
	zipMagic      = "PK\x03\x04"
	compoundMagic = "\xd0\xcf\x11\xe0"
)

// Is reports whether data is a zip file, or Office's older container, in which it also keeps encrypted files.
func Is(data []byte) bool {
	return bytes.HasPrefix(data, []byte(zipMagic)) || bytes.HasPrefix(data, []byte(compoundMagic))
}

// Archive is an open zip file. Nothing of it is ever written to disk. It is not safe for concurrent use.
type Archive struct {
	files        map[string]*zip.File // by lower-case name
	limit, spent int64
}

// Open opens an archive, of which no more than limit bytes will be unpacked in all.
func Open(data []byte, limit int64) (*Archive, error) {
	if bytes.HasPrefix(data, []byte(compoundMagic)) {
		if bytes.Contains(data, []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))) { // a name in UTF-16
			return nil, ErrEncrypted
		}
		return nil, ErrOldOffice
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, ErrDamaged
	}
	a := &Archive{files: map[string]*zip.File{}, limit: limit}
	for _, file := range reader.File {
		const encryptedFlag = 1
		if file.Flags&encryptedFlag != 0 {
			return nil, ErrEncrypted
		}
		a.files[fileKey(file.Name)] = file
	}
	return a, nil
}

func fileKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// Has reports whether there is a file of that name.
func (a *Archive) Has(name string) bool { return a.files[fileKey(name)] != nil }

// Spend counts bytes against the limit. Readers call it for text that a file stores once and uses many times.
func (a *Archive) Spend(size int) error {
	a.spent += int64(size)
	if a.spent > a.limit {
		return fmt.Errorf("%w: the limit is %.4g MiB", ErrTooLarge, float64(a.limit)/(1<<20))
	}
	return nil
}

// Read unpacks a file. If there is none of that name, the error matches both ErrDamaged and fs.ErrNotExist.
func (a *Archive) Read(name string) ([]byte, error) {
	file := a.files[fileKey(name)]
	if file == nil {
		return nil, fmt.Errorf("%w (%.100q: %w)", ErrDamaged, name, fs.ErrNotExist)
	}
	// archive/zip fails on a file that is longer than it says, so the stated size can be trusted.
	if err := a.Spend(int(min(file.UncompressedSize64, uint64(a.limit)+1))); err != nil {
		return nil, err
	}
	content, err := file.Open()
	if err != nil {
		return nil, ErrDamaged
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		return nil, ErrDamaged
	}
	return data, nil
}

// Resolve gives the name of the file that another refers to.
func Resolve(from, reference string) string {
	if unescaped, err := url.PathUnescape(reference); err == nil {
		reference = unescaped
	}
	if strings.HasPrefix(reference, "/") {
		return reference[1:]
	}
	return path.Join(path.Dir(from), reference)
}

// Relation is a link from a part of an Office file to another part, or to an address.
type Relation struct {
	ID string
	// Kind is the last word of its type, such as "styles" or "hyperlink".
	Kind   string
	Target string
}

// Relations are those of one part, in their order.
type Relations []Relation

// Relations lists those of a part or, for the name "", of the whole file.
func (a *Archive) Relations(part string) (relations Relations, _ error) {
	folder, name := path.Split(part)
	list := folder + "_rels/" + name + ".rels"
	if !a.Has(list) {
		return nil, nil
	}
	root, err := a.XML(list)
	for _, n := range root.All("Relationship") {
		target := n.Attr("Target")
		if n.Attr("TargetMode") != "External" {
			target = Resolve(part, target)
		}
		relations = append(relations, Relation{ID: n.Attr("Id"), Kind: path.Base(n.Attr("Type")), Target: target})
	}
	return relations, err
}

// OfKind gives the target of the first relation of a kind, or "".
func (r Relations) OfKind(kind string) string {
	for _, relation := range r {
		if relation.Kind == kind {
			return relation.Target
		}
	}
	return ""
}

// ByID gives each relation under its id.
func (r Relations) ByID() map[string]Relation {
	byID := map[string]Relation{}
	for _, relation := range r {
		byID[relation.ID] = relation
	}
	return byID
}

// Main gives the name and the root of an Office file's main part, or nothing for another kind of archive.
func (a *Archive) Main() (string, *Node, error) {
	relations, err := a.Relations("")
	if err != nil {
		return "", nil, err
	}
	name := relations.OfKind("officeDocument")
	if strings.HasSuffix(name, ".bin") {
		return "", nil, errors.New("the file is a binary workbook (.xlsb); save it as .xlsx")
	}
	root, err := a.XML(name)
	return name, root, err
}

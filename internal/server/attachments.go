package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/errand/errand/internal/config"
)

const (
	maxAttachmentBytes = 20 << 20
	maxAttachments     = 10
	maxNameBytes       = 150
	// unsentFolder holds the files of drafts, for unsentLife.
	unsentFolder = "unsent"
	unsentLife   = 30 * 24 * time.Hour
)

var (
	attachmentID = regexp.MustCompile(`^[A-Z2-7]{26}$`)
	// unsafeInName is what some file system refuses in a name, or what would disguise it.
	unsafeInName = regexp.MustCompile(`[<>:"|?*\p{Cc}\p{Cf}]`)
)

// Upload is a file for a message that is yet to be sent.
type Upload struct {
	Name string `json:"name" minLength:"1" maxLength:"1000"`
	Data []byte `json:"data" doc:"At most 20 MiB."`
}

// Attachment is a file that errand keeps for a message.
type Attachment struct {
	ID    string `json:"id" doc:"What a message lists under files."`
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`

	path  string
	added time.Time
}

// attachments keeps each file as FOLDER/ID/NAME, where the folder is its conversation's id once it has been sent.
// They lie among the downloads, which are the one part of the home that a task may upload.
type attachments struct{ home config.Home }

const attachmentsRoot = "downloads/attachments"

func (s *Server) attachments() attachments { return attachments{s.options.Config.Home} }

func (a attachments) folder(parts ...string) string {
	return filepath.Join(a.home.Path(attachmentsRoot), filepath.Join(parts...))
}

func (s *Server) addAttachments() {
	op := operation("POST /v1/attachments", "Keep a file for a message")
	op.Description = "A file that no message names is removed after 30 days, and any other with its conversation."
	// Twice the limit leaves room for Base64, and for saying which file is too large.
	op.DefaultStatus, op.MaxBodyBytes, op.BodyReadTimeout = http.StatusCreated, 2*maxAttachmentBytes, sendPatience
	register(s, op, func(_ context.Context, in *struct{ Body Upload }) (Attachment, error) {
		return s.attachments().add(in.Body)
	})
}

func (a attachments) add(upload Upload) (Attachment, error) {
	id, name := rand.Text()[:26], safeName(upload.Name)
	switch {
	case len(upload.Data) == 0:
		return Attachment{}, huma.Error422UnprocessableEntity(fmt.Sprintf("%q is empty", name))
	case len(upload.Data) > maxAttachmentBytes:
		return Attachment{}, huma.Error413RequestEntityTooLarge(fmt.Sprintf("%q is over the limit of %d MB; attach a part of it", name, maxAttachmentBytes>>20))
	}
	a.sweep()
	if err := a.home.WriteFile(path.Join(attachmentsRoot, unsentFolder, id, name), upload.Data); err != nil {
		return Attachment{}, fmt.Errorf("%q could not be kept: %w", name, err)
	}
	return Attachment{ID: id, Name: name, Bytes: int64(len(upload.Data))}, nil
}

// safeName is the last part of a path, as every file system takes it. A long one keeps its ending, which tells its kind.
func safeName(name string) string {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	name = strings.Trim(unsafeInName.ReplaceAllString(name, "_"), " ./")
	if len(name) > maxNameBytes {
		name = strings.ToValidUTF8(name[:maxNameBytes-20]+"…"+name[len(name)-15:], "")
	}
	return cmp.Or(name, "file")
}

func (a attachments) read(folder, id string) (Attachment, bool) {
	entries, err := os.ReadDir(a.folder(folder, id))
	if err != nil || len(entries) == 0 {
		return Attachment{}, false
	}
	about, err := entries[0].Info()
	if err != nil {
		return Attachment{}, false
	}
	return Attachment{ID: id, Name: about.Name(), Bytes: about.Size(), path: a.folder(folder, id, about.Name()), added: about.ModTime()}, true
}

// list gives the files of a folder, the oldest first.
func (a attachments) list(folder string) (files []Attachment) {
	entries, _ := os.ReadDir(a.folder(folder)) // a folder that isn't there has no files
	for _, entry := range entries {
		if file, found := a.read(folder, entry.Name()); found {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(x, y Attachment) int { return x.added.Compare(y.added) })
	return files
}

// find looks among the unsent files, and then among those of conversations, since a message may be sent again.
func (a attachments) find(id string) (Attachment, error) {
	folders, _ := os.ReadDir(a.folder()) // it is made with the first file
	if attachmentID.MatchString(id) {
		for _, folder := range folders {
			if file, found := a.read(folder.Name(), id); found {
				return file, nil
			}
		}
	}
	return Attachment{}, huma.Error422UnprocessableEntity("an attached file is no longer kept; remove it from the message, and attach it again")
}

// claim moves an unsent file to its conversation. If that fails, the file serves where it is.
func (a attachments) claim(file Attachment, conversation string) Attachment {
	if os.MkdirAll(a.folder(conversation), 0o700) == nil && os.Rename(a.folder(unsentFolder, file.ID), a.folder(conversation, file.ID)) == nil {
		file.path = a.folder(conversation, file.ID, file.Name)
	}
	return file
}

func (a attachments) sweep() {
	for _, file := range a.list(unsentFolder) {
		if time.Since(file.added) > unsentLife {
			_ = os.RemoveAll(a.folder(unsentFolder, file.ID)) // the next sweep tries again
		}
	}
}

func (a attachments) forget(conversation string) error { return os.RemoveAll(a.folder(conversation)) }

package read

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"net/url"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/read/document"
)

const (
	maxMailDepth   = 10 // of parts within parts
	maxMailParts   = 2000
	maxAttachments = 20
)

// mailPart is a body, an attachment, or a resource of a saved page.
type mailPart struct {
	header         textproto.MIMEHeader
	mediaType      string
	name, location string
	body           []byte
}

func (p mailPart) isBody() bool {
	attached := strings.HasPrefix(strings.ToLower(p.header.Get("Content-Disposition")), "attachment")
	return !attached && p.name == "" && (p.mediaType == "text/plain" || p.mediaType == "text/html")
}

// isMail recognises a message by its name or type, or else by its header. A page saved as .mhtml is one too.
func isMail(body []byte, stated format) bool {
	if stated != asMail && stated != unknown {
		return false
	}
	message, err := openMail(body[:min(len(body), 64<<10)])
	return err == nil && (message.Header.Get("Mime-Version") != "" || message.Header.Get("From") != "" && (stated == asMail || message.Header.Get("Message-Id") != ""))
}

func openMail(data []byte) (*mail.Message, error) {
	data = bytes.TrimLeft(data, "\ufeff\r\n")
	if bytes.HasPrefix(data, []byte("From ")) { // the line that parts the messages of a mailbox
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return mail.ReadMessage(bytes.NewReader(data))
}

func (r *Reader) parseMail(ctx context.Context, data []byte, opts Options) (*Document, error) {
	message, err := openMail(data)
	if err != nil {
		return nil, archive.ErrDamaged
	}
	parts, err := mailParts(textproto.MIMEHeader(message.Header), message.Body, 0)
	if err != nil {
		return nil, err
	}
	if len(parts) > 0 && parts[0].mediaType == "text/html" && message.Header.Get("To") == "" &&
		(parts[0].location != "" || message.Header.Get("Snapshot-Content-Location") != "") {
		return r.parseSavedPage(ctx, parts, message.Header, opts)
	}

	doc := &Document{Kind: "email", Title: decodeHeader(message.Header.Get("Subject"))}
	doc.SetMeta("author", decodeHeader(message.Header.Get("From")))
	var lines []string
	for _, name := range []string{"From", "To", "Cc", "Date", "Subject"} {
		if value := decodeHeader(message.Header.Get(name)); value != "" {
			lines = append(lines, name+": "+value)
		}
	}
	if len(lines) > 0 {
		doc.Blocks = append(doc.Blocks, document.NewParagraph(strings.Join(lines, "\n")))
	}
	opts.WholePage, opts.BaseURL = true, ""
	for _, part := range parts {
		if err := r.addMailPart(ctx, doc, part, opts); err != nil {
			return nil, err
		}
	}
	return doc, nil
}

// parseSavedPage reads the page of an .mhtml file, without its styles and pictures.
func (r *Reader) parseSavedPage(ctx context.Context, parts []mailPart, header mail.Header, opts Options) (*Document, error) {
	address := cmp.Or(opts.BaseURL, parts[0].location, header.Get("Snapshot-Content-Location"))
	opts.BaseURL = address
	return r.parseText(ctx, Response{URL: address, ContentType: parts[0].header.Get("Content-Type"), Body: parts[0].body}, asHTML, RungFile, opts)
}

// addMailPart adds a body, or an attachment under a heading. An attachment that can't be read costs only a note.
func (r *Reader) addMailPart(ctx context.Context, doc *Document, part mailPart, opts Options) error {
	isDecoration := strings.HasPrefix(part.mediaType, "image/") && part.header.Get("Content-Id") != "" &&
		!strings.HasPrefix(strings.ToLower(part.header.Get("Content-Disposition")), "attachment")
	if isDecoration || strings.HasSuffix(part.mediaType, "-signature") {
		return nil
	}
	label := ""
	if !part.isBody() {
		name := cmp.Or(part.name, part.mediaType)
		label = fmt.Sprintf("the attachment %q: ", name)
		doc.Blocks = append(doc.Blocks, document.NewHeading(1, "Attachment: "+name))
		opts.spent.attachments++
		if opts.spent.attachments > maxAttachments {
			doc.Notes = append(doc.Notes, fmt.Sprintf("%sit is past the limit of %d, and left out", label, maxAttachments))
			return nil
		}
	}
	address := url.URL{Scheme: "file", Path: "/" + cmp.Or(part.name, "message")}
	content, err := r.parse(ctx, Response{URL: address.String(), ContentType: cmp.Or(part.header.Get("Content-Type"), "text/plain"), Body: part.body}, RungFile, opts)
	if err != nil && part.isBody() {
		return err
	} else if err != nil {
		doc.Notes = append(doc.Notes, label+"it is left out: "+err.Error())
		return nil
	}
	doc.Blocks = append(doc.Blocks, content.Blocks...)
	doc.Links = append(doc.Links, content.Links...)
	for _, note := range content.Notes {
		doc.Notes = append(doc.Notes, label+note)
	}
	return nil
}

// mailParts lists the leaves of a message. Of alternatives it takes the last that has a body, which is the richest.
func mailParts(header textproto.MIMEHeader, body io.Reader, depth int) (parts []mailPart, _ error) {
	mediaType, params, _ := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "text/plain"))
	switch {
	case mediaType == "multipart/encrypted" || params["smime-type"] == "enveloped-data":
		return nil, errors.New("the message is encrypted; open it in your mail program, and save its text")
	case depth > maxMailDepth:
		return nil, fmt.Errorf("its parts are nested deeper than the limit of %d", maxMailDepth)
	case !strings.HasPrefix(mediaType, "multipart/"):
		return mailLeaf(header, body, cmp.Or(mediaType, "text/plain"), params["name"])
	}
	reader := multipart.NewReader(body, params["boundary"])
	for {
		part, err := reader.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the last boundary is missing
			return parts, nil
		} else if err != nil {
			return nil, archive.ErrDamaged
		}
		inner, err := mailParts(part.Header, part, depth+1)
		switch {
		case err != nil:
			return nil, err
		case len(parts)+len(inner) > maxMailParts:
			return nil, fmt.Errorf("it has more parts than the limit of %d", maxMailParts)
		case mediaType == "multipart/alternative" && len(inner) > 0 && inner[0].isBody() && len(bytes.TrimSpace(inner[0].body)) > 0:
			parts = inner
		default:
			parts = append(parts, inner...)
		}
	}
}

func mailLeaf(header textproto.MIMEHeader, body io.Reader, mediaType, name string) ([]mailPart, error) {
	switch strings.ToLower(strings.TrimSpace(header.Get("Content-Transfer-Encoding"))) {
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, archive.ErrDamaged
	}
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	name = decodeHeader(cmp.Or(disposition["filename"], name))
	return []mailPart{{header: header, mediaType: mediaType, name: name, location: header.Get("Content-Location"), body: data}}, nil
}

func decodeHeader(value string) string {
	decoder := mime.WordDecoder{CharsetReader: charset.NewReaderLabel}
	if decoded, err := decoder.DecodeHeader(value); err == nil {
		value = decoded
	}
	return document.Squeeze(document.Printable(value))
}

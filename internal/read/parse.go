package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/archive"
	"github.com/errand/errand/internal/read/document"
	"github.com/errand/errand/internal/read/office"
	"github.com/errand/errand/internal/read/plain"
	"github.com/errand/errand/internal/read/webpage"
	"github.com/errand/errand/internal/sheet"
	"github.com/errand/errand/internal/textutil"
)

// format is a way to read bytes.
type format int

const (
	unknown format = iota
	asHTML
	asPDF
	asText
	asMarkdown
	asJSON
	asCSV
	asXML
	asMail
)

func (r *Reader) parse(ctx context.Context, response Response, rung string, opts Options) (*Document, error) {
	name := displayName(response.URL)
	body, err := r.unpack(response.Body, name)
	if err != nil {
		return nil, err
	}
	if _, err := textutil.ContentTypeFor(opts.Encoding); err != nil {
		return nil, err
	}
	if opts.spent == nil {
		opts.spent = &spent{}
	}
	response.Body = body
	doc, err := r.parseBody(ctx, response, rung, opts)
	if err != nil {
		return nil, err
	}
	if doc.Rung == "" { // else the browser has taken over
		doc.URL, doc.Rung = response.URL, rung
		if rung == RungFile || rung == RungStdin {
			doc.URL = cmp.Or(opts.BaseURL, doc.URL)
		}
		if len(doc.Blocks) == 0 && len(doc.Notes) == 0 {
			doc.Notes = append(doc.Notes, "it has no text")
		}
	}
	return doc, nil
}

// parseBody tells the kinds of source apart by their first bytes.
func (r *Reader) parseBody(ctx context.Context, response Response, rung string, opts Options) (doc *Document, err error) {
	// Parsers cannot be interrupted, so untilDone stops waiting for them instead.
	switch body, stated := response.Body, statedFormat(response); {
	case isPDF(body, stated):
		doc, err = r.parsePDF(ctx, body, opts)
	case isPicture(body):
		doc, err = r.parsePicture(ctx, body, opts)
	case archive.Is(body):
		doc, err = untilDone(ctx, func() (*Document, error) { return office.Read(body, r.maxBytes()) })
	case office.IsRTF(body):
		doc, err = untilDone(ctx, func() (*Document, error) { return office.RTF(body) })
	case isMail(body, stated):
		doc, err = r.parseMail(ctx, body, opts)
	default:
		return untilDone(ctx, func() (*Document, error) { return r.parseText(ctx, response, stated, rung, opts) })
	}
	if errors.Is(err, archive.ErrTooLarge) {
		err = fmt.Errorf("%w; %s", err, r.Face.Say(advice.RaiseMaxBytes))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", displayName(response.URL), err)
	}
	return doc, nil
}

// unpack opens a compressed file, such as page.html.gz.
func (r *Reader) unpack(body []byte, name string) ([]byte, error) {
	for magic, encoding := range map[string]string{gzipMagic: "gzip", zstdMagic: "zstd"} {
		if bytes.HasPrefix(body, []byte(magic)) {
			unpacked, err := decompress(bytes.NewReader(body), encoding)
			if err != nil {
				return nil, fmt.Errorf("could not decompress %s: %w", name, err)
			}
			defer unpacked.Close()
			return r.readAll(unpacked, name)
		}
	}
	return body, nil
}

func (r *Reader) parseText(ctx context.Context, response Response, stated format, rung string, opts Options) (*Document, error) {
	name, address := displayName(response.URL), response.URL
	if rung == RungFile || rung == RungStdin {
		address = cmp.Or(opts.BaseURL, address)
	}
	decoded := decode(response, opts.Encoding)
	text := decoded.Text
	if isBinary(text, stated) {
		return nil, r.unreadable(name, http.DetectContentType(response.Body))
	}
	if stated == asMail { // by its name only
		stated = unknown
	}
	actual := actualFormat(text, stated, response.ContentType != "")
	opts.WholePage = opts.WholePage || isExport(response)

	var doc *Document
	var err error
	if actual == asHTML {
		if doc, err = r.parseHTML(ctx, text, address, rung, opts); err != nil {
			return nil, err
		}
	} else if doc, err = parsePlain(document.Printable(text), address, actual, stated); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	if warning := decoded.Warning(); warning != "" && doc.Rung == "" {
		doc.Notes = append(doc.Notes, warning)
	}
	return doc, nil
}

func parsePlain(text, address string, actual, stated format) (*Document, error) {
	if actual == asCSV || actual == asJSON {
		text = unfenced(text)
	}
	switch {
	case strings.TrimSpace(text) == "":
	case actual == asCSV:
		return plain.CSV(text)
	case actual == asXML:
		return plain.XML(text, address)
	case actual == asJSON:
		doc, err := plain.JSON(text, address)
		if err == nil || errors.Is(err, plain.ErrTooDeep) {
			return doc, err
		}
		doc = plain.Text(text, false)
		if stated == asJSON { // with comments, perhaps, and still worth reading
			doc.Notes = append(doc.Notes, err.Error()+"; it is shown as plain text")
		}
		return doc, nil
	}
	return plain.Text(text, actual == asMarkdown), nil
}

// unfenced takes data out of the code fence that it keeps when copied from a chat.
func unfenced(text string) string {
	opening, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if inside, closed := strings.CutSuffix(rest, "\n```"); closed && strings.HasPrefix(opening, "```") {
		return "\n" + inside
	}
	return text
}

func (r *Reader) parseHTML(ctx context.Context, text, address, rung string, opts Options) (*Document, error) {
	page, err := webpage.Parse(text, address)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", displayName(address), err)
	}
	if to := page.Refresh(); to != "" && rung == RungHTTP {
		return nil, &refresh{to}
	}
	if (rung == RungHTTP || rung == RungBrowser) && page.IsWall() {
		return nil, fmt.Errorf("cannot read %s: %w", address, r.wall())
	}
	doc := page.Document(opts.WholePage)
	if rung == RungBrowser {
		return doc, nil
	}
	isShell := page.NeedsScripts()
	if !isShell && !page.AwaitsScripts() {
		return doc, nil
	}
	if rung != RungHTTP {
		doc.Notes = append(doc.Notes, "some or all of its content seems to come from scripts, which are not run for a local page; fetch its web address instead")
		return doc, nil
	}
	rendered, err := r.render(ctx, address, opts)
	if errors.Is(err, errNoRendering) && page.SaysSomething() || err != nil && !isShell && ctx.Err() == nil {
		doc.Notes = append(doc.Notes, "some content may be missing, since "+err.Error())
		return doc, nil
	}
	return rendered, err
}

func isWall(response Response) bool {
	page, err := webpage.Parse(decode(response, "").Text, "")
	return err == nil && page.IsWall()
}

// statedFormat goes by the Content-Type, and where that says little, by the name's ending.
func statedFormat(response Response) format {
	media, _, _ := strings.Cut(strings.ToLower(response.ContentType), ";")
	media = strings.TrimSpace(media)
	switch {
	case media == "text/html" || media == "application/xhtml+xml":
		return asHTML
	case strings.HasSuffix(media, "json") || strings.HasSuffix(media, "jsonl"):
		return asJSON
	case strings.HasSuffix(media, "/xml") || strings.HasSuffix(media, "+xml"):
		return asXML
	case strings.HasSuffix(media, "csv") || media == "text/tab-separated-values":
		return asCSV
	case strings.HasSuffix(media, "markdown"):
		return asMarkdown
	case media == "message/rfc822" || media == "multipart/related" || media == "application/x-mimearchive":
		return asMail
	case media == "application/pdf":
		return asPDF
	}
	byName := formatOfName(response.URL)
	if media == "text/plain" && (byName == unknown || byName == asHTML) { // a browser shows such a page's source too
		return asText
	}
	return byName
}

// isExport recognises HTML that a site hands out as a workbook or a Word file. All of it is content.
func isExport(response Response) bool {
	name := strings.ToLower(response.URL)
	return strings.HasSuffix(name, ".xls") || strings.HasSuffix(name, ".doc") || textutil.ContainsAny(response.ContentType, "ms-excel", "msword")
}

func formatOfName(address string) format {
	u, err := url.Parse(address)
	if err != nil {
		return unknown
	}
	switch path.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Path), ".gz"), ".zst")) {
	case ".html", ".htm", ".xhtml":
		return asHTML
	case ".pdf":
		return asPDF
	case ".json", ".jsonl", ".ndjson", ".geojson", ".jsonld":
		return asJSON
	case ".csv", ".tsv":
		return asCSV
	case ".xml", ".rss", ".atom":
		return asXML
	case ".md", ".markdown", ".mdx":
		return asMarkdown
	case ".eml", ".mht", ".mhtml":
		return asMail
	case ".txt", ".log":
		return asText
	}
	return unknown
}

// actualFormat corrects the stated format by the text's beginning, since servers and file names are often wrong.
func actualFormat(text string, stated format, fromServer bool) format {
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 2048)]))
	isPage := strings.HasPrefix(start, "<") && (strings.Contains(start, "<!doctype html") || strings.Contains(start, "<html"))
	likeJSON := strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")
	switch {
	case stated == asMarkdown:
		return stated
	case strings.HasPrefix(start, "<") && plain.IsFeed(document.Printable(text[:min(len(text), 8192)])):
		return asXML
	case isPage && (stated != asText || !fromServer):
		return asHTML
	case likeJSON && stated != asCSV && (stated != asHTML || !strings.Contains(text, "</") && !strings.Contains(start, "<")):
		return asJSON
	case stated != unknown && stated != asPDF:
		return stated
	case strings.HasPrefix(start, "<?xml"):
		return asXML
	case strings.HasPrefix(start, "<") && strings.Contains(start, ">") || strings.Contains(start, "</p>") || strings.Contains(start, "</div>"):
		return asHTML
	case sheet.LooksLikeCSV(document.Printable(text[:min(len(text), 128<<10)])):
		return asCSV
	case strings.HasPrefix(start, "# "):
		return asMarkdown
	}
	return asText
}

// isPDF allows rubbish before the header, as viewers do, only where a PDF is expected.
func isPDF(body []byte, stated format) bool {
	at := bytes.Index(body[:min(len(body), 1024)], []byte("%PDF-"))
	return at >= 0 && (stated == asPDF || len(bytes.Trim(body[:at], " \t\r\n\ufeff")) == 0)
}

func isBinary(text string, stated format) bool {
	sample := []byte(text[:min(len(text), 1024)])
	controls := 0
	for _, c := range sample {
		if c < '\t' || c > '\r' && c < 0x1a || c > 0x1b && c < ' ' {
			controls++
		}
	}
	// A stray control byte does not make a page binary.
	return controls*20 > len(sample)+20 || (stated == unknown || stated == asPDF) && bytes.IndexByte(sample, 0) >= 0
}

func (r *Reader) unreadable(name, contentType string) error {
	return fmt.Errorf("%s is not text (%s); errand reads HTML, PDF, .docx, .xlsx, .pptx, .epub, .rtf, mail, pictures, text, JSON, CSV and feeds, "+
		"so %s", name, contentType, r.Face.Say(advice.SaveAsReadable))
}

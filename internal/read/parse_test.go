package read

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

func encoded(t *testing.T, charset, text string) string {
	encoding, _ := htmlindex.Get(charset)
	out, err := encoding.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestCharsets(t *testing.T) {
	for charset, text := range map[string]string{
		"windows-1252": "Größe “naïve” café – 5 €",
		"windows-1250": "Příliš žluťoučký kůň úpěl ďábelské ódy, řekl že přijde",
		"windows-1251": "Съешь ещё этих мягких французских булок",
		"koi8-r":       "Съешь ещё этих мягких французских булок",
		"shift_jis":    "これは日本語の文章です。天気がとてもいいですね。",
		"euc-jp":       "これは日本語の文章です。天気がとてもいいですね。",
		"gbk":          "这是一个中文的句子，我们在这里说话。",
		"big5":         "這是一個中文的句子，我們在這裡說話。",
		"euc-kr":       "이것은 한국어 문장입니다. 날씨가 좋습니다.",
	} {
		late := "<!--" + strings.Repeat(" ", 3000) + "-->"
		for way, served := range map[string][2]string{
			"header":     {"text/html; charset=" + charset, `<meta charset="iso-8859-7"><p>`},
			"meta":       {"text/html", `<meta charset="` + charset + `"><p>`},
			"late equiv": {"text/html", late + `<meta content="text/html; charset=` + charset + `" http-equiv=Content-Type><p>`},
		} {
			if got := mustRead(t, &Reader{}, serveBody(t, 200, encoded(t, charset, served[1]+text), "Content-Type", served[0])).Text(); got != text {
				t.Errorf("%s by %s: got %q", charset, way, got)
			}
		}
	}
	for name, c := range map[string][2]string{
		"the mark beats the header": {"text/html; charset=latin1", "\ufeff<p>é€"},
		"latin1 is windows-1252":    {"text/html; charset=ISO-8859-1", "<p>\xe9\x80"},
		"a stale declaration":       {"text/html", "<meta charset=latin1><p>é€"},
		"UTF-8 only far down":       {"text/html", strings.Repeat(" ", 5000) + "<p>é€"},
	} {
		if got := mustRead(t, &Reader{}, serveBody(t, 200, c[1], "Content-Type", c[0])).Text(); got != "é€" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAGuessedEncodingIsNamedWithTheFirstValueThatItAffects(t *testing.T) {
	doc := mustRead(t, &Reader{}, serveBody(t, 200, encoded(t, "windows-1250", "id;name\n1;Ada\n2;Łukasz\n"), "Content-Type", "text/csv"))
	if len(doc.Notes) != 1 || !strings.Contains(doc.Notes[0], `windows-1252, which gives "£ukasz" on line 3`) {
		t.Errorf("the notes are %q", doc.Notes)
	}
}

func TestKindsOfFile(t *testing.T) {
	for _, c := range []struct{ name, content, kind string }{
		{"a.HTML", "just words", "html"},
		{"a 100%#.txt", "a < b", "text"},
		{"page", "\n<!DOCTYPE html><p>x", "html"},
		{"page.html.gz", compressed("gzip", "<p>x"), "html"},
		{"login.pdf", "<html><p>Sign in", "html"},
		{"data", "\ufeff[1, 2]", "json"},
		{"copied.json", "```json\n{}\n```\n", "json"},
		{"notes", "[draft] hello", "text"},
		{"a.csv", "\xff\xfe" + encoded(t, "utf-16le", "a\tb\r\n1\t2"), "csv"},
		{"table", "a;b\r1;2\r3;4", "csv"},
		{"feed.html", `<?xml version="1.0"?><rss><channel><title>x</title></channel></rss>`, "feed"},
		{"map", `<?xml version="1.0"?><urlset/>`, "xml"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		doc := mustRead(t, &Reader{}, path)
		if again := mustRead(t, &Reader{}, doc.URL); doc.Kind != c.kind || doc.Rung != RungFile || doc.Text() == "" || again.Text() != doc.Text() {
			t.Errorf("%s: got %+v", c.name, doc)
		}
	}
}

func TestLocate(t *testing.T) {
	for source, want := range map[string]string{
		"example.com":        "https://example.com",
		"example.co.uk/a?b":  "https://example.co.uk/a?b",
		"localhost:3000/x":   "http://localhost:3000/x",
		" HTTP://a.org/?b c": "http://a.org/?b%20c",
		"report.pdf":         "",
		"notes.md":           "",
		"docs/page.html":     "",
		"./example.com":      "",
	} {
		path, address, err := locate(source)
		if err != nil || want == "" && path != source || want != "" && (address == nil || address.String() != want) {
			t.Errorf("%q: got %q, %v, %v", source, path, address, err)
		}
	}
	for source, want := range map[string]error{"": ErrBadSource, "ftp://a.org": ErrBadSource, "http://": ErrBadSource, ".": ErrBadSource, "missing.html": fs.ErrNotExist} {
		if _, err := new(Reader).Read(t.Context(), source, Options{}); !errors.Is(err, want) {
			t.Errorf("%q: got %v", source, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"<meta charset=sjis><p>\x82\xa0", "\xff\xfea\x00", `<?xml version="1.0" encoding="koi8-r"?><rss/>`, "a,b\n1,2\n3,4", "{}"} {
		f.Add(seed, "text/html; charset=")
		f.Add(seed, "")
	}
	f.Fuzz(func(t *testing.T, body, contentType string) {
		if strings.Contains(body, "%PDF-") {
			t.Skip()
		}
		doc, err := (&Reader{MaxBytes: 1 << 20}).parse(t.Context(), Response{ContentType: contentType, Body: []byte(body)}, RungStdin, Options{})
		if err == nil && (!utf8.ValidString(doc.Markdown()) || strings.ContainsAny(doc.Markdown(), "\x00\x1b")) {
			t.Errorf("unprintable output %q", doc.Markdown())
		}
	})
}

package read

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzMail wants an .eml or .mhtml file refused, or read as printable text.
func FuzzMail(f *testing.F) {
	f.Add("From: =?koi8-r?b?4Q==?= <a@example.com>\nSubject: =?utf-8?q?caf=C3=A9?=\nContent-Type: multipart/mixed; boundary=b\n\n" +
		"--b\nContent-Type: multipart/alternative; boundary=c\n\n--c\n\nHello\n--c\nContent-Type: text/html\n\n<p>Hello\n--c--\n" +
		"--b\nContent-Disposition: attachment; filename*=utf-8''a%20b.csv\nContent-Transfer-Encoding: base64\n\nYSxiCjEsMg==\n" +
		"--b\nContent-Type: message/rfc822\n\nFrom: b@example.com\n\nInner\n--b--\n")
	f.Add("Snapshot-Content-Location: https://example.com/\nContent-Type: multipart/related; boundary=b\n\n" +
		"--b\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\nContent-Location: https://example.com/a\n\n<h1>Sh=\nop</h1><a href=3Db>b</a>\n--b--\n")
	f.Fuzz(func(t *testing.T, message string) {
		if strings.Contains(message, "%PDF-") {
			t.Skip()
		}
		doc, err := (&Reader{MaxBytes: 1 << 20}).parse(t.Context(), Response{Body: []byte("MIME-Version: 1.0\n" + message)}, RungStdin, Options{})
		if err != nil {
			return
		}
		if text := doc.Title + doc.Markdown(); !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b") {
			t.Errorf("unprintable output %q", text)
		}
	})
}

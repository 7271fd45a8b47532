package read

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/errand/errand/internal/guard"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serveBody answers every request alike. Headers come in pairs.
func serveBody(t *testing.T, status int, body string, headers ...string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func mustRead(t *testing.T, reader *Reader, source string) *Document {
	t.Helper()
	doc, err := reader.Read(t.Context(), source, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func mustFail(t *testing.T, reader *Reader, source, part string) error {
	t.Helper()
	_, err := reader.Read(t.Context(), source, Options{})
	wantError(t, err, part)
	return err
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

var encodings = []string{"gzip", "deflate", "raw deflate", "br", "zstd"}

func compressed(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "raw deflate":
		w, _ = flate.NewWriter(&out, 1)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

func TestCompression(t *testing.T) {
	serveAs := func(encoding, body string) string {
		return serveBody(t, 200, body, "Content-Type", "text/html", "Content-Encoding", strings.TrimPrefix(encoding, "raw "))
	}
	for _, encoding := range encodings {
		body := compressed(encoding, "<p>Hello there")
		if got := mustRead(t, &Reader{}, serveAs(encoding, body)).Text(); got != "Hello there" {
			t.Errorf("%s: got %q", encoding, got)
		}
		_ = mustFail(t, &Reader{}, serveAs(encoding, body[:len(body)/2]), "could not")
		_ = mustFail(t, &Reader{MaxBytes: 1 << 20}, serveAs(encoding, compressed(encoding, strings.Repeat("a", 2<<20))), "the limit is 1 MiB")
	}
	if got := mustRead(t, &Reader{}, serveAs("gzip, BR", compressed("br", compressed("gzip", "twice")))).Text(); got != "twice" {
		t.Errorf("got %q", got)
	}
}

func TestRedirects(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, err := r.Cookie("seen"); {
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case r.URL.Path == "/spin":
			fmt.Fprintf(w, `<html><meta http-equiv=refresh content="0;url=/spin?%sx">`, r.URL.RawQuery)
		case r.URL.Path == "/":
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
			http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
		case r.URL.Path == "/moved":
			fmt.Fprint(w, `<html><meta http-equiv="Refresh" content="0; URL='/new/place'">`)
		case err == nil:
			fmt.Fprint(w, `<p>See <a href="more">more</a>`)
		}
	})
	doc := mustRead(t, &Reader{}, strings.Replace(site, "//", "//me:secret@", 1))
	if doc.URL != site+"/new/place" || doc.Markdown() != "See [more]("+site+"/new/more)" || doc.Rung != RungHTTP {
		t.Errorf("got %+v", doc)
	}
	_ = mustFail(t, &Reader{}, site+"/loop", "more than 10 times")
	_ = mustFail(t, &Reader{}, site+"/spin", "more than 10 times")
	_ = mustFail(t, &Reader{}, serveBody(t, 302, "", "Location", "file:///nowhere"), "not a web address")
}

func TestHTTPErrorsAreNeverContent(t *testing.T) {
	for status, part := range map[int]string{404: "HTTP 404 Not Found", 403: "--profile", 500: "try again", 304: "HTTP 304"} {
		err := mustFail(t, &Reader{}, serveBody(t, status, "<h1>A handsome error page</h1>"), part)
		if got, ok := errors.AsType[*StatusError](err); !ok || got.Status != status {
			t.Errorf("%d: got %v", status, err)
		}
	}
	for _, status := range []int{200, 403} {
		if err := mustFail(t, &Reader{}, serveBody(t, status, "<html><p>Verify you are human"), "check for bots"); !errors.Is(err, ErrWall) {
			t.Errorf("%d: got %v", status, err)
		}
	}
	_ = mustFail(t, &Reader{}, serveBody(t, 200, "<p>cut", "Content-Length", "900"), "could not read all")
	_ = mustFail(t, &Reader{}, serveBody(t, 200, "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"), "the picture is damaged")
}

func TestTimeLimit(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	_ = mustFail(t, &Reader{Timeout: 50 * time.Millisecond}, site, "raise --timeout")
}

func TestGuard(t *testing.T) {
	var reached atomic.Int32
	inner := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		fmt.Fprint(w, "inside")
	})
	byHeader := serveBody(t, 302, "", "Location", inner)
	byPage := serveBody(t, 200, `<html><meta http-equiv=refresh content="0;url=`+inner+`">`)
	reader := &Reader{Guard: guard.New(guard.MustParse(guard.Spec{Allow: []string{byHeader, byPage}}), guard.Options{})}
	for _, source := range []string{inner, strings.TrimPrefix(inner, "http://"), byHeader, byPage, "web_test.go"} {
		if err := mustFail(t, reader, source, "--allow"); !errors.As(err, new(*guard.Refusal)) {
			t.Errorf("%s: got %v", source, err)
		}
	}
	if reached.Load() != 0 {
		t.Error("a refused server was reached")
	}
	reader.Guard.Name(inner)
	if got := mustRead(t, reader, byHeader).Text(); got != "inside" {
		t.Errorf("got %q", got)
	}
}

type renderFunc func(url string) (Response, error)

func (f renderFunc) Render(_ context.Context, url string) (Response, error) { return f(url) }

func TestBrowserRung(t *testing.T) {
	const shell = `<html><div id=root>Loading…</div><script src=app.js></script>`
	calls, status := 0, 200
	reader := &Reader{Stdin: strings.NewReader(shell), Browser: renderFunc(func(url string) (Response, error) {
		calls++
		return Response{URL: url + "/app", Status: status, ContentType: "text/html; charset=utf-8", Body: []byte("<p>Drawn by a script")}, nil
	})}
	site, static := serveBody(t, 200, shell), serveBody(t, 200, "<p>Here from the start</p><script src=a.js></script>")
	if doc := mustRead(t, reader, site); doc.Rung != RungBrowser || doc.Text() != "Drawn by a script" || doc.URL != site+"/app" {
		t.Errorf("got %+v", doc)
	}
	if doc := mustRead(t, reader, "-"); doc.Rung != RungStdin || len(doc.Notes) != 1 {
		t.Errorf("a local shell gave %+v", doc)
	}
	if doc := mustRead(t, reader, static); doc.Rung != RungHTTP || calls != 1 {
		t.Errorf("the browser was used %d times", calls)
	}
	_ = mustFail(t, &Reader{}, site, "needs a browser")
	reader.AlwaysBrowser, status = true, 404
	_ = mustFail(t, reader, static, "HTTP 404")
}

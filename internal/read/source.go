package read

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/errand/errand/internal/advice"
	"github.com/errand/errand/internal/guard"
	"github.com/errand/errand/internal/secret"
)

// ErrBadSource marks a source that is neither a file nor a web address.
var ErrBadSource = errors.New("give an http or https URL, a file, or - for standard input")

// locate decides whether source is a file or a web address.
func locate(source string) (path string, address *url.URL, err error) {
	if path, ok := guard.FilePath(source); ok {
		return path, nil, nil
	}
	trimmed := strings.TrimSpace(source)
	if trimmed == "" {
		return "", nil, fmt.Errorf("the source is empty: %w", ErrBadSource)
	}
	if !strings.Contains(trimmed, "://") {
		scheme := impliedScheme(trimmed)
		if _, err := os.Lstat(source); err == nil || scheme == "" {
			if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(source, "~/") {
				source = filepath.Join(home, source[2:])
			}
			return source, nil, nil
		}
		trimmed = scheme + "://" + trimmed
	}
	address, err = url.Parse(trimmed)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", nil, fmt.Errorf("cannot read %q: %w", secret.WithoutAccount(source), ErrBadSource)
	}
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return "", address, nil
}

// impliedScheme is the scheme of an address typed without one, or empty if text looks more like a file's name.
func impliedScheme(text string) string {
	u, err := url.Parse("//" + text)
	if err != nil || u.Hostname() == "" || u.User != nil {
		return ""
	}
	host := strings.ToLower(u.Hostname())
	suffix, known := publicsuffix.PublicSuffix(host)
	switch {
	case host == "localhost", u.Port() != "" && u.Port() != "443", strings.Count(host, ".") == 3 && strings.Trim(host, "0123456789.") == "":
		return "http"
	case u.Path == "" && strings.Contains(" md py sh rs pl zip ps ", " "+suffix+" ") && !strings.HasPrefix(host, "www."):
		return "" // endings of both files and domains
	case (known || strings.Contains(suffix, ".")) && strings.Contains(host, ".") && host[0] != '.':
		return "https"
	}
	return ""
}

// missingFileError is an fs.ErrNotExist for the path that it holds.
type missingFileError string

func (e missingFileError) Error() string {
	return "there is no file " + string(e) + "; for a web address, begin with https://"
}

func (missingFileError) Unwrap() error { return fs.ErrNotExist }

func (r *Reader) readFile(ctx context.Context, path string, opts Options) (*Document, error) {
	if err := r.Guard.CheckFile(path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, missingFileError(path)
	} else if err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: %w", path, ErrBadSource)
	} else if err == nil && info.Size() > r.maxBytes() {
		return nil, r.tooLarge(path)
	}
	body, err := untilDone(ctx, func() ([]byte, error) {
		file, err := os.Open(path) // a named pipe can block here
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return r.readAll(file, path)
	})
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	return r.parse(ctx, Response{URL: address.String(), Body: body}, RungFile, opts)
}

func (r *Reader) readStdin(ctx context.Context, opts Options) (*Document, error) {
	if r.Stdin == nil {
		return nil, errors.New("there is no standard input to read here; give a URL or a file")
	}
	body, err := untilDone(ctx, func() ([]byte, error) { return r.readAll(r.Stdin, "standard input") })
	if err != nil {
		return nil, err
	}
	return r.parse(ctx, Response{Body: body}, RungStdin, opts)
}

// untilDone stops waiting for work that cannot be interrupted once ctx ends.
func untilDone[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			// No caller can catch a panic on this goroutine, and one odd page must not end a daemon.
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("a bug in errand stopped the reading; please report it with the source: %v", cause)}
			}
		}()
		value, err := work()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

func (r *Reader) readAll(from io.Reader, name string) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(from, r.maxBytes()+1))
	if int64(len(body)) > r.maxBytes() {
		return nil, r.tooLarge(name)
	}
	if err != nil {
		return nil, fmt.Errorf("could not read all of %s: %w", name, err)
	}
	return body, nil
}

func (r *Reader) tooLarge(name string) error {
	size := fmt.Sprintf("%d bytes", r.maxBytes())
	if r.maxBytes()%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", r.maxBytes()>>20)
	}
	return fmt.Errorf("%s is too large: the limit is %s, also after decompression; %s", name, size, r.Face.Say(advice.RaiseMaxBytes))
}

// displayName is how messages name a source.
func displayName(source string) string {
	if source == "" || source == "-" {
		return "standard input"
	}
	if path, ok := guard.FilePath(source); ok {
		return path
	}
	return secret.WithoutAccount(source)
}
